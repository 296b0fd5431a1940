// Query text and objects, sorting, and paging.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, assertRefused, everyItem, randomFrom, startLab } from "../support/lab.mjs";

async function startCast(t) {
  const lab = await startLab(t);
  const cast = {
    ann: { Health: { hp: 5 }, Position: { x: 0.1 }, Shield: {}, Team: { amount: 1 } },
    bob: { Health: { hp: 50, attacker: "ann" }, Position: { x: -3 }, Stunned: {}, Team: { amount: 2 } },
    cat: { Position: { y: "NaN" }, Shield: {}, Golden: {} },
    dan: { Every: { u64: "18446744073709551615", mode: "FLEE", label: "Big", flag: true, corners: { 1: { y: 2 } } } },
    eve: { Waypoint: [{ x: 1 }, { x: 2 }, { x: 9, y: "NaN" }] },
    mould: { Health: {}, Prefab: {} },
  };
  for (const [name, components] of Object.entries(cast)) await lab.spawn(components, { name });
  await lab.call("entity.enable", { entity: "cat", component: "Shield", enabled: false });
  lab.names = async (query, more) =>
    (await everyItem(lab, "query.run", "rows", { query, ...more })).map((row) => row.name).join(" ");
  return lab;
}

test("text and objects select by components and by values", async (t) => {
  const lab = await startCast(t);
  const { version } = await lab.call("world.info");
  await lab.call("entity.set", { entity: "bob", components: { Health: { hp: 50 } } });
  const cases = [
    ["", "ann bob cat dan eve"],
    ["Position, !Stunned, Health.hp < 10", "ann"],
    [" Position&&Health ", "ann bob"],
    ["Every | Golden", "cat dan"],
    ["Every | Health, Stunned | Every", "bob dan"],
    ["Position, !Shield", "bob cat"],
    ["Position, absent(Shield)", "bob"],
    ["disabled(Shield)", "cat"],
    ["present(Shield)", "ann cat"],
    ["present(Shield), Shield", "ann"],
    ["disabled(Shield), present(Shield)", "cat"],
    ["Shield, options(ignore_enabled)", "ann cat"],
    ["Health, options(prefabs)", "ann bob mould"],
    ["write(Position), options(write_groups)", "ann bob"],
    ["write(Position), ?Golden, options(write_groups)", "ann bob cat"],
    ["changed(Health)", "ann bob"],
    [`changed(Health), since(${version})`, "bob"],
    ["Position.x == 0.1", "ann"],
    ["Position.x <= -3e0", "bob"],
    ["Position.y != 0", "cat"],
    ["Health.hp > 4.5, Health.hp < 1e30", "ann bob"],
    ["Health.hp < 10 | Position.x < 0", "ann bob"],
    ["!Health | Health.hp >= 50, Position", "bob cat"],
    ["Team.amount = 2", "bob"],
    ["Health.attacker == ann", "bob"],
    ["Health.attacker == null", "ann"],
    ["Every.u64 == 18446744073709551615", "dan"],
    ["Every.u64 == 18446744073709551614", ""],
    ["Every.mode == FLEE, Every.mode < 0, Every.flag == true, Every.corners[1].y > 1", "dan"],
    ["Every.label == 'Big', Every.label ~ \"iG\"", "dan"],
    ["Waypoint.x > 5", "eve"],
    ["isnan(*)", "cat eve"],
    ["isnan(Position)", "cat"],
    ["!isnan(Position.y)", "ann bob"],
    ["name ~ an", "ann dan"],
    [`entity == ${(await lab.call("entity.get", { entity: "cat" })).entity}`, "cat"],
    [{ all: ["Position"], none: ["Stunned"], where: "Position.x > 0" }, "ann"],
    [{ any: ["Every", "Stunned"], where: "Health | Waypoint" }, "bob"],
    [{ shared: { Team: { amount: 1 } } }, "ann"],
    [{ write: ["Position"], options: ["write_groups"] }, "ann bob"],
    [{ changed: ["Health"], since: version }, "bob"],
    [{ all: ["Health"], order_changed: true, since: version }, ""],
    [{ present: ["Position"], disabled: ["Shield"], absent: ["Health"] }, "cat"],
  ];
  for (const [query, names] of cases) assert.equal(await lab.names(query), names, JSON.stringify(query));
});

