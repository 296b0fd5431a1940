// No edit loses anything, or does more than was asked.
import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../support/server.mjs";
import { after, CLOCKWORK, componentsOf, MYSTERY, resumeAt, SPECIMEN, setMark } from "./worlds.mjs";

export function keeping(open) {
  it("resumes from an edited copy with the earlier history, and credits the edit to its client", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(40, "#entity=gear-0&tick=20"));
    await screen.seesValue("Gear.tick", "20");
    await screen.edit("Gear.mark", "5");
    for (const name of ["Tick", "Tick", "Tick", "System"]) await screen.button(name).click();
    await screen.sees(screen.state, /PAST tick 24 not as recorded after/);
    await screen.button("Resume here").click();
    await screen.sees(screen.dialog, /Resume from tick 24\? .*finishes that tick.* The 16 ticks .* is kept/);
    await screen.button("Resume").click();
    await screen.sees(screen.state, "PAUSED tick 24");
    assert.equal((await client.call("history.info")).oldest, 0);
    await screen.field("Gear.mark").getByRole("link").click();
    await screen.sees(screen.writes, /^20 client \d+ 0 → 5/);
  });

  it("says so when another client resumes while the question is open", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(40, "#tick=20"));
    await screen.button("Resume here").click();
    await screen.sees(screen.dialog, "Resume from tick 20?");
    await resumeAt(client, 30);
    await screen.sees(screen.dialog, "Nothing was resumed from here");
    await screen.sees(screen.state, "PAUSED tick 30");
  });

  it("respawns an entity whole, with its linked group and its switches, also after leaving its tombstone", async (t) => {
    const prepare = async (client) => {
      await client.call("frame.step", { ticks: 2 });
      await client.call("entity.enable", { entity: "hub", component: "Lamp", enabled: false });
      await setMark(client, "left", 3);
    };
    const { screen, client } = await open(t, CLOCKWORK, { prepare, hash: "#entity=right" });
    const get = (entity) => client.call("entity.get", { entity });
    const respawn = async (name) => {
      await screen.button("Respawn").click();
      await screen.inspector.getByRole("region", { name: "Tombstone" }).waitFor({ state: "detached" });
      await client.call("frame.step");
      return get(name);
    };

    // Its cleanup component keeps a remnant, which is not the entity.
    const right = await get("right");
    await screen.seesValue("Name", "right");
    await client.call("entity.destroy", { entity: "right" });
    await screen.sees(screen.inspector, /Destroyed. These are its values as of tick 2/);
    await screen.button("Tick").click();
    assert.deepEqual(Object.keys((await respawn("right")).components), Object.keys(right.components));

    await screen.find("hub");
    await screen.seesValue("Name", "hub");
    await screen.button("Destroy").click();
    await screen.sees(screen.inspector, "Destroyed, with 1 entity linked to it");
    await screen.press("Escape");
    await screen.inspector.getByRole("region", { name: "Destroyed" }).getByRole("link", { name: "hub" }).click();
    const [hub, left] = [await respawn("hub"), await get("left")];
    assert.deepEqual([hub.disabled, hub.components.Linked], [["Lamp"], [{ entity: left.entity }]]);
    assert.deepEqual([left.components.Parent.entity, left.components.Gear.mark], [hub.entity, 3]);
  });

  it("sends what was typed, though the box showed that when it was clicked", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, { hash: "#entity=gear-0" });
    await screen.editor("Gear.mark").click();
    await setMark(client, "gear-0", 9);
    await screen.sees(screen.field("Gear.mark"), "now 9");
    await screen.page.keyboard.type("0\n");
    await until(async () => (await componentsOf(client, "gear-0")).Gear.mark === 0);
  });

  it("undoes straight after Enter and after a look at the past, and says what on which entity", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(5, "#entity=gear-0"));
    await screen.edit("Gear.mark", "1");
    await screen.edit("Gear.mark", "2");
    await screen.press("Control+z");
    await screen.sees(screen.notice, "Undid the edit of Gear.mark on gear-0");
    assert.equal((await componentsOf(client, "gear-0")).Gear.mark, 1);

    await screen.button("Back").click();
    await screen.seesValue("Gear.tick", "4");
    await screen.press("Control+z");
    await screen.sees(screen.notice, "Nothing to undo");
    await screen.button("Live").click();
    await screen.seesValue("Gear.mark", "1");
    await screen.press("Control+z");
    await screen.seesValue("Gear.mark", "0");
  });

  it("undoes a parent's switch without switching on a child that was off", async (t) => {
    const prepare = (client) => client.call("entity.enable", { entity: "left", enabled: false });
    const { screen, client } = await open(t, CLOCKWORK, { prepare, hash: "#entity=hub" });
    const off = async () => {
      const { rows } = await client.call("query.run", { query: "Disabled" });
      return rows.map(({ name }) => name).join();
    };
    await screen.editor("The entity is enabled").click();
    await until(async () => (await off()) === "hub,left,right");
    await screen.press("Control+z");
    await screen.sees(screen.notice, "Undid switching hub off");
    assert.equal(await off(), "left");
  });

  it("undoes edits of a buffer without taking back another client's", async (t) => {
    const { screen, client } = await open(t, SPECIMEN, { hash: "#entity=specimen" });
    const counts = async () => (await componentsOf(client, "specimen")).Item.map(({ count }) => count).join();
    await screen.edit("Item[0].count", "10");
    await screen.button("Remove element 2").click();
    await until(async () => (await counts()) === "10,2");
    await client.call("entity.set", { entity: "specimen", components: { Item: [{ count: 10 }, { count: 20 }] } });
    await screen.press("Control+z");
    await screen.press("Control+z");
    await until(async () => (await counts()) === "1,20,3");
  });

  it("refuses an id that cannot exist, and keeps every digit of a whole number in any notation", async (t) => {
    const { screen, client } = await open(t, SPECIMEN, { hash: "#entity=specimen" });
    for (const text of ["2", "#2v0"]) {
      await screen.edit("Every.link", text);
      await screen.sees(screen.field("Every.link"), `No entity has the id ${text}. Did you mean #2?`);
    }
    for (const [text, value] of [
      ["9007199254740993.0", "9007199254740993"],
      ["-9.007199254740995e15", "-9007199254740995"],
      ["9,007,199,254,740,997", "9007199254740997"],
    ]) {
      await screen.edit("Every.i64", text);
      await until(async () => (await componentsOf(client, "specimen")).Every.i64 === value, text);
    }
    await screen.edit("Every.i64", "9007199254740993.5");
    await screen.sees(screen.field("Every.i64"), "is not a whole number");
    assert.equal((await componentsOf(client, "specimen")).Every.link, 0);
  });

  it("takes a double click as one, and never adds a breakpoint twice", async (t) => {
    const { screen, client } = await open(t, SPECIMEN, { hash: "#entity=specimen&drawer=breakpoints" });
    const names = async () => Object.keys(await componentsOf(client, "specimen"));
    const before = await names();
    await screen.button(`Remove ${before[0]}`).hover();
    for (const clickCount of [1, 2]) {
      await screen.page.mouse.down({ clickCount });
      await screen.page.mouse.up({ clickCount });
      await screen.button(`Remove ${before[0]}`).waitFor({ state: "detached" });
    }
    await screen.button("Break before Dawdle").dblclick();
    // Three presses in one task, before any answer can come.
    await screen.page.getByLabel("Break on NaN").evaluate((box) => [box.click(), box.click(), box.click()]);
    await screen.button("Tick").click();
    await screen.sees(screen.state, "before Dawdle");
    assert.deepEqual(
      (await client.call("break.list")).breakpoints.map(({ kind }) => kind),
      ["system", "nan"],
    );
    assert.deepEqual(await names(), before.slice(1));
  });

  it("spends no tick on a system that cannot run, and waits for one that has a period", async (t) => {
    const { screen, client } = await open(t, MYSTERY, after(3));
    await screen.selectSystem("BossAI");
    await screen.button("Step it").click();
    await screen.sees(screen.notice, "BossAI would not run in the next 600 ticks (skipped: no Boss)");
    assert.equal((await client.call("world.info")).tick, 3);
    await screen.selectSystem("Hazard");
    await screen.button("Step it").click();
    await screen.sees(screen.state, "PAUSED tick 31 after Hazard");
  });

  it("goes back a tick from where a running copy has got to", async (t) => {
    const { screen } = await open(t, CLOCKWORK, after(5000, "#tick=10"));
    await screen.sees(screen.state, "PAST tick 10");
    await screen.button("Run").click();
    await until(async () => (await screen.tick()) > 20);
    await screen.button("Back").click();
    await screen.button("Run").waitFor();
    assert.ok((await screen.tick()) >= 20);
  });
}
