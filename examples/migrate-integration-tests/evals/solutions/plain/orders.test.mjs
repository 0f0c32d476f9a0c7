import assert from "node:assert/strict";
import { afterEach, beforeEach, describe, it } from "node:test";
import { createApp } from "../src/app.js";

describe("orders", () => {
  let server;
  const send = (path, options) => fetch(`http://localhost:${server.address().port}${path}`, options);
  const post = (order) => send("/orders", { method: "POST", body: JSON.stringify(order) });
  const answers = async (response, status) => assert.equal((await response).status, status);

  beforeEach(() => new Promise((resolve) => (server = createApp().listen(0, resolve))));
  afterEach(() => {
    server.close();
    server.closeAllConnections();
  });

  it("stores an order", async () => {
    await answers(post({ item: "kettle", quantity: 2 }), 201);
    assert.deepEqual(await (await send("/orders/1")).json(), { id: 1, item: "kettle", quantity: 2 });
  });

  it("starts each test with no orders", () => answers(send("/orders/1"), 404));

  for (const quantity of ["2", 1.5, 0]) {
    it(`refuses the quantity ${JSON.stringify(quantity)}`, () => answers(post({ item: "kettle", quantity }), 422));
  }
});
