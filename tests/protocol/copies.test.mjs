// Copies of the world run in child processes: whatever they do, the live world goes on, and none of them stays behind.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startFragile } from "../support/fragile.mjs";
import { hashOf, setNote, startLedger } from "../support/ledger.mjs";
import { childrenOf, copiesOf, isRunning } from "../support/processes.mjs";
import { buildModule, ROOT, SANITIZER, startServer, tempDir, testModule, until } from "../support/server.mjs";

const TOKENS = { TICKWIRE_TOKEN: "control", TICKWIRE_OBSERVE_TOKEN: "observe" };
const QUICK = ["--copy-step-seconds", SANITIZER ? 3 : 1];

async function startUnruly(t, args = [], module = testModule("unruly")) {
  const server = await startServer(t, [module, "--paused", "--workers", 1, ...args]);
  const client = await server.connect();
  const trick = (kind, world) =>
    client.call("entity.set", { world, entity: "magician", components: { Trick: { kind } } });
  const read = async (world) => (await client.call("entity.get", { world, entity: "magician" })).components.Trick;
  const open = async (tick = 0) => (await client.call("history.open", { tick })).world;
  return { server, client, trick, read, open };
}

test("a crash or a hang in a copy is an error with a report, and the live world goes on", async (t) => {
  const { server, client } = await startFragile(t, ["--workers", 4, ...QUICK]);
  await client.call("frame.step", { ticks: 5 });
  await client.call("frame.resume");
  const cases = [
    ["NULL_WRITE", "Burn", "SIGSEGV", /write_to_null at .*fragile\.c:\d+/],
    ["OVERFLOW", "Burn", "SIGSEGV", /descend at .*fragile\.c:\d+/],
    ["ABORT", "Burn", "SIGABRT", /burn at .*fragile\.c:\d+/],
    ["IN_UPDATE", "Inspect", "SIGSEGV", /inspect at .*fragile\.c:\d+/],
    ["LOOP", "Burn", "hang", /burn at .*fragile\.c:\d+/],
  ];
  for (const [mode, system, signal, call] of cases) {
    const { world } = await client.call("history.open", { tick: 3 });
    const stream = await client.stream("world", { world });
    await client.call("entity.set", { world, entity: "bomb", components: { Fuse: { mode } } });
    const error = await client.fail("frame.step", { world });
    assert.deepEqual(
      [error.kind, error.data.system, error.data.tick, error.data.signal],
      ["unavailable", system, 4, signal],
    );
    assert.match(error.message, new RegExp(`in a copy of the world, the system ${system} (crashed|hung) in tick 4`));
    assert.match(error.data.backtrace.join("\n"), call);
    await until(() => stream.ended);

    assert.equal((await client.fail("world.info", { world })).message, error.message);
    assert.deepEqual((await client.call("history.info")).worlds, []);
    await client.call("history.close", { world });
  }
  const { tick, crash } = await client.call("world.info");
  assert.equal(crash, null);
  await until(async () => (await client.call("world.info")).tick > tick);
  await until(() => copiesOf(server).length === 0);
  assert.equal((await server.metrics()).tickwire_copy_failures_total, cases.length);
});

test("a copy that exits, is killed or cannot be restored says so", async (t) => {
  const { server, client, trick, open } = await startUnruly(t);
  let world = await open();
  await trick("EXIT", world);
  assert.match((await client.fail("frame.step", { world })).message, /exited with status 7/);

  world = await open();
  await until(() => copiesOf(server).length === 1);
  process.kill(copiesOf(server)[0], "SIGKILL");
  assert.match((await client.fail("frame.step", { world, ticks: 1e9 })).message, /ended by signal 9/);

  world = await open();
  await trick("FAIL_TO_RESTORE", world);
  assert.equal((await client.fail("history.resume", { world })).data.signal, "SIGABRT");
  assert.equal((await client.call("frame.step")).epoch, 1);
});

test("opening, searches and rehearsals are as safe, also those that a copy asks for", async (t) => {
  const { client, trick, open } = await startUnruly(t, QUICK);
  await client.call("frame.step", { ticks: 2 });
  await trick("CRASH_IN_COPY");
  await client.call("frame.step");
  const field = { entity: "magician", component: "Trick" };
  for (const [method, params, tick] of [
    ["history.open", { tick: 3 }, 3],
    ["history.blame", field, 3],
    ["history.cause", field, 3],
    ["history.find", { query: "Trick.count == 1" }, 3],
    ["schedule.get", {}, 4],
    ["schedule.trace", {}, 4],
    ["world.problems", {}, 4],
  ]) {
    const { data } = await client.fail(method, params);
    assert.deepEqual([data.system, data.tick, data.signal], ["Perform", tick, "SIGABRT"], method);
  }
  const world = await open(1);
  await trick("HANG_IN_COPY", world);
  assert.equal((await client.fail("schedule.get", { world })).data.signal, "hang");
  assert.equal((await client.call("world.info", { world })).tick, 1);
});

