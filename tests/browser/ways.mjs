// Every link, key and box leads somewhere.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertHas } from "../support/lab.mjs";
import { hello } from "../support/player.mjs";
import { until } from "../support/server.mjs";
import { ARENA, after, CLOCKWORK, CONTROL_TOKEN, MYSTERY, OBSERVE_TOKEN, PLAY, setMark, TOKENS } from "./worlds.mjs";

export function ways(open) {
  it("takes an observer to any write, also to each of two edits in one pause", async (t) => {
    const prepare = async (client) => {
      await client.call("frame.step", { ticks: 5 });
      for (const mark of [1, 2]) await setMark(client, "hub", mark);
      await client.call("frame.step", { ticks: 5 });
    };
    const hash = `#token=${OBSERVE_TOKEN}&entity=hub&field=Gear.mark`;
    const { screen } = await open(t, CLOCKWORK, { env: TOKENS, token: CONTROL_TOKEN, prepare, hash });
    const visit = (text) => screen.writes.getByRole("listitem").filter({ hasText: text }).locator(".moment").click();
    for (const mark of [1, 2]) {
      await visit(`→ ${mark}`);
      await screen.sees(
        screen.state,
        new RegExp(`PAST tick 5 after client \\d+: Gear.mark ${mark - 1} → ${mark} on hub`),
      );
      await screen.seesValue("Gear.mark", `${mark}`);
    }
    await screen.field("Gear.tick").getByRole("link").click();
    await visit("2 → 3");
    await screen.sees(screen.state, "PAST tick 3 after Turn");
    await screen.seesValue("Gear.tick", "3");
    await screen.page.reload();
    await screen.sees(screen.state, "PAST tick 3 after Turn, next Light");
  });

  it("keeps asking for a token, and takes one with a plus from a link in an open tab", async (t) => {
    const { screen, server } = await open(t, CLOCKWORK, { env: TOKENS, token: CONTROL_TOKEN });
    await screen.sees(screen.dialog, "This server needs a token");
    for (let press = 0; press < 3; press++) await screen.press("Escape");
    await screen.dialog.getByLabel("Token").click();
    await screen.page.goto(`${server.url}#view=types&token=${CONTROL_TOKEN}`);
    await screen.sees(screen.state, "PAUSED");
    assert.equal(screen.page.url(), `${server.url}#view=types`);
  });

  it("opens the tree down to a linked child", async (t) => {
    const { screen } = await open(t, CLOCKWORK, after(1, "#view=entities&tree=1&entity=right"));
    await screen.sees(screen.view.getByRole("option", { selected: true }), /^right/);
  });

  it("keeps the page of rows and the sort and zoom of Chunks on Back, and selects by a click on a row", async (t) => {
    const { screen } = await open(t, MYSTERY);
    await screen.view.getByLabel("Sort by").selectOption("Waste");
    const card = screen.view.getByRole("article").first();
    await screen.sees(card, "300 entities");
    await until(async () => {
      await card.locator("canvas").press("Enter");
      return screen.page.url().includes("zoom=");
    });
    await card.getByRole("link", { name: "300 entities" }).click();
    await screen.button("Next page").click();
    await screen.sees(screen.view, "101–200 of 300");

    const row = screen.view.getByRole("option").first();
    await row.getByText("Flutter").click();
    await row.and(screen.page.locator('[aria-selected="true"]')).waitFor();
    await row.getByTitle("Show this archetype's chunks").click();
    await screen.sees(card, "300 entities");
    await screen.page.goBack();
    await screen.sees(screen.view, "101–200 of 300");
    await screen.page.evaluate(() => history.go(-3));
    await screen.sees(card, /chunks 0–11 300 entities/);
    assert.equal(await screen.view.getByLabel("Sort by").inputValue(), "Waste");
  });

  it("reads ids as it writes them, and writes no raw one", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(9, "#view=entities"));
    for (const [query, rows] of [
      ["Spark.source == #4", /#7 8 #4 .*1–2 of 2/],
      ["Parent.entity != none", "1–2 of 2"],
      ["#4", /hub .*1–1 of 1/],
    ]) {
      await screen.query(query);
      await screen.sees(screen.view, rows);
    }
    await screen.selectSystem("EndSimulation");
    await screen.button("Step it").click();
    await screen.sees(screen.drawer, /#9 created \{Spark: \{age: 0, source: #4\}\}/);
    await client.call("break.add", { entity: 2 ** 32 + 7, on: "destroy" });
    await screen.button("Run").click();
    await screen.sees(screen.state, "#7 was destroyed");
    await screen.tab("Breakpoints");
    await screen.sees(screen.drawer, "#7 is destroyed");
  });

  it("takes a tick as it is written, and leaves the keys where they belong", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, { hash: "#drawer=breakpoints", delay: 100 });
    await screen.drawer.getByLabel("New breakpoint").fill("5,250");
    await screen.press("Enter");
    await screen.page.keyboard.type("Gear.mark > 3");
    await screen.sees(screen.drawer, "after tick 5250");
    await screen.press("Enter");
    await screen.sees(screen.drawer, "where Gear.mark > 3");
    assertHas(await client.call("world.info"), { tick: 0, next_system: null });

    await screen.page.getByLabel("Speed").focus();
    await screen.press("Space");
    await screen.sees(screen.state, "LIVE");
  });

  it("walks a step's diff by key, and names the system of an edit in the log", async (t) => {
    const { screen } = await open(t, CLOCKWORK, after(1));
    await screen.selectSystem("Turn");
    await screen.button("Step it").click();
    for (const name of ["gear-0", "gear-1", "gear-2"]) {
      await screen.drawer.getByRole("listbox", { name: "Changes" }).press("ArrowDown");
      await screen.seesValue("Name", name);
    }
    await screen.page.getByLabel("Fade is on").click();
    await screen.tab("Log");
    await screen.sees(screen.drawer, "edit system.enable Fade off");
  });

  it("fits every view into a narrow window", async (t) => {
    const prepare = (client) => client.call("frame.resume");
    const { screen, client, server } = await open(t, [...ARENA, ...PLAY], {
      prepare,
      hash: "#drawer=log&entity=bot-0",
    });
    await hello(t, server.playUrl);
    await until(async () => (await client.call("players.list")).players[0]?.bytes > 0);
    await client.call("frame.pause");
    const evidence = {
      Chunks: ".heat-columns",
      Schedule: ".job",
      Entities: ".pager",
      World: ".scatter",
      Types: ".slots",
    };
    for (const [view, selector] of Object.entries({ ...evidence, Players: ".shares .row" })) {
      await screen.tab(view);
      await screen.view.locator(selector).first().waitFor();
      await screen.fitsNarrowWindows();
    }
  });
}
