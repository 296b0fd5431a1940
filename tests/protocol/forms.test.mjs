// Matrices, unions, bit-fields, flags, aligned types and small enums, through requests, scenes and world files.
import assert from "node:assert/strict";
import { copyFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { EDITED, FORMS, square, startForms } from "../support/forms.mjs";
import { hashOf, newPath } from "../support/ledger.mjs";
import { buildModule, ENCODINGS, ROOT, run } from "../support/server.mjs";

test("each reads as it was declared, without a warning, and takes back what it gave", async (t) => {
  const { server, get, set } = await startForms(t);
  assert.deepEqual(await get(), {
    Grid: { m: square(4, () => 0) },
    Loot: { kind: 1, as: [3, 4, 0, 0] },
    Stance: { grounded: 1, jumps: 2, lean: -3, crouched: false, gait: "RUN" },
    Status: { effects: "FIRE|ICE" },
    Lane: [{ x: 1 }],
    Pace: { gait: "RUN", held: "JUMP|MENU" },
  });
  await set(EDITED);
  for (const encoding of ENCODINGS) {
    const client = await server.connect({ encoding });
    assert.deepEqual((await client.call("entity.get", { entity: "thing" })).components, EDITED);
  }
  assert.equal(server.stderr, "");
});

test("cglm works on its types where they lie, and arrays of structs and of strings have their shape", async (t) => {
  const { client, get, set } = await startForms(t);
  await set(
    { Model: { tints: { 1: { 0: { g: 9 } } }, labels: ["front", "é"], matrix: { m12: 5 } } },
    { entity: "model" },
  );
  await client.call("frame.step");
  const { Pose, Model } = await get("model");
  assert.deepEqual([Pose.world[3], Pose.view.col[3]], [[1, 2, 3, 1], { x: 2, y: 4, z: 6, w: 1 }]);
  assert.deepEqual([Model.tints[1][0].g, Model.labels, Model.matrix.m12], [9, ["front", "é"], 5]);
});

test("a write of one item or one bit-field leaves its neighbours, and blame and the diff name just it", async (t) => {
  const { client, get, set } = await startForms(t);
  await client.call("frame.step");
  await set({ Grid: { m: { 2: { 3: 7 } } }, Stance: { jumps: 5 } });
  await client.call("frame.step");
  const { Grid, Stance } = await get();
  assert.deepEqual(
    Grid.m,
    square(4, (row, column) => (row === 2 && column === 3 ? 7 : 0)),
  );
  assert.deepEqual(Stance, { grounded: 1, jumps: 5, lean: -3, crouched: false, gait: "RUN" });
  const blame = async (component, field) =>
    (await client.call("history.blame", { entity: "thing", component, field })).writes
      .filter((write) => write.tick > 0)
      .map((write) => [write.before, write.after]);
  assert.deepEqual([await blame("Stance", "jumps"), await blame("Stance", "grounded")], [[[2, 5]], []]);
  assert.deepEqual(await blame("Grid", "m[2][3]"), [[0, 7]]);
});

test("flags take names and numbers, and any value that the game can store", async (t) => {
  const { get, set } = await startForms(t);
  for (const [given, shown] of [
    [3, "FIRE|ICE"],
    [" POISON | FIRE", "FIRE|POISON"],
    ["ICE", "ICE"],
    ["", 0],
    [64, 64],
    ["ICE|0x40", "ICE|64"],
    [-1, "FIRE|ICE|POISON|4294967288"],
  ]) {
    for (const effects of [given, shown]) {
      await set({ Status: { effects } });
      assert.equal((await get()).Status.effects, shown);
    }
  }
});

test("an enum takes back a number that the game stored, though it is none of its values", async (t) => {
  const { client, get, set } = await startForms(t);
  await client.call("world.import", {
    scene: { version: 1, entities: [{ name: "odd", components: { Pace: { gait: 7 } } }] },
  });
  await set({ Pace: { ...(await get("odd")).Pace, held: "JUMP" } }, { entity: "odd" });
  assert.deepEqual((await get("odd")).Pace, { gait: 7, held: "JUMP" });
  await assert.rejects(set({ Pace: { gait: 7 } }), { message: /Gait has no value 7/ });
});

test("a value that does not fit is refused with its place", async (t) => {
  const { client, set } = await startForms(t);
  const before = await hashOf(client);
  for (const [components, message] of [
    [{ Stance: { jumps: 8 } }, /Stance.jumps: .* from 0 to 7/],
    [{ Stance: { lean: 32 } }, /from -32 to 31/],
    [{ Status: { effects: "FIRE|ICY" } }, /did you mean 'ICE'/],
    [{ Status: { effects: "FIRE|" } }, /has no value ''/],
    [{ Status: { effects: "FIRE ICE" } }, /expected '\|'/],
    [{ Pace: { held: 256 } }, /out of range/],
    [{ Pace: { held: "JUMP|256" } }, /no number of 8 bits/],
    [{ Pace: { gait: "WALK|RUN" } }, /TW_FLAGS/],
    [{ Grid: { m: [[1], [2], [3], [4]] } }, /Grid.m\[0\]: expected 4 items, not 1/],
    [{ Grid: { m: { 4: [] } } }, /index from 0 to 3/],
  ]) {
    await assert.rejects(set(components), { message });
  }
  assert.equal(await hashOf(client), before);
});

test("queries test and sort by them", async (t) => {
  const { client, set } = await startForms(t);
  await set({ Grid: { m: Array.from({ length: 16 }, (_, i) => i) } });
  await client.call("entity.spawn", { name: "other", components: { Stance: { lean: 4 }, Status: { effects: "ICE" } } });
  const names = async (query, more) => (await client.call("query.run", { query, ...more })).rows.map((row) => row.name);
  for (const query of [
    "Grid.m[1][2] == 6",
    "Stance.lean < 0",
    "Stance.jumps == 2",
    "Stance.gait == RUN",
    "Status.effects == ICE|FIRE",
    "Status.effects ~ FIRE",
    "Pace.held ~ MENU|JUMP",
  ]) {
    assert.deepEqual(await names(query), ["thing"], query);
  }
  assert.deepEqual(await names("Status.effects ~ ICE", { sort: "-Stance.lean" }), ["other", "thing"]);
});

test("a scene carries them, with their definitions, to a world that has the module and to one that has not", async (t) => {
  const { client, set, get } = await startForms(t, ["--set", "bare=1"]);
  await set(EDITED);
  const scene = await client.call("world.export");
  const path = newPath("forms.json");
  writeFileSync(path, JSON.stringify(scene));
  const empty = await startForms(t, ["--scene", path], null);
  assert.deepEqual(await empty.client.call("world.export"), scene);
  const game = await startForms(t, ["--scene", path]);
  assert.deepEqual([await game.get(), await game.get("model")], [EDITED, await get("model")]);
});

test("a client can define such fields, and a wrong definition is refused", async (t) => {
  const { client } = await startForms(t, [], null);
  const define = (fields, more) => client.call("component.define", { name: "Made", fields, ...more });
  const field = { name: "x", type: "u8" };
  for (const [fields, more, message] of [
    [[{ ...field, shape: [2, 0] }], {}, /'shape'/],
    [[{ ...field, shape: [1, 1, 1, 1, 1] }], {}, /'shape'/],
    [[{ ...field, shape: [2, 2], count: 5 }], {}, /product/],
    [[{ ...field, bits: 5, first_bit: 4 }], {}, /do not lie within/],
    [[{ ...field, type: "f32", bits: 5 }], {}, /single integer/],
    [[{ ...field, offset: 0 }], {}, /'size'/],
    [
      [
        { ...field, offset: 0, bits: 2 },
        { ...field, name: "y", offset: 0, bits: 2, first_bit: 1 },
      ],
      { size: 1 },
      /overlap/,
    ],
    [[field], { align: 24 }, /power of two/],
    [[field], { flags: true }, /only an enum/],
  ]) {
    await assert.rejects(define(fields, more), { message });
  }
  const made = await define(
    [
      { ...field, shape: [2, 3] },
      { name: "y", type: "i8", bits: 3 },
    ],
    { align: 32 },
  );
  assert.deepEqual([made.size, made.align, made.fields[0].shape, made.fields[1].bits], [32, 32, [2, 3], 3]);
});

const later = buildModule(join(ROOT, "tests/modules/forms.c"), { defines: { LATER: 1 } });
const MIGRATED = {
  ...EDITED,
  Grid: { m: square(5, (row, column) => EDITED.Grid.m[row]?.[column] ?? 0) },
  Loot: { ...EDITED.Loot, added: 0 },
  Status: { effects: "POISON|FIRE" },
  Lane: EDITED.Lane.map((lane) => ({ ...lane, added: 0 })),
};

test("a world file keeps them through a kill, replays, and opens under a build that changed each", async (t) => {
  const path = newPath();
  const first = await startForms(t, ["--data", path]);
  await first.client.call("frame.step");
  await first.set(EDITED, { durable: true });
  const hash = await hashOf(first.client);
  await first.server.kill();

  const second = await startForms(t, ["--data", path]);
  assert.deepEqual([await second.get(), await hashOf(second.client)], [EDITED, hash]);
  await second.server.stop();
  assert.equal((await run(["replay", path, "--module", FORMS])).status, 0);
  assert.deepEqual(await (await startForms(t, ["--data", path], later)).get(), MIGRATED);
});

test("a reload converts them, and going back would lose data", async (t) => {
  const path = newPath("forms.so");
  const install = (module) => {
    copyFileSync(module, `${path}.new`);
    renameSync(`${path}.new`, path);
  };
  install(FORMS);
  const { client, get, set } = await startForms(t, [], path);
  await set(EDITED);
  install(later);
  await client.call("world.reload");
  assert.deepEqual(await get(), MIGRATED);
  install(FORMS);
  const message = /Grid.m: narrowed from f32\[5\]\[5\] to f32\[4\]\[4\].*Stance.jumps: narrowed from u8:5 to u8:3/;
  await assert.rejects(client.call("world.reload"), { message });
});
