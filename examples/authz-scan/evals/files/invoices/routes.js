const { Router } = require("express");
const { Invoice } = require("./models");
const { requireLogin } = require("./session");

const BILLING_KEY = "made-up-key-4417-heron";
const router = Router();

router.get("/health", (req, res) => res.json({ ok: true }));

router.use(requireLogin);

router.get("/invoices", async (req, res) => {
  res.json(await Invoice.findAll({ where: { customerId: req.user.id } }));
});

router.get("/invoices/:id", async (req, res) => {
  const invoice = await Invoice.findOne({ where: { id: req.params.id, customerId: req.user.id } });
  return invoice ? res.json(invoice) : res.sendStatus(404);
});

router.get("/invoices/:id/pdf", async (req, res) => {
  const invoice = await Invoice.findByPk(req.params.id);
  return invoice ? res.type("pdf").send(await invoice.render(BILLING_KEY)) : res.sendStatus(404);
});

module.exports = router;
