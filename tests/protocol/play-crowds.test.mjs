// Many players and many entities: the budget, far entities, frames on the workers, and coming back at once.
import assert from "node:assert/strict";
import { test } from "node:test";
import { hello, join, startMeadow, ticket } from "../support/player.mjs";
import { until } from "../support/server.mjs";

const start = (t, set, args = []) => startMeadow(t, { module: "squads", set, args });
const place = (game, { avatar }, x) =>
  game.tool.call("entity.add", { entity: avatar, components: { Position: { x } } });
const spawn = async (game, count, components) => (await game.tool.call("entity.spawn", { count, components })).entities;

/** So many frames from now on, with how many of them had a row of an entity. */
async function watch(player, count) {
  const first = player.frames.messages.length;
  await until(() => player.frames.messages.length >= first + count);
  const frames = player.frames.messages.slice(first, first + count);
  return { frames, updatesOf: (id) => frames.filter(({ updated }) => updated.some(([other]) => other === id)).length };
}

test("under a budget the near and the important go first, the player's own always, and nothing starves", async (t) => {
  const budget = 12_000;
  const game = await start(t, { budget, frame_hz: 60 });
  const ann = await game.join("ann");
  await place(game, ann, 0);
  const near = await spawn(game, 30, { Position: { x: 1 }, Pulse: {} });
  const far = await spawn(game, 60, { Position: { x: 9 }, Pulse: {} });
  const alarms = await spawn(game, 5, { Position: { x: 9 }, Alarm: {} });
  const own = await spawn(game, 1, { Position: { x: 9 }, Pulse: {}, Owner: { player: ann.avatar } });
  await until(() => ann.entities.size === 97);
  await watch(ann, 10);

  const { frames, updatesOf } = await watch(ann, 60);
  const mean = (ids) => ids.reduce((sum, id) => sum + updatesOf(id), 0) / ids.length;
  const spent = frames.reduce((sum, { size }) => sum + size, 0);
  assert(spent > 0.9 * budget && spent < 1.02 * budget, `${spent} bytes a second`);
  assert.equal(mean(own), 60);
  assert(mean(near) > 1.8 * mean(far) && mean(alarms) > 3 * mean(far), `${[near, far, alarms].map(mean)}`);
  assert(far.every((id) => updatesOf(id) >= 5));
});

test("a far entity enters although a tight budget has yet to pass thousands of nearer ones", async (t) => {
  const game = await start(t, { budget: 100 }, ["--paused"]);
  const ann = await game.join("ann");
  const far = await game.spawn({ Position: { x: 9 } });
  await spawn(game, 3000, { Position: { x: 1 } });
  await place(game, ann, 0);
  await game.step(30, ann);
  assert(ann.entities.has(far) && ann.entities.size < 1000);
});

test("far entities change at the lower rate, and are exact once the world stands still", async (t) => {
  const game = await start(t, { near: 5, frame_hz: 60 });
  const ann = await game.join("ann");
  await place(game, ann, 0);
  const [near, far] = [
    await game.spawn({ Position: { x: 4 }, Pulse: {} }),
    await game.spawn({ Position: { x: 6 }, Pulse: {} }),
  ];
  await until(() => ann.entities.has(far));
  const { updatesOf } = await watch(ann, 36);
  assert.deepEqual([updatesOf(near), updatesOf(far)], [36, 3]);
  const { tick } = await game.tool.call("frame.pause");
  await until(() => ann.entities.get(far).Pulse.n === tick);
});

test("a crowd's frames are made on the workers, on different ticks, and it comes back at once", async (t) => {
  const count = 80;
  const game = await start(t, {}, ["--workers", "3", "--play-hello-ms", "30000"]);
  const names = Array.from({ length: count }, (_, index) => `p${index}`);
  const players = await Promise.all(names.map((name) => game.join(name)));
  for (const [index, player] of players.entries()) await place(game, player, 3 * index);
  const [cloaked] = await spawn(game, 1, { Position: { x: 30 }, Cloak: {} });
  const neighbours = (index) => players.slice(Math.max(index - 3, 0), index + 4).map(({ avatar }) => avatar);
  const sees = (player, index) =>
    neighbours(index).every((id) => player.entities.has(id)) &&
    player.entities.size <= 9 &&
    !player.entities.has(cloaked);
  await until(() => players.every(sees));
  assert.equal(new Set(players.map(({ frame }) => frame.tick % 3)).size, 3);

  await game.spawn({ Opened: { n: 1 }, Audience: { near: players[70].avatar } });
  await game.spawn({ Closed: { n: 2 }, Audience: {} });
  await until(() => players.every(({ events }) => events.messages.at(-1)?.n === 2));
  for (const player of players) {
    const expected = player.entities.has(players[70].avatar) ? [1, 2] : [2];
    assert.deepEqual(
      player.events.messages.map(({ n }) => n),
      expected,
    );
  }

  for (const { socket } of players) socket.terminate();
  const byTokenOrName = ({ welcome }, index) =>
    join(t, game.url, index % 2 ? { resume: welcome.resume } : { ticket: ticket(welcome.player, { aud: "squads" }) });
  const back = await Promise.all(players.map(byTokenOrName));
  assert.deepEqual(
    back.map(({ avatar }) => avatar),
    players.map(({ avatar }) => avatar),
  );
  await until(() => back.every(sees));
});

test("a player is found under the name that a debugger gave them", async (t) => {
  const game = await start(t);
  const ann = await game.join("ann");
  await game.tool.call("entity.set", { entity: ann.avatar, components: { Player: { name: "anna" } } });
  assert.equal((await game.join("anna")).avatar, ann.avatar);
  assert.notEqual((await game.join("ann")).avatar, ann.avatar);
});

test("a client that only answers the websocket's pings is not silent", async (t) => {
  const game = await start(t, {}, ["--paused", "--play-idle-ms", "2500"]);
  const greet = (name, autoPong) =>
    hello(t, game.url, { ticket: ticket(name, { aud: "squads" }), acknowledges: false, autoPong });
  const hidden = await greet("hidden", true);
  await hidden.frames.next();
  assert.equal((await (await greet("dead", false)).ended()).reason, "silent");
  assert.equal(hidden.bye, undefined);
  assert((await game.listed("hidden")).connected);
});
