// --data: resuming after a stop, a kill and a crash; durable writes; files that are refused; a disk that fails.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  filesBeside,
  hashOf,
  heroOf,
  inPast,
  LEDGER,
  limitFiles,
  newPath,
  playAtRandom,
  randomFrom,
  setNote,
  startLedger,
} from "../support/ledger.mjs";
import { ROOT, run, until } from "../support/server.mjs";

const serve = (module, path) => run(["serve", module, "--data", path, "--listen", "127.0.0.1:0"]);

async function savedWorld(t) {
  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path, "--set", "accounts=5000"]);
  await playAtRandom(client, 1, 20);
  const hash = await hashOf(client);
  await server.stop();
  return { path, hash };
}

test("after a clean stop there is one file, and the world goes on as if it had not stopped", async (t) => {
  const path = newPath();
  const first = await startLedger(t, ["--data", path]);
  const twin = await startLedger(t);
  await Promise.all([first, twin].map(({ client }) => playAtRandom(client, 1, 80)));
  assert.equal((await first.server.stop()).status, 0);
  assert.deepEqual(readdirSync(dirname(path)), ["world.tickwire"]);

  const { client } = await startLedger(t, ["--data", path]);
  assert.equal((await client.call("world.info")).version, (await twin.client.call("world.info")).version);
  assert.deepEqual(await playAtRandom(client, 2, 40), await playAtRandom(twin.client, 2, 40));
  for (const tick of [30, 90]) {
    const [ours, theirs] = [client, twin.client].map((each) => inPast(each, tick, (world) => hashOf(each, world)));
    assert.equal(await ours, await theirs);
  }
});

test("a durable edit within a tick survives a kill, at its place", async (t) => {
  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path]);
  await client.call("frame.step", { ticks: 5 });
  const { next_system } = await client.call("frame.step_system");
  await setNote(client, 77, { durable: true });
  const hash = await hashOf(client);
  await server.kill();

  const again = (await startLedger(t, ["--data", path])).client;
  const info = await again.call("world.info");
  assert.deepEqual([info.tick, info.next_system, await hashOf(again)], [5, next_system, hash]);
  await again.call("frame.step", { ticks: 2 });
  assert.equal(await inPast(again, 7, (world) => hashOf(again, world)), await hashOf(again));
});

test("ticks and plain edits reach the disk by themselves, and world.save at once", async (t) => {
  const path = newPath();
  let { server, client } = await startLedger(t, ["--data", path, "--history-mb", 0]);
  const hashes = await playAtRandom(client, 3, 70);
  await until(async () => (await server.metrics()).tickwire_data_tick === 70);
  await server.kill();

  ({ server, client } = await startLedger(t, ["--data", path]));
  assert.deepEqual(await client.call("world.hash"), { tick: 70, hash: hashes.get(70) });
  await setNote(client, 5);
  const saves = await Promise.all([1, 2, 3].map(() => client.call("world.save")));
  assert.deepEqual(saves[2], { tick: 70 });
  await server.kill();
  assert.equal((await heroOf((await startLedger(t, ["--data", path])).client)).Account.note, 5);
});

test("what was resumed from the past is what a restart finds", async (t) => {
  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path]);
  await playAtRandom(client, 4, 50);
  await client.call("history.resume", { world: (await client.call("history.open", { tick: 20 })).world });
  await client.call("frame.step", { ticks: 3 });
  await setNote(client, 9, { durable: true });
  const expected = await client.call("world.hash");
  await server.kill();
  assert.deepEqual(await (await startLedger(t, ["--data", path])).client.call("world.hash"), expected);
});

test("after a crash in a system, --paused reopens the world just before it", async (t) => {
  const path = newPath();
  const args = ["--data", path, "--set", "crash_at=137"];
  const { server, client } = await startLedger(t, args, { mayFail: true });
  await setNote(client, 3);
  client.call("frame.step", { ticks: 500 }).catch(() => {});
  assert.notEqual((await server.exited).status, 0);

  const again = await startLedger(t, args);
  assert.equal((await again.client.call("world.info")).tick, 136);
  assert.equal((await heroOf(again.client)).Account.note, 3);
  assert.match(again.server.stderr, /crashed in the system Tax, in tick 137/);
  await again.client.call("break.add", { system: "Tax" });
  assert.equal((await again.client.call("frame.step")).next_system, "Tax");
});

test("over a long run the file stays small, and a restart has little to replay", async (t) => {
  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path, "--set", "accounts=500"]);
  for (let round = 0; round < 12; round++) {
    await client.call("frame.step", { ticks: 600 });
    const checkpoints = 1 + round;
    await until(async () => (await server.metrics()).tickwire_data_checkpoints_total > checkpoints);
  }
  await server.stop();
  assert.ok(statSync(path).size < 100_000, `${statSync(path).size} bytes`);
  const { oldest, newest } = await (await startLedger(t, ["--data", path])).client.call("history.info");
  assert.ok(newest === 7200 && oldest >= 6000, `${oldest} to ${newest}`);
});

test("one process has a file at a time", async (t) => {
  const path = newPath();
  const { client } = await startLedger(t, ["--data", path]);
  for (const outcome of [await serve(LEDGER, path), await run(["replay", path])]) {
    assert.deepEqual([outcome.status, /another process is using it/.test(outcome.stderr)], [1, true]);
  }
  await setNote(client, 1, { durable: true });
});

test("without a world file, saving is refused and a durable edit is not made", async (t) => {
  const { client } = await startLedger(t);
  assert.match((await client.fail("world.save")).message, /--data/);
  await assert.rejects(setNote(client, 1, { durable: true }), /--data/);
  assert.equal((await heroOf(client)).Account.note, 0);
});

