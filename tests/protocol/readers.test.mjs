// No reader can take a running world's time, or the server's memory. Time is judged by the processor time of the
// thread that ticks, which a busy machine does not inflate.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { startFragile } from "../support/fragile.mjs";
import { isRunning } from "../support/processes.mjs";
import { ENCODINGS, SANITIZER, startServer, testModule, until } from "../support/server.mjs";

const ENTITIES = 60_000;
const swarm = (...more) => ["swarm", "--set", `entities=${ENTITIES}`, "--workers", 1, "--history-mb", 0, ...more];
const SORTED = { query: "Position", sort: "-Position.x", limit: 20 };
/** As many tests as a query may have, of the slowest kind, which every entity passes. */
const SLOW_QUERY = Array(32).fill("entity > 0").join(", ");

const longReads = async (server) => (await server.metrics()).tickwire_long_reads_total;
const forksOf = ({ pid }) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")
    .split(" ")
    .filter((child) => {
      try {
        return readFileSync(`/proc/${child}/comm`, "utf8") === "tickwire-read\n";
      } catch {
        return false;
      }
    });
const tickThreadMs = ({ pid }) => readFileSync(`/proc/${pid}/task/${pid}/schedstat`, "utf8").split(" ")[0] / 1e6;

/** A running world in which nothing changes, so that its answers can be compared with a paused one's. */
async function startStill(t, args = swarm("--paused")) {
  const server = await startServer(t, args);
  const client = await server.connect();
  await client.call("system.enable", { system: "Simulation", enabled: false });
  return [server, client];
}

async function wholeUpdate(stream) {
  const parts = [await stream.next()];
  while (parts.at(-1).more) parts.push(await stream.next());
  return parts.map(({ data }) => data);
}

test("every kind of long read gives from a fork what it gives in place", async (t) => {
  const [server, client] = await startStill(t);
  await client.call("component.define", { name: "Bag", kind: "buffer", fields: [{ name: "n", type: "u64" }] });
  await client.call("entity.spawn", { name: "hoarder", components: { Bag: Array(100_000).fill({ n: 7 }) } });
  const requests = [
    [["query.run", { query: SLOW_QUERY, limit: 3 }]],
    [["query.run", { query: "Bag" }]],
    [["entity.get", { entity: "hoarder" }]],
    [["chunk.list", { query: SLOW_QUERY, limit: 3 }]],
    [["world.export", { query: "Position, Position.x > 0" }]],
    [["world.export", { query: "Bag" }]],
    Array(256).fill(["world.hash"]),
    [...Array(50).fill(["query.run", { ...SORTED, sort: "name", offset: 30_000 }]), ["entity.get", { entity: "no" }]],
  ];
  const ask = async (reader, calls) => {
    const responses =
      calls.length > 1 ? await reader.batch(calls) : [await reader.exchange(reader.request(...calls[0]))];
    return responses.map(({ result, error }) => JSON.stringify(error ?? { ...result, tick: 0 }));
  };
  const readers = await Promise.all(ENCODINGS.map((encoding) => server.connect({ encoding })));
  const askAll = async () => {
    const answers = [];
    for (const [i, calls] of requests.entries()) answers.push(await ask(readers[i % readers.length], calls));
    return answers;
  };
  const inPlace = await askAll();
  assert.equal(await longReads(server), 0);
  await client.call("frame.resume");
  const forked = await askAll();
  assert.equal(await longReads(server), requests.length);
  for (const [i, answers] of forked.entries()) {
    // A paused world ends a batch after half a second.
    const same = answers.every((answer, j) => answer === inPlace[i][j] || /time limit/.test(inPlace[i][j]));
    assert.ok(same && !/time limit/.test(answers), `${requests[i][0][0]}, request ${i}`);
  }
});

test("a long batch sees one moment while the world ticks on, and its client's requests keep their order", async (t) => {
  const server = await startServer(t, swarm());
  const [client, other] = [await server.connect(), await server.connect()];
  const batch = [["world.info"], ...Array(100).fill(["query.run", SORTED]), ["world.info"]];
  // The second has to wait for the first one's fork, and its edit must not pass it.
  const [, responses] = await Promise.all([other.batch(batch), client.batch(batch), client.call("entity.spawn")]);
  assert.deepEqual(responses.at(-1).result, responses[0].result);
  assert.equal(responses[0].result.entities, ENTITIES);
  for (const { result } of responses.slice(1, -1)) assert.deepEqual(result, responses[1].result);
  assert.equal(await longReads(server), 2);
});

