const { Note } = require("./models");

exports.loadNote = async (req, res, next, id) => {
  req.note = await Note.findOne({ where: { id, authorId: req.user.id } });
  return req.note ? next() : res.sendStatus(404);
};
