import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createApp } from "./app.js";

const items = existsSync("$resource.json") ? JSON.parse(readFileSync("$resource.json")) : [];

function add(item) {
  items.push({ ...item, id: items.length + 1 });
  if ($saves) writeFileSync("$resource.json", JSON.stringify(items));
  return items.at(-1);
}

createApp({ list: () => items, add }).listen(process.env.PORT ?? $port);
