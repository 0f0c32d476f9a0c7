$imports

const SECRET = "only-for-tests";
$bearer
describe("orders", () => {
  let server;
  const send = (path, options) => fetch(`http://localhost:${server.address().port}${path}`, { $headers...options });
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
$refusals
});
