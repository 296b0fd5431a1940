// Each limit refuses quickly and by name, and a client that floods, stalls or vanishes harms nobody else.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { ENCODINGS, run, startServer, until } from "../support/server.mjs";

const INFO = { jsonrpc: "2.0", id: "raw", method: "world.info" };
const padded = (size) => JSON.stringify(INFO).padEnd(size);

test("a message may be 4 MiB, and no more", async (t) => {
  const server = await startServer(t);
  const limit = 4 << 20;
  const [client, bystander] = [await server.connect(), await server.connect()];
  client.socket.send(padded(limit));
  assert.ok((await client.others.next()).result);
  client.socket.send(padded(limit + 1));
  assert.deepEqual(await client.closed, { code: 1009, reason: "over the message size limit of 4194304 bytes" });

  const fragments = await server.connect();
  for (let i = 0; i < 5; i++) fragments.socket.send(" ".repeat(1 << 20), { fin: false });
  assert.equal((await fragments.closed).code, 1009);

  assert.equal((await server.request("rpc", { body: padded(limit) })).status, 200);
  const refused = await server.request("rpc", { body: padded(limit + 1) });
  assert.deepEqual([refused.status, refused.text], [413, "the body is over the message size limit of 4194304 bytes\n"]);
  const called = await run(["call", "session.auth", "-", "--url", server.url], {
    input: `{"token":"${"x".repeat(limit)}"}`,
  });
  assert.match(called.stderr, /message size limit/);
  await bystander.call("world.info");
  assert.equal((await server.metrics()).tickwire_clients_dropped_total, 3);
});

test("elements, batches and streams", async (t) => {
  const server = await startServer(t, ["--max-elements", 100, "--max-batch", 3, "--max-streams", 2]);
  for (const encoding of ENCODINGS) {
    const client = await server.connect({ encoding });
    for (const [message, cause] of [
      [{ ...INFO, params: { many: Array(100).fill(0) } }, /limit of 100 elements/],
      [Array(4).fill(INFO), /batch limit of 3 requests/],
    ]) {
      client.send(message);
      const { error } = await client.others.next();
      assert.match(error.message, cause);
      assert.equal(error.data.kind, "limit");
    }
    assert.equal((await client.batch(Array(3).fill(["world.info"]))).length, 3);

    const [first] = [await client.stream("frames"), await client.stream("frames")];
    await assert.rejects(client.stream("frames"), { kind: "limit", message: /limit of 2 streams/ });
    await first.close();
    await (await client.stream("frames")).next();
  }
});

test("a client over the limit gets 503, while probes are still answered", async (t) => {
  const server = await startServer(t, ["--max-clients", 2]);
  const [first] = [await server.connect(), await server.connect()];
  await assert.rejects(server.connect(), { status: 503, body: /limit of 2 clients/ });
  assert.equal((await server.request("rpc", { body: JSON.stringify(INFO) })).status, 503);
  assert.equal((await server.request("healthz")).status, 200);
  await first.close();
  await until(async () => (await server.metrics()).tickwire_clients === 1);
  await (await server.connect()).call("world.info");
});

test("a reply too large to queue becomes an error", async (t) => {
  const client = await (await startServer(t, ["--max-queued-bytes", 65536])).connect();
  const responses = await client.batch(Array(50).fill(["rpc.discover"]));
  assert.ok(
    responses.every(({ error }) => error.data.kind === "limit" && /queued bytes limit of 65536/.test(error.message)),
  );
  await client.call("world.info");
});

test("a client that floods and does not read is held back, and loses nothing", async (t) => {
  const server = await startServer(t);
  const [flooder, bystander] = [await server.connect(), await server.connect()];
  const id = "x".repeat(20_000);
  const count = 1500;
  let answered = 0;
  flooder.socket.removeAllListeners("message").on("message", () => answered++);
  flooder.socket.pause();
  for (let i = 0; i < count; i++) flooder.send({ ...INFO, id });

  await until(async () => (await server.metrics()).tickwire_queued_bytes > 4 << 20);
  const { tick } = await bystander.call("world.info");
  await until(async () => (await bystander.call("world.info")).tick > tick + 5);
  assert.ok((await server.metrics()).tickwire_queued_bytes < 6 << 20);
  flooder.socket.resume();
  await until(() => answered === count);
});

test("pipelined requests are answered in order", async (t) => {
  const client = await (await startServer(t)).connect({ encoding: "msgpack" });
  const count = 3000;
  for (let id = 0; id < count; id++) client.send({ ...INFO, id: `${id}` });
  await until(() => client.others.messages.length === count);
  assert.ok(client.others.messages.every(({ id, result }, i) => id === `${i}` && result));
});

test("a thousand clients are served, and leave nothing behind when they vanish", async (t) => {
  const server = await startServer(t, ["--max-clients", 1000]);
  const descriptors = () => readdirSync(`/proc/${server.pid}/fd`).length;
  await server.metrics();
  const before = descriptors();
  const clients = [];
  while (clients.length < 1000)
    clients.push(...(await Promise.all(Array.from({ length: 100 }, () => server.connect()))));
  await Promise.all(clients.map((client) => client.call("world.info")));
  await Promise.all(clients.slice(0, 50).map((client) => client.stream("frames")));
  assert.equal((await server.metrics()).tickwire_clients, 1000);

  for (const client of clients) {
    client.send(INFO);
    client.close();
  }
  await until(async () => {
    const metrics = await server.metrics();
    return metrics.tickwire_clients === 0 && metrics.tickwire_streams === 0 && descriptors() <= before + 1;
  });
});

test("a batch of costly reads cannot hold up the tick for long, and its edits still run", async (t) => {
  const args = ["swarm", "--set", "entities=200000", "--paused", "--history-mb", 0, "--max-batch", 20000];
  const client = await (await startServer(t, args)).connect();
  const responses = await client.batch([...Array(19999).fill(["world.hash"]), ["entity.spawn"]]);
  assert.ok(responses[0].result);
  assert.equal(responses.at(-2).error.data.kind, "limit");
  assert.match(responses.at(-2).error.message, /time limit of 500 ms/);
  assert.equal(responses.at(-1).result.entities.length, 1);
});

test("what the server keeps for one client's streams is bounded, and comes back when one closes", async (t) => {
  const server = await startServer(t, ["--paused", "--max-stream-bytes", 100000]);
  const [client, bystander] = [await server.connect(), await server.connect()];
  await client.call("entity.spawn", { count: 1000 });
  const first = await client.stream("query");
  await first.next();
  const more = [await client.stream("query"), await client.stream("query")];
  await until(() => more.some((stream) => /stream memory limit of 100000/.test(stream.ended)));
  assert.equal(first.ended, null);
  await (await bystander.stream("query")).next();
  await first.close();
  await until(async () => (await client.stream("query")).next().catch(() => false));
});
