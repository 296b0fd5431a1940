// What players get: views, deltas, events, and what happens when they fall behind.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { decode } from "@msgpack/msgpack";
import { startMeadow } from "../support/player.mjs";
import { ROOT, until } from "../support/server.mjs";

const PUBLIC = ["Position", "Health", "Trail", "Target", "Shield", "Team", "Look", "Flag", "Owner"];
const OWNER_ONLY = ["Purse", "Tally"];
const SECRET_BYTES = Buffer.from("5ec2e75ec2e75ec2", "hex").reverse();
const paused = (t, set = {}, args = []) => startMeadow(t, { args: ["--paused", ...args], set });

const at = (value, path) => path.split(/[.[\]]+/).reduce((inner, key) => (key ? inner[key] : inner), value);

/** The replica that the rules call for, from the inspection protocol. Between the two radii, the player's own counts. */
function expectedView(rows, player, seeAll) {
  const me = player.welcome.entity;
  const centre = rows.find((row) => row.entity === player.avatar).components.Position;
  const owned = ({ components }) => components.Owner?.player === me;
  const visible = rows.filter((row) => {
    const { Position, AlwaysVisible, Cloak } = row.components;
    if (owned(row) || AlwaysVisible) return true;
    if (Cloak || !PUBLIC.some((name) => name in row.components)) return false;
    const distance = Position ? Math.hypot(Position.x - centre.x, Position.y - centre.y) : Number.POSITIVE_INFINITY;
    return seeAll || distance < 49.999 || (distance < 60.001 && player.entities.has(row.entity));
  });
  const ids = new Set(visible.map((row) => row.entity));
  const send = (field, value) => {
    if (field.type === "entity") return ids.has(value) ? value : 0;
    return field.step ? field.low + Math.round((Math.fround(value) - field.low) / field.step) * field.step : value;
  };
  const replicate = (row) =>
    [...PUBLIC, ...(owned(row) ? OWNER_ONLY : [])]
      .filter((name) => name in row.components && !row.disabled?.includes(name))
      .map((name) => {
        const { fields } = player.schema.components.find((type) => type.name === name);
        const flatten = (item) =>
          Object.fromEntries(fields.map((field) => [field.name, send(field, at(item, field.name))]));
        const value = row.components[name];
        return [name, Array.isArray(value) ? value.map(flatten) : flatten(value)];
      });
  return new Map(visible.map((row) => [row.entity, Object.fromEntries(replicate(row))]));
}

for (const [seed, see_all] of [
  [1, 0],
  [2, 1],
]) {
  test(`under churn, stalls and reconnects, each replica is that player's view (see_all=${see_all})`, async (t) => {
    const game = await paused(t, { critters: see_all ? 40 : 120, churn: 8, see_all, frame_hz: 60, grace: 0.2 }, [
      "--seed",
      seed,
    ]);
    let state = seed;
    const below = (bound) => {
      state = (state * 48271) % 2147483647;
      return state % bound;
    };
    const players = new Map();
    const everyone = [];
    let compared = 0;
    for (let round = 0; round < 60; round++) {
      const name = `p${below(4)}`;
      const choice = below(8);
      if (!players.has(name) || choice === 0) {
        players.set(name, await game.join(name));
        everyone.push(players.get(name));
      } else if (choice < 3) {
        if (choice === 1) players.get(name).send([5]);
        else players.get(name).socket.terminate();
        players.delete(name);
        await until(async () => !(await game.listed(name))?.connected);
      } else if (choice === 3) {
        // It stops acknowledging for longer than the server runs ahead.
        const slow = players.get(name);
        const others = [...players.values()].filter((player) => player !== slow);
        slow.acknowledges = false;
        for (let i = 0; i < 3; i++) await game.step(30, ...others);
        assert((await game.listed(name)).frames_skipped > 0);
        slow.acknowledges = true;
      }
      for (const player of players.values()) {
        await game.tool.call("entity.set", { entity: player.avatar, components: { Position: { y: below(80) - 40 } } });
        player.input({ dx: below(3) - 1, serial: round + 1 });
      }
      await game.step(1 + below(4), ...players.values());
      const { rows } = await game.tool.call("query.run", { query: "", select: ["*"] });
      for (const player of players.values()) {
        assert.deepEqual(player.entities, expectedView(rows, player, see_all), `round ${round}`);
        compared += player.entities.size;
      }
    }
    assert(compared > 1000);
    for (const bytes of everyone.flatMap((player) => player.received)) {
      assert(
        !bytes.includes(SECRET_BYTES) &&
          !bytes.includes("leftover") &&
          !/Diary|Velocity|\xa3pin/.test(bytes.toString("latin1")),
      );
    }
    assert(everyone.some((player) => player.events.messages.some((event) => event.victim)));
  });
}

