// Recorded systems: a replay applies what they wrote. Also the hook for a world that becomes live, and --verify on hooks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, hashOf, inPast, newPath, startLedger } from "../support/ledger.mjs";
import { join } from "../support/player.mjs";
import { run, startServer, testModule, until } from "../support/server.mjs";

const start = (t, args, options) => startLedger(t, args, { module: testModule("weather"), ...options });
const stationOf = async (client, world) =>
  (await client.call("entity.get", { entity: "station", world })).components.Station;
const stateOf = async (client, world) => [
  await hashOf(client, world),
  (await client.call("world.info", { world })).version,
];

/** Runs ticks, some of them by steps with an edit after the recorded system, and returns each one's state. */
async function play(client, ticks, states = new Map(), world = undefined) {
  for (let i = 0; i < ticks; i++) {
    if (i % 7 === 3) {
      while ((await client.call("frame.step_system", { world })).system !== "Forecast");
      await client.call("entity.set", { world, entity: "east", components: { Rain: { drops: i } } });
    }
    states.set((await client.call("frame.step", { world })).tick, await stateOf(client, world));
  }
  return states;
}

async function assertOpens(client, states, ticks) {
  for (const tick of ticks)
    assert.deepEqual(await inPast(client, tick, (world) => stateOf(client, world)), states.get(tick), `tick ${tick}`);
}

for (const args of [[], ["--set", "form=parallel"]]) {
  test(`every tick replays with its hash and version, and blame names the system, with [${args}]`, async (t) => {
    const { server, client } = await start(t, ["--verify", ...args]);
    const states = await play(client, 70);
    await assertOpens(client, states, [1, 4, 59, 60, 61, 70]);
    const { world } = await client.call("history.open", { tick: 2 });
    await client.call("frame.step", { world, ticks: 60 });
    assert.deepEqual(
      [(await client.call("world.info", { world })).standing, await stateOf(client, world)],
      ["recorded", states.get(62)],
    );

    const [write] = (await client.call("history.blame", { entity: "station", component: "Front" })).writes;
    assert.deepEqual([write.tick, write.author, write.author_kind], [70, "Forecast", "system"]);
    const bolt = await client.call("history.find", { query: "Bolt, Spent" });
    assert.match(`${bolt.author_kind} ${bolt.author}`, /^command (Forecast|Flicker)$/);
    assert.equal((await client.call("history.info")).keyframes, 2);
    assert.match((await run(["replay", await download(server), "--workers", 1])).stdout, /ticks 0 to 70 match.*\n$/);
    assert.doesNotMatch(server.stderr, /deterministic|cannot verify|costs a keyframe/);
  });
}

test("it rebuilds its state whenever it is about to run for real again", async (t) => {
  const path = newPath();
  let { server, client } = await start(t, ["--data", path]);
  const counts = async (world) => {
    const { rebuilds, updates } = await stationOf(client, world);
    return [rebuilds, updates];
  };
  const states = await play(client, 10);
  assert.deepEqual(await counts(), [1, 10]);

  const { world } = await client.call("history.open", { tick: 5 });
  await client.call("frame.step", { world });
  assert.deepEqual(await counts(world), [1, 6]);
  await client.call("entity.set", { world, entity: "west", components: { Rain: { drops: 1 } } });
  await play(client, 6, states, world);
  assert.deepEqual(await counts(world), [2, 12]);

  await client.call("history.resume", { world });
  await play(client, 2, states);
  assert.deepEqual(await counts(), [3, 14]);
  await assertOpens(client, states, [5, 7, 11, 13]);

  await client.call("world.reload");
  await play(client, 5);
  await client.call("entity.set", { entity: "west", components: { Rain: { drops: 2 } }, durable: true });
  const before = await stateOf(client);
  await server.kill();
  ({ server, client } = await start(t, ["--data", path]));
  assert.deepEqual(await stateOf(client), before);
  await client.call("frame.step");
  assert.deepEqual(await counts(), [5, 20]);
});

test("a copy that runs past the record, and is resumed, keeps what its recorded system wrote", async (t) => {
  const { client } = await start(t);
  await client.call("frame.step", { ticks: 3 });
  const { world } = await client.call("history.open", { tick: 3 });
  const states = await play(client, 3, new Map(), world);
  await client.call("history.resume", { world });
  await assertOpens(client, states, [4, 5, 6]);
});

