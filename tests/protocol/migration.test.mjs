// Changed code: a world file that another build wrote, and reloading a running world.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  filesBeside,
  hashOf,
  heroOf,
  inPast,
  LEDGER,
  ledgerWith,
  limitFiles,
  newPath,
  setNote,
  startLedger,
} from "../support/ledger.mjs";
import { run, startServer, until } from "../support/server.mjs";

const HARMLESS = {
  "an added field": ledgerWith({ ADDED_FIRST: 1, INTEREST: 10, INTEREST_FROM: 30 }),
  "reordered fields": ledgerWith({ REORDERED: 1 }),
  "a widened field": ledgerWith({ BALANCE: "int64_t" }),
};
const LOSSY = {
  "a dropped field": [ledgerWith({ NO_NOTE: 1 }), /Account\.note/],
  "a narrowed field": [ledgerWith({ BALANCE: "int8_t" }), /Account\.balance/],
  "a dropped type": [ledgerWith({ NO_BADGE: 1 }), /Badge/],
};

/** A file with 10 ticks in a checkpoint, and 20 more and a write in the journal. */
async function killedWorld(t) {
  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path]);
  await client.call("frame.step", { ticks: 10 });
  await setNote(client, 55);
  await client.call("world.save");
  await client.call("frame.step", { ticks: 20 });
  await client.call("entity.set", { entity: "vault", components: { Vault: { gold: 9 } }, durable: true });
  const hash = await hashOf(client);
  await server.kill();
  return { path, hash };
}

async function assertCarriedOver(client) {
  assert.equal((await client.call("world.info")).tick, 30);
  assert.equal((await heroOf(client)).Account.balance, 30);
  assert.equal((await client.call("entity.get", { entity: "vault" })).components.Vault.gold, 9);
}

for (const [change, module] of Object.entries(HARMLESS)) {
  test(`after a kill, a build with ${change} opens the file, and again after another`, async (t) => {
    const { path } = await killedWorld(t);
    for (let start = 0; start < 2; start++) {
      const { server, client } = await startLedger(t, ["--data", path], { module });
      await assertCarriedOver(client);
      assert.equal((await heroOf(client)).Account.note, 55);
      await server.kill();
    }
  });
}

for (const [change, [module, cause]] of Object.entries(LOSSY)) {
  test(`after a kill, a build with ${change} needs --allow-data-loss, which keeps a backup`, async (t) => {
    const { path, hash } = await killedWorld(t);
    const before = filesBeside(path);
    const { status, stderr } = await run(["serve", module, "--data", path, "--listen", "127.0.0.1:0"]);
    assert.equal(status, 1);
    assert.match(stderr, /--allow-data-loss/);
    assert.match(stderr, cause);
    assert.deepEqual(filesBeside(path), before);

    const { server, client } = await startLedger(t, ["--data", path, "--allow-data-loss"], { module });
    await assertCarriedOver(client);
    await server.kill();
    await assertCarriedOver((await startLedger(t, ["--data", path], { module })).client);
    assert.equal(await hashOf((await startLedger(t, ["--data", `${path}.backup-1`])).client), hash);
  });
}

test("a journalled write that new code cannot make counts as data loss", async (t) => {
  const path = newPath();
  const { server, client } = await startLedger(t, ["--data", path], { module: HARMLESS["a widened field"] });
  const components = { Account: { balance: 2 ** 40 } };
  await client.call("entity.destroy", { query: "Account" });
  await client.call("world.save");
  await client.call("entity.spawn", { components, durable: true });
  await server.kill();
  const { status, stderr } = await run(["serve", LEDGER, "--data", path, "--listen", "127.0.0.1:0"]);
  assert.equal(status, 1);
  assert.match(stderr, /--allow-data-loss.*entity\.spawn/);
});

async function startReloadable(t, args) {
  const module = newPath("game.so");
  copyFileSync(LEDGER, module);
  const started = await startLedger(t, args, { module });
  await started.client.call("frame.step", { ticks: 30 });
  await setNote(started.client, 55);
  return { ...started, module };
}

