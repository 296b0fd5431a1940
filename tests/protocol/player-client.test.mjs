// The TypeScript player client, against the real server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join, Player } from "@tickwire/client/play";
import { startRelay } from "../support/delay.mjs";
import { join as joinRaw } from "../support/player.mjs";
import { run, startServer, testModule, until } from "../support/server.mjs";

const PLAY = ["--play-listen", "127.0.0.1:0"];

async function start(t, args = [...PLAY, "--anonymous"], options = {}) {
  const server = await startServer(t, [testModule("walkers"), ...args], options);
  return { server, admin: await server.connect() };
}

async function enter(t, url, options) {
  const player = await join(url, options);
  t.after(() => player.close());
  return player;
}

async function spawn(admin, components) {
  return (await admin.call("entity.spawn", { components })).entities[0];
}

test("every kind of field goes there and back, and a misfit is refused before it is sent", async (t) => {
  const { server } = await start(t);
  const player = await enter(t, server.playUrl);
  const value = {
    flag: true,
    tiny: -128,
    ranged: 500,
    numbers: [-(2 ** 31), 2 ** 31 - 1],
    least: -(2n ** 63n),
    most: 2n ** 64n - 1n,
    coarse: -7.75,
    exact: 0.1234567890123456,
    pitch: "Low",
    text: "né ☃",
    who: player.avatar.id,
    corners: [
      { x: 1, y: 2 },
      { x: -0, y: 0.5 },
    ],
  };
  await player.command("Keep", value);
  assert.deepEqual(player.avatar.components.Keep, value);

  await player.command("Keep", { coarse: 99 });
  assert.equal(player.avatar.components.Keep.coarse, 8);
  assert.equal(player.avatar.components.Keep.pitch, "Level");

  const misfits = {
    tiny: 128,
    ranged: 501,
    most: -1,
    exact: NaN,
    pitch: "toString",
    text: "12345678",
    flag: 1,
    colour: 1,
  };
  for (const [field, misfit] of Object.entries(misfits)) {
    await assert.rejects(player.command("Keep", { [field]: misfit }), { kind: "invalid", message: new RegExp(field) });
  }
  await assert.rejects(player.command("Kept"), { kind: "not_found", message: /Keep, Jot/ });
  await assert.rejects(player.command("Jot", { number: -1 }), { kind: "refused", message: "no debts" });
});

test("listeners hear of entities, changes, events and pauses", async (t) => {
  const { server, admin } = await start(t);
  const player = await enter(t, server.playUrl);
  const heard = [];
  player.on("enter", ({ components }) => heard.push(`enter ${Object.keys(components)}`));
  player.on("change", ({ components }, name) => heard.push(`${components[name] ? "set" : "remove"} ${name}`));
  player.on("leave", (_, why) => heard.push(why));
  player.on("status", (status) => heard.push(status));
  player.onEvent("Jotted", ({ number }) => heard.push(`jotted ${number}`));
  const expect = async (action, ...expected) => {
    const result = await action;
    await until(() => heard.length >= expected.length, expected.join());
    assert.deepEqual(heard.splice(0), expected);
    return result;
  };

  await expect(player.command("Jot", { number: 4 }), "set Note", "jotted 4");
  const entity = await expect(spawn(admin, { Position: { x: 5 }, Keep: {} }), "enter Position,Keep");
  await expect(admin.call("frame.pause"), "paused");
  await expect(admin.call("entity.remove", { entity, components: ["Keep"] }), "remove Keep");
  await expect(admin.call("entity.set", { entity, components: { Position: { x: 5000 } } }), "hidden");
  await expect(admin.call("entity.set", { entity, components: { Position: { x: 6 } } }), "enter Position");
  await expect(admin.call("frame.resume"), "playing");
  await expect(admin.call("entity.destroy", { entity }), "destroyed");
});

test("the render tick moves on between frames, and finds entities where they were then", async (t) => {
  const { server, admin } = await start(t);
  const player = await enter(t, server.playUrl);
  const still = await spawn(admin, { Position: {} });
  const id = await spawn(admin, { Position: {}, Rising: {} });
  const riser = await until(() => player.entities.get(id));
  const firstTick = player.tick + 3;

  let last = 0;
  let between = 0;
  await until(() => {
    const tick = player.renderTick();
    assert.ok(tick >= last && tick <= player.tick);
    last = tick;
    if (tick > firstTick) assert.ok(Math.abs(riser.at(tick, "Position").y - tick) < 1e-6);
    between += tick > firstTick && !Number.isInteger(tick);
    return between > 10;
  });

  // One that stood still for many frames starts to move after the last of them, not back when it was last sent.
  const before = player.tick;
  const seen = new Promise((resolve) => {
    player.on("leave", () =>
      resolve({
        riser: [player.tick - 1, player.tick].map((tick) => player.entitiesAt(tick).includes(riser)),
        still: [before, player.tick].map((tick) => player.entities.get(still).at(tick, "Position").x),
      }),
    );
  });
  await admin.call("entity.set", { entity: still, components: { Position: { x: 100 } } });
  await admin.call("entity.destroy", { entity: id });
  assert.deepEqual(await seen, { riser: [true, false], still: [0, 100] });
});

