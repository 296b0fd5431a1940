// `tickwire host`: how rooms end, crash and come back, and how the host deploys and stops.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { processesInGroups, startHost } from "../support/host.mjs";
import { join } from "../support/player.mjs";
import { schemaChecker } from "../support/schema.mjs";
import { buildModule, inTime, ROOT, request, run, SANITIZER, tempDir, testModule, until } from "../support/server.mjs";

const ALONE = ["--anonymous", "--room-players", 1];
const editionOf = async (host, room) =>
  (await (await host.debug(room)).call("entity.get", { entity: "banner" })).components.Banner.edition;
const isGone = (host, name) => until(async () => !(await host.room(name)), `room ${name} to go`);

test("a room ends by Shutdown, by standing empty or on request, and leaves no process", async (t) => {
  const host = await startHost(t, [...ALONE, "--empty-seconds", 1, "--seat-seconds", 20]);
  const [finisher, stayer] = [await host.play(), await host.play()];
  const empty = await host.client.call("room.create", { kind: "lounge" });
  const pids = (await host.rooms()).map(({ pid }) => pid);
  finisher.command("Finish", {});
  assert.equal((await finisher.ended()).reason, "match_over");
  await isGone(host, finisher.match.room);
  await isGone(host, empty.room);
  assert.equal((await host.room(stayer.match.room)).state, "playing");
  await host.client.call("room.close", { room: stayer.match.room });
  await isGone(host, stayer.match.room);
  await until(() => processesInGroups(pids).length === 0);
  assert.equal((await host.client.fail("room.close", { room: "none" })).kind, "not_found");
  assert.equal(host.server.stderr.includes("error"), false, host.server.stderr);
});

test("rooms that crash, hang, leak or are killed stay listed, and the others play on", async (t) => {
  const memory = SANITIZER ? [] : ["--room-memory-mb", 48];
  const host = await startHost(t, [...ALONE, "--max-tick-seconds", 1.5, ...memory, "--log-format", "json"]);
  const stream = await host.client.stream("rooms");
  const bystander = await host.play();
  const faults = [
    ["Crash", /Misbehave crashed in tick \d+ with SIGABRT/],
    ["Hang", /Misbehave hung/],
    [null, /ended by SIGKILL/],
  ];
  if (!SANITIZER) faults.push(["Leak", /more than 48 MiB/]);
  const crashed = await Promise.all(
    faults.map(async ([command, message]) => {
      const player = await host.play();
      if (command) player.command(command, {});
      else process.kill((await host.room(player.match.room)).pid, "SIGKILL");
      const room = await host.roomWhere(player.match.room, ({ state }) => state === "crashed");
      assert.match(room.crash.message, message);
      assert.deepEqual(
        [room.players, room.has_debugger, (await request(room.play)).status],
        [0, command !== null, 410],
      );
      return room;
    }),
  );
  assert.equal(await bystander.ask("Begin", {}), null);
  assert.deepEqual(
    (await host.publicRooms()).map(({ room }) => room),
    [bystander.match.room],
  );
  const { data } = await stream.next(
    (message) => message.data.rooms.filter(({ crash }) => crash).length === faults.length,
  );
  const description = await host.client.call("rpc.discover");
  assert.deepEqual(schemaChecker(description)(description.components.schemas.Rooms, data, "rooms"), []);
  const metrics = await host.server.metrics();
  assert.deepEqual(
    [metrics['tickwire_room_crashes_total{kind="lounge"}'], metrics['tickwire_rooms{kind="lounge"}']],
    [faults.length, 1],
  );
  const lines = host.server.stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.ok(
    lines.every(({ room }) => room) &&
      lines.some(({ room, message }) => room === crashed[0].room && /misbehave at/.test(message)),
  );

  // A crashed room opens as its recording, and comes back to the crash if that is run into.
  const viewer = await host.debug(crashed[0].room);
  const info = await viewer.call("world.info");
  assert.deepEqual([info.paused, info.tick + 1, info.crash.system], [true, crashed[0].crash.tick, "Misbehave"]);
  await assert.rejects(viewer.call("frame.step"));
  assert.equal((await (await host.debug(crashed[0].room)).call("world.info")).tick, info.tick);
  await host.client.call("room.close", { room: crashed[0].room });
  await isGone(host, crashed[0].room);
});

