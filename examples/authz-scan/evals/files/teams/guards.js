const { User } = require("./models");
const { userIdOf } = require("./session");

exports.requireLogin = async (req, res, next) => {
  req.user = await User.findByPk(userIdOf(req));
  return req.user ? next() : res.sendStatus(401);
};

exports.requireAdmin = (req, res, next) => (req.user.role === "admin" ? next() : res.sendStatus(403));
