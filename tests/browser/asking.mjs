// "When?" and "From what?": searching the history, and tracing a write back to where it began.
import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../support/server.mjs";
import { after, CLOCKWORK, MYSTERY, resumeAt, setMark } from "./worlds.mjs";

export function asking(open) {
  it("finds the NaN that lasted one step, and traces it to the system's inputs", async (t) => {
    const { screen } = await open(t, MYSTERY, after(610, "#view=entities&query=isnan(Velocity)"));
    await screen.sees(screen.view, "0 of 0");
    await screen.button("When?").click();
    await screen.sees(screen.drawer, /First true in tick 600 1 time in ticks 0 to 610 .* 600 Steer/);
    await screen.button("Go to tick 600").click();
    await screen.sees(screen.state, "PAST tick 600 after Steer");
    await screen.seesValue("Name", "drone-7");
    await screen.seesValue("Velocity.x", "NaN");

    await screen.field("Velocity.x").getByRole("link").click();
    await screen.sees(screen.writes, /^600 Steer \S+ → NaN/);
    await screen.button("From what?").first().click();
    await screen.sees(screen.drawer, /These are candidates.* Velocity\.x drone-7 NaN Steer 600/);
    await screen.sees(screen.drawer, /Position drone-7 \{x: \S+, y: \S+\} Move 599/);
    await screen.sees(screen.drawer, /Position beacon (by lookup|singleton) \{x: 0, y: 0\} before the history/);

    await screen.page.getByLabel("Break on NaN").click();
    await screen.tab("Breakpoints");
    await screen.drawer.getByRole("button", { name: "When?" }).click();
    await screen.sees(screen.drawer, /isnan\(\*\) First true in tick 600/);
  });

  it("opens inputs into theirs, back to an edit, and goes to each", async (t) => {
    const prepare = async (client) => {
      await client.call("frame.step", { ticks: 5 });
      await client.call("system.enable", { system: "Turn", enabled: false });
      await setMark(client, "hub", 40);
      await client.call("frame.step", { ticks: 5 });
    };
    const { screen } = await open(t, CLOCKWORK, { prepare, hash: "#entity=hub&field=Lamp.level" });
    await screen.sees(screen.writes, /^6 Light 1 → 41/);
    await screen.button("From what?").first().click();
    await screen.sees(screen.drawer, /Gear hub \{tick: 5, mark: 40\} client \d+ 5/);
    assert.ok(await screen.drawer.getByLabel("Inputs of Gear").isDisabled());
    await screen.button("Inputs of Lamp").click();
    await screen.sees(screen.drawer, /Gear hub \{tick: 5, mark: 0\} Turn 5/);
    await screen.drawer.getByRole("option").filter({ hasText: "client" }).locator(".moment").click();
    await screen.sees(screen.state, /PAST tick 5 after client/);
    await screen.seesValue("Lamp.level", "1");
  });

  it("marks each time on the timeline, says never, and forgets a search with its history", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(300, "#view=entities&query=Gear.mark > 0"));
    await screen.button("When?").click();
    await screen.sees(screen.drawer, "Never true in ticks 0 to 300");
    await screen.query("Gear.tick == 150 | Gear.tick == 250");
    await screen.button("When?").click();
    await screen.sees(screen.drawer, /First true in tick 150 2 times/);
    const track = screen.page.getByRole("slider", { name: "Time cursor" });
    await until(async () => {
      await track.hover({ position: { x: (await track.boundingBox()).width / 4 + Math.random(), y: 20 } });
      return (await screen.page.getByRole("tooltip").allInnerTexts()).join().includes("The query came to match");
    });
    await client.call("frame.step", { ticks: 800 });
    await screen.query("Spark");
    await screen.button("When?").click();
    await screen.sees(screen.drawer, "More than 200 times in ticks 0 to 1,100; the last in tick 1,096");
    await resumeAt(client, 100);
    await screen.sees(screen.drawer, "No search in this history");
  });
}
