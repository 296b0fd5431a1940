// Values are exact both ways, and an edit that fails changes nothing.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, assertRefused, startLab } from "../support/lab.mjs";
import { ENCODINGS } from "../support/server.mjs";

const EXTREMES = {
  i8: [-128, 127],
  u8: [0, 255],
  i16: [-32768, 32767],
  u16: [65535],
  i32: [-(2 ** 31), 2 ** 31 - 1],
  u32: [2 ** 32 - 1],
  i64: ["-9223372036854775808", "9223372036854775807", "9007199254740993", 2 ** 53 - 1, -(2 ** 53 - 1)],
  u64: ["18446744073709551615", "9007199254740993"],
  f64: [0.1234567890123456, 5e-324, Number.MAX_VALUE, 1e21],
  flag: [true, false],
  mode: ["FLEE", "IDLE"],
  label: ["", "1234567", "é<b>"],
};

for (const encoding of ENCODINGS) {
  test(`extreme values come back as they went in, in ${encoding}`, async (t) => {
    const lab = await startLab(t, { encoding });
    const entity = await lab.spawn({ Every: {} });
    const roundTrip = async (field, value) => {
      await lab.call("entity.set", { entity, components: { Every: { [field]: value } } });
      const [row] = (await lab.call("query.run", { query: "Every" })).rows;
      assert.deepEqual(row.components, await lab.get(entity));
      return row.components.Every[field];
    };
    for (const [field, values] of Object.entries(EXTREMES))
      for (const value of values) assert.equal(await roundTrip(field, value), value, field);
    for (const field of ["f32", "f64"])
      for (const word of ["NaN", "Infinity", "-Infinity"])
        assert.equal(await roundTrip(field, word), encoding === "json" ? word : Number(word));
    for (const value of [1e-12, 1e-45, 0.1, 3.4028235e38, 16777216])
      assert.equal(await roundTrip("f32", value), encoding === "json" ? value : Math.fround(value));
    assert.equal(await roundTrip("f32", 16777217), 16777216);
    assert.equal(await roundTrip("mode", -7), "FLEE");
  });
}

test("negative zero and whole floats survive JSON text", async (t) => {
  const lab = await startLab(t);
  const post = async (method, params) =>
    (await lab.server.request("rpc", { body: `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}` }))
      .text;
  await post("entity.spawn", '{"name":"a","components":{"Every":{"f32":-0.0,"f64":-0.0,"i32":7.0,"u64":1e3}}}');
  assert.match(await post("entity.get", '{"entity":"a"}'), /"i32":7,.*"u64":1000,"f32":-0\.0,"f64":-0\.0,/);
  const packed = await lab.server.connect({ encoding: "msgpack" });
  assertHas((await packed.call("entity.get", { entity: "a" })).components.Every, { f32: -0, f64: -0 });
});

test("a write gives only some fields, of any kind of component", async (t) => {
  const lab = await startLab(t);
  const friend = await lab.spawn({}, { name: "friend" });
  const entity = await lab.spawn({
    Every: { i8: 1, slots: [1, 2, 3], label: "longer", corners: [{ x: 1, y: 2 }, { x: 3 }] },
    Waypoint: [{ x: 1 }, { y: 2 }, { x: 3, y: 4 }],
    Team: { amount: 2 },
    Bounds: { amount: 9 },
    Stunned: {},
  });
  const { version } = await lab.call("world.info");
  await lab.call("entity.set", {
    entity,
    components: {
      Every: { slots: { 1: 7 }, label: "ab", link: "friend", corners: { 1: { y: 5 } } },
      Team: { amount: 3 },
    },
  });
  const { components, versions, authors } = await lab.call("entity.get", { entity });
  assertHas(components.Every, {
    i8: 1,
    slots: [1, 7, 3],
    label: "ab",
    link: friend,
    corners: [
      { x: 1, y: 2 },
      { x: 3, y: 5 },
    ],
  });
  assertHas(components, { Team: { amount: 3 }, Stunned: {} });
  assert.deepEqual(components.Waypoint, [
    { x: 1, y: 0 },
    { x: 0, y: 2 },
    { x: 3, y: 4 },
  ]);
  assert.equal((await lab.call("world.info")).version, version + 1, "one request takes one version");
  assert.equal(versions.Every, version + 1);
  assert.match(authors.Every, /^client \d+$/);

  await lab.call("entity.set", { entity, components: { Waypoint: [], Bounds: { amount: 4 } } });
  assertHas(await lab.get(entity), { Waypoint: [], Bounds: { amount: 4 } });
});