for (const seed of [3, 4]) {
  test(`a random session under a tight budget ends with each replica equal to the view (seed ${seed})`, async (t) => {
    const set = { critters: 150, churn: 8, see_all: seed % 2, frame_hz: 60, budget: 24_000 };
    const game = await paused(t, set, ["--seed", seed]);
    const players = [await game.join("ann"), await game.join("bob"), await game.join("cy")];
    for (let round = 0; round < 25; round++) {
      players.forEach((player, index) => {
        player.input({ dx: ((round + index) % 3) - 1, serial: round + 1 });
      });
      await game.step(1 + ((round * seed) % 7), ...players);
      if (round === 10) players[1] = await game.join("bob");
    }
    const { rows } = await game.tool.call("query.run", { query: "", select: ["*"] });
    for (const player of players) {
      await until(() => isDeepStrictEqual(player.entities, expectedView(rows, player, set.see_all)), "the view");
      assert(player.entities.size > 15);
    }
    assert((await game.listed("ann")).frames_partial > 10);
  });
}

test("entities enter at the radius, leave at the larger one, and say whether they were destroyed", async (t) => {
  const game = await paused(t);
  const ann = await game.join("ann");
  const cat = await game.spawn({ Position: { x: 55 } });
  const pointer = await game.spawn({ Position: {}, Target: { entity: cat } });
  const seenAt = async (x) => {
    await game.tool.call("entity.set", { entity: cat, components: { Position: { x } } });
    await game.step(1, ann);
    assert.equal(ann.entities.get(pointer).Target.entity, ann.entities.has(cat) ? cat : 0);
    return ann.entities.has(cat);
  };
  const seen = [];
  for (const x of [55, 50, 59, 61, 55, 10]) seen.push(await seenAt(x));
  assert.deepEqual(seen, [false, true, true, false, false, true]);
  await game.tool.call("entity.destroy", { entity: cat });
  await until(() => !ann.entities.has(cat));
  const left = (list) => ann.frames.messages.flatMap((frame) => frame[list]);
  assert.deepEqual([left("hidden"), left("destroyed"), ann.entities.get(pointer).Target.entity], [[cat], [cat], 0]);

  await game.tool.call("entity.set", { entity: ann.welcome.entity, components: { Player: { radius: 500 } } });
  const far = await game.spawn({ Position: { x: 400 } });
  await until(() => ann.entities.has(far));
  assert.deepEqual((await game.listed("ann")).interest, { x: 0, y: 0, radius: 500, leave_radius: 600 });
});

