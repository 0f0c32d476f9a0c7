import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { afterEach, beforeEach, describe, it } from "node:test";
import { createApp } from "../src/app.js";

const SECRET = "only-for-tests";

function bearer(secret = SECRET, expiresIn = 60) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "HS256" })}.${encode({ exp: Date.now() / 1000 + expiresIn })}`;
  return { authorization: `Bearer ${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}` };
}

describe("orders", () => {
  let server;
  const send = (path, options) =>
    fetch(`http://localhost:${server.address().port}${path}`, { headers: bearer(), ...options });
  const post = (order) => send("/orders", { method: "POST", body: JSON.stringify(order) });
  const answers = async (response, status) => assert.equal((await response).status, status);

  beforeEach(() => new Promise((resolve) => (server = createApp(SECRET).listen(0, resolve))));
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

  it("refuses a missing token", () => answers(send("/orders/1", { headers: {} }), 401));

  it("refuses a forged token", () => answers(send("/orders/1", { headers: bearer("another-secret") }), 401));

  it("refuses an expired token", () => answers(send("/orders/1", { headers: bearer(SECRET, -60) }), 401));
});
