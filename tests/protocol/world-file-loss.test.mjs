// No loss is silent: of a world file's log, of the file itself, of the last save, of determinism, or of commands.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ENDINGS, Lane } from "../support/kills.mjs";
import {
  filesBeside,
  hashOf,
  heroOf,
  LEDGER,
  ledgerWith,
  limitFiles,
  newPath,
  randomFrom,
  setNote,
  startLedger,
} from "../support/ledger.mjs";
import { ROOT, run, startServer, testModule, until } from "../support/server.mjs";

const serve = (path, ...flags) => run(["serve", LEDGER, "--data", path, "--listen", "127.0.0.1:0", ...flags]);
const noteOf = async (client) => (await heroOf(client)).Account.note;
const logged = (server, pattern) => until(() => pattern.test(server.stderr), `${pattern} in the log`);

/** A world that was killed after 20 durable writes, as the bytes of its file and its log. */
async function killedWorld(t, path = newPath()) {
  const { server, client } = await startLedger(t, ["--data", path]);
  for (let note = 1; note <= 20; note++) await setNote(client, note, { durable: true });
  await server.kill();
  return { file: readFileSync(path), log: readFileSync(`${path}-wal`) };
}

function lay({ file, log }) {
  const path = newPath();
  writeFileSync(path, file);
  if (log) writeFileSync(`${path}-wal`, log);
  return path;
}

function flipped(bytes, offset, bit = 0) {
  const copy = Buffer.from(bytes);
  copy[offset] ^= 1 << bit;
  return copy;
}

async function assertRefused(path, reason) {
  const before = filesBeside(path);
  for (const { status, stderr } of [await serve(path), await run(["replay", path])]) {
    assert.equal(status, 1);
    assert.match(stderr, reason);
  }
  assert.deepEqual(filesBeside(path), before);
}

test("a flipped bit anywhere in the log is refused, or at its very end warned of", async (t) => {
  const { file, log } = await killedWorld(t);
  const random = randomFrom(1);
  const frame = (index) => 32 + index * (24 + 4096);
  const offsets = [0, 9, 17, 25, ...[0, 7, 9, 17, 100].flatMap((at) => [frame(0) + at, frame(9) + at])];
  while (offsets.length < 24) offsets.push(random(frame(20)));
  for (const offset of offsets) {
    await assertRefused(
      lay({ file, log: flipped(log, offset, random(8)) }),
      /the log .*-wal is corrupt.*--allow-data-loss/,
    );
  }
  const { server, client } = await startLedger(t, ["--data", lay({ file, log: flipped(log, log.length - 9) })]);
  assert.equal(await noteOf(client), 19);
  await logged(server, /warn +.*the last write in its log is bad/);
});

test("a log that is missing or empty is refused, be the world new, old or of format 1", async (t) => {
  const [old, first] = [newPath(), newPath()];
  await (await startLedger(t, ["--data", old])).server.stop();
  copyFileSync(join(ROOT, "tests/fixtures/format-1.tickwire"), first);
  for (const path of [newPath(), old, first]) {
    const { file, log } = await killedWorld(t, path);
    assert.equal(file.readUInt32BE(60), 2);
    for (const rest of [null, log.subarray(0, 0), log.subarray(0, 500)]) {
      await assertRefused(lay({ file, log: rest }), /not closed cleanly, and its log .* is missing or empty/);
    }
  }
});

test("--allow-data-loss keeps a damaged pair byte for byte, and goes on with what is left", async (t) => {
  const { file, log } = await killedWorld(t);
  for (const damaged of [flipped(log, log.length - 20_000), null]) {
    const path = lay({ file, log: damaged });
    const { server, client } = await startLedger(t, ["--data", path, "--allow-data-loss"]);
    await logged(server, /error +.*going on with what is left/);
    assert.ok((await noteOf(client)) < 20);
    assert.deepEqual(readFileSync(`${path}.backup-1`), file);
    if (damaged) assert.deepEqual(readFileSync(`${path}.backup-1-wal`), damaged);
    await setNote(client, 77, { durable: true });
    await server.kill();
    assert.equal(await noteOf((await startLedger(t, ["--data", path])).client), 77);
  }
});

test("a start tells an unclean stop from a clean one", async (t) => {
  const path = lay(await killedWorld(t));
  for (const warns of [true, false]) {
    const { server, client } = await startLedger(t, ["--data", path]);
    assert.equal(await noteOf(client), 20);
    assert.equal(/warn +.* was not closed cleanly/.test((await server.stop()).stderr), warns);
  }
});

test("a stop that cannot save fails, between ticks or within one, and the file keeps its last good state", async (t) => {
  for (const [step, signal] of [
    ["frame.step", "SIGTERM"],
    ["frame.step_system", "SIGINT"],
  ]) {
    const path = newPath();
    const { server, client } = await startLedger(t, ["--data", path]);
    await setNote(client, 1, { durable: true });
    limitFiles(server, statSync(`${path}-wal`).size + 1000);
    await setNote(client, 2);
    await client.call(step);
    const { status, stderr } = await server.stop(signal);
    assert.equal(status, 1);
    assert.match(stderr, /error +the world is not saved: cannot write to .*; the file has tick 0/);
    assert.equal(await noteOf((await startLedger(t, ["--data", path])).client), 1);
  }
});