test("entities are edited one by one or by query", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Prefab: {}, Health: { hp: 9 }, Position: { x: 1, y: 2 } }, { name: "mould" });
  const { entities } = await lab.call("entity.spawn", {
    prefab: "mould",
    count: 3,
    components: { Position: { y: 5 } },
  });
  assert.deepEqual(await lab.get(entities[2]), { Health: { hp: 9, attacker: 0 }, Position: { x: 1, y: 5 } });

  await lab.call("entity.add", { entity: entities[0], components: { Shield: { amount: 4 }, Health: { hp: 1 } } });
  assert.deepEqual(await lab.call("entity.add", { query: "Health", components: { Shield: {} } }), { count: 3 });
  assert.deepEqual(await lab.ids("Shield.amount == 4"), [entities[0]]);
  await lab.call("entity.enable", { query: "Health.hp > 5", component: "Shield", enabled: false });
  assert.deepEqual((await lab.call("entity.get", { entity: entities[1] })).disabled, ["Shield"]);
  await lab.call("entity.enable", { entity: entities[1], enabled: false });
  assert.deepEqual(await lab.ids("Health"), [entities[0], entities[2]]);
  await lab.call("entity.remove", { query: "Health", components: ["Position", "Velocity"] });
  await lab.call("entity.rename", { entity: entities[2], name: "last" });
  assert.deepEqual(Object.keys(await lab.get("last")).sort(), ["Health", "Shield"]);
  assert.deepEqual(await lab.call("entity.destroy", { query: "Health.hp < 5" }), { count: 1 });
  assert.deepEqual(await lab.call("entity.destroy", { query: "Boss" }), { count: 0 });
  assert.deepEqual(await lab.ids("Health, options(disabled_entities)"), entities.slice(1));
});

test("a type defined at run time is laid out as in C, and works like any other", async (t) => {
  const lab = await startLab(t);
  await lab.call("component.define", { name: "Mood", kind: "enum", size: 1, values: [{ name: "CALM", value: -1 }] });
  const fields = [
    { name: "mood", type: "Mood" },
    { name: "big", type: "u64" },
    { name: "tag", type: "string", count: 3 },
  ];
  const type = await lab.call("component.define", {
    name: "Pet",
    fields,
    enableable: true,
    write_groups: ["Position"],
  });
  assertHas(type, { size: 24, padding: 12, runtime: true, enableable: true, write_groups: ["Position"] });
  assert.deepEqual(
    type.fields.map((field) => [field.type, field.offset]),
    [
      ["enum", 0],
      ["u64", 8],
      ["string", 16],
    ],
  );
  assert.deepEqual((await lab.call("component.list")).components.at(-1), type);
  const entity = await lab.spawn({ Pet: { mood: "CALM", tag: "ab" } });
  assert.deepEqual(await lab.get(entity), { Pet: { mood: "CALM", big: 0, tag: "ab" } });
});

test("bad input names its cause and changes nothing", async (t) => {
  const lab = await startLab(t, { args: ["--max-request-entities", 100000, "--max-memory-mb", 8] });
  const entity = await lab.spawn({ Every: {}, Health: { hp: 1 }, Waypoint: [] }, { name: "hero" });
  await lab.spawn({ Health: {} });
  const dead = await lab.spawn({});
  await lab.call("entity.destroy", { entity: dead });
  const before = await lab.state();

  const values = [
    [{ u8: 256 }, /Every\.u8: 256 is out of range.* 0 to 255/],
    [{ i8: -129 }, /-128 to 127/],
    [{ u64: -1 }, /out of range/],
    [{ u64: "18446744073709551616" }, /out of range|integer/],
    [{ i32: 1.5 }, /whole number/],
    [{ i32: "NaN" }, /whole number/],
    [{ i32: true }, /expected an integer/],
    [{ f32: 1e39 }, /out of range for f32/],
    [{ f64: "fast" }, /expected a number, not a string/],
    [{ flag: 1 }, /true or false/],
    [{ label: "12345678" }, /too long: the field holds 7/],
    [{ mode: "CHAES" }, /did you mean 'CHASE'/],
    [{ mode: 3 }, /Mode has no value 3/],
    [{ slots: [1, 2] }, /expected 3 items/],
    [{ slots: { 3: 1 } }, /not an index/],
    [{ corners: [{}, { y: [] }] }, /Every\.corners\[1\]\.y: expected a number/],
    [{ link: -1 }, /an entity is/],
    [7, /expected a map/],
  ];
  for (const [Every, message] of values)
    await assertRefused(lab, "entity.set", { entity, components: { Health: { hp: 2 }, Every } }, "invalid", message);

  const field = (type, count) => [{ name: "a", type, count }];
  const calls = [
    ["entity.set", { entity, components: { Helth: {} } }, "not_found", /did you mean 'Health'/],
    ["entity.set", { entity, components: { Health: { hpp: 1 } } }, "not_found", /did you mean 'hp'/],
    ["entity.set", { entity, components: { Waypoint: {} } }, "invalid", /expected an array/],
    ["entity.set", { entity: "her0", components: {} }, "not_found", /did you mean 'hero'/],
    ["entity.set", { query: "Health", components: { Health: { hp: 3 }, Every: {} } }, "not_found", /has no Every/],
    ["entity.set", { components: {} }, "invalid", /either 'entity' or 'query'/],
    ["entity.add", { entity: dead, components: { Boss: {} } }, "not_found", /dead/],
    ["entity.add", { entity, components: { Boss: {}, Point: {} } }, "invalid", /not a component/],
    ["entity.get", { entity: 0 }, "not_found", /dead/],
    ["entity.remove", { entity, components: ["Health", "Bos"] }, "not_found", /did you mean 'Boss'/],
    ["entity.enable", { entity, component: "Health", enabled: false }, "invalid", /not enableable/],
    ["entity.enable", { entity, component: "Shield", enabled: false }, "not_found", /hero has no Shield/],
    ["entity.spawn", { name: "hero", components: { Boss: {} } }, "conflict", /already/],
    ["entity.spawn", { name: "x".repeat(128) }, "invalid", /1 to 127 bytes/],
    ["entity.spawn", { name: "twins", count: 2 }, "invalid", /one entity/],
    ["entity.spawn", { count: 100001 }, "limit", /100000 entities per request/],
    ["entity.spawn", { count: 100000, prefab: entity }, "limit", /memory/],
    ["entity.spawn", { durable: true }, "conflict", /world file/],
    ["component.define", { name: "Health", kind: "tag" }, "conflict", /already/],
    ["component.define", { name: "A", fields: field("f33") }, "invalid", /did you mean 'f32'/],
    ["component.define", { name: "A", fields: field("string") }, "invalid", /needs a count/],
    ["component.define", { name: "A b", kind: "tag" }, "invalid", /'A b'.*letters, digits/],
    ["component.define", { name: "A", kind: "tag", write_groups: ["Positon"] }, "not_found", /'Position'/],
    ["system.enable", { system: "Mvoe", enabled: false }, "not_found", /did you mean 'Move'/],
    ["chunk.list", { archetype: 999 }, "not_found", /no archetype 999/],
  ];
  for (const call of calls) await assertRefused(lab, ...call);
  assert.deepEqual(await lab.state(), before);
  assert.equal(lab.server.stderr, "", "a client's mistake is not the server's to log");
});

