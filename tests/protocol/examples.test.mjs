// The bundled examples, served as a user would.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startServer } from "../support/server.mjs";

async function open(t, args) {
  return (await startServer(t, [...args, "--paused"])).connect();
}

async function hashAfter(t, ticks, args) {
  const client = await open(t, args);
  await client.call("frame.step", { ticks });
  return (await client.call("world.hash")).hash;
}

const count = async (client, query) => (await client.call("query.run", { query, limit: 1 })).total;

async function assertNoProblems(client) {
  assert.deepEqual((await client.call("schedule.get")).ambiguities, []);
  assert.equal(await count(client, "isnan(*)"), 0);
}

test("versions: Reader visits 90 entities, and then 16", async (t) => {
  const client = await open(t, ["versions"]);
  for (const expected of [90, 16, 16]) {
    await client.call("frame.step");
    const { systems } = await client.call("system.list");
    assert.equal(systems.find(({ name }) => name === "Reader").entities, expected);
  }
});

test("swarm: AVX2 and plain kernels agree to the bit, with any number of workers", async (t) => {
  const swarm = ["swarm", "--set", "entities=4003"];
  const hash = await hashAfter(t, 600, [...swarm, "--workers", 1, "--set", "simd=0"]);
  assert.equal(await hashAfter(t, 600, [...swarm, "--workers", 2]), hash);
  assert.notEqual(await hashAfter(t, 600, [...swarm, "--seed", 99]), hash);
});

test("arena: the same world after 600 ticks with 1, 2 and 5 workers", async (t) => {
  const hashes = [];
  for (const workers of [1, 2, 5])
    hashes.push(await hashAfter(t, 600, ["arena", "--set", "bots=600", "--workers", workers]));
  assert.deepEqual(hashes, [hashes[0], hashes[0], hashes[0]]);
});

test("arena: bots use all of the game, and a round ends, with nothing logged", async (t) => {
  const server = await startServer(t, ["arena", "--paused"]);
  const client = await server.connect();
  const outposts = async () =>
    (await client.call("query.run", { query: "Outpost, Team" })).rows
      .map(({ components }) => components.Team.color)
      .sort();
  const owners = [await outposts()];
  const unseen = new Set([
    "Bullet",
    "Wrecked",
    "Shield",
    "Golden, Weapon.barrels > 1",
    "Pilot.deaths > 1",
    "Pilot.streak > 1",
    "Match.round > 1",
  ]);
  for (let seconds = 0; seconds < 185; seconds += 5) {
    await client.call("frame.step", { ticks: 300 });
    for (const query of unseen) if (await count(client, query)) unseen.delete(query);
    owners.push(await outposts());
  }
  assert.deepEqual([...unseen], []);
  assert.ok(new Set(owners.map(String)).size > 1, "no outpost changed hands");
  assert.equal(await count(client, "Pilot"), 120);
  await assertNoProblems(client);
  assert.doesNotMatch(server.stderr, /error|warning/i);
});

test("arena: a past tick, rebuilt from a snapshot, goes on as the live world did", async (t) => {
  const client = await open(t, ["arena"]);
  await client.call("frame.step", { ticks: 900 });
  const { world } = await client.call("history.open", { tick: 500 });
  await client.call("frame.step", { world, ticks: 400 });
  assert.equal((await client.call("world.hash", { world })).hash, (await client.call("world.hash")).hash);
});

test("arena: runs with no bots, and with its singletons destroyed", async (t) => {
  await hashAfter(t, 60, ["arena", "--set", "bots=0"]);
  const client = await open(t, ["arena"]);
  for (const entity of ["match", "coral-bullet", "arena"]) {
    await client.call("entity.destroy", { entity });
    await client.call("frame.step", { ticks: 90 });
  }
  await assertNoProblems(client);
});
