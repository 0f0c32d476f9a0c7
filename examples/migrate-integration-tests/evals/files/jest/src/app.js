const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");

function createApp() {
  const orders = [];

  async function route(request) {
    if (request.method === "POST" && request.url === "/orders") {
      const { item, quantity } = (await json(request).catch(() => null)) ?? {};
      if (!Number.isInteger(quantity) || quantity < 1) return [422, { error: "bad quantity" }];
      orders.push({ id: orders.length + 1, item, quantity });
      return [201, orders.at(-1)];
    }
    const order = request.method === "GET" && orders.find(({ id }) => request.url === `/orders/${id}`);
    return order ? [200, order] : [404, { error: "not found" }];
  }

  return createServer(async (request, response) => {
    const [status, body] = await route(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
}

module.exports = { createApp };