test("looking at everything moves neither versions nor the hash", async (t) => {
  const lab = await startLab(t);
  const entity = await lab.spawn({ Every: {}, Health: {}, Position: {}, Velocity: { x: 1 }, Waypoint: [{}], Lazy: {} });
  await lab.call("frame.step");
  const before = await lab.state();
  const query = { write: ["Position"], changed: ["Health"], options: ["write_groups"], where: "!isnan(*)" };
  for (const [method, params] of [
    ["query.run", { query, select: ["*"], sort: "Position.x" }],
    ["chunk.list", { query, system: "Move" }],
    ["entity.get", { entity }],
    ["entity.explain", { entity }],
    ["system.explain", { system: "Idle", entity }],
    ...["component.list", "archetype.list", "system.list", "world.export"].map((name) => [name]),
    ...["schedule.get", "schedule.trace", "world.problems"].map((name) => [name]),
  ])
    await lab.call(method, params);
  assert.deepEqual(await lab.state(), before);
});

test("an enum's values are exact up to its top bit, and one that does not fit is refused", async (t) => {
  const lab = await startLab(t);
  const define = (name, size, ...numbers) => ({
    name,
    kind: "enum",
    size,
    values: numbers.map((value, index) => ({ name: `V${index}`, value })),
  });
  for (const [size, low, high] of [
    [1, 1, 200],
    [2, 0, 65535],
    [4, 1, 2 ** 31],
    [1, -128, 127],
  ]) {
    const name = `Holder${size}_${high}`;
    await lab.call("component.define", define(`Of${name}`, size, low, high));
    await lab.call("component.define", { name, fields: [{ name: "e", type: `Of${name}` }] });
    const [top, bottom] = [await lab.spawn({ [name]: { e: high } }), await lab.spawn({ [name]: { e: "V0" } })];
    assert.deepEqual(await lab.get(top), { [name]: { e: "V1" } });
    assert.deepEqual(await lab.ids(`${name}.e == V1`), [top]);
    assert.deepEqual(await lab.ids(name, { sort: `${name}.e` }), [bottom, top]);
  }
  for (const numbers of [[256], [-129], [-1, 128]])
    await assertRefused(lab, "component.define", define("Wide", 1, ...numbers), "invalid", /do not fit/);
});

test("no type or field can have a name that JavaScript cannot decode", async (t) => {
  const lab = await startLab(t);
  for (const definition of [
    { name: "__proto__", kind: "tag" },
    { name: "Odd", fields: [{ name: "__proto__", type: "u8" }] },
  ])
    await assertRefused(lab, "component.define", definition, "invalid", /reserved/);
});