test("entering is paced, nearest first; a mover costs six bytes, and what stands still nothing", async (t) => {
  const game = await paused(t, { pace: 5 });
  const ids = [];
  for (let x = 40; x > 0; x -= 2) ids.unshift(await game.spawn({ Position: { x }, Health: {} }));
  const ann = await game.join("ann");
  await until(() => ann.entities.size === 22);
  assert.deepEqual(
    ann.frames.messages.flatMap((frame) => frame.entered),
    [ann.welcome.entity, ann.avatar, ...ids],
  );
  assert(ann.frames.messages.every((frame) => frame.entered.length <= 5));

  const sizeWith = async (velocities) => {
    for (const [i, y] of velocities.entries())
      await game.tool.call("entity.add", { entity: ids[i], components: { Velocity: { y } } });
    await game.step(1, ann);
    return [ann.frame.size, ann.frame.updated.length];
  };
  const [still, one, three] = [await sizeWith([0.001]), await sizeWith([1]), await sizeWith([1, 1, 1, 0])];
  assert.deepEqual(
    [still, three],
    [
      [16, 0],
      [one[0] + 12, 3],
    ],
  );
});

test("events go to a player, to an entity's viewers or to everyone, and name no hidden entity", async (t) => {
  const game = await paused(t);
  const [ann, bob] = [await game.join("ann"), await game.join("bob")];
  await game.tool.call("entity.set", { entity: bob.avatar, components: { Position: { x: 200 } } });
  const cat = await game.spawn({ Position: { x: 5 } });
  await game.step(1, ann, bob);
  ann.command("Poke", { target: cat });
  bob.command("Shout", { count: 2, text: "hey" });
  await game.spawn({ Boom: { victim: cat, witness: bob.avatar }, Audience: {} });
  await game.step(1, ann, bob);
  const sorted = (player) => player.events.messages.map((event) => Object.values(event).join()).sort();
  assert.deepEqual(sorted(ann), [`Boom,2,${cat},0`, `Boom,2,${cat},${ann.avatar}`]);
  assert.deepEqual(sorted(bob), [`Boom,2,0,${bob.avatar}`, "News,2,0,hey", "News,2,1,hey"]);
  assert.equal((await game.tool.call("query.run", { query: "Audience" })).total, 0);
});

test("a client that stops reading skips frames and loses no event, until too many wait", async (t) => {
  const game = await paused(t, { frame_hz: 60 });
  const [ann, bob] = [await game.join("ann"), await game.join("bob")];
  await game.spawn({ Position: {}, Velocity: { x: 0.125 } });
  ann.socket.pause();
  for (let i = 0; i < 5; i++) await game.step(30, bob);
  ann.command("Shout", { count: 1000 });
  await until(() => game.step(1, bob).then(async () => (await game.listed("ann")).commands === 1));
  ann.socket.resume();
  await ann.reach(bob.frame.tick);
  assert(ann.frames.messages.length <= 64, `${ann.frames.messages.length} frames`);
  assert(bob.frames.messages.length > 150);
  assert(isDeepStrictEqual([...ann.entities.values()].at(-1), [...bob.entities.values()].at(-1)));
  assert.deepEqual(
    ann.events.messages.map((event) => event.number),
    [...Array(1000).keys()],
  );

  ann.acknowledges = false;
  for (let i = 0; i < 3; i++) await game.step(30, bob);
  ann.command("Shout", { count: 1000 });
  ann.command("Shout", { count: 1000 });
  await until(() => game.step(1, bob).then(() => ann.bye));
  assert.deepEqual([ann.bye.reason, ann.bye.retry], ["slow", true]);
});

test("falling behind gives no hold on what has since gone out of sight", async (t) => {
  const game = await paused(t, { frame_hz: 60 });
  const [ann, bob] = [await game.join("ann"), await game.join("bob")];
  const cat = await game.spawn({ Position: { x: 5 } });
  await game.step(1, ann, bob);
  ann.acknowledges = false;
  for (let i = 0; i < 3; i++) await game.step(30, bob);
  await game.tool.call("entity.add", { entity: cat, components: { Cloak: {} } });
  await game.step(1, bob);
  const poke = ann.command("Poke", { target: cat });
  await until(() => game.step(1, bob).then(async () => (await game.listed("ann")).commands === 1));
  await game.spawn({ Boom: { victim: cat }, Audience: { near: cat } });
  await game.tool.call("entity.destroy", { query: "Cloak" });
  await game.step(1, bob);

  ann.acknowledges = true;
  ann.ping();
  await game.step(1, ann);
  assert.match((await ann.results.next(({ id }) => id === poke)).error, /not in view/);
  const left = (list) => ann.frames.messages.flatMap((frame) => frame[list]);
  assert.deepEqual([left("hidden"), left("destroyed"), ann.events.messages], [[cat], [], []]);
});

