// --on-crash pause and restart: the server comes back by itself, with its history and its players.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { startFragile } from "../support/fragile.mjs";
import { hashOf, inPast } from "../support/ledger.mjs";
import { hello, join, SECRET, ticket } from "../support/player.mjs";
import { inTime, SANITIZER, tempDir, until } from "../support/server.mjs";

const PAUSE = ["--on-crash", "pause"];
const PLAYERS = ["--play-listen", "127.0.0.1:0"];
const WITH_SECRET = { env: { TICKWIRE_TICKET_SECRET: SECRET } };
const ticketFor = (name) => ticket(name, { aud: "fragile" });
const bombOf = async (client) => await client.call("entity.get", { entity: "bomb" });
const setNote = (client, note, more) =>
  client.call("entity.set", { entity: "bomb", components: { Fuse: { note } }, ...more });
const count = async (client, query) => (await client.call("query.run", { query })).total;

async function stepTo(client, system) {
  while ((await client.call("world.info")).next_system !== system) await client.call("frame.step_system");
}

test("pause comes back before the crash with history and edits, and goes on once mended", async (t) => {
  const temporary = tempDir();
  const game = await startFragile(t, PAUSE, { env: { TMPDIR: temporary } });
  await game.client.call("frame.step", { ticks: 5 });
  const early = await hashOf(game.client);
  await game.client.call("frame.step", { ticks: 195 });
  await game.arm("NULL_WRITE");
  await setNote(game.client, 7);
  const [last, before, printed] = [await hashOf(game.client), await game.client.call("world.info"), game.server.stdout];
  game.step();

  const { tick, paused, epoch, crash } = await game.comeback();
  assert.deepEqual([tick, paused, epoch > before.epoch, before.crash], [200, true, true, null]);
  assert.deepEqual([crash.system, crash.hook, crash.tick, crash.signal], ["Burn", null, 201, "SIGSEGV"]);
  assert.match(crash.backtrace.join("\n"), /burn at \S*fragile.c:\d+/);
  assert.ok(crash.entities.includes((await bombOf(game.client)).entity) && crash.entities.length <= 128);
  assert.equal(await hashOf(game.client), last);
  assert.equal(await inPast(game.client, 5, (world) => hashOf(game.client, world)), early);
  assert.deepEqual([game.server.stdout, readdirSync(temporary)], [printed, []]);

  // Unmended, it comes back as often as it is run, and nothing is left open.
  const descriptors = () => readdirSync(`/proc/${game.server.pid}/fd`).length;
  const counts = [];
  for (const times of [2, 3, 4]) {
    game.step();
    assert.equal((await game.comeback(times)).tick, 200);
    counts.push(descriptors());
  }
  assert.equal(counts[2], counts[0]);
  assert.equal((await game.server.metrics()).tickwire_crashes_total, 4);

  game.rebuild("MENDED");
  assert.equal((await game.client.call("world.reload")).crash.reloaded, true);
  const after = await game.client.call("frame.step");
  assert.deepEqual([after.tick, after.crash], [201, null]);
});

test("an edit mends it as well, and looking at the world does not set it off", async (t) => {
  const game = await startFragile(t, [...PAUSE, "--max-tick-seconds", 1.5]);
  await game.arm("LOOP");
  game.step();
  const { crash } = await game.comeback();
  assert.deepEqual([crash.system, crash.signal, crash.seconds], ["Burn", "hang", 1.5]);
  await game.arm("NULL_WRITE");
  assert.match((await game.client.fail("schedule.get")).message, /Burn crashed/);
  await game.arm("SAFE");
  assert.equal((await game.client.call("frame.step")).crash, null);
  assert.equal((await game.server.metrics()).tickwire_crashes_total, 1);
});

test("stepped up to the system, a reload takes the tick back and keeps its edits", async (t) => {
  const game = await startFragile(t, [...PAUSE, "--watch"]);
  await game.client.call("frame.step", { ticks: 3 });
  await game.arm("IN_UPDATE");
  game.step();
  await game.comeback();
  await stepTo(game.client, "Inspect");
  await setNote(game.client, 5);

  // An edit within the tick is kept by a crash, too.
  game.step();
  assert.equal((await game.comeback(2)).tick, 3);
  assert.equal((await bombOf(game.client)).components.Fuse.note, 5);
  await stepTo(game.client, "Inspect");

  game.rebuild("MENDED");
  await until(async () => (await game.client.call("world.info")).crash.reloaded);
  assert.equal((await game.client.call("frame.step")).tick, 4);
  assert.equal((await bombOf(game.client)).components.Fuse.note, 5);
  assert.equal(await count(game.client, "Stone.heat == 4"), 200);
});

test("new code that crashes as it is reloaded leaves the old code running", async (t) => {
  const game = await startFragile(t, PAUSE);
  await game.client.call("frame.step", { ticks: 3 });
  game.rebuild("BROKEN_SETUP");
  game.client.call("world.reload").catch(() => {});
  assert.equal((await game.comeback()).crash.hook, "setup");
  assert.equal((await game.client.call("frame.step")).tick, 4);
});