test("NaN is found in a float of either width, in any row", async (t) => {
  const lab = await startLab(t);
  const { entities } = await lab.call("entity.spawn", {
    count: 200,
    components: { Position: { x: "Infinity" }, Every: {} },
  });
  await lab.call("entity.set", { entity: entities[3], components: { Every: { f64: "NaN" } } });
  await lab.call("entity.set", { entity: entities[199], components: { Position: { y: "NaN" } } });
  assert.deepEqual(await lab.ids("isnan(*)"), [entities[3], entities[199]]);
  assert.equal((await lab.ids("Position.x > 1e38, Position.y >= 0")).length, 199);
});

test("a mistake in query text gives its column and cause", async (t) => {
  const lab = await startCast(t);
  const cases = [
    ["Position, Helth", 11, "not_found", /did you mean 'Health'/],
    ["Health.hq < 1", 1, "not_found", /did you mean 'hp'/],
    ["Position Health", 10, "invalid", /expected ',' between terms, not 'Health'/],
    ["Position,", 10, "invalid", /expected a component, but the query ends/],
    ["Health.hp <", 12, "invalid", /expected a value/],
    ["Health.hp < ten", 13, "invalid", /expected a number/],
    ["Health.hp", 10, "invalid", /expected a comparison/],
    ["Health > 1", 1, "invalid", /not a single value/],
    ["Position.x == NaN", 15, "invalid", /isnan/],
    ["Position.x > 1e99", 14, "invalid", /out of the field's range/],
    ["Every.slots[3] > 1", 1, "invalid", /\[0\] to \[2\]/],
    ["chnaged(Health)", 1, "invalid", /did you mean 'changed'/],
    ["changed(Health", 15, "invalid", /expected '\)'/],
    ["!changed(Health)", 2, "invalid", /cannot be negated/],
    ["isnan(Health)", 7, "invalid", /holds no float/],
    ["Health, !Health", 9, "invalid", /two clauses/],
    ["name == 'é', é", 14, "invalid", /not 'é'/],
    ['name == "ann', 9, "invalid", /no closing quote/],
    ["Health.hp ~ 1", 11, "invalid", /names and strings/],
    [Array(33).fill("Team.amount>1").join(","), 449, "limit", /32 predicates/],
  ];
  for (const [query, column, kind, message] of cases)
    assert.equal((await assertRefused(lab, "query.run", { query }, kind, message)).data.column, column, query);
  await assertRefused(lab, "query.run", { query: { shared: { Health: {} } } }, "invalid", /not a shared component/);
  await assertRefused(lab, "query.run", { sort: "Health" }, "invalid", /not a single value/);
  await assertRefused(lab, "query.run", { cursor: "page two" }, "invalid", /cursor/);
  await assertRefused(lab, "system.list", { cursor: "-1" }, "invalid", /cursor/);
});

test("rows have the selected components, in the order asked for", async (t) => {
  const lab = await startCast(t);
  const keys = async (params) =>
    (await lab.call("query.run", params)).rows.map((row) => Object.keys(row.components).sort().join());
  assert.deepEqual(await keys({ query: "Health.hp > 0, !Boss, ?Stunned" }), ["Health", "Health,Stunned"]);
  assert.deepEqual(await keys({ query: "Health", select: ["Shield"] }), ["Shield", ""]);
  assert.deepEqual(await keys({ query: "Golden", select: ["*"] }), ["Golden,Position,Shield"]);
  assertHas((await lab.call("query.run", { query: "disabled(Shield)" })).rows[0], { disabled: ["Shield"] });
  for (const [sort, names] of [
    ["Position.x", "bob cat ann dan eve"],
    ["-Health.hp", "bob ann cat dan eve"],
    ["-Position.y", "cat ann bob dan eve"],
    ["Every.label", "dan ann bob cat eve"],
    ["-name", "eve dan cat bob ann"],
    ["-entity", "eve dan cat bob ann"],
  ])
    assert.equal(await lab.names("", { sort, limit: 2 }), names, sort);
  const { chunk } = await lab.call("entity.get", { entity: "bob" });
  assert.equal(await lab.names("", { chunk }), "bob");
});

test("every row of a long list can be reached, by cursor or by offset", async (t) => {
  const lab = await startLab(t);
  const random = randomFrom(1);
  const entities = Array.from({ length: 2500 }, () => ({ components: { Health: { hp: random(300) - 150 } } }));
  const created = (await lab.call("world.import", { scene: { version: 1, entities } })).entities;
  const hp = new Map(created.map((entity, index) => [entity, entities[index].components.Health.hp]));
  const sorted = [...created].sort((a, b) => hp.get(b) - hp.get(a) || a - b);

  const first = await lab.call("query.run", { query: "Health" });
  assert.deepEqual([first.total, first.rows.length, typeof first.next], [2500, 1000, "string"]);
  assert.deepEqual(await lab.ids("Health", { limit: 500 }), created);
  assert.deepEqual(await lab.ids("Health", { sort: "-Health.hp", limit: 333 }), sorted);
  for (const offset of [0, 7, 1249, 2450, 2490, 2500, 9999]) {
    const page = await lab.call("query.run", { query: "Health", sort: "-Health.hp", offset, limit: 50 });
    assert.deepEqual(
      page.rows.map((row) => row.entity),
      sorted.slice(offset, offset + 50),
    );
    assert.equal(page.next === null, offset >= 2450);
  }
  for (const [method, key] of [
    ["chunk.list", "chunks"],
    ["system.list", "systems"],
    ["component.list", "components"],
    ["archetype.list", "archetypes"],
  ]) {
    const whole = await lab.call(method);
    assert.deepEqual([whole.total, whole.next], [whole[key].length, null]);
    assert.deepEqual(await everyItem(lab, method, key, { limit: 3 }), whole[key]);
  }
});

test("a page from deep in a very long list is the same as by cursor", async (t) => {
  const lab = await startLab(t, { encoding: "msgpack" });
  const random = randomFrom(2);
  const values = () => (random(8) ? { Position: { x: random(9) ? random(60) - 30 : "NaN" } } : {});
  const entities = Array.from({ length: 300 }, () => ({ count: 20 + random(100), components: values() }));
  await lab.call("world.import", { scene: { version: 1, entities } });
  for (const sort of ["-entity", "Position.x", "-Position.x"]) {
    const all = await lab.ids("entity != 77", { sort, select: [], limit: 7000 });
    assert.ok(all.length > 20_000 && new Set(all).size === all.length);
    for (const offset of [0, 900, 5000, 12_345, 19_000, all.length - 10]) {
      const { rows } = await lab.call("query.run", { query: "entity != 77", sort, offset, limit: 30, select: [] });
      assert.deepEqual(
        rows.map((row) => row.entity),
        all.slice(offset, offset + 30),
        `${sort} ${offset}`,
      );
    }
  }
});

test("paging through a world that churns gives each lasting entity exactly once", async (t) => {
  const lab = await startLab(t);
  const { entities } = await lab.call("entity.spawn", { count: 2000, components: { Health: {}, Restless: {} } });
  const seen = [];
  for (let cursor; cursor !== null; ) {
    const page = await lab.call("query.run", { query: "Health", limit: 100, cursor });
    seen.push(...page.rows.map((row) => row.entity));
    cursor = page.next;
    await lab.call("frame.step", { ticks: 3 });
  }
  const now = new Set(await lab.ids("Health"));
  const lasting = entities.filter((entity) => now.has(entity));
  assert.ok(lasting.length > 1000 && lasting.length < 2000);
  const paged = new Set(seen);
  assert.equal(paged.size, seen.length);
  assert.deepEqual(
    lasting.filter((entity) => !paged.has(entity)),
    [],
  );
});

test("archetypes account for every byte, and chunks for their shared values", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Shield: {}, Team: { amount: 1 } }, { count: 130 });
  await lab.spawn({ Shield: {}, Team: { amount: 2 } });
  const archetype = (await lab.call("archetype.list")).archetypes.find(({ entities }) => entities > 0);
  assertHas(archetype, {
    capacity: 128,
    entities: 131,
    chunks: 3,
    shared: ["Team"],
    chunk_bytes: 1536,
    bytes_used: 1572,
  });
  assert.equal(archetype.bytes_used + archetype.bytes_wasted, 3 * 1536);
  assert.deepEqual(archetype.columns.at(-1), { component: "Shield", offset: 1024, size: 4, bytes: 512 });
  const { chunks } = await lab.call("chunk.list", { archetype: archetype.id });
  assert.deepEqual(
    chunks.map(({ count, shared }) => [count, shared.Team.amount]),
    [
      [128, 1],
      [2, 1],
      [1, 2],
    ],
  );
  assert.deepEqual((await lab.call("chunk.list", { query: "Team.amount == 2" })).chunks, [chunks[2]]);

  await lab.call("entity.destroy", { query: `entity < ${(await lab.ids("Team"))[10]}` });
  assert.deepEqual(await lab.call("world.compact"), { chunks_before: 3, chunks_after: 2 });
});
