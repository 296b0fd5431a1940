// A paused server on tests/modules/lab.c, and what the tests on it share.
import assert from "node:assert/strict";
import { startServer, testModule } from "./server.mjs";

/** A client of a new server, with the server as its `server` and with `spawn`, `get`, `ids` and `state`. */
export async function startLab(t, { args = [], encoding } = {}) {
  const server = await startServer(t, [testModule("lab"), "--paused", "--workers", 2, ...args]);
  const client = await server.connect({ encoding });
  return Object.assign(client, {
    server,
    spawn: async (components, more) => (await client.call("entity.spawn", { components, ...more })).entities[0],
    get: async (entity) => (await client.call("entity.get", { entity })).components,
    ids: async (query, more) =>
      (await everyItem(client, "query.run", "rows", { query, ...more })).map((row) => row.entity),
    state: () => stateOf(client),
  });
}

/** The items of every page of a list. */
export async function everyItem(client, method, key, params = {}) {
  const items = [];
  for (let cursor; cursor !== null; ) {
    const page = await client.call(method, { ...params, cursor });
    items.push(...page[key]);
    cursor = page.next;
  }
  return items;
}

/** All that looking, and a request that fails, must leave alone. */
export async function stateOf(client) {
  const { tick, version, entities, archetypes, types } = await client.call("world.info");
  const { hash } = await client.call("world.hash");
  return { tick, version, entities, archetypes, types, hash, chunks: await everyItem(client, "chunk.list", "chunks") };
}

/** Checks that a call fails with that kind and message, and returns its error. */
export async function assertRefused(client, method, params, kind, message) {
  const error = await client.fail(method, params);
  const context = `${method} ${JSON.stringify(params)} gave ${error.kind}: ${error.message}`;
  assert.equal(error.kind, kind, context);
  assert.match(error.message, message, context);
  return error;
}

/** Asserts on the members that `expected` has. */
export function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]])), expected);
}

/** A seeded source of whole numbers below a bound. */
export function randomFrom(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** A packed column, from either encoding, as an array of numbers. */
export function unpack(column, Type) {
  return [...new Type(Uint8Array.from(typeof column === "string" ? Buffer.from(column, "base64") : column).buffer)];
}
