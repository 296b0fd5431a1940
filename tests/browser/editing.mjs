// Values on screen, and edits in the Inspector.
import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../support/server.mjs";
import { SPECIMEN } from "./worlds.mjs";

const SELECTED = { hash: "#entity=specimen" };
const MARKUP = "<img src=x onerror=alert(1)>";

const componentsOf = async (client) => (await client.call("entity.get", { entity: "specimen" })).components;

export function editing(open) {
  it("shows awkward numbers exactly, and sends them exactly", async (t) => {
    const { screen, client } = await open(t, SPECIMEN, { hash: "#entity=specimen&view=entities&query=Every" });
    const cases = [
      ["f32", "NaN", "NaN"],
      ["f32", "Infinity", "Infinity"],
      ["f32", "1e-12", 1e-12],
      ["f32", "1e-45", 1e-45],
      ["f32", "-0", -0],
      ["f64", "-Infinity", "-Infinity"],
      ["f64", "5e-324", 5e-324],
      ["f64", "0.1234567890123456", 0.1234567890123456],
      ["i64", "9007199254740993", "9007199254740993"],
      ["i64", "-9223372036854775808", "-9223372036854775808"],
      ["u64", "18446744073709551615", "18446744073709551615"],
    ];
    for (const [field, text, value] of cases) {
      await screen.edit(`Every.${field}`, text);
      await until(async () => Object.is((await componentsOf(client)).Every[field], value), `${field} to be ${text}`);
      await screen.editor(`Every.${field}`).blur();
      await screen.seesValue(`Every.${field}`, text);
      await screen.sees(screen.view, ` ${text}`);
    }
  });

  it("changes nothing when every panel is opened and every field entered and left", async (t) => {
    const prepare = async (client) => {
      const Every = { f32: "NaN", f64: 0.30000000000000004, u64: "18446744073709551615", point: { x: 1e-45 } };
      await client.call("entity.set", { entity: "specimen", components: { Every } });
      await client.call("frame.step", { ticks: 3 });
    };
    const { screen, client } = await open(t, SPECIMEN, { ...SELECTED, prepare });
    const fingerprint = () =>
      Promise.all(["world.hash", "chunk.list", "world.info"].map((method) => client.call(method)));
    const before = await fingerprint();

    await screen.seesValue("Every.f32", "NaN");
    for (const tab of [
      "Schedule",
      "Entities",
      "World",
      "Types",
      "Players",
      "Chunks",
      "Commands",
      "Breakpoints",
      "Problems",
      "Log",
    ]) {
      await screen.tab(tab);
    }
    const editors = await screen.inspector.locator(".editor :is(input, select)").all();
    assert.ok(editors.length >= 20);
    for (const editor of editors) {
      await editor.press("Enter");
      await editor.press("Tab");
    }
    await screen.editor("Every.i32").fill("77");
    await screen.editor("Every.i32").press("Escape");
    await screen.seesValue("Every.i32", "0");
    assert.deepEqual(await fingerprint(), before);
  });

  it("refuses beside its field a value that does not fit", async (t) => {
    const { screen, client } = await open(t, SPECIMEN, SELECTED);
    const before = await componentsOf(client);
    for (const [path, text, refusal] of [
      ["Every.u8", "256", /256/],
      ["Every.i32", "1.5", /1\.5/],
      ["Every.f32", "1e39", /f32/],
      ["Every.f64", "1e999", /does not fit f64/],
      ["Every.f64", "1,5", /not a number/],
      ["Every.u64", "18446744073709551616", /u64/],
      ["Every.text", "x".repeat(40), /39|40/],
      ["Every.link", "nobody", /nobody/],
    ]) {
      await screen.edit(path, text);
      await screen.sees(screen.field(path).getByRole("alert"), refusal);
    }
    assert.deepEqual(await componentsOf(client), before);
  });

  it("sends only the field that was changed, and undoes each kind of edit", async (t) => {
    const { screen, client } = await open(t, SPECIMEN, SELECTED);
    const entity = () => client.call("entity.get", { entity: "specimen" });

    // Another client's write to a neighbouring field, made during the typing, survives.
    await screen.editor("Every.point.x").fill("5");
    await client.call("entity.set", { entity: "specimen", components: { Every: { point: { y: 9 } } } });
    await screen.press("Enter");
    await until(async () => (await componentsOf(client)).Every.point.x === 5);
    const before = await entity();
    assert.deepEqual(before.components.Every.point, { x: 5, y: 9 });

    const edits = [
      [() => screen.edit("Every.list[1]", "-4"), ({ components }) => `${components.Every.list}` === "1,-4,3"],
      [() => screen.editor("Every.mood").selectOption("Angry"), ({ components }) => components.Every.mood === "Angry"],
      [() => screen.editor("Every.flag").click(), ({ components }) => components.Every.flag],
      [() => screen.edit("Every.link", "specimen"), ({ components, entity }) => components.Every.link === entity],
      [() => screen.edit("Item[2].count", "30"), ({ components }) => components.Item[2].count === 30],
      [() => screen.button("Append an element").click(), ({ components }) => components.Item.length === 4],
      [() => screen.edit("Team.side", "2"), ({ components }) => components.Team.side === 2],
      [() => screen.editor("Shield is enabled").click(), ({ disabled }) => disabled.includes("Shield")],
      [() => screen.button("Remove Shield").click(), ({ components }) => !components.Shield],
      [() => screen.edit("Add a component", "Marked"), ({ components }) => components.Marked],
    ];
    for (const [edit, made] of edits) {
      const shown = await screen.inspector.innerHTML();
      await edit();
      await until(async () => made(await entity()), `${edit}`);
      await until(async () => (await screen.inspector.innerHTML()) !== shown);
    }
    await screen.press("Escape");
    for (const [, made] of edits.reverse()) {
      await screen.press("Control+z");
      await until(async () => !made(await entity()), `the undoing of ${made}`);
    }
    const after = await entity();
    assert.deepEqual([after.components, after.disabled], [before.components, before.disabled]);

    await screen.button("Destroy").click();
    await screen.sees(screen.inspector, /Destroyed/);
    await screen.seesValue("Every.point.y", "9");
    await screen.button("Respawn").click();
    await screen.inspector.getByRole("region", { name: "Tombstone" }).waitFor({ state: "detached" });
    assert.deepEqual(await componentsOf(client), before.components);
  });

  it("shows markup from the world as text", async (t) => {
    const prepare = async (client) => {
      await client.call("entity.set", { entity: "specimen", components: { Every: { text: MARKUP } } });
      await client.call("entity.rename", { entity: "specimen", name: MARKUP });
      await client.call("break.add", { entity: MARKUP, on: "destroy" });
    };
    const { screen } = await open(t, SPECIMEN, { prepare, hash: "#view=entities&query=Every&drawer=breakpoints" });
    await screen.find(MARKUP);
    await screen.seesValue("Name", MARKUP);
    await screen.seesValue("Every.text", MARKUP);
    for (const panel of [screen.view, screen.inspector, screen.drawer]) await screen.sees(panel, MARKUP);
    await screen.query(MARKUP);
    await screen.sees(screen.view.getByRole("alert"), MARKUP);
    assert.equal(await screen.page.locator('img[src="x"]').count(), 0);
  });
}