test("a crash after it comes back at the end of the tick before", async (t) => {
  const { server, client } = await start(t, ["--on-crash", "pause", "--set", "crash_at=6"]);
  const states = await play(client, 5);
  client.call("frame.step").catch(() => {});
  await until(() => server.stderr.includes("came back at"));
  assert.deepEqual(await stateOf(await server.connect()), states.get(5));
});

test("a comeback makes a live world live again, and never a recording's", async (t) => {
  const { server, client } = await start(t, ["--on-crash", "pause", "--set", "crash_at=3"]);
  await client.call("frame.step", { ticks: 2 });
  const viewer = await startServer(t, [await download(server), "--serve"], { command: "replay" });
  for (const each of [server, viewer]) {
    (await each.connect()).call("frame.step").catch(() => {});
    await until(() => each.stderr.includes("came back at"));
    await each.connect();
  }
  assert.match((await server.stop()).stderr, /came back at.*\n.* live at tick 2/);
  assert.doesNotMatch((await viewer.stop()).stderr, /live at tick/);
});

test("a structural change made directly costs a keyframe, says so, and loses nothing", async (t) => {
  const { server, client } = await start(t, ["--set", "direct_from=4"]);
  const states = await play(client, 8);
  await assertOpens(client, states, states.keys());
  assert.equal((await client.call("history.info")).keyframes, 6);
  await until(() => /Forecast costs a keyframe.*not by a command/.test(server.stderr));
  assert.equal(server.stderr.split("costs a keyframe").length, 2);
});

test("history grows by the rows that changed, and is compressed", async (t) => {
  const bytesAfter = async (moving, ticks) => {
    const { client } = await start(t, ["--set", "clouds=12800", "--set", `moving=${moving}`]);
    await client.call("frame.step", { ticks });
    return { client, bytes: async () => (await client.call("history.info")).bytes };
  };
  const all = 12800 * 12;
  assert.ok((await (await bytesAfter(1, 50)).bytes()) < (50 * all) / 5);

  const { client, bytes } = await bytesAfter(128, 299);
  const hash = await hashOf(client);
  await client.call("frame.step", { ticks: 101 });
  await until(async () => (await bytes()) < (400 * all) / 2);
  const { world } = await client.call("history.open", { tick: 299 });
  await client.call("history.resume", { world });
  assert.equal(await inPast(client, 299, (past) => hashOf(client, past)), hash);
  assert.equal((await client.call("history.open", { tick: 100 })).verified, true);
});

test("a module is told when its world becomes live, and when it stops being so", async (t) => {
  const path = newPath();
  const told = ({ stderr }) => stderr.match(/(no longer )?live at tick \d+/g);
  const { server, client } = await start(t, ["--data", path]);
  await client.call("frame.step", { ticks: 5 });
  await client.call("history.resume", { world: (await client.call("history.open", { tick: 3 })).world });
  await client.call("world.reload");
  await client.call("frame.step");
  const steps = [
    "live at tick 0",
    "no longer live at tick 5",
    "live at tick 3",
    "no longer live at tick 3",
    "live at tick 3",
  ];
  assert.deepEqual(told(await server.stop()), [...steps, "no longer live at tick 4"]);
  assert.deepEqual(told(await (await start(t, ["--data", path])).server.stop()), [
    "live at tick 4",
    "no longer live at tick 4",
  ]);
});

test("--verify names a hook and a command that are not deterministic", async (t) => {
  const { server, client } = await start(t, ["--verify", "--play-listen", "127.0.0.1:0", "--anonymous"]);
  const player = await join(t, server.playUrl);
  await until(() => /the hook on_join is not deterministic.*Station on station/.test(server.stderr));
  player.command("Gamble");
  await until(async () => {
    await client.call("frame.step");
    return /the hook command Gamble is not deterministic/.test(server.stderr);
  });
});

test("--verify and a divergence suggest `recorded`", async (t) => {
  const { server, client } = await startLedger(t, ["--verify", "--set", "noise_from=2"]);
  await client.call("frame.step", { ticks: 3 });
  await until(() => /if Tax needs .* `\.recorded = true`/.test(server.stderr));
  assert.match((await client.fail("history.open", { tick: 3 })).message, /`recorded`/);
});
