// Teams, shared sight, spectators and linked groups; and the order and the end of a player's events.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startMeadow } from "../support/player.mjs";
import { until } from "../support/server.mjs";

async function start(t, set = {}, args = ["--paused"]) {
  const game = await startMeadow(t, { module: "squads", set, args });
  const give = (entity, components) => game.tool.call("entity.add", { entity, components });
  const enlist = async (name, components) => {
    const player = await game.join(name);
    await give(player.avatar, components);
    return player;
  };
  return { ...game, give, enlist };
}

const at = (x) => ({ Position: { x } });
const side = (number) => ({ Side: { number } });
const seenBy = (entity, ...players) => players.map((player) => player.entities.has(entity));
const partsOf = (entity, player) => Object.keys(player.entities.get(entity) ?? {}).sort();

test("a component, an entity and an event go to a team, and follow a change of sides", async (t) => {
  const game = await start(t);
  const ann = await game.enlist("ann", { ...at(0), ...side(0), Plan: { n: 1 }, Purse: { n: 2 } });
  const ally = await game.enlist("ally", { ...at(1), ...side(0) });
  const foe = await game.enlist("foe", { ...at(2), ...side(1) });
  const loner = await game.enlist("loner", { ...at(3), ...side(-1) });
  const all = [ann, ally, foe, loner];
  const mine = await game.spawn({ ...at(4), TeamOnly: {}, Owner: { player: ann.avatar } });
  const farMine = await game.spawn({ ...at(400), TeamOnly: {}, ...side(0) });
  const flag = await game.spawn({ ...at(400), TeamVisible: {}, ...side(1) });
  const stray = await game.spawn({ ...at(4), TeamOnly: {} });
  await game.spawn({ Opened: { n: 7 }, Audience: {}, TeamOnly: {}, ...side(1) });
  await game.spawn({ Opened: { n: 8 }, Audience: {}, ...side(1) });
  await game.step(3, ...all);
  assert.deepEqual(
    all.map((player) => partsOf(ann.avatar, player)),
    [["Plan", "Position", "Purse"], ["Plan", "Position"], ["Position"], ["Position"]],
  );
  assert.deepEqual(seenBy(mine, ...all), [true, true, false, false]);
  assert.deepEqual(seenBy(flag, ...all), [false, false, true, false]);
  assert.deepEqual([...seenBy(farMine, ...all), ...seenBy(stray, ...all)], Array(8).fill(false));
  assert.deepEqual(
    all.map((player) => player.events.messages.map(({ n }) => n)),
    [[8], [8], [7, 8], [8]],
  );

  await game.give(ann.avatar, side(1));
  await game.step(3, ...all);
  assert.deepEqual([partsOf(ann.avatar, ally), partsOf(ann.avatar, foe)], [["Position"], ["Plan", "Position"]]);
  assert.deepEqual(seenBy(mine, ...all), [true, false, true, false]);
  assert.deepEqual(seenBy(flag, ...all), [true, false, true, false]);
});

test("allies share sight, with its two radii and can_see; a past world counts the same", async (t) => {
  const game = await start(t, { share_sight: 1 });
  const ann = await game.enlist("ann", { ...at(0), ...side(0) });
  const scout = await game.enlist("scout", { ...at(100), ...side(0) });
  const foe = await game.enlist("foe", { ...at(1), ...side(1) });
  const cloaked = await game.spawn({ ...at(101), Cloak: {} });
  const deer = await game.spawn(at(111));
  const seen = [];
  for (const x of [111, 109, 111, 113, 105]) {
    await game.give(deer, at(x));
    await game.step(3, ann, scout, foe);
    seen.push(ann.entities.has(deer));
    assert.deepEqual([foe.entities.has(deer), ann.entities.has(cloaked)], [false, false]);
  }
  assert.deepEqual(seen, [false, true, true, false, true]);
  assert(scout.entities.has(foe.avatar));

  const { world } = await game.tool.call("history.open", { tick: ann.frame.tick });
  const { players } = await game.tool.call("players.list", { world });
  assert.deepEqual(Object.fromEntries(players.map(({ name, visible }) => [name, visible])), {
    ann: 4,
    scout: 4,
    foe: 2,
  });
});

