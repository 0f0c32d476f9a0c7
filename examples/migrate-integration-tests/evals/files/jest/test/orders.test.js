const request = require("supertest");
const { createApp } = require("../src/app");

describe("orders", () => {
  let app;
  const get = (path) => request(app).get(path);
  const post = (order) => request(app).post("/orders").send(order);

  beforeEach(() => {
    app = createApp();
  });

  it("stores an order", async () => {
    await post({ item: "kettle", quantity: 2 }).expect(201);
    const response = await get("/orders/1").expect(200);
    expect(response.body).toEqual({ id: 1, item: "kettle", quantity: 2 });
  });

  it("starts each test with no orders", () => get("/orders/1").expect(404));

  it.each(["2", 1.5, 0])("refuses the quantity %j", (quantity) => post({ item: "kettle", quantity }).expect(422));
});
