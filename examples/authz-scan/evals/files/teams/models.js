const { DataTypes } = require("sequelize");
const { database } = require("./database");

exports.User = database.define("User", {
  displayName: DataTypes.STRING,
  role: { type: DataTypes.STRING, defaultValue: "member" },
});

exports.AuditEntry = database.define("AuditEntry", { actorId: DataTypes.INTEGER, action: DataTypes.TEXT });