test("it comes back from a heap that is locked", { skip: Boolean(SANITIZER) }, async (t) => {
  const game = await startFragile(t, [...PAUSE, "--workers", 1]);
  await game.arm("DOUBLE_FREE");
  game.step();
  assert.equal((await game.comeback()).crash.signal, "SIGABRT");
});

for (const history of [256, 0]) {
  test(`with --data and --history-mb ${history}, the world file goes on after a comeback`, async (t) => {
    const args = ["--data", joinPath(tempDir(), "world.tw"), "--history-mb", history];
    const game = await startFragile(t, [...PAUSE, ...args]);
    await game.client.call("frame.step", { ticks: 100 });
    await game.arm("ABORT");
    game.step();
    assert.equal((await game.comeback()).crash.tick, 101);
    await game.arm("SAFE");
    await game.client.call("frame.step", { ticks: 10 });
    await setNote(game.client, 9, { durable: true });
    const last = await hashOf(game.client);
    await game.server.kill();

    const again = await startFragile(t, args);
    assert.deepEqual([await hashOf(again.client), (await again.client.call("world.info")).crash], [last, null]);
  });
}

test("restart goes on after a crash that does not repeat, and gives up on one that does", async (t) => {
  const badLuck = joinPath(tempDir(), "bad-luck");
  const game = await startFragile(t, ["--on-crash", "restart"], { mayFail: true, env: { BAD_LUCK: badLuck } });
  await game.arm("ONCE");
  await game.client.call("frame.resume");
  writeFileSync(badLuck, "");
  const { tick, paused } = await game.comeback();
  assert.equal(paused, false);
  await until(async () => (await game.client.call("world.info")).tick > tick + 2);

  game.arm("NULL_WRITE").catch(() => {});
  const { status, stderr } = await inTime(game.server.exited, "it to give up");
  assert.equal(status, 1);
  assert.match(stderr, /giving up: tick \d+ has crashed again\n$/);
  assert.equal(stderr.match(/crashed in tick/g).length, 3);
});

test("players see a pause, their inputs stay as they were, and the match goes on", async (t) => {
  const game = await startFragile(t, [...PAUSE, ...PLAYERS], WITH_SECRET);
  const url = game.server.playUrl;
  const [ann, bob] = [
    await join(t, url, { ticket: ticketFor("ann") }),
    await join(t, url, { ticket: ticketFor("bob") }),
  ];
  await game.client.call("frame.resume");
  ann.input({ lean: 9 });
  assert.equal((await game.comeback()).crash.system, "Balance");

  const back = await join(t, url, { resume: ann.welcome.resume });
  assert.deepEqual([back.welcome.resumed, back.welcome.entity], [true, ann.welcome.entity]);
  assert.equal(back.frames.messages.at(-1).paused, true);
  assert.equal(await count(game.client, "Stick.lean == 9"), 1);
  assert.equal(await count(game.client, "Player.connected == true"), 2);
  const newcomer = await (await hello(t, url, { ticket: ticketFor("cid") })).ended();
  assert.deepEqual([newcomer.retry, /crash/.test(newcomer.message)], [true, true]);

  game.step();
  assert.equal((await game.comeback(2)).crash.system, "Balance");
  const again = await join(t, url, { resume: back.welcome.resume });
  game.rebuild("MENDED");
  await game.client.call("world.reload");
  await game.client.call("frame.resume");
  await until(async () => (await count(game.client, "Player.connected == true")) === 1);
  assert.equal(await count(game.client, "Stick.lean == 9"), 0);
  assert.equal(await again.ask("Boom", {}), null);
  assert.equal((await join(t, url, { resume: bob.welcome.resume })).welcome.entity, bob.welcome.entity);
});

test("a join that crashes does so once while the world is paused", async (t) => {
  const game = await startFragile(t, [...PAUSE, ...PLAYERS], WITH_SECRET);
  hello(t, game.server.playUrl, { ticket: ticketFor("mallory") }).catch(() => {});
  assert.equal((await game.comeback()).crash.hook, "on_join");
  assert.equal((await (await hello(t, game.server.playUrl, { ticket: ticketFor("mallory") })).ended()).retry, true);
  assert.equal((await game.server.metrics()).tickwire_crashes_total, 1);
});

test("after a restart, the command that crashed is not run when its client sends it again", async (t) => {
  const game = await startFragile(t, ["--on-crash", "restart", ...PLAYERS], WITH_SECRET);
  const ann = await join(t, game.server.playUrl, { ticket: ticketFor("ann") });
  await game.client.call("frame.resume");
  ann.command("Boom", {}, 1);
  await game.comeback();
  const back = await join(t, game.server.playUrl, { ticket: ticketFor("ann") });
  assert.match(await back.ask("Boom", {}, 1), /used before/);
  assert.equal((await game.server.metrics()).tickwire_crashes_total, 1);
});
