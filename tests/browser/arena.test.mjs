// Two people play the arena in Chromium, one of them 100 ms from the server; and the guide's game is played too.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { build } from "esbuild";
import { launchBrowser } from "../support/browser.mjs";
import { startRelay } from "../support/delay.mjs";
import { buildModule, ROOT, startServer, tempDir, until } from "../support/server.mjs";

const PLAY = ["--play-listen", "127.0.0.1:0", "--anonymous"];

/** Call it before starting the server, so that it closes first: a page that outlives its server logs an error. */
async function browse(t) {
  const browser = await launchBrowser();
  const errors = [];
  t.after(async () => {
    await browser.close();
    assert.deepEqual(errors, []);
  });
  return async (url) => {
    const page = await browser.newPage({ viewport: { width: 840, height: 480 } });
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "console",
      (message) => message.type() === "error" && !/favicon/.test(message.location().url) && errors.push(message.text()),
    );
    await page.goto(url);
    return page;
  };
}

async function shipOf(page) {
  await page.waitForFunction(() => window.arena?.flight.state);
  return page.evaluate(() => arena.player.avatar.id);
}

const seenBy = (page, id) => page.evaluate((id) => arena.player.entities.get(id)?.components, id);

test("two players fly, see each other and the bots, and one shoots the other down", async (t) => {
  const open = await browse(t);
  const server = await startServer(t, ["arena", "--set", "bots=8", ...PLAY]);
  const admin = await server.connect();
  const place = (entity, x, y) =>
    admin.call("entity.set", { entity, components: { Position: { x, y }, Velocity: { x: 0, y: 0 } } });
  // The others hold their fire and keep out of the way.
  for (const system of ["Bots", "Guard"]) await admin.call("system.enable", { system, enabled: false });
  await admin.call("entity.set", {
    query: "Controls",
    components: { Controls: { fire: false, move: { x: 0, y: 0 } } },
  });
  await admin.call("entity.set", {
    query: "Brain",
    components: { Position: { x: 0, y: 250 }, Velocity: { x: 0, y: 0 } },
  });

  const far = await open((await startRelay(t, server.playUrl, 50)).url);
  const near = await open(server.playUrl);
  const [farShip, nearShip] = [await shipOf(far), await shipOf(near)];
  await place(farShip, -300, -100);
  await place(nearShip, 150, -100);
  await until(
    async () => (await seenBy(near, farShip))?.Position.x === -300 && (await seenBy(far, nearShip))?.Position.x === 150,
  );
  assert.ok(
    await far.evaluate(() =>
      [...arena.player.entities.values()].some(({ components }) => components.Pilot?.name === "bot-0"),
    ),
  );

  await t.test("a key moves the ship before the server has answered", async () => {
    await far.waitForFunction(() => Math.abs(arena.flight.view().x + 300) < 0.01);
    await far.evaluate(() => {
      // Three ticks pass within the key's own event, in which the page can hear nothing from the server.
      const look = () => {
        for (const start = performance.now(); performance.now() - start < 50; ) arena.flight.view();
        window.early = { shown: arena.flight.view().x, known: arena.player.avatar.components.Position.x };
      };
      addEventListener("keydown", look, { once: true });
    });
    await far.keyboard.down("d");
    const { shown, known } = await far.evaluate(() => window.early);
    assert.ok(known === -300 && shown > -299.9, `shown at ${shown}, known at ${known}`);
    await until(async () => (await seenBy(near, farShip)).Position.x > -250);
    await far.keyboard.up("d");
  });

  await t.test("names stay text, and a kill is told to both", async () => {
    await near.fill("#name", "<img src=x>");
    await near.keyboard.press("Enter");
    await place(farShip, 0, -100);
    await admin.call("entity.set", { entity: nearShip, components: { Health: { hp: 20, max: 20 } } });
    await far.mouse.move(700, 240);
    await far.mouse.down();
    await far.locator("#banner", { hasText: "You shot down <img src=x>" }).waitFor();
    await far.mouse.up();
    await near.locator("#record", { hasText: /Deaths [1-9]/ }).waitFor();
    await far.locator("#leaders li").waitFor();
    assert.equal(await far.locator("img").count(), 0);
  });

  await t.test("a pause is shown, and a reload keeps the ship", async () => {
    await admin.call("frame.pause");
    await near.getByText("The world is paused.").waitFor();
    await admin.call("frame.resume");
    await near.reload();
    assert.equal(await shipOf(near), nearShip);
  });
});

test("the game of the guide builds, and a player grabs its coin", async (t) => {
  const guide = readFileSync(join(ROOT, "docs/first-game.md"), "utf8");
  const folder = tempDir();
  for (const [language, file] of Object.entries({ c: "game.c", js: "main.js", html: "index.html" })) {
    writeFileSync(join(folder, file), samples(guide, language));
  }
  await build({
    absWorkingDir: folder,
    entryPoints: ["main.js", "index.html"],
    outdir: "game-www",
    nodePaths: [join(ROOT, "node_modules")],
    bundle: true,
    format: "esm",
    loader: { ".html": "copy" },
  });
  const module = buildModule(join(folder, "game.c"), { output: join(folder, "game.so") });
  const open = await browse(t);
  const server = await startServer(t, [module, ...PLAY]);
  const admin = await server.connect();
  const total = async (query) => (await admin.call("query.run", { query })).total;

  const page = await open(server.playUrl);
  await page.waitForFunction(
    () => document.querySelector("canvas").getContext("2d").getImageData(300, 300, 1, 1).data[0] === 255,
  );
  await page.keyboard.down("ArrowRight");
  await until(() => total("Purse.coins > 0"));
});

test("the sample in the client's manual runs in Node.js", async (t) => {
  const server = await startServer(t, ["arena", ...PLAY]);
  const source = samples(readFileSync(join(ROOT, "docs/player-client.md"), "utf8"), "js").replace(
    "http://127.0.0.1:7471/",
    server.playUrl,
  );
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", source], {
    cwd: ROOT,
  });
  assert.match(stdout, /^Ada sees \d+ entities/);
});

function samples(page, language) {
  return [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code).join("\n");
}