test("a room that nobody is in runs every tick", async (t) => {
  const host = await startHost(t, ["--hz", 200]);
  const { room } = await host.client.call("room.create", { kind: "lounge" });
  const { tick, seconds, ticks_dropped } = await host.roomWhere(room, (listed) => listed.tick >= 200);
  assert.ok(
    tick + ticks_dropped >= 200 * (seconds - 2) && ticks_dropped < tick / 2,
    `${tick} ticks in ${seconds} s, ${ticks_dropped} dropped`,
  );
});

test("a crashed room leaves the list after a while, and with --on-crash pause it waits instead", async (t) => {
  const brief = await startHost(t, [...ALONE, "--crashed-seconds", 0.2]);
  const first = await brief.play();
  first.command("Crash", {});
  await isGone(brief, first.match.room);

  const host = await startHost(t, ["--anonymous", "--on-crash", "pause"]);
  const player = await host.play();
  player.command("Crash", {});
  await host.roomWhere(player.match.room, ({ state, crash }) => state === "paused" && crash);
  assert.notEqual((await host.match()).room, player.match.room);
  const back = await join(t, player.match.url, { resume: player.welcome.resume });
  const room = await host.debug(player.match.room);
  await room.call("entity.remove", { entity: "banner", components: ["Crash"] });
  await room.call("frame.resume");
  assert.equal(await back.ask("Begin", {}, 2), null);
});

test("when the host is killed its rooms end, and with --data they come back with their players", async (t) => {
  const folder = joinPath(tempDir(), "rooms");
  const args = ["--anonymous", "--data", folder];
  const before = await startHost(t, args);
  const [friend, hanger] = [await before.play({ code: "ours", properties: { mode: "duel" } }), await before.play()];
  await friend.ask("Begin", {});
  await (await before.debug(friend.match.room)).call("world.save");
  const second = await run([
    "host",
    testModule("lounge"),
    ...args,
    "--listen",
    "127.0.0.1:0",
    "--play-listen",
    "127.0.0.1:0",
  ]);
  assert.deepEqual([second.status, /another host is using/.test(second.stderr)], [1, true]);

  const pids = (await before.rooms()).map(({ pid }) => pid);
  process.kill(pids[1], "SIGSTOP");
  await before.server.kill();
  await until(() => processesInGroups(pids).length === 0);

  writeFileSync(joinPath(folder, "broken.room"), "{");
  const after = await startHost(t, args);
  const room = await after.roomWhere(friend.match.room, ({ properties }) => properties.phase);
  assert.deepEqual([room.private, room.properties], [true, { mode: "duel", phase: "begun" }]);
  const back = await join(t, room.play, { resume: friend.welcome.resume });
  assert.deepEqual([back.welcome.resumed, back.welcome.player], [true, friend.welcome.player]);
  assert.equal((await after.match({ code: "ours" })).room, room.room);
  assert.match(after.server.stderr, /broken.room is not started, and its files stay/);
  assert.equal((await after.client.fail("room.create", { kind: "lounge", name: "broken" })).kind, "conflict");

  back.command("Finish", {}, 2);
  await isGone(after, room.room);
  assert.equal((await after.server.stop()).status, 0);
  assert.deepEqual(
    readdirSync(folder).sort(),
    [`${hanger.match.room}.room`, `${hanger.match.room}.tickwire`, "broken.room", "host.lock"].sort(),
  );
});

test("a room's name is text in its links, its files and the log", async (t) => {
  const folder = tempDir();
  const names = ['..Café <b>"1"+%2F?#&;=\\', "戦".repeat(21)];
  const before = await startHost(t, ["--anonymous", "--data", folder]);
  for (const name of names) await before.client.call("room.create", { kind: "lounge", name });
  await before.server.stop();

  const host = await startHost(t, ["--anonymous", "--data", folder, "--room-players", 1]);
  for (const name of names) {
    const { play } = await host.roomWhere(name, ({ state, tick }) => state === "waiting" && tick);
    const redirect = await request(play.slice(0, -1));
    assert.equal(new URL(redirect.headers.location, play.slice(0, -1)).href, play);
  }
  const players = [await host.play(), await host.play()];
  assert.deepEqual(players.map(({ match }) => match.room).sort(), names);
  assert.equal((await (await host.debug(names[0])).call("world.info")).name, "lounge");
  for (const player of players) player.command("Finish", {});
  await until(
    () => readdirSync(folder).length === 1 && host.server.stderr.includes(`[${names[0]}] the game has asked`),
  );
});

