// A backend for the siege, on loopback and in memory: `node backend.mjs [PORT]`.
// A player's level is the number of times that they have joined.
import { createServer } from "node:http";

const MAX_ENTRIES = 10_000;
const MAX_BODY = 4096;

const levels = new Map();
/** By Idempotency-Key: the server may send a result again, and it must count once. */
const results = new Map();

function remember(map, key, value) {
  map.set(key, value);
  if (map.size > MAX_ENTRIES) map.delete(map.keys().next().value);
}

async function readJson(request) {
  const pieces = [];
  let size = 0;
  for await (const piece of request) {
    size += piece.length;
    if (size > MAX_BODY) throw new Error(`a body has at most ${MAX_BODY} bytes`);
    pieces.push(piece);
  }
  return JSON.parse(Buffer.concat(pieces));
}

async function answer(request) {
  const route = `${request.method} ${request.url}`;
  const name = route.match(/^GET \/players\/([^/?]+)$/)?.[1];
  if (name) {
    const level = (levels.get(name) ?? 0) + 1;
    remember(levels, name, level);
    return [200, { level }];
  }
  if (route === "GET /results") return [200, [...results.values()]];
  if (route !== "POST /results") return [404, { error: "there are /players/NAME and /results" }];
  const key = request.headers["idempotency-key"];
  if (!key) throw new Error("a result needs an Idempotency-Key");
  const result = await readJson(request);
  if (!results.has(key)) {
    remember(results, key, result);
    console.log(`result: ${JSON.stringify(result)}`);
  }
  return [200, {}];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [400, { error: error.message }]);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(process.argv[2] ?? 7480), "127.0.0.1", () =>
  console.log(`backend: http://127.0.0.1:${server.address().port}`),
);