test("at a distance, prediction leads the server and agrees with it, and the clock knows its tick", async (t) => {
  const { server, admin } = await start(t);
  const player = await enter(t, (await startRelay(t, server.playUrl, 50)).url);
  const own = player.predict({
    read: () => ({ x: player.avatar.components.Position.x }),
    step: ({ x }, { pace }) => ({ x: x + pace }),
  });

  // 0.6 travels as 0.5.
  let strides = 0;
  let early;
  player.drive(() => {
    if (strides === 1) early = [own.state.x, player.avatar.components.Position.x];
    return { pace: strides++ < 20 ? 0.6 : 0 };
  });
  await until(() => strides > 20 && own.state.x === player.avatar.components.Position.x);
  assert.deepEqual(early, [0.5, 0]);
  assert.ok(own.state.x > 0 && own.state.x <= 10 && own.state.x % 0.5 === 0);

  // A correction takes hold in the state at once, and in the view over some time.
  const views = [];
  player.on("change", () => views.push([own.state.x, own.view().x]));
  await admin.call("entity.set", { entity: player.avatar.id, components: { Position: { x: 500 } } });
  await until(() => Math.abs(own.view().x - 500) < 1);
  assert.ok(views.at(-1)[0] === 500 && views.at(-1)[1] < 499);

  assert.ok(player.roundTrip >= 95);
  await until(async () => Math.abs((await admin.call("world.info")).tick - player.serverTick()) < 2);
});

test("a player whose line is cut gets the same entity back, and each command runs once", async (t) => {
  const { server } = await start(t);
  const relay = await startRelay(t, server.playUrl, 10);
  const [player, witness] = [await enter(t, relay.url), await enter(t, server.playUrl)];
  const { id } = player.avatar;
  const statuses = [];
  player.on("status", (status) => statuses.push(status));

  // The cut comes when the server has run a command, and its result is still on the way.
  witness.onEvent("Jotted", ({ number }) => number === 0 && relay.cut());
  const numbers = Array.from({ length: 80 }, (_, number) => ({ number }));
  await Promise.all(numbers.map((note) => player.command("Jot", note)));
  assert.deepEqual(statuses, ["reconnecting", "playing"]);
  assert.equal(player.avatar.id, id);
  assert.deepEqual(player.avatar.components.Note, numbers);

  const reloaded = await enter(t, server.playUrl, { resume: player.welcome.resume });
  assert.equal(reloaded.avatar.id, id);
  await until(() => player.status === "closed");
  await assert.rejects(player.command("Jot"), { kind: "disconnected" });
  reloaded.leave();
  await until(() => !witness.entities.has(id));

  const stranger = await enter(t, server.playUrl, { resume: "no such token" });
  assert.equal(stranger.welcome.resumed, false);
});

test("tickets admit, refusals say why, and a restarted server is joined again", async (t) => {
  const options = { env: { TICKWIRE_TICKET_SECRET: "a secret for the test, of 32 bytes or more" } };
  const { server } = await start(t, PLAY, options);
  const sign = async () => (await run(["ticket", "ada", "--world", "walkers"], options)).stdout.trim();
  await assert.rejects(join(server.playUrl), { kind: "bad_ticket" });

  const first = await enter(t, server.playUrl, { ticket: await sign() });
  const ended = new Promise((resolve) => first.on("status", (_, error) => resolve(error.kind)));
  const second = new Player(server.playUrl, { ticket: sign });
  t.after(() => second.close());
  assert.equal(await ended, "replaced");
  await second.ready;

  await server.stop();
  await until(() => second.status === "reconnecting");
  await assert.rejects(join(server.playUrl), { kind: "disconnected", message: /cannot connect/ });
  await start(t, ["--play-listen", new URL(server.playUrl).host], options);
  await until(() => second.status === "playing");
  assert.equal(second.welcome.player, "ada");
});

test("the end of a range that its step does not divide, and an enum's top bit, reach the game", async (t) => {
  const server = await startServer(t, [testModule("gaits"), ...PLAY, "--anonymous"]);
  const arrived = { lean: -1 + 66 * 0.03, gait: "RUN" };
  const player = await enter(t, server.playUrl);
  player.drive(() => ({ lean: 1, gait: "RUN" }));
  await until(() => player.avatar.components.Stick.gait === "RUN");
  assert.deepEqual(player.avatar.components.Stick, arrived);

  const roundsUp = await joinRaw(t, server.playUrl);
  await until(() => roundsUp.input(Uint8Array.of(67, 200)) ?? roundsUp.self.Stick.gait === "RUN");
  assert.deepEqual(roundsUp.self.Stick, arrived);
});