test("a long read ends with its request, and its death is an error of that request alone", async (t) => {
  const server = await startServer(t, swarm());
  const client = await server.connect();
  const endless = (reader) => Array.from({ length: 256 }, () => reader.request("query.run", { query: SLOW_QUERY }));

  const killed = client.exchange(endless(client));
  process.kill(Number(await until(() => forksOf(server)[0])), "SIGSEGV");
  assert.ok((await killed).every(({ error }) => error.data.kind === "internal" && /SIGSEGV/.test(error.message)));

  const batch = endless(client);
  const cancelled = client.exchange(batch);
  await until(() => forksOf(server).length);
  for (const { id } of batch) client.send({ jsonrpc: "2.0", method: "rpc.cancel", params: { id } });
  assert.ok((await cancelled).every(({ error }) => error.data.kind === "cancelled"));

  client.send(endless(client));
  await until(() => forksOf(server).length);
  await client.close();
  await until(() => !forksOf(server).length);
  assert.equal(await longReads(server), 0);

  const last = await server.connect();
  last.send(endless(last));
  await until(() => forksOf(server).length); // The server must stop cleanly all the same.
});

test("the fork of a read that a crash cut off does not stay behind", async (t) => {
  const game = await startFragile(t, ["--on-crash", "pause", "--set", `entities=${ENTITIES}`]);
  await game.client.call("frame.resume");
  const reader = await game.server.connect();
  reader.send(Array.from({ length: 256 }, () => reader.request("query.run", { query: SLOW_QUERY })));
  const fork = await until(() => forksOf(game.server)[0]);
  game.arm("NULL_WRITE").catch(() => {});
  await game.comeback();
  await until(() => !isRunning(fork));
  game.step();
  await game.comeback(2);
  assert.deepEqual(forksOf(game.server), []);
});

test("a batch with edits cannot move to a fork, so its reads end early", async (t) => {
  const client = await (await startServer(t, swarm())).connect();
  const responses = await client.batch([...Array(200).fill(["query.run", { query: SLOW_QUERY }]), ["entity.spawn"]]);
  assert.equal(responses.at(-2).error.data.kind, "limit");
  assert.match(responses.at(-2).error.message, /time limit of 50 ms/);
  assert.equal(responses.at(-1).result.entities.length, 1);
});

test("streams whose capture is long stay exact, and can be closed in the middle of one", async (t) => {
  const [server, client] = await startStill(t);
  const plot = { query: SLOW_QUERY, fields: ["Position.x"], sample: 500 };
  const [expected] = await wholeUpdate(await client.stream("query", plot));
  await client.call("frame.resume");
  assert.deepEqual(await wholeUpdate(await client.stream("query", plot)), [expected]);

  const rows = await client.stream("query", { query: `Position, ${SLOW_QUERY}`, select: [] });
  const ids = (await wholeUpdate(rows)).flatMap(({ upsert }) => upsert.map(({ entity }) => entity));
  assert.equal(new Set(ids).size, ENTITIES);
  await client.batch([
    ["entity.destroy", { entity: ids[5] }],
    ["entity.rename", { entity: ids[9], name: "nine" }],
  ]);
  const [{ upsert, remove }] = await wholeUpdate(rows);
  assert.deepEqual([upsert.map(({ name }) => name), remove], [["nine"], [ids[5]]]);

  await until(() => forksOf(server).length);
  await client.close();
  await until(async () => !forksOf(server).length && (await server.metrics()).tickwire_client_memory_bytes === 0);
});

test("readers of every kind together get half of the spare time, and each client its turn", async (t) => {
  const [server, control] = await startStill(t);
  await control.call("frame.resume");
  const floods = [
    ["query.run", SORTED],
    ["query.run", { limit: 2000 }],
    ["world.hash"],
    ["entity.get", { entity: "x".repeat(100) }],
    ["chunk.list"],
    ["schedule.get"],
    ["world.problems", { ticks: 1 }],
  ];
  const answered = floods.map(() => 0);
  const [start, startMs] = [performance.now(), tickThreadMs(server)];
  for (const [i, call] of floods.entries()) {
    const client = await server.connect({ encoding: "msgpack" });
    const ask = () => client.send(client.request(...call));
    client.socket.removeAllListeners("message").on("message", () => ask(answered[i]++));
    for (let waiting = 0; waiting < 16; waiting++) ask();
  }
  const viewer = await server.connect();
  for (let i = 0; i < 32; i++) await viewer.stream("query", { fields: ["Position.x"], hz: 1000 });
  await until(() => answered.every((count) => count >= 20) && performance.now() - start > 1000);
  const share = (tickThreadMs(server) - startMs) / (performance.now() - start);
  assert.ok(SANITIZER || share < 0.7, `the thread was busy for ${share} of the time`);
});

