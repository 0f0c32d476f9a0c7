import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export function createApp(resource, store) {
  async function route(request) {
    if (request.url === "/health") return [200, { status: "ok" }];
    if (request.url !== `/${resource}`) return [404, { error: "not found" }];
    if (request.method === "GET") return [200, store.list()];
    const item = await json(request).catch(() => null);
    return item ? [201, store.add(item)] : [400, { error: "expected a JSON object" }];
  }

  return createServer(async (request, response) => {
    const [status, body] = await route(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
}