test("closing a copy or cancelling a search ends its process, be it hung", async (t) => {
  const { server, client, trick, open } = await startUnruly(t, ["--copy-step-seconds", 1000]);
  const world = await open();
  await trick("HANG_IN_COPY", world);
  const stepping = client.fail("frame.step", { world });
  await client.call("history.close", { world });
  assert.match((await stepping).message, /closed/);

  await trick("HANG_IN_COPY");
  await client.call("frame.step");
  await until(() => copiesOf(server).length === 0);
  const search = client.request("history.blame", { entity: "magician", component: "Trick" });
  const reply = client.exchange(search);
  await until(() => copiesOf(server).length === 1);
  await client.call("rpc.cancel", { id: search.id });
  assert.equal((await reply).error.data.kind, "cancelled");
  await until(() => copiesOf(server).length === 0);
  assert.equal((await server.metrics()).tickwire_copy_failures_total, 0);
});

test("a copy's long step can be cancelled, and reports its progress", async (t) => {
  const { client, open } = await startUnruly(t);
  const world = await open();
  const step = client.request("frame.step", { world, ticks: 1e9 });
  const reply = client.exchange(step);
  await client.others.next(({ method, params }) => method === "rpc.progress" && params.id === step.id);
  await client.call("rpc.cancel", { id: step.id });
  assert.equal((await reply).error.data.kind, "cancelled");
});

test("a batch on a copy may mix reads, errors, streams and searches", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 20 });
  const { world } = await client.call("history.open", { tick: 10 });
  const [info, blame, wrong, refused, opened] = await client.batch([
    ["world.info", { world }],
    ["history.blame", { world, entity: "hero", component: "Account", limit: 1 }],
    ["query.run", { world, query: "Account, Nothing" }],
    ["stream.open", { world, topic: "query", query: "Nothing" }],
    ["stream.open", { world, topic: "world" }],
  ]);
  assert.deepEqual([info.result.tick, blame.result.writes[0].tick, opened.result.stream], [10, 10, 2]);
  assert.deepEqual(
    wrong.error,
    (await client.exchange(client.request("query.run", { query: "Account, Nothing" }))).error,
  );
  assert.equal(refused.error.data.kind, wrong.error.data.kind);
});

test("copies share one limit on memory, and the heaviest is ended", { skip: SANITIZER }, async (t) => {
  const { client, trick, open } = await startUnruly(t, ["--copies-mb", 100]);
  const [modest, greedy] = [await open(), await open()];
  for (const world of [modest, greedy]) await trick("LEAK", world);
  await client.call("frame.step", { world: modest, ticks: 4 });
  await client.call("frame.step", { world: greedy, ticks: 6 });
  await client.exchange(client.request("frame.step", { world: greedy, ticks: 4 }));
  const { error } = await until(async () => {
    const reply = await client.exchange(client.request("world.info", { world: greedy }));
    return reply.error && reply;
  });
  assert.deepEqual(
    [error.data.kind, /more than 100 MiB together \(--copies-mb\)/.test(error.message)],
    ["limit", true],
  );
  assert.equal((await client.call("world.info", { world: modest })).tick, 4);
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`no process outlives the server's ${signal}`, async (t) => {
    const { server, client, trick, open } = await startUnruly(t, ["--copy-step-seconds", 1000]);
    const [forking, hanging] = [await open(), await open()];
    await trick("FORK", forking);
    await client.call("frame.step", { world: forking });
    await trick("HANG_IN_COPY", hanging);
    client.call("frame.step", { world: hanging }).catch(() => {});
    const all = [...childrenOf(server.pid), ...copiesOf(server), ...copiesOf(server).flatMap(childrenOf)];
    assert.equal(all.length, 4);
    assert.equal((await server.stop(signal)).status, signal === "SIGTERM" ? 0 : null);
    await until(() => !all.some(isRunning));
  });
}

test("a server that comes back from a crash leaves none of its old processes, and has copies again", async (t) => {
  const game = await startFragile(t, ["--on-crash", "pause"]);
  await game.client.call("frame.step", { ticks: 5 });
  const { world } = await game.client.call("history.open", { tick: 1 });
  const old = [...childrenOf(game.server.pid), ...copiesOf(game.server)];
  await game.arm("NULL_WRITE");
  game.step();
  await game.comeback();
  assert.deepEqual(
    old.map((pid) => existsSync(`/proc/${pid}`)),
    [false, false],
  );
  assert.equal((await game.client.fail("schedule.get")).data.system, "Burn");
  assert.equal((await game.client.call("history.open", { tick: 5 })).verified, true);
  assert.equal((await game.client.fail("history.resume", { world })).kind, "not_found");
});

