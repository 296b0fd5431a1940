// history.find: when a query began to match.
import assert from "node:assert/strict";
import { test } from "node:test";
import { editAtRandom, hashOf, inPast, randomFrom, setNote, startLedger } from "../support/ledger.mjs";

const moments = ({ moments }) => moments.map(({ tick, author, author_kind }) => [tick, author, author_kind]);

test("the first moment, the last and each, within a range", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 230 });
  const find = (more) => client.call("history.find", { query: "Vault.gold == 0", ...more });
  const { entity } = await client.call("entity.get", { entity: "vault" });
  const first = await find();
  assert.deepEqual([first.tick, first.author, first.author_kind, first.entities], [50, "Rob", "command", [entity]]);
  assert.deepEqual([first.from, first.to, first.more, first.moments.length], [0, 230, false, 1]);

  const ticksOf = async (more) => (await find(more)).moments.map(({ tick }) => tick);
  assert.deepEqual(await ticksOf({ which: "last" }), [200]);
  assert.deepEqual(await ticksOf({ which: "each" }), [50, 100, 150, 200]);
  assert.deepEqual(await ticksOf({ which: "each", from: 100, to: 150 }), [100, 150]);
  assert.deepEqual(await ticksOf({ which: "last", to: 149 }), [100]);
  assert.equal((await find({ which: "each", limit: 3 })).more, true);
  assert.equal((await find({ which: "each", limit: 4 })).more, false);
  assert.deepEqual(await inPast(client, 120, (world) => ticksOf({ world, which: "each" })), [50, 100]);

  for (const which of ["first", "last"])
    assert.deepEqual(moments(await find({ which, from: 105, to: 140 })), [[105, null, null]]);
  const none = await find({ from: 111, to: 149 });
  assert.deepEqual([none.tick, none.author, none.entities, none.moments], [null, null, [], []]);
});

test("it finds what lasted one step or one edit, and its version opens that very moment", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 70 });
  for (const note of [7, 8, 0]) await setNote(client, note);
  await client.call("frame.step", { ticks: 70 });
  for (const [query, expected] of [
    ["Vault.gold == 125", [50, "Tax", "system"]],
    ["Account.note == 7", [70, "client 1", "client"]],
    ["Account.note == 8", [70, "client 1", "client"]],
  ]) {
    const found = await client.call("history.find", { query, which: "each" });
    assert.deepEqual(moments(found), [expected]);
    const { world, version } = await client.call("history.open", { tick: found.tick - 1, version: found.version });
    assert.deepEqual([version, (await client.call("world.info", { world })).standing], [found.version, "recorded"]);
    assert.deepEqual(
      (await client.call("query.run", { world, query })).rows.map(({ entity }) => entity),
      found.entities,
    );
    await client.call("frame.step", { world, ticks: 3 });
    const { tick, hash } = await client.call("world.hash", { world });
    assert.equal(hash, await inPast(client, tick, (past) => hashOf(client, past)));
  }
});

test("it replays only the stretches in which something relevant was written", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 1000 });
  await client.call("entity.set", { entity: "hero", components: { Badge: { rank: 9 } } });
  await client.call("entity.set", { entity: "hero", components: { Badge: { rank: 3 } } });
  await client.call("frame.step", { ticks: 500 });
  await client.call("component.define", { name: "Mood", fields: [{ name: "level", type: "f32" }] });
  const [brief] = (await client.call("entity.spawn", { components: { Mood: {}, Badge: { rank: 9 } } })).entities;
  await client.call("entity.destroy", { entity: brief });
  await client.call("frame.step", { ticks: 500 });
  const found = await client.call("history.find", { query: "Badge.rank == 9", which: "each" });
  assert.deepEqual(
    found.moments.map(({ tick }) => tick),
    [1000, 1500],
  );
  assert.ok(found.replayed <= 240, `${found.replayed} ticks were replayed`);
  assert.deepEqual((await client.call("history.find", { query: "Mood" })).entities, [brief]);
});

test("it agrees with asking after every step and edit", async (t) => {
  const { client } = await startLedger(t);
  const queries = [
    "Account.note > 0",
    "Account, Frozen",
    "Vault, disabled(Frozen)",
    "Branch.id == 2",
    "Receipt, !Badge",
    "Coin.ticks_left == 1",
    'name == "hero", Account.luck < 50',
  ];
  const expected = queries.map(() => []);
  const matching = queries.map(() => new Set());
  async function ask() {
    const calls = queries.map((query) => ["query.run", { query, select: [], limit: 10000 }]);
    const [info, ...found] = (await client.batch([["world.info"], ...calls])).map(({ result }) => result);
    found.forEach(({ rows }, i) => {
      const newcomers = rows.filter(({ entity }) => !matching[i].has(entity));
      if (newcomers.length) expected[i].push([info.version, newcomers.length]);
      matching[i] = new Set(rows.map(({ entity }) => entity));
    });
    return info.tick;
  }
  await ask();
  await client.call("entity.add", { entity: "vault", components: { Frozen: {} } });
  for (const random = randomFrom(11); (await ask()) < 70; ) {
    const choice = random(16);
    if (choice < 3) await editAtRandom(client, random);
    else if (choice === 3)
      await client.call("entity.enable", { entity: "vault", component: "Frozen", enabled: random(2) === 0 });
    else await client.call("frame.step_system");
  }
  for (const [i, query] of queries.entries()) {
    const found = await client.call("history.find", { query, which: "each", limit: 1000 });
    assert.ok(expected[i].length, query);
    assert.deepEqual(
      found.moments.map(({ version, total }) => [version, total]),
      expected[i],
      query,
    );
  }
});

test("a wrong query or range is refused", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 20 });
  await client.call("world.reload");
  await client.call("frame.step", { ticks: 30 });
  const { oldest } = await client.call("history.info");
  for (const [params, kind, cause] of [
    [{ query: "Vault.gould > 1" }, "not_found", /'gold'/],
    [{ query: "Vault", from: 9, to: 8 }, "invalid", /'from' is after 'to'/],
    [{ query: "Vault", from: 51 }, "not_found", /has not come/],
    [{ query: "Vault", to: oldest - 1 }, "not_found", /is not kept/],
  ]) {
    const error = await client.fail("history.find", params);
    assert.deepEqual([error.kind, cause.test(error.message)], [kind, true], error.message);
  }
  const clipped = await client.call("history.find", { query: "Vault", from: 0 });
  assert.deepEqual([clipped.from, clipped.tick, clipped.author], [oldest, oldest, null]);
});