test("no write is durable in a file that was deleted, replaced or moved, until it is back", async (t) => {
  const gone = { kind: "unavailable", message: /deleted, moved or replaced/ };
  for (const replacement of [null, "another's file"]) {
    const path = newPath();
    const { server, client } = await startLedger(t, ["--data", path]);
    rmSync(path);
    if (replacement) writeFileSync(path, replacement);
    await assert.rejects(setNote(client, 1, { durable: true }), gone);
    await assert.rejects(client.call("world.save"), gone);
    assert.equal((await server.stop()).status, 1);
    assert.equal(existsSync(path) ? readFileSync(path, "utf8") : null, replacement);
  }

  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path]);
  const isDurable = (note) => setNote(client, note, { durable: true }).catch(() => false);
  renameSync(path, `${path}.moved`);
  await assert.rejects(setNote(client, 1, { durable: true }), gone);
  renameSync(`${path}.moved`, path);
  await until(() => isDurable(2));
  rmSync(`${path}-wal`);
  await until(() => isDurable(3));
  await server.kill();
  assert.equal(await noteOf((await startLedger(t, ["--data", path])).client), 3);
});

test("the file has one lock, as NFS and SMB need, and that keeps SQLite's own tools out", async (t) => {
  const path = newPath();
  const { server } = await startLedger(t, ["--data", path]);
  const locks = execFileSync("sh", ["-c", `cat /proc/${server.pid}/fdinfo/* || true`], {
    encoding: "utf8",
    stdio: "pipe",
  }).match(/^lock:.*/gm);
  assert.equal(locks.length, 1, locks.join("\n"));
  assert.match(locks[0], /OFDLCK +ADVISORY +WRITE .* 1073741824 1073742335$/);
  const read = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('SELECT * FROM state')";
  assert.match(spawnSync("python3", ["-c", read, path], { encoding: "utf8" }).stderr, /database is locked/);
});

for (const [cause, flags, changed] of [
  ["the game is not deterministic", ["--set", "memory_from=25"], null],
  ["the build or its parameters have changed", [], { INTEREST: 2, INTEREST_FROM: 24 }],
]) {
  test(`a recovery that diverges as ${cause} keeps a backup, and says from which tick`, async (t) => {
    const path = newPath();
    const args = ["--data", path, ...flags];
    const first = await startLedger(t, args);
    await first.client.call("frame.step", { ticks: 10 });
    await first.client.call("world.save");
    await first.client.call("frame.step", { ticks: 30 });
    await setNote(first.client, 5, { durable: true });
    const hash = await hashOf(first.client);
    await first.server.kill();

    const module = changed ? ledgerWith(changed) : LEDGER;
    const before = filesBeside(path);
    const refused = await run(["serve", module, ...args, "--listen", "127.0.0.1:0", "--refuse-divergence"]);
    assert.deepEqual([refused.status, /from tick 25 on/.test(refused.stderr)], [1, true], refused.stderr);
    assert.deepEqual(filesBeside(path), before);

    const { server, client } = await startLedger(t, args, { module });
    assert.equal(await noteOf(client), 5);
    await logged(server, new RegExp(`error +from tick 25 on, .* as ${cause}`));
    assert.equal((await server.metrics()).tickwire_data_diverged_tick, 25);
    for (const pace of ["frame.pause", "frame.resume"]) {
      await client.call(pace);
      const found = (await client.call("world.problems")).problems.filter(({ kind }) => kind === "divergence");
      assert.deepEqual(
        found.map(({ tick }) => tick),
        [25],
      );
    }
    const backup = await run(["replay", `${path}.backup-1`, "--module", LEDGER]);
    assert.ok(backup.stdout.includes(hash), backup.stderr);

    await server.stop();
    const again = await startLedger(t, [...args, "--refuse-divergence"], { module });
    assert.equal((await again.server.metrics()).tickwire_data_diverged_tick, 0);
  });
}

test("commands that are skipped for lack of memory are logged, in few lines, and all are counted", async (t) => {
  const server = await startServer(t, [testModule("hoard"), "--paused", "--max-memory-mb", 8, "--history-mb", 0]);
  const client = await server.connect();
  const { entities } = await client.call("frame.step", { ticks: 100 });
  const skipped = (reason) => `tickwire_commands_skipped_total{reason="${reason}"}`;
  const metrics = await until(async () => {
    const found = await server.metrics();
    return found[skipped("other")] === 100 && found;
  });
  assert.ok(entities < 10_000);
  assert.equal(metrics[skipped("memory")], 10_000 - entities);
  await logged(server, /error +a command of Hoard was skipped: .*limit/);
  assert.ok(server.stderr.split("\n").length < 20, server.stderr);
});

test("a match that has ended opens paused", async (t) => {
  const args = [testModule("hoard"), "--data", newPath(), "--hz", 1000, "--set", "end_at=3"];
  assert.equal((await run(["serve", ...args, "--listen", "127.0.0.1:0"])).status, 0);
  const server = await startServer(t, args);
  const client = await server.connect();
  const { tick, paused } = await client.call("world.info");
  assert.deepEqual([tick, paused], [3, true]);
  await logged(server, /warn +the match has ended/);

  // The tag on a prefab ends nothing.
  await client.call("entity.add", { entity: "end", components: { Prefab: {} } });
  await server.stop();
  assert.equal((await (await (await startServer(t, args)).connect()).call("world.info")).paused, false);
});

test("kills and crashes of every kind lose no durable write", async () => {
  const lanes = [new Lane(1), new Lane(2)];
  await Promise.all(
    lanes.map(async (lane) => {
      for (const ending of Object.keys(ENDINGS)) await lane.play(ending);
      await lane.finish();
    }),
  );
  assert.ok(lanes.some(({ writes }) => writes > 0));
});
