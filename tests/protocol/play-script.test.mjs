// Playing through the inspection protocol, in the live world and in a copy.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, hashOf } from "../support/ledger.mjs";
import { join, SECRET, ticket } from "../support/player.mjs";
import { run, startServer, testModule, until } from "../support/server.mjs";

async function start(t, ...args) {
  const env = { TICKWIRE_TICKET_SECRET: SECRET };
  const server = await startServer(t, [testModule("rovers"), "--paused", ...args], args.length ? { env } : {});
  const client = await server.connect();
  return {
    server,
    client,
    ann: (method, params) => client.call(`players.${method}`, { player: "ann", ...params }),
    get: async (entity, world) => (await client.call("entity.get", { entity, world })).components,
  };
}

test("a script plays without a port, as that player, and its match replays", async (t) => {
  const { server, client, ann, get } = await start(t);
  const { entity, avatar, resumed } = await ann("join", { claims: { level: 3 } });
  assert.deepEqual([resumed, (await get(entity)).Claims], [false, { level: 3 }]);
  await ann("input", { input: { dx: 0.6, gait: "RUN" } });
  await client.call("frame.step", { ticks: 20 });
  await ann("input");
  assert.deepEqual(await ann("command", { command: "Earn", arguments: { amount: 9 } }), { refusal: null });
  assert.deepEqual(await ann("command", { command: "Earn", arguments: { amount: 13 } }), { refusal: "unlucky" });
  await client.call("frame.step", { ticks: 5 });
  const { Position, Purse } = await get(avatar);
  assert.deepEqual([Position.x, Purse.gold], [20, 9]);
  const { writes } = await client.call("history.blame", { entity: avatar, component: "Purse", field: "gold" });
  assert.equal(writes[0].author, "player ann");

  await ann("leave");
  await client.call("frame.step");
  assert.equal((await client.call("query.run", { query: "Owner" })).total, 0);
  const { status, stdout, stderr } = await run(["replay", await download(server)]);
  assert.deepEqual([status, stdout.includes(await hashOf(client))], [0, true], stderr);
});

test("a script plays on in a copy, which leaves the live world alone until it is resumed from", async (t) => {
  const { client, ann, get } = await start(t);
  await ann("join");
  await client.call("frame.step", { ticks: 10 });
  const live = await hashOf(client);
  const { world } = await client.call("history.open", { tick: 5 });
  await ann("input", { world, input: { dx: -1 } });
  await client.call("players.join", { world, player: "bob" });
  await client.call("frame.step", { world, ticks: 3 });
  assert.deepEqual([(await get("ann", world)).Position.x, (await get("bob", world)).Position.x], [-3, 0]);
  assert.equal(await hashOf(client), live);
  await client.call("history.resume", { world });
  assert.equal((await get("ann")).Position.x, -3);
});

test("what a client could not send is refused, and changes nothing", async (t) => {
  const { client, ann } = await start(t);
  await assert.rejects(ann("input"), { message: /call players.join first/ });
  await assert.rejects(ann("join", { claims: { level: -1 } }), { message: /refuses ann: banned/ });
  await assert.rejects(ann("join", { claims: { level: "high" } }), { message: /claim `level` does not fit/ });
  await assert.rejects(ann("join", { claims: [3] }), { message: /claims/ });
  assert.equal((await client.call("query.run", { query: "Player" })).total, 0);
  await ann("join");
  const before = await hashOf(client);
  for (const [method, params, message] of [
    ["join", { player: "x".repeat(64) }, /1 to 63 bytes/],
    ["join", { claims: { level: 2 ** 40 } }, /claim `level` does not fit/],
    ["input", { input: { dy: 1 } }, /Stick.dy: .*did you mean 'dx'/],
    ["input", { input: { dx: "NaN" } }, /NaN/],
    ["command", { command: "Earm" }, /did you mean 'Earn'/],
    ["command", { command: "Earn", arguments: { amount: 101 } }, /outside 1 to 100/],
    ["leave", { player: "bob" }, /bob is not playing/],
  ]) {
    await assert.rejects(ann(method, params), { message });
  }
  assert.equal(await hashOf(client), before);
  await client.call("frame.step_system");
  await assert.rejects(ann("leave"), { message: /between ticks/ });
  const plain = await (await startServer(t)).connect();
  await assert.rejects(plain.call("players.join", { player: "ann" }), { message: /takes no players/ });
});

test("the game can hold a scripted player, and dismiss them", async (t) => {
  const { client, ann, get } = await start(t);
  const { entity, held } = await ann("join", { claims: { level: 9 } });
  assert.deepEqual([held, (await ann("join")).held], [true, true]);
  await assert.rejects(ann("join", { claims: { level: -1 } }), { message: /refuses ann: banned/ });
  assert.equal((await ann("join", { claims: { level: 10, iss: "elsewhere" } })).held, true);
  await client.call("entity.remove", { entity, components: ["PlayerHold"] });
  assert.deepEqual([(await ann("join")).held, (await get(entity)).Claims], [false, { level: 10 }]);
  await client.call("entity.add", { entity, components: { PlayerDismissal: { reason: "too slow" } } });
  await assert.rejects(ann("input"), { message: /removed ann: too slow/ });
  assert.equal((await client.call("players.list")).total, 0);
});

test("a script takes over a dropped player for good, but not a connected one", async (t) => {
  const { server, client, ann } = await start(t, "--play-listen", "127.0.0.1:0");
  const enter = () => join(t, server.playUrl, { ticket: ticket("ann", { aud: "rovers" }) });
  const player = await enter();
  await assert.rejects(ann("input"), { message: /playing on the player port/ });
  player.socket.terminate();
  await until(async () => (await client.call("players.list")).connected === 0);
  const { avatar, resumed } = await ann("join");
  assert.deepEqual([avatar, resumed], [player.avatar, true]);
  await ann("command", { command: "Earn", arguments: { amount: 4 } });
  await client.call("frame.step", { ticks: 30 });
  const back = await enter();
  assert.deepEqual([back.avatar, back.self.Purse.gold], [avatar, 4]);
});
