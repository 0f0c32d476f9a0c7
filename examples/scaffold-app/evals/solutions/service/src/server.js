import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createApp } from "./app.js";

const { resource, port, storage } = JSON.parse(readFileSync("package.json")).config;
const file = `${resource}.json`;
const items = existsSync(file) ? JSON.parse(readFileSync(file)) : [];

function add(item) {
  items.push({ ...item, id: items.length + 1 });
  if (storage === "file") writeFileSync(file, JSON.stringify(items));
  return items.at(-1);
}

createApp(resource, { list: () => items, add }).listen(process.env.PORT ?? port);
