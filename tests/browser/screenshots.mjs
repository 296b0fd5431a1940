// Takes the pictures in docs/images, by doing what the tutorial describes. It needs pngquant.
// Usage: node tests/browser/screenshots.mjs [NAME...]
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser } from "../support/browser.mjs";
import { ROOT, startServer, testModule } from "../support/server.mjs";
import { Screen } from "./screen.mjs";

/** Long enough for the sparklines to have a shape. */
const SETTLE_MS = 5000;

/** What to do for each picture. The first is of the arena, the second of a game that crashes, and the others of the mystery. */
const pictures = {
  async debugger(screen) {
    await screen.view.getByLabel("Sort by").selectOption("Entities");
    await screen.selectSystem("Move");
    await screen.button("Step it").click();
    await screen.drawer.getByText("Position.x").first().click();
    await screen.sees(screen.inspector, "Earlier writes");
  },
  async crash(screen, client) {
    await client.call("entity.set", { entity: "bomb", components: { Fuse: { mode: "NULL_WRITE" } } });
    await screen.button("Step to Burn").click();
    await screen.find("bomb");
  },
  async "tutorial-nan"(screen) {
    await screen.tab("World");
    await screen.page.getByLabel("Break on NaN").click();
    await screen.sees(screen.state, "is NaN");
    await screen.tab("Breakpoints");
  },
  async "tutorial-cause"(screen) {
    await screen.tab("Entities");
    await screen.query("isnan(Velocity)");
    await screen.button("When?").click();
    await screen.button("Go to tick 600").click();
    await screen.field("Velocity.x").getByRole("link").click();
    await screen.button("From what?").first().click();
    await screen.sees(screen.drawer, "beacon");
  },
  async "tutorial-blame"(screen) {
    await screen.tab("Entities");
    await screen.query("Health");
    await screen.find("player");
    await screen.field("Health.hp").getByRole("link").click();
    const reset = screen.inspector.locator(".writes li").filter({ hasText: "Checkpoint" }).first();
    await reset.getByTitle("Go to this moment").click();
    await screen.sees(screen.state, "after a command of Checkpoint");
  },
  async "tutorial-ignored"(screen) {
    await screen.tab("Entities");
    await screen.query("Health");
    await screen.selectSystem("Heal");
    await screen.find("medic");
    await screen.sees(screen.inspector, "excluded by !Stunned");
  },
  async "tutorial-past"(screen) {
    await screen.tab("World");
    await screen.button("−10 s").click();
    await screen.selectSystem("Move");
    await screen.button("Step it").click();
    await screen.sees(screen.drawer, "Position.x");
  },
  async "tutorial-filter"(screen) {
    await screen.view.getByLabel("Filter archetypes").fill("Terrain");
    await screen.selectSystem("Minimap");
    await screen.tab("Problems");
    await screen.sees(screen.drawer, "Erode");
  },
  async "tutorial-schedule"(screen) {
    await screen.selectSystem("Move");
    await screen.tab("Schedule");
    await screen.sees(screen.view, "Move waits for Steer");
  },
  async "tutorial-waste"(screen) {
    await screen.view.getByLabel("Sort by").selectOption("Waste");
  },
};

const games = { debugger: ["arena"], crash: [testModule("fragile"), "--on-crash", "pause"] };

async function take(browser, name, act) {
  const arena = name === "debugger";
  const server = await startServer(null, [...(games[name] ?? ["mystery"]), "--paused", "--workers", "2"]);
  const viewport = arena ? { width: 1600, height: 900 } : { width: 1280, height: 720 };
  const context = await browser.newContext({ viewport, colorScheme: "dark" });
  try {
    const client = await server.connect();
    await client.call("frame.step", { ticks: name === "tutorial-nan" ? 150 : 700 });
    await client.call("frame.resume");
    const screen = await Screen.open(context, server.url);
    await sleep(SETTLE_MS);
    await act(screen, client);
    await screen.page.mouse.move(0, 0);
    await sleep(1000);
    const picture = execFileSync("pngquant", ["--nofs", "--strip", "-"], { input: await screen.page.screenshot() });
    writeFileSync(join(ROOT, "docs/images", `${name}.png`), picture);
  } finally {
    await context.close();
    await server.close();
  }
}

const browser = await launchBrowser();
try {
  const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(pictures);
  for (const name of wanted) await take(browser, name, pictures[name]);
} finally {
  await browser.close();
}