test("players are told of a pause, and never see half a tick", async (t) => {
  const game = await startMeadow(t);
  const ann = await game.join("ann");
  const cat = await game.spawn({ Position: {}, Velocity: { x: 0.0625 } });
  await ann.frames.next(() => ann.entities.has(cat));
  const { id } = await game.tool.call("break.add", { system: "Churn" });
  const frame = await ann.frames.next(({ paused }) => paused);
  assert.deepEqual(frame.updated, []);
  assert.notEqual(ann.entities.get(cat).Position.x, (await game.get(cat, "Position")).x);
  await game.tool.call("break.remove", { id });
  await game.tool.call("frame.resume");
  assert((await ann.frames.next(({ paused }) => !paused)).tick > frame.tick);
});

test("the debugger sees each player's traffic, and looking changes nothing", async (t) => {
  const game = await paused(t, { critters: 100 });
  const ann = await game.join("ann");
  await game.step(6, ann);
  const before = await game.tool.call("world.info");
  const listed = await game.listed("ann");
  const bytes = ann.received.filter((message) => message[1] !== 18).reduce((sum, message) => sum + message.length, 0);
  assert.deepEqual(
    [listed.entity, listed.avatar, listed.visible, listed.rtt_us, listed.bytes, listed.frames],
    [ann.welcome.entity, ann.avatar, ann.entities.size, 1234, bytes, ann.frames.messages.length],
  );
  const moves = ann.frames.messages.flatMap((frame) => frame.updated).filter(([, name]) => name === "Position");
  assert.equal(listed.bytes_by_component.Position, 6 * moves.length);
  const stream = await game.tool.stream("players", { hz: 60 });
  assert.equal((await stream.next()).data.players[0].name, "ann");
  assert.equal((await game.tool.call("world.info")).version, before.version);
  await game.join("bob");
  await stream.next(({ data }) => data.connected === 2);
  const page = await game.tool.call("players.list", { limit: 1 });
  assert.equal((await game.tool.call("players.list", { cursor: page.next })).players[0].name, "bob");
});

test("the frame in the protocol's documentation says what the page claims", () => {
  const hex = readFileSync(`${ROOT}/docs/player-protocol.md`, "utf8").match(/```\n(9c .*)\n/)[1];
  const frame = decode(Buffer.from(hex.replaceAll(" ", ""), "hex"));
  const row = Buffer.from(frame[9][1]);
  const numbers = [row.readUInt16LE(0), ...[2, 4].map((offset) => row.readUInt16LE(offset) / 16 - 2048)];
  assert.deepEqual([frame.length, frame[0], frame[1], numbers], [12, 17, 9, [0, 100, -3]]);
});

test("NaN in a quantised field is reported, with its entity, once", async (t) => {
  const game = await paused(t);
  const ann = await game.join("ann");
  await game.spawn({ Position: { x: 1 } });
  await game.step(1, ann);
  const broken = await game.spawn({ Position: { y: "NaN" }, AlwaysVisible: {} });
  await until(() => ann.entities.has(broken));
  await game.tool.call("entity.set", { entity: broken, components: { Position: { x: 2 } } });
  await until(async () => (await game.server.metrics()).tickwire_play_nans_total >= 2);
  const warnings = game.server.stderr.match(/Position\.y of entity .* is NaN, which players get as -\d+/g);
  assert.equal(warnings.length, 1);
  assert(warnings[0].includes(`${broken}`), warnings[0]);
});
