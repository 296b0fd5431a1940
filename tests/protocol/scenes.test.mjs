// Scenes: export and import, and files as editors save them.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { assertHas, assertRefused, startLab } from "../support/lab.mjs";
import { run, startServer, tempDir } from "../support/server.mjs";

const SCENE = {
  format: "tickwire.scene",
  version: 1,
  types: [
    { name: "Size", kind: "enum", values: [{ name: "BIG", value: 2 }] },
    {
      name: "Box",
      fields: [
        { name: "size", type: "Size" },
        { name: "count", type: "i32" },
        { name: "owner", type: "entity" },
      ],
      enableable: true,
    },
  ],
  entities: [
    { name: "crâte", prefab: "mould", components: { Box: { count: 3, owner: "crâte" } }, disabled: ["Box"] },
    { name: "mould", components: { Prefab: {}, Box: { size: "BIG" }, Linked: [{ entity: 7 }] } },
    { id: 7, components: { Prefab: {}, Box: { owner: "mould" } } },
    { prefab: "mould", count: 2 },
  ],
};

function saved(content) {
  const path = join(tempDir(), "scene.json");
  writeFileSync(path, content);
  return path;
}

async function exportOf(t, args) {
  const server = await startServer(t, ["--paused", ...args]);
  return (await server.connect()).call("world.export");
}

test("a scene has types, names, prefabs with linked groups, and references in any direction", async (t) => {
  const lab = await startLab(t);
  const { entities } = await lab.call("world.import", { scene: SCENE });
  assert.equal(entities.length, 5);
  const crate = await lab.call("entity.get", { entity: "crâte" });
  assertHas(crate, { entity: entities[0], disabled: ["Box"] });
  assert.deepEqual(crate.components.Box, { size: "BIG", count: 3, owner: entities[0] });
  for (const copy of [entities[0], entities[3], entities[4]]) {
    const [{ entity: part }] = (await lab.get(copy)).Linked;
    assert.deepEqual(await lab.get(part), { Box: { size: 0, count: 0, owner: copy } });
  }
});

test("export and then import gives the same values, whatever the ids", async (t) => {
  const [source, target] = await Promise.all([startLab(t), startLab(t, { encoding: "msgpack" })]);
  await source.call("world.import", { scene: SCENE });
  const dead = await source.spawn({});
  const unnamed = await source.spawn({
    Disabled: {},
    Team: { amount: 4 },
    Waypoint: [{ x: 0.1 }, {}, { y: "-Infinity" }],
  });
  const Every = { i64: "-9223372036854775808", f32: 1e-45, f64: "NaN", mode: "FLEE", label: "é", link: unnamed };
  await source.spawn({ Every, Health: { attacker: dead }, Bounds: { amount: 2 } }, { name: "all" });
  await source.call("entity.destroy", { entity: dead });
  await target.spawn({}, { count: 11 });
  await target.call("entity.destroy", { query: "" });

  const scene = await source.call("world.export");
  await target.call("world.import", { scene });
  const copy = await (await target.server.connect()).call("world.export");
  const comparable = ({ types, entities }) => {
    const label = (key, value) =>
      key === "id" ? undefined : ["owner", "entity", "link"].includes(key) && typeof value === "number" ? "#" : value;
    return { types, entities: entities.map((entity) => JSON.stringify(entity, label)).sort() };
  };
  assert.deepEqual(comparable(copy), comparable(scene));
  const all = await target.get("all");
  assert.equal(all.Health.attacker, 0);
  assert.deepEqual((await target.get(all.Every.link)).Team, { amount: 4 });

  assertHas(await source.call("world.export", { query: "Every" }), { complete: undefined, lost_references: 1 });
});

test("a whole export takes the place of what the module would create", async (t) => {
  const server = await startServer(t, ["arena", "--paused", "--set", "bots=12"]);
  const client = await server.connect();
  await client.call("frame.step", { ticks: 90 });
  const scene = await client.call("world.export");
  assert.ok(scene.entities.length > 12);
  assert.deepEqual(await exportOf(t, ["arena", "--scene", saved(JSON.stringify(scene))]), scene);

  const extra = saved('{"version": 1, "entities": [{"name": "extra"}]}');
  assert.equal((await exportOf(t, ["versions", "--scene", extra])).entities.length, 91);
});

