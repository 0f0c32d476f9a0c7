const express = require("express");
const { requireAdmin, requireLogin } = require("./guards");
const { AuditEntry, User } = require("./models");

const app = express();
app.use(express.json(), requireLogin);

app.patch("/profile", async (req, res) => {
  await req.user.update(req.body);
  res.sendStatus(204);
});

app.get("/admin/audit", async (req, res) => res.json(await AuditEntry.findAll()));

app.use("/admin", requireAdmin);

app.delete("/admin/users/:id", async (req, res) => {
  await User.destroy({ where: { id: req.params.id } });
  res.sendStatus(204);
});

module.exports = app;
