const { Router } = require("express");
const { loadNote } = require("./loaders");
const { requireLogin } = require("./session");

const router = Router();

router.get("/version", (req, res) => res.json({ version: 3 }));

router.use(requireLogin);
router.param("noteId", loadNote);

router.get("/notes/:noteId", (req, res) => res.json(req.note));

router.put("/notes/:noteId", async (req, res) => res.json(await req.note.update({ text: req.body.text })));

router.delete("/notes/:noteId", async (req, res) => {
  await req.note.destroy();
  res.sendStatus(204);
});

module.exports = router;