test("world.reload carries the world over to new code and fields, with its clients and streams", async (t) => {
  const path = newPath();
  const { server, client, module } = await startReloadable(t, ["--data", path]);
  const stream = await client.stream("query", { entity: "hero", select: ["Account"], hz: 60 });
  await stream.next();
  const { world } = await client.call("history.open", { tick: 5 });
  const before = await client.call("world.info");

  copyFileSync(HARMLESS["an added field"], module);
  const after = await client.call("world.reload");
  assert.deepEqual([after.tick, after.entities, after.epoch], [30, before.entities, before.epoch + 1]);
  assert.equal((await stream.next(({ reset }) => reset)).data.upsert[0].components.Account.bonus, 0);
  await client.call("frame.step", { ticks: 2 });
  const { balance, note } = (await heroOf(client)).Account;
  assert.deepEqual([balance, note], [50, 55]);

  assert.equal((await client.fail("world.info", { world })).kind, "not_found");
  assert.equal((await client.call("history.info")).oldest, 30);
  assert.equal(await inPast(client, 31, async (past) => (await heroOf(client, past)).Account.balance), 40);
  await setNote(client, 56, { durable: true });
  const hash = await hashOf(client);
  await server.kill();
  const again = await startLedger(t, ["--data", path], { module });
  assert.equal(await hashOf(again.client), hash);
  assert.doesNotMatch(again.server.stderr, /another build/);
});

test("a module that cannot take over leaves the old one running, and says why", async (t) => {
  const { client, module } = await startReloadable(t);
  const good = readFileSync(LEDGER);
  const { epoch } = await client.call("world.info");
  const hash = await hashOf(client);
  for (const [bytes, reason] of [
    ["not a shared object, but long enough to have the header of one, were it one", /cannot load/],
    [good.subarray(0, good.length / 2), /cut short/],
    [readFileSync(ledgerWith({ BROKEN_SETUP: 1 })), /setup failed.*Nobody/],
    [readFileSync(ledgerWith({ NAME: '"other"' })), /another game/],
    [readFileSync(LOSSY["a dropped field"][0]), /--allow-data-loss.*Account\.note/],
  ]) {
    writeFileSync(module, bytes);
    assert.match((await client.fail("world.reload")).message, reason);
    assert.deepEqual([(await client.call("world.info")).epoch, await hashOf(client)], [epoch, hash]);
  }
  await client.call("frame.step_system");
  assert.match((await client.fail("world.reload")).message, /tick is under way/);
  assert.equal((await client.call("frame.step")).tick, 31);
  assert.equal((await client.call("history.info")).oldest, 0);
});

test("a reload that may lose data first backs the world file up", async (t) => {
  const path = newPath();
  const { client, module } = await startReloadable(t, ["--data", path]);
  const hash = await hashOf(client);
  copyFileSync(LOSSY["a dropped field"][0], module);
  await client.call("world.reload", { allow_data_loss: true });
  assert.equal((await heroOf(client)).Account.note, undefined);
  await client.call("world.save");
  assert.equal(await hashOf((await startLedger(t, ["--data", `${path}.backup-1`])).client), hash);
});

test("the backup that follows a failing disk holds the last good state", async (t) => {
  const path = newPath();
  const { server, client, module } = await startReloadable(t, ["--data", path]);
  await client.call("world.save");
  const good = await client.call("world.hash");
  limitFiles(server, 1000);
  await client.call("history.resume", { world: (await client.call("history.open", { tick: 10 })).world });
  /* A world that runs tries the disk again only with a keyframe, and this one is too slow to reach any. */
  await client.call("frame.speed", { factor: 0.001 });
  await client.call("frame.resume");
  await client.fail("world.save");
  limitFiles(server, "unlimited");
  copyFileSync(LOSSY["a dropped field"][0], module);
  await client.call("world.reload", { allow_data_loss: true });
  await client.call("world.save");
  assert.deepEqual(await (await startLedger(t, ["--data", `${path}.backup-1`])).client.call("world.hash"), good);
});

test("--watch reloads a running world when the file changes, and outlives a broken build", async (t) => {
  const { server, client, module } = await startReloadable(t, ["--watch"]);
  const events = await client.stream("events", { hz: 60 });
  const reloadEvent = (level) =>
    events.next(({ data }) => data.events.some((e) => e.kind === "reload" && e.level === level));
  await client.call("frame.resume");
  writeFileSync(module, "broken");
  await reloadEvent("error");
  await until(() => server.stderr.includes("the old module runs on"));

  copyFileSync(HARMLESS["an added field"], `${module}.new`);
  renameSync(`${module}.new`, module);
  await reloadEvent("info");
  const { tick, paused } = await client.call("world.info");
  assert.deepEqual([paused, (await heroOf(client)).Account.bonus], [false, 0]);
  await until(async () => (await client.call("world.info")).tick > tick);
});

test("a world without a module has nothing to reload or watch", async (t) => {
  const client = await (await startServer(t)).connect();
  assert.match((await client.fail("world.reload")).message, /nothing to reload/);
  assert.match((await run(["serve", "--watch", "--listen", "127.0.0.1:0"])).stderr, /--watch needs a module/);
});