test("without the process that starts copies, the live world goes on and says why there are none", async (t) => {
  const { server, client, open } = await startUnruly(t);
  const world = await open();
  const [copy] = copiesOf(server);
  process.kill(childrenOf(server.pid)[0], "SIGKILL");
  await until(() => !isRunning(copy));
  assert.equal((await client.fail("world.info", { world })).kind, "unavailable");
  assert.match((await client.fail("history.open", { tick: 0 })).message, /was killed; restart the server/);
  assert.equal((await client.call("frame.step")).tick, 1);
});

test("a copy has static variables of its own, and the code that the live world has", async (t) => {
  const module = join(tempDir(), "unruly.so");
  copyFileSync(testModule("unruly"), module);
  const { client, trick, read, open } = await startUnruly(t, [], module);
  await trick("COUNT");
  await client.call("frame.step", { ticks: 3 });
  renameSync(
    buildModule(join(ROOT, "tests/modules/unruly.c"), { defines: { STEP: 100 }, output: `${module}.new` }),
    module,
  );
  assert.deepEqual(await read(await open(3)), { kind: "COUNT", count: 3, step: 3 });
  await client.call("frame.step");
  assert.equal((await read()).count, 4);

  await trick("NONE");
  await client.call("world.reload");
  await client.call("frame.step", { ticks: 2 });
  assert.equal((await read(await open(6))).step, 204);
});

for (const [kind, report] of [
  ["CRASH_IN_COPY", /cannot verify: in a copy of the world, the system Perform crashed in tick 3 with SIGABRT/],
  ["HANG_IN_COPY", /cannot verify: in a copy of the world, the system Perform hung in tick 3/],
]) {
  test(`the twin of --verify is reported, and the live world goes on, with ${kind}`, async (t) => {
    const { server, client, trick } = await startUnruly(t, ["--verify", "--max-tick-seconds", SANITIZER ? 3 : 1]);
    await client.call("frame.step", { ticks: 2 });
    await trick(kind);
    assert.equal((await client.call("frame.step", { ticks: 10 })).tick, 12);
    await until(() => report.test(server.stderr) && /perform at .*unruly\.c:\d+/.test(server.stderr));
  });
}

async function startWithRoles(t, args = []) {
  const server = await startServer(t, [testModule("ledger"), "--paused", ...args], { env: TOKENS });
  const [control, observer, other] = await Promise.all(
    ["control", "observe", "observe"].map((token) => server.connect({ token })),
  );
  return { server, control, observer, other };
}

const openAs = async (client) => (await client.call("history.open", { tick: 0 })).world;

test("an observer closes only its own copies, and only until control changes them", async (t) => {
  const { server, control, observer, other } = await startWithRoles(t);
  const [controls, others, own, changed] = [
    await openAs(control),
    await openAs(other),
    await openAs(observer),
    await openAs(observer),
  ];
  await setNote(control, 1, { world: changed });
  for (const world of [controls, others, changed])
    assert.equal((await observer.fail("history.close", { world })).kind, "denied");
  await observer.call("history.close", { world: own });
  for (const world of [controls, others, changed]) await control.call("history.close", { world });

  const post = async (method, params) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    return JSON.parse((await server.request("rpc", { headers: { authorization: "Bearer observe" }, body })).text);
  };
  const { world } = (await post("history.open", { tick: 0 })).result;
  await until(async () => (await post("history.close", { world })).result);
});

test("observers cannot keep control from a place, nor take one from it", async (t) => {
  const { server, control, observer } = await startWithRoles(t);
  const gone = await server.connect({ token: "control" });
  const orphan = await openAs(gone);
  await gone.close();
  const observed = [];
  for (let i = 0; i < 7; i++) observed.push(await openAs(observer));
  assert.equal((await observer.fail("history.open", { tick: 0 })).kind, "limit");
  await setNote(control, 1, { world: observed[0] });
  const edited = await hashOf(control, observed[0]);

  for (let i = 0; i < 7; i++)
    await until(async () => (await control.exchange(control.request("history.open", { tick: 0 }))).result);
  assert.equal((await control.fail("history.open", { tick: 0 })).kind, "limit");
  for (const world of [orphan, ...observed.slice(1)])
    assert.equal((await control.fail("world.info", { world })).kind, "not_found");
  assert.equal(await hashOf(control, observed[0]), edited);
});

test("observers cannot keep control from a search", async (t) => {
  const { control, observer } = await startWithRoles(t, ["--set", "replay_delay_ms=1000"]);
  await control.call("frame.step", { ticks: 100 });
  const params = { entity: "hero", component: "Account", field: "note" };
  for (let i = 0; i < 3; i++) observer.call("history.blame", params).catch(() => {});
  assert.match((await observer.fail("history.blame", params)).message, /observers' limit of 3/);
  const search = control.request("history.blame", params);
  const reply = control.exchange(search);
  await control.others.next(({ method }) => method === "rpc.progress");
  await control.call("rpc.cancel", { id: search.id });
  assert.equal((await reply).error.data.kind, "cancelled");
});