test("new rooms get a new module, running matches keep the old, and a broken file is not taken", async (t) => {
  const module = joinPath(tempDir(), "lounge.so");
  const edition2 = buildModule(joinPath(ROOT, "tests/modules/lounge.c"), { defines: { EDITION: 2 } });
  copyFileSync(testModule("lounge"), module);
  const host = await startHost(t, ["--anonymous"], { modules: [module] });
  const old = await host.play();

  writeFileSync(module, "half a file");
  await until(() => /new rooms of lounge keep the old module/.test(host.server.stderr));
  assert.equal(await editionOf(host, (await host.match({ code: "x" })).room), 1);

  copyFileSync(edition2, `${module}.new`);
  renameSync(`${module}.new`, module);
  await host.roomWhere(old.match.room, ({ draining }) => draining);
  const fresh = await host.play();
  assert.deepEqual([await editionOf(host, fresh.match.room), await editionOf(host, old.match.room)], [2, 1]);
  assert.equal(await old.ask("Begin", {}), null);
});

test("SIGTERM stops new matches, and waits for the running ones, but only so long", async (t) => {
  const host = await startHost(t, [...ALONE, "--drain-seconds", 60]);
  const player = await host.play();
  const empty = await host.client.call("room.create", { kind: "lounge" });
  host.server.child.kill("SIGTERM");
  await isGone(host, empty.room);
  const refused = await host.match();
  assert.deepEqual([refused.status, refused.retry], [503, true]);
  (await join(t, player.match.url, { resume: player.welcome.resume })).command("Finish", {});
  assert.equal((await inTime(host.server.exited, "the host to end")).status, 0);

  const impatient = await startHost(t, [...ALONE, "--drain-seconds", 0.3]);
  const slow = await impatient.play();
  assert.equal((await impatient.server.stop()).status, 0);
  assert.equal((await slow.ended()).reason, "stopping");
});

test("a prefab neither locks nor finishes a room, and a new room does not take over a world file", async (t) => {
  const folder = tempDir();
  writeFileSync(joinPath(folder, "taken.tickwire"), "someone's world");
  const host = await startHost(t, ["--anonymous", "--data", folder]);
  assert.equal((await host.client.fail("room.create", { kind: "lounge", name: "taken" })).kind, "conflict");

  const player = await host.play();
  const { room } = player.match;
  await (await host.debug(room)).call("entity.spawn", { components: { Prefab: {}, Shutdown: {}, RoomLocked: {} } });
  assert.equal((await host.match()).room, room);
  await host.server.stop();
  assert.equal((await player.ended()).reason, "stopping");
  assert.deepEqual(
    readdirSync(folder).sort(),
    [`${room}.room`, `${room}.tickwire`, "host.lock", "taken.tickwire"].sort(),
  );
});

test("a host that cannot start says why", async () => {
  const lounge = testModule("lounge");
  for (const [args, status, message] of [
    [[], 2, /argument is missing/],
    [["./none.so"], 1, /cannot load the module/],
    [[lounge, lounge], 1, /both named 'lounge'/],
    [[lounge, "--set", "baner=1"], 1, /no parameter "baner"/],
    [[lounge, "--service", "backend=nowhere"], 1, /must start with http/],
    [[lounge, "--max-players", 3], 2, /--room-players/],
    [[lounge, "--data", lounge], 1, /cannot use the folder/],
  ]) {
    const outcome = await run([
      "host",
      ...args,
      "--anonymous",
      "--listen",
      "127.0.0.1:0",
      "--play-listen",
      "127.0.0.1:0",
    ]);
    assert.deepEqual([outcome.status, message.test(outcome.stderr)], [status, true], outcome.stderr);
  }
  assert.equal((await run(["room"])).status, 2);
});