test("the schedule and the problems of 10,000 systems that all conflict come from a fork", async (t) => {
  const systems = 10_000;
  const server = await startServer(t, [testModule("throng"), "--set", `systems=${systems}`, "--history-mb", 0]);
  const client = await server.connect({ encoding: "msgpack" });
  const [schedule, { problems }] = await Promise.all([
    client.call("schedule.get"),
    client.call("world.problems", { ticks: 1 }),
  ]);
  assert.equal(schedule.ambiguities_total, (systems * (systems - 1)) / 2);
  assert.deepEqual(schedule.ambiguities.at(-1), { first: "Stir0", second: "Stir1000", component: "Water" });
  assert.equal(problems.filter(({ kind }) => kind === "ambiguous_order").length, 1000);
  assert.equal(await longReads(server), 2);

  const stream = await client.stream("systems");
  await wholeUpdate(stream);
  const changed = (await wholeUpdate(stream)).flatMap(({ upsert }) => upsert.map(({ name }) => name));
  assert.equal(new Set(changed.filter((name) => name.startsWith("Stir"))).size, systems);
});

for (const state of ["running", "paused"]) {
  test(`exports that nobody reads fill only the budget of a ${state} world's server`, async (t) => {
    const limit = 24 << 20;
    const server = await startServer(t, swarm("--max-total-bytes", limit, ...(state === "paused" ? ["--paused"] : [])));
    const honest = await server.connect();
    const before = server.residentBytes();
    const hogs = await Promise.all(Array.from({ length: 8 }, () => server.connect({ encoding: "msgpack" })));
    for (const hog of hogs) {
      hog.socket.pause();
      hog.send(hog.request("world.export"));
    }
    const metrics = await until(async () => {
      const now = await server.metrics();
      assert.ok(now.tickwire_client_memory_bytes <= limit + (1 << 20));
      return now.tickwire_requests_total >= hogs.length && now;
    });
    assert.ok(metrics.tickwire_client_memory_refusals_total > 0);
    assert.ok(SANITIZER || server.residentBytes() - before < 8 * limit);
    assert.equal((await honest.call("query.run", SORTED)).rows.length, 20);
    if (state === "paused") return;

    // Those who hold the memory are closed once others go without.
    const refusals = [];
    await until(() => honest.call("world.export").catch((error) => void refusals.push(error)));
    assert.ok(refusals.every(({ kind, message }) => kind === "limit" && /total memory limit/.test(message)));
  });
}

test("streams, diffs and large requests draw on the same budget, and observers on less of it", async (t) => {
  const env = { TICKWIRE_TOKEN: "control-token-0123", TICKWIRE_OBSERVE_TOKEN: "observe-token-0123" };
  const server = await startServer(t, swarm("--max-total-bytes", 1 << 20), { env });
  const control = await server.connect({ token: env.TICKWIRE_TOKEN });
  const observer = await server.connect({ token: env.TICKWIRE_OBSERVE_TOKEN });
  const refused = { kind: "limit", message: /total memory limit/ };
  const stream = await observer.stream("query");
  await assert.rejects(stream.next(), /total memory limit/);
  await assert.rejects(control.call("frame.step_system", { diff: true, limit: 20_000 }), refused);

  const hoarder = await server.connect({ token: env.TICKWIRE_OBSERVE_TOKEN });
  const small = { query: "Position.x < -1e9".padEnd(50_000) };
  await assert.rejects(Promise.all(Array.from({ length: 20 }, () => hoarder.stream("query", small))), refused);
  await hoarder.close();
  const headers = { authorization: `Bearer ${env.TICKWIRE_TOKEN}` };
  const isEmpty = async () => (await server.metrics({ headers })).tickwire_client_memory_bytes === 0;
  await until(isEmpty);

  const padded = { query: "Position".padEnd(900_000), limit: 0 };
  await assert.rejects(observer.call("query.run", padded), refused);
  assert.equal((await control.call("query.run", padded)).total, ENTITIES);
  await control.call("entity.spawn", { count: 200_000 }); // An edit's reply is never refused.
  await until(isEmpty);
});

test("a trace draws on the budget while it is gathered", async (t) => {
  const client = await (await startServer(t, [testModule("throng"), "--max-total-bytes", 1 << 20])).connect();
  await assert.rejects(client.call("schedule.trace", { ticks: 10_000 }), {
    kind: "limit",
    message: /total memory limit/,
  });
});