test("a broken scene names the place, and changes nothing", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({}, { name: "taken" });
  const before = await lab.state();
  const last = (entity) => ({ ...SCENE, entities: [...SCENE.entities, entity] });
  const type = (definition) => ({ ...SCENE, types: [...SCENE.types, definition] });
  for (const [scene, kind, message, path] of [
    [[], "invalid", /expected a map/],
    [{}, "invalid", /'version' is missing/],
    [{ version: 2, future: 1 }, "invalid", /version 2/, "version"],
    [{ version: 1, format: "gltf" }, "invalid", /gltf/, "format"],
    [{ version: 1, entites: [] }, "invalid", /did you mean 'entities'/, "entites"],
    [last({ components: { Box: { count: 0.5 } } }), "invalid", /whole number/, "entities[4].components.Box.count"],
    [last({ components: { Health: { attacker: 8 } } }), "not_found", /id 8/, "entities[4].components.Health.attacker"],
    [last({ prefab: "moult" }), "not_found", /did you mean 'mould'/, "entities[4].prefab"],
    [last({ name: "self", prefab: "self" }), "invalid", /before its own copies/, "entities[4].prefab"],
    [last({ name: "mould" }), "invalid", /entities\[1\] has the same name/, "entities[4].name"],
    [last({ name: "taken" }), "conflict", /already/, "entities[4].name"],
    [last({ id: 7 }), "invalid", /same id/, "entities[4].id"],
    [last({ id: 9, count: 2 }), "invalid", /one entity/, "entities[4].count"],
    [last({ count: 4e9 }), "limit", /entities per request/, "entities[4]"],
    [last({ components: { Health: {} }, disabled: ["Health"] }), "invalid", /not enableable/, "entities[4].disabled"],
    [type({ name: "Health", kind: "tag" }), "conflict", /Health/, "types[2]"],
    [type({ name: "A", fields: [{ name: "a", type: "int" }] }), "invalid", /no field type/, "types[2].fields[0]"],
  ])
    assert.equal((await assertRefused(lab, "world.import", { scene }, kind, message)).data.path, path);
  assert.deepEqual(await lab.state(), before);
});

test("a file loads as the clean one however an editor saved it", async (t) => {
  const clean = `${JSON.stringify(SCENE, null, 2)}\n`;
  const reversed = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const wide = (text) => Buffer.from(text, "utf16le");
  const variants = [
    `\ufeff${clean}`,
    clean.replaceAll("\n", "\r\n"),
    clean.replaceAll("\n", "\r"),
    clean.trimEnd(),
    clean.replace(/: (\d+)/g, ": $1.0"),
    JSON.stringify(SCENE, reversed, "\t"),
    wide(`\ufeff${clean.replaceAll("\n", "\r\n")}`),
    wide(clean),
    wide(`\ufeff${clean}`).swap16(),
  ];
  const [expected, ...others] = await Promise.all(
    [clean, ...variants].map((content) => exportOf(t, ["--scene", saved(content)])),
  );
  assert.equal(expected.entities.length, 8);
  for (const other of others) assert.deepEqual(other, expected);
});

test("a broken file gives one line with its line, column and cause", async () => {
  const head = '{\r\n  "version": 1,\r\n  "entities": [\r\n    {"name": "a,\\"]"},\r\n';
  for (const [content, message] of [
    [`${head}    {"name": "é", "components": {"Prefb": {}}}\r\n]}`, /:5:34: entities\[1\]: .*did you mean 'Prefab'/],
    [`${head}    {"components": {"Linked": [{}, {"entity": "b"}]}}]}`, /:5:37: .*no entity is named 'b'/],
    [Buffer.from(`\ufeff${head}    {"count": -1}]}`, "utf16le"), /:5:6: .*'count' must be/],
    [`${head}  ]\r\n}`, /:5:3: .*no comma after the last/],
    [`${head}    {"count": NaN}]}`, /:5:\d+: .*write it in quotes/],
    [`// mine\n${head}`, /:1:1: .*no comments/],
    [head, /:5:\d: /],
    [Buffer.from('{"version": 1,\n"entities": [{"name": "caf\xe9"}]}', "latin1"), /:2:\d+: .*(UTF-8|0xe9)/],
    [Buffer.from("\ufeff{\n\ud800}", "utf16le"), /:2:1: .*UTF-16/],
    ["\n", /:2:1: the file is empty/],
  ]) {
    const { status, stderr } = await run(["serve", "--listen", "127.0.0.1:0", "--scene", saved(content)]);
    assert.equal(status, 1);
    assert.match(stderr, /^tickwire: \S+scene\.json:[^\n]+\n$/);
    assert.match(stderr, message);
  }
  const { stderr } = await run(["serve", "--listen", "127.0.0.1:0", "--scene", tempDir()]);
  assert.match(stderr, /cannot read the scene .*directory/);
});

test("copies and scenes that the world has no memory for change nothing", async (t) => {
  const lab = await startLab(t, { args: ["--max-memory-mb", 32] });
  await lab.call("component.define", { name: "Big", fields: [{ name: "bytes", type: "u8", count: 60000 }] });
  await lab.spawn({ Prefab: {}, Health: {} }, { name: "small" });
  await lab.spawn({ Prefab: {}, Big: {} }, { name: "large" });
  const before = await lab.state();
  const scene = (...entities) => ({
    scene: { version: 1, types: [{ name: "New", kind: "tag" }], entities: [{ components: { New: {} } }, ...entities] },
  });
  for (const [method, params] of [
    ["entity.spawn", { count: 5000, prefab: "small", components: { Big: {} } }],
    ["world.import", scene({ count: 5000, components: { Big: {} } })],
    ["world.import", scene({ count: 5000, prefab: "large" })],
    ["world.import", scene({ count: 5000, prefab: "later" }, { name: "later", components: { Big: {} } })],
  ]) {
    await assertRefused(lab, method, params, "limit", /memory limit/);
    assert.deepEqual(await lab.state(), before);
  }
  for (let round = 0; round < 2; round++) {
    await lab.call("world.import", scene({ count: 300, prefab: "large" }));
    await lab.call("entity.destroy", { query: "Big" });
  }
});
