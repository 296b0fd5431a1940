// history.blame: who changed a field, found after the fact.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inPast, setNote, startLedger } from "../support/ledger.mjs";

const blame = async (client, entity, component, field, more) => {
  const { writes } = await client.call("history.blame", { entity, component, field, ...more });
  return writes.map(({ tick, author, author_kind, before, after }) => [tick, author, author_kind, before, after]);
};

test("direct writes, newest first and up to the limit, across keyframes", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 125 });
  const expected = Array.from({ length: 100 }, (_, i) => [125 - i, "Earn", "system", 124 - i, 125 - i]);
  assert.deepEqual(await blame(client, "hero", "Account", "balance", { limit: 100 }), expected);
  assert.deepEqual(await blame(client, "hero", "Account", "balance"), expected.slice(0, 10));
});

test("lookups, commands and clients, between ticks and within one", async (t) => {
  const { client } = await startLedger(t);
  const setGold = (gold) => client.call("entity.set", { entity: "vault", components: { Vault: { gold } } });
  await client.call("frame.step", { ticks: 45 });
  await setGold(7);
  await client.call("frame.step", { ticks: 14 });
  await client.call("frame.step_system");
  await setGold(30);
  await client.call("frame.step");
  await setGold(1);
  assert.deepEqual(await blame(client, "vault", "Vault", "gold", { limit: 7 }), [
    [60, "client 1", "client", 35, 1],
    [60, "Tax", "system", 30, 35],
    [60, "client 1", "client", 0, 30],
    [50, "Rob", "command", 12, 0],
    [50, "Tax", "system", 7, 12],
    [45, "client 1", "client", 120, 7],
    [40, "Tax", "system", 115, 120],
  ]);
  const then = await inPast(client, 45, (world) => blame(client, "vault", "Vault", "gold", { world, limit: 1 }));
  assert.deepEqual(then, [[40, "Tax", "system", 115, 120]]);
});

test("a write long ago is found, and one that was never made is not", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 70 });
  await client.call("entity.set", { entity: "hero", components: { Badge: { rank: 4 }, Branch: { id: 2 } } });
  await client.call("frame.step", { ticks: 500 });
  assert.deepEqual(await blame(client, "hero", "Badge", "rank"), [[70, "client 1", "client", 3, 4]]);
  assert.deepEqual(await blame(client, "hero", "Branch", "id"), [[70, "client 1", "client", 1, 2]]);
  const none = await client.call("history.blame", { entity: "hero", component: "Account", field: "note" });
  assert.deepEqual(none, { writes: [], oldest: 0 });
});

test("a dead entity's whole life, and a type that was defined on the way", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 65 });
  await client.call("component.define", { name: "Mood", fields: [{ name: "level", type: "f32", count: 2 }] });
  const components = { Coin: { ticks_left: 2 }, Mood: { level: [1, 2] } };
  const [coin] = (await client.call("entity.spawn", { components })).entities;
  await client.call("frame.step", { ticks: 100 });
  assert.deepEqual(await blame(client, coin, "Coin", "ticks_left"), [
    [67, "Spend", "command", 0, null],
    [67, "Spend", "system", 1, 0],
    [66, "Spend", "system", 2, 1],
    [65, "client 1", "client", null, 2],
  ]);
  assert.deepEqual((await blame(client, coin, "Mood", "level[1]")).at(-1), [65, "client 1", "client", null, 2]);
  assert.deepEqual((await blame(client, coin, "Mood")).at(0), [67, "Spend", "command", { level: [1, 2] }, null]);
});

test("a copy that has left the record is not explained by it", async (t) => {
  const { client } = await startLedger(t);
  await setNote(client, 1);
  await client.call("frame.step", { ticks: 5 });
  for (const depart of [(world) => setNote(client, 2, { world }), (world) => client.call("frame.step", { world })]) {
    const { world } = await client.call("history.open", { tick: 5 });
    const params = { world, entity: "hero", component: "Account", field: "note" };
    assert.equal((await client.call("history.blame", params)).writes[0].after, 1);
    await depart(world);
    assert.match((await client.fail("history.blame", params)).message, /departed from history/);
  }
});

test("a wrong name is refused, with the nearest", async (t) => {
  const { client } = await startLedger(t);
  for (const [params, hint] of [
    [{ entity: "herro", component: "Account" }, /herro/],
    [{ entity: "hero", component: "Acount" }, /'Account'/],
    [{ entity: "hero", component: "Account", field: "balanse" }, /'balance'/],
  ]) {
    assert.match((await client.fail("history.blame", params)).message, hint);
  }
});

test("a long search reports progress, holds up nothing, and can be cancelled", async (t) => {
  const { client } = await startLedger(t, ["--set", "replay_delay_ms=5"]);
  await client.call("frame.step", { ticks: 1500 });
  const search = client.request("history.blame", { entity: "hero", component: "Account", field: "note" });
  const reply = client.exchange(search);
  const { params } = await client.others.next(
    ({ method, params }) => method === "rpc.progress" && params.id === search.id,
  );
  assert.ok(params.done < params.total && params.total === 1500);
  const cancelled = client.call("rpc.cancel", { id: search.id });
  await setNote(client, 1);
  assert.deepEqual([(await cancelled).cancelled, (await reply).error.data.kind], [true, "cancelled"]);
});
