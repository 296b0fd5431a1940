// The seven jobs of the tutorial, each done on the mystery example by clicks and keys.
import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../support/wait.mjs";

const PAUSED = ["mystery", "--paused", "--workers", "2"];

/** Options that run some ticks at once before the page opens. */
const after = (ticks, then) => ({
  prepare: async (client) => {
    await client.call("frame.step", { ticks });
    if (then) await client.call(then);
  },
});

export function jobs(open) {
  it("stops after the system that writes a NaN, with the entity selected and the field marked", async (t) => {
    const { screen } = await open(t, PAUSED, after(590));
    await screen.page.getByLabel("Break on NaN").click();
    await screen.sees(screen.drawer, /Breakpoints 1/);
    await screen.button("Run").click();

    await screen.sees(screen.state, /PAUSED tick 600 after Steer: Velocity\.x is NaN on drone-7/);
    await screen.seesValue("Name", "drone-7");
    await screen.seesValue("Velocity.x", "NaN");
    await screen.sees(screen.field("Velocity.x"), /was -?\d[\d.]* before Steer/);
  });

  it("lists a field's last writes after the fact, and goes to the moment of one", async (t) => {
    const { screen } = await open(t, PAUSED, after(500, "frame.resume"));
    await screen.find("player");
    await screen.field("Health.hp").getByRole("link", { name: "hp" }).click();

    const writes = screen.inspector.getByRole("list", { name: "Last writes" });
    await screen.sees(writes, /\d+ Hazard \d+ → \d+/);
    const [, tick, before] = await screen.sees(writes, /([\d,]+) Checkpoint by command (\d+) → 100/);
    await writes
      .getByRole("listitem")
      .filter({ hasText: "Checkpoint" })
      .first()
      .getByTitle("Go to this moment")
      .click();
    await screen.sees(screen.state, new RegExp(`PAST tick ${tick} after a command of Checkpoint`));
    await screen.seesValue("Health.hp", "100");
    await screen.sees(screen.field("Health.hp"), `was ${before} before Checkpoint`);
  });

  it("says why a system ignores an entity", async (t) => {
    const { screen } = await open(t, PAUSED, after(1));
    const verdict = screen.inspector.getByRole("region", { name: "Verdict" });
    await screen.selectSystem("Heal");
    for (const [name, answer] of [
      ["medic", /Heal ignores medic: excluded by !Stunned/],
      ["ghoul", /Heal ignores ghoul: .*Undead.*write group/],
      ["sleeper", /Heal ignores sleeper: .*Regeneration.*(off|disabled)/],
      ["squire", /Heal matches squire/],
    ]) {
      await screen.find(name);
      await screen.sees(verdict, answer);
    }
  });

  it("steps one system alone and shows its diff", async (t) => {
    const { screen, client } = await open(t, PAUSED, after(10));
    const position = async () => (await client.call("entity.get", { entity: "player" })).components.Position;
    const before = await position();
    await screen.selectSystem("Move");
    await screen.button("Step it").click();

    await screen.sees(screen.state, /PAUSED tick 11 after Move, next Clamp/);
    await screen.sees(screen.drawer, /Move .*2,80\d changes, 0 commands Stamped Position/);
    const [, ...shown] = await screen.sees(screen.drawer, /player Position\.x (\S+) (\S+)/);
    assert.deepEqual(shown.map(Math.fround), [before.x, (await position()).x].map(Math.fround));
  });

  it("goes back ten seconds, steps there, and returns to a live world that never stopped", async (t) => {
    const { screen, client } = await open(t, PAUSED, after(900, "frame.resume"));
    await screen.sees(screen.state, /LIVE tick/);
    await screen.button("−10 s").click();
    await screen.sees(screen.state, /PAST tick [\d,]+ \d+\.\d s before live/);
    const past = await screen.tick();
    const { tick: live } = await client.call("world.info");
    assert.ok(past >= 300 && past <= live - 600, `tick ${past} is ten seconds before ${live}`);

    await screen.selectSystem("Steer");
    await screen.button("Step it").click();
    await screen.sees(screen.state, /PAST tick [\d,]+ after Steer, next Move/);
    await screen.sees(screen.drawer, /Velocity\.x/);
    await screen.press(",");
    await screen.sees(screen.state, /after Move, next Clamp/);
    await screen.sees(screen.drawer, /Position\.x/);
    assert.equal(await screen.tick(), past + 1);

    await screen.button("Live").click();
    await screen.sees(screen.state, /LIVE tick/);
    await until(async () => (await screen.tick()) > live);
    await screen.tab("Log");
    assert.equal(await screen.drawer.getByText("pause", { exact: true }).count(), 0);
  });

  it("names the system that defeats a change filter", async (t) => {
    const { screen } = await open(t, ["mystery"]);
    await screen.selectSystem("Minimap");
    await screen.sees(screen.inspector, /2 entered, 0 filtered out/);
    await screen.sees(screen.inspector, /Erode .*Terrain/);
    await screen.tab("Problems");
    await screen.sees(screen.drawer, /Idle write Erode .*Terrain.*Minimap/);

    await screen.page.getByLabel("Erode is on").click();
    await screen.sees(screen.inspector, /0 entered, 2 filtered out/);
  });

  it("says why two systems do not overlap, and which archetype wastes memory", async (t) => {
    const { screen } = await open(t, ["mystery", "--workers", "2"]);
    await screen.view.getByLabel("Sort by").selectOption("Waste");
    await screen.sees(
      screen.view.getByRole("article").first(),
      /split by shared Tint 300 entities 300 chunks .* 1% full/,
    );

    await screen.tab("Schedule");
    await screen.view.getByRole("link", { name: "Move", exact: true }).first().click();
    await screen.sees(
      screen.view.getByRole("list", { name: "Waits" }),
      /those of Move .*Move waits for Steer, which writes Velocity/,
    );
  });
}
