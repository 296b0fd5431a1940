// Former names, defaults and migration functions give the same world through a reload, a world file and a scene.
import assert from "node:assert/strict";
import { copyFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hashOf, inPast, newPath, startLedger } from "../support/ledger.mjs";
import { buildModule, ROOT, run, testModule } from "../support/server.mjs";

const build = (BUILD) => buildModule(join(ROOT, "tests/modules/tanks.c"), { defines: { BUILD } });
const [first, second, third] = [testModule("tanks"), build(2), build(3)];

const start = (t, module, ...args) => startLedger(t, args, { module });
const get = async (client, entity) => (await client.call("entity.get", { entity })).components;

async function assertMigrated(client, turret = { turns: 0.25 }, tower = { turns: 0.5 }) {
  const tank = {
    Tank: { speed: 3, health: 80, gear: "DRIVING" },
    Armor: { plates: 2 },
    Turret: { shells: 5, ...turret },
  };
  assert.deepEqual(await get(client, "prefab"), { Prefab: {}, ...tank });
  const wreck = await client.call("entity.get", { entity: "wreck" });
  assert.deepEqual([wreck.components, wreck.disabled], [tank, ["Tank"]]);
  assert.deepEqual(await get(client, "tower"), { Turret: { shells: 1, ...tower } });
}

test("a reload follows them without leave to lose data, and later ones do not repeat them", async (t) => {
  const path = newPath("tanks.so");
  copyFileSync(first, path);
  const { server, client } = await start(t, path);
  const reload = (module) => {
    copyFileSync(module, `${path}.new`);
    renameSync(`${path}.new`, path);
    return client.call("world.reload");
  };
  await reload(second);
  await assertMigrated(client);
  for (const line of ["Vehicle: renamed to Tank", "Vehicle.hp: renamed to health", "Turret: migrated from TurretV1"])
    assert.ok(server.stderr.includes(line), server.stderr);
  await reload(third);
  await assertMigrated(client, { quarters: 1 }, { quarters: 2 });

  await client.call("entity.remove", { entity: "wreck", components: ["Armor"] });
  const hash = await hashOf(client);
  await reload(third);
  assert.equal(await hashOf(client), hash);
});

for (const [name, module, ...expected] of [
  ["the next build", second],
  ["a build that comes after that", third, { quarters: 1 }, { quarters: 2 }],
]) {
  test(`a world file opens under ${name}, whose past and recording then hold`, async (t) => {
    const path = newPath();
    await (await start(t, first, "--data", path)).server.stop();
    const { server, client } = await start(t, module, "--data", path);
    await assertMigrated(client, ...expected);
    const { tick } = await client.call("frame.step", { ticks: 3 });
    const hash = await hashOf(client);
    assert.equal(await inPast(client, tick - 1, (world) => hashOf(client, world)), hash);
    await client.call("entity.set", { entity: "tower", components: { Turret: {} }, durable: true });
    await server.kill();
    assert.equal((await run(["replay", path, "--module", module])).status, 0);
    assert.equal(await hashOf((await start(t, module, "--data", path)).client), hash);
  });

  test(`a scene loads under ${name}`, async (t) => {
    const path = newPath("tanks.json");
    writeFileSync(path, JSON.stringify(await (await start(t, first)).client.call("world.export")));
    await assertMigrated((await start(t, module, "--scene", path)).client, ...expected);
  });
}

test("after a kill, edits that were made under former names are not lost", async (t) => {
  const path = newPath();
  const { server, client } = await start(t, first, "--data", path);
  const components = { Vehicle: { hp: 7 }, Turret: { degrees: 270, shells: 2 } };
  await client.call("entity.set", { entity: "wreck", components, durable: true });
  await server.kill();
  const { Tank, Turret } = await get((await start(t, second, "--data", path)).client, "wreck");
  assert.deepEqual([Tank.health, Turret], [7, { shells: 2, turns: 0.75 }]);
});

test("defaults fill what a request leaves out of a new component, and nothing of one that is there", async (t) => {
  const { client } = await start(t, second);
  await client.call("entity.spawn", { name: "new", components: { Tank: { speed: 9 } } });
  await client.call("entity.set", { entity: "new", components: { Tank: { health: 1 } } });
  assert.deepEqual(await get(client, "new"), { Tank: { speed: 9, health: 1, gear: "PARKED" } });
  assert.equal((await client.call("query.run", { query: "Vehicle.hp == 1, Vehicle.gear != ROLLING" })).total, 1);
});

test("a scene that mixes the former with today's is refused", async (t) => {
  const { client } = await start(t, second);
  const prefab = { name: "prefab", components: { Turret: {} } };
  for (const [entities, message] of [
    [[{ components: { Tank: { hp: 1, health: 2 } } }], /'hp' is now 'health', and both are given/],
    [[{ components: { Tank: {}, Vehicle: {} } }], /also given by a former name/],
    [[{ components: { Turret: { degrees: 1, turns: 2 } } }], /no field 'degrees'/],
    [[{ components: { Turret: { degrees: "many" } } }], /Turret.degrees: expected an integer/],
    [[prefab, { prefab: "prefab", components: { Turret: { degrees: 1 } } }], /give every field of TurretV1/],
  ]) {
    await assert.rejects(client.call("world.import", { scene: { version: 1, entities } }), { message });
  }
});