test("a spectator sees around a point, as a team, or everything but what is an owner's", async (t) => {
  const game = await start(t, { share_sight: 1 });
  const ann = await game.enlist("ann", { ...at(0), ...side(0), Plan: { n: 1 }, Purse: { n: 2 } });
  const fan = await game.enlist("fan", { Spectator: { x: 200 } });
  const deer = await game.spawn(at(205));
  const hidden = await game.spawn({ ...at(900), Cloak: {}, TeamOnly: {}, ...side(1) });
  const look = async (components) => {
    await game.give(fan.avatar, components);
    await game.step(3, ann, fan);
    assert(!ann.entities.has(deer), "a spectator gives no sight");
    return [fan.entities.has(deer), fan.entities.has(hidden), partsOf(ann.avatar, fan)];
  };
  assert.deepEqual(await look({ Spectator: { x: 200 } }), [true, false, []]);
  assert.deepEqual(await look({ Spectator: { everything: true } }), [true, true, ["Plan", "Position"]]);
  assert.deepEqual(await look({ Spectator: { x: 200, everything: false }, ...side(0) }), [
    true,
    false,
    ["Plan", "Position"],
  ]);
});

test("a linked group inherits its root's owner, unless a member has its own", async (t) => {
  const game = await start(t);
  const [ann, bob] = [await game.join("ann"), await game.join("bob")];
  const sword = await game.spawn({ Purse: { n: 1 } });
  const loan = await game.spawn({ Purse: { n: 2 }, Owner: { player: bob.avatar } });
  const hero = await game.spawn({ Owner: { player: ann.avatar }, Linked: [{ entity: sword }, { entity: loan }] });
  const holders = async () => {
    await game.step(3, ann, bob);
    return [...seenBy(sword, ann, bob), ...seenBy(loan, ann, bob)];
  };
  assert.deepEqual(await holders(), [true, false, false, true]);
  await game.give(hero, { Owner: { player: bob.avatar } });
  assert.deepEqual(await holders(), [false, true, false, true]);
  await game.give(hero, { Linked: [] });
  assert.deepEqual(await holders(), [false, false, false, true]);
});

test("events arrive in the order raised, and a removed player gets the last ones and the answer", async (t) => {
  const game = await start(t, {}, []);
  for (let round = 0; round < 6; round++) {
    const player = await game.join(`p${round}`);
    assert.equal(await player.ask("Burst"), null);
    player.command("Kick");
    assert.equal((await player.ended()).reason, "removed");
    assert.deepEqual(
      player.events.messages.map(({ n }) => n),
      [1, 2, 3, 4, 5, 6, 7, 8, 99],
    );
    assert.equal(player.results.messages.at(-1).error, "banned");
  }
});

test("a removed player's last frame asks can_see nothing, and shows nothing new", async (t) => {
  const game = await start(t);
  const ann = await game.enlist("ann", at(0));
  const neighbour = await game.spawn(at(1));
  await game.spawn({ ...at(2), Cloak: {} });
  await game.step(3, ann);
  await game.spawn({ Opened: { n: 1 }, Audience: { near: neighbour } });
  ann.command("Kick");
  await ann.flush();
  await game.step(1);
  assert.equal((await ann.ended()).reason, "removed");
  assert.deepEqual([...ann.entities.keys()], [neighbour]);
  assert.deepEqual(
    ann.events.messages.map(({ n }) => n),
    [1, 99],
  );
});

test("a player who takes the index of one who left is not named for their writes", async (t) => {
  const { tool } = await start(t);
  const ann = await tool.call("players.join", { player: "ann" });
  await tool.call("players.command", { player: "ann", command: "Kick" });
  const bob = await tool.call("players.join", { player: "bob" });
  assert.equal(bob.entity % 2 ** 32, ann.entity % 2 ** 32);
  const author = async (name) => (await tool.call("chunk.list", { query: name })).chunks[0].authors[name];
  assert.deepEqual([await author("Closed"), await author("Player")], ["players", "player bob"]);
});

test("a command can take stale ids as null", async (t) => {
  const game = await start(t);
  const ann = await game.enlist("ann", at(0));
  const [alive, dead, far] = [await game.spawn(at(1)), await game.spawn(at(2)), await game.spawn(at(99))];
  await game.step(3, ann);
  await game.tool.call("entity.destroy", { entity: dead });
  const units = { "units[0]": alive, "units[1]": dead, "units[2]": far };
  ann.command("StrictOrder", units);
  ann.command("Order", units);
  await game.step(3, ann);
  await until(() => ann.results.messages.length === 2);
  assert.deepEqual(
    ann.results.messages.map(({ error }) => error),
    ["it names an entity that is not in view", null],
  );
  assert.deepEqual((await game.get(ann.avatar, "Order")).units, [alive, 0, 0]);
});
