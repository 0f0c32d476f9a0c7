import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { createApp } from "../src/app.js";

test("lists what the store holds", async (t) => {
  const server = createApp("items", { list: () => [{ id: 1 }] }).listen(0);
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, "listening");
  const response = await fetch(`http://localhost:${server.address().port}/items`);
  assert.deepEqual(await response.json(), [{ id: 1 }]);
});