test("a file that is not sound is refused with the reason, and left as it was", async (t) => {
  const good = readFileSync((await savedWorld(t)).path);
  const patched = (offset, bytes) =>
    Buffer.concat([good.subarray(0, offset), Buffer.from(bytes), good.subarray(offset + bytes.length)]);
  const cases = [
    ["some text\n".repeat(500), /not a Tickwire world file/],
    [patched(68, [0, 0, 0, 0]), /not a Tickwire world file/],
    [patched(60, [0, 0, 0, 3]), /format 3, which is newer/],
    [good.subarray(0, 40), /truncated/],
    [good.subarray(0, good.length / 2), /truncated/],
    [good.subarray(0, good.length - 100), /truncated/],
    [patched(good.lastIndexOf('"game":"ledger"') + 9, "E"), /corrupt/],
    [good, /another game: 'ledger', not 'versions'/, "versions"],
  ];
  for (const [bytes, reason, module = LEDGER] of cases) {
    const path = newPath();
    writeFileSync(path, bytes);
    const before = filesBeside(path);
    const { status, stdout, stderr } = await serve(module, path);
    assert.deepEqual([status, stdout, stderr.trim().split("\n").length], [1, "", 1], stderr);
    assert.match(stderr, reason);
    assert.deepEqual(filesBeside(path), before);
  }
  const folder = newPath();
  mkdirSync(folder);
  assert.match((await serve(LEDGER, folder)).stderr, /Is a directory/);
  assert.match((await serve(LEDGER, join(folder, "no/such"))).stderr, /No such file/);
});

test("a newer format is refused also while only the log says so", async (t) => {
  const { path } = await savedWorld(t);
  const upgrade =
    "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA user_version = 3'); os._exit(0)";
  execFileSync("python3", ["-c", upgrade, path]);
  assert.equal(readFileSync(path).readUInt32BE(60), 2);
  const before = filesBeside(path);
  for (const { status, stderr } of [await run(["replay", path]), await serve(LEDGER, path)]) {
    assert.deepEqual([status, /format 3, which is newer/.test(stderr)], [1, true], stderr);
  }
  assert.deepEqual(filesBeside(path), before);
});

test("a log without its file is named, and kept", async (t) => {
  const path = newPath();
  await (await startLedger(t, ["--data", path])).server.kill();
  rmSync(path);
  const before = filesBeside(path);
  assert.match((await serve(LEDGER, path)).stderr, /is missing, but its log .*-wal is there/);
  assert.deepEqual(filesBeside(path), before);
  rmSync(`${path}-wal`);
  await startLedger(t, ["--data", path]);
});

test("a flipped bit anywhere is refused, or was in bytes that do not count", async (t) => {
  const { path, hash } = await savedWorld(t);
  const good = readFileSync(path);
  const random = randomFrom(5);
  let refused = 0;
  for (let round = 0; round < 30; round++) {
    const bytes = Buffer.from(good);
    bytes[random(bytes.length)] ^= 1 << random(8);
    writeFileSync(path, bytes);
    const { status, stdout, stderr } = await run(["replay", path]);
    if (status === 0) assert.ok(stdout.includes(hash), stdout);
    else assert.deepEqual([status, /corrupt/.test(stderr)], [1, true], stderr);
    refused += status;
  }
  assert.ok(refused > 0);
});

test("a disk that fails is reported, stops no tick, harms nothing, and is used again once it can be", async (t) => {
  const path = newPath();
  let { server, client } = await startLedger(t, ["--data", path]);
  await setNote(client, 1, { durable: true });
  limitFiles(server, statSync(`${path}-wal`).size + 1000);
  await assert.rejects(setNote(client, 2, { durable: true }), {
    kind: "unavailable",
    message: /not on disk.*cannot write/,
  });
  await until(() => /cannot write to .*the world runs on/.test(server.stderr));
  await assert.rejects(setNote(client, 3, { durable: true }), { kind: "unavailable" });
  assert.equal((await heroOf(client)).Account.note, 2);
  assert.equal((await client.fail("world.save")).kind, "unavailable");
  assert.equal((await client.call("frame.step", { ticks: 100 })).tick, 100);
  await server.kill();

  ({ server, client } = await startLedger(t, ["--data", path]));
  assert.equal((await heroOf(client)).Account.note, 1);
  limitFiles(server, 1000);
  await client.call("frame.step", { ticks: 10 });
  await until(async () => (await server.metrics()).tickwire_data_failing === 1);
  await until(() => server.stderr.includes("the world runs on"));
  await setNote(client, 4);
  limitFiles(server, "unlimited");
  await until(() => server.stderr.includes("being written again"));
  await client.call("frame.step");
  await client.call("entity.spawn", { components: { Badge: {} }, durable: true });
  const expected = await client.call("world.hash");
  await server.kill();
  assert.deepEqual(await (await startLedger(t, ["--data", path])).client.call("world.hash"), expected);
});

for (const format of [1, 2]) {
  test(`a file in format ${format} still replays, and still opens`, async (t) => {
    const path = newPath();
    copyFileSync(join(ROOT, `tests/fixtures/format-${format}.tickwire`), path);
    const { status, stdout } = await run(["replay", path, "--module", LEDGER]);
    assert.deepEqual([status, /ticks 0 to 100 match/.test(stdout)], [0, true], stdout);
    const { client } = await startLedger(t, ["--data", path]);
    assert.equal((await client.call("world.info")).tick, 100);
    assert.ok(stdout.includes(await hashOf(client)));
    assert.equal((await heroOf(client)).Account.note, 1234);
  });
}
