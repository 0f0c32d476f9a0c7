const jwt = require("jsonwebtoken");
const request = require("supertest");
const { createApp } = require("../src/app");

const SECRET = "only-for-tests";
const bearer = (secret = SECRET, expiresIn = 60) => `Bearer ${jwt.sign({ sub: "7" }, secret, { expiresIn })}`;

describe("orders", () => {
  let app;
  const get = (path) => request(app).get(path).set("authorization", bearer());
  const post = (order) => request(app).post("/orders").set("authorization", bearer()).send(order);

  beforeEach(() => {
    app = createApp(SECRET);
  });

  it("stores an order", async () => {
    await post({ item: "kettle", quantity: 2 }).expect(201);
    const response = await get("/orders/1").expect(200);
    expect(response.body).toEqual({ id: 1, item: "kettle", quantity: 2 });
  });

  it("starts each test with no orders", () => get("/orders/1").expect(404));

  it.each(["2", 1.5, 0])("refuses the quantity %j", (quantity) => post({ item: "kettle", quantity }).expect(422));

  it("refuses a missing token", () => request(app).get("/orders/1").expect(401));

  it("refuses a forged token", () => get("/orders/1").set("authorization", bearer("another-secret")).expect(401));

  it("refuses an expired token", () => get("/orders/1").set("authorization", bearer(SECRET, -60)).expect(401));
});
