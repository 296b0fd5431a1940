// The page never shows something old or false as true.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { hello } from "../support/player.mjs";
import { ROOT, startServer, until } from "../support/server.mjs";
import { ARENA, after, CLOCKWORK, MYSTERY, PLAY, resumeAt, setMark } from "./worlds.mjs";

const RUNNING = CLOCKWORK.filter((flag) => flag !== "--paused");
const number = (text) => Number(text.replaceAll(",", ""));

export function truth(open) {
  it("keeps up with a running world after the server has stalled", async (t) => {
    const { screen, server } = await open(t, RUNNING, { hash: "#entity=gear-0" });
    await screen.seesValue("Gear.mark", "0");
    process.kill(server.pid, "SIGSTOP");
    await screen.sees(screen.state, /STALE/).finally(() => process.kill(server.pid, "SIGCONT"));
    await screen.sees(screen.state, /LIVE/);
    await screen.edit("Gear.mark", "7");
    await screen.press("Escape");

    // A value that is more than its slack behind the bar must be marked, however busy the machine is.
    const start = await screen.tick();
    await until(async () => {
      const { bar, entity } = await screen.look();
      assert.ok(!entity || bar.tick - entity.fields["Gear.tick"] <= 96, JSON.stringify({ bar, entity }));
      return entity?.fields["Gear.mark"] === "7" && entity.fields["Gear.tick"] > start + 30;
    });
    await screen.sees(screen.timeline, /s a tick .* [\d.]+ [µm]s of CPU/);
  });

  it("drops the problems of a system that is off, and says when nothing was checked", async (t) => {
    const prepare = (client) => client.call("frame.step_system");
    const { screen } = await open(t, MYSTERY, { prepare, hash: "#drawer=problems" });
    await screen.sees(screen.drawer, /^(?!.*No problems found).*Not checked/);
    await screen.button("Run").click();
    await screen.sees(screen.drawer, /Erode .*defeats the change filter of Minimap/);
    await screen.page.getByLabel("Minimap is on").click();
    await screen.sees(screen.drawer, /^(?!.*Minimap).*Erode takes/);
    // A switch takes no version, and a paused world must notice it too.
    await screen.button("Pause").click();
    await screen.sees(screen.state, "PAUSED");
    await screen.seesAge(screen.drawer, undefined);
    await screen.page.getByLabel("Erode is on").click();
    await screen.sees(screen.drawer, /^(?!.*Erode takes).*Clamp takes/);
  });

  it("dates a step's diff, marks it once the world moves on, and leaves it with its world", async (t) => {
    const { screen, client, server } = await open(t, CLOCKWORK, { ...after(20), tolerate: /WebSocket connection/ });
    await screen.selectSystem("Turn");
    await screen.button("Step it").click();
    await screen.sees(screen.drawer, /Step diff 7 .*Turn in tick 21 7 changes/);
    await client.call("frame.step", { ticks: 3 });
    await screen.seesAge(screen.drawer, "as of tick 21");
    await screen.sees(screen.drawer, /Step diff Commands/);

    await screen.button("Back").click();
    await screen.sees(screen.drawer, "No step in this world");
    await screen.button("Step it").click();
    await screen.sees(screen.drawer, "Turn in tick 23");
    await screen.button("Live").click();
    await screen.sees(screen.drawer, "No step in this world");

    await screen.button("Step it").click();
    await screen.sees(screen.drawer, "Turn in tick 24");
    await server.kill();
    await startServer(t, [...CLOCKWORK, "--listen", `127.0.0.1:${server.port}`]);
    await screen.sees(screen.state, "PAUSED tick 0");
    await screen.sees(screen.drawer, "No step in this world");
  });

  it("lists one's own edit and the write at a breakpoint, and none from a history that is gone", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(20, "#entity=gear-0&field=Gear.tick"));
    await screen.sees(screen.writes, /^20 Turn 19 → 20/);
    await screen.edit("Gear.tick", "99");
    await screen.sees(screen.writes, /^20 client \d+ 20 → 99/);
    await screen.button("Break on change").click();
    await screen.button("Run").click();
    await screen.sees(screen.writes, /^21 Turn 99 → 21/);
    await client.call("frame.step");
    await resumeAt(client, 12);
    await screen.sees(screen.writes, /^12 Turn 11 → 12/);
  });

  it("names every system that ran in a trace, and says when a breakpoint keeps them from overlapping", async (t) => {
    const args = ["swarm", "--paused", "--workers", "2", "--set", "entities=2000"];
    const { screen, client } = await open(t, args, after(3, "#view=schedule"));
    await screen.sees(screen.view, "Tick 3 (replayed)");
    const { traceEvents } = JSON.parse(readFileSync(await screen.download(/^Download a trace/)));
    const named = new Set(traceEvents.flatMap(({ name, args }) => (name === args.system ? [name] : [])));
    const ran = (await client.call("system.list")).systems.filter(({ kind, skipped }) => kind === "system" && !skipped);
    assert.ok(ran.length >= 7);
    assert.deepEqual(
      ran.map(({ name }) => name).filter((name) => !named.has(name)),
      [],
    );
    assert.ok(traceEvents.some(({ name }) => name.startsWith("Move + ")));

    await client.call("break.add", { where: 'name == "nobody"' });
    await client.call("frame.resume");
    await screen.button("Trace again").click();
    await screen.sees(screen.view, "one after another here, because a breakpoint is checked after each");
  });

  it("gives a chunk's age in ticks that have really passed", async (t) => {
    const prepare = async (client) => {
      await client.call("frame.step", { ticks: 4 });
      await client.call("entity.set", { entity: "beacon", components: { Position: { x: 1 } } });
      await client.call("frame.step", { ticks: 4 });
    };
    const { screen } = await open(t, MYSTERY, { prepare, hash: "#filter=Beacon" });
    await screen.sees(screen.view, /Written within 1 8 more ticks/);
    await screen.hoverHeat("Position", "2 to 8 ticks ago");
    await screen.view.getByLabel("Filter archetypes").fill("Terrain");
    await screen.hoverHeat("Position", "More than 8 ticks ago");
    await screen.hoverHeat("Terrain", "Within the last tick");
  });

  it("opens as many rows as each count says", async (t) => {
    const { screen, client } = await open(t, ARENA, after(200));
    await screen.page.setViewportSize({ width: 1280, height: 4000 });
    const { archetypes } = await client.call("archetype.list");
    const counts = screen.view.getByRole("link", { name: /^[\d,]+ entit/ });
    const checkLinks = async () => {
      const links = await counts.evaluateAll((all) => all.map(({ text, hash }) => [text, hash]));
      for (const [text, hash] of links) {
        const query = new URLSearchParams(hash.slice(1)).get("query");
        assert.equal((await client.call("query.run", { query })).total, number(text.split(" ")[0]), query);
      }
    };
    await until(async () => (await counts.count()) === archetypes.filter(({ entities }) => entities > 0).length);
    await checkLinks();

    await screen.page.setViewportSize({ width: 1280, height: 720 });
    for (const type of ["Shield", "Pickup", "Prefab", "Bullet", "Team"]) {
      await screen.visit(`#view=types&type=${type}`);
      await screen.view.getByRole("article", { name: type }).waitFor();
      await checkLinks();
    }
    const total = number((await counts.innerText()).split(" ")[0]);
    await counts.click();
    await screen.sees(screen.view, new RegExp(` of ${total} `));
  });

  it("does not say that a system ignores the entity that it has just written", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, after(2));
    const verdict = screen.inspector.getByRole("region", { name: "Verdict" });
    await screen.sees(screen.state, "PAUSED");
    await client.call("break.add", { entity: "hub", component: "Lamp" });
    await client.call("frame.step");
    await screen.sees(verdict, /^Light has just changed hub\. Run again now, it would not visit it/);
    await client.call("frame.step");
    await screen.sees(verdict, /^Run now, Light would skip hub/);
  });

  it("shows what a player saw in the past, finds them by their name in the game, and keeps to the chosen one", async (t) => {
    const running = ARENA.filter((flag) => flag !== "--paused");
    // Others have names too, and come first.
    const prepare = (client) => client.call("entity.spawn", { count: 5000, components: { Pilot: {} } });
    const { screen, client, server } = await open(t, [...running, ...PLAY], { prepare, hash: "#view=players" });
    await screen.sees(screen.view, "Nobody is playing");
    for (const player of await Promise.all([hello(t, server.playUrl), hello(t, server.playUrl)])) player.flush();
    const listed = async () => (await client.call("players.list")).players.filter(({ visible }) => visible > 0);
    const [first, second] = await until(async () => (await listed()).length === 2 && listed());
    const { tick } = await client.call("frame.pause");
    await client.call("entity.set", { entity: second.avatar, components: { Pilot: { name: "Zelda" } } });

    await screen.view.getByLabel("Filter players").fill("zel");
    await screen.sees(screen.view.getByRole("option"), new RegExp(`^${second.name} Zelda (?!.*guest)`));
    await screen.find("Zelda");
    await screen.seesValue("Pilot.name", "Zelda");
    await screen.view.getByLabel("Filter players").fill("");

    await client.call("entity.destroy", { entity: first.entity });
    await screen.sees(screen.view, `${first.name} is not in the world at this moment`);

    await screen.visit(`#view=players&player=${first.name}&tick=${tick}`);
    await screen.sees(screen.view, new RegExp(`In view ${first.name} \\S+ [1-9]\\d* .*Traffic not recorded`));
    assert.doesNotMatch(await screen.view.innerText(), /0 B|Inputs/);
  });

  it("plots every entity that has a position, however many have none", async (t) => {
    const prepare = (client) => client.call("entity.spawn", { count: 50_000, components: { Restock: {} } });
    const { screen, client } = await open(t, ARENA, { prepare, hash: "#view=world" });
    const { total } = await client.call("query.run", { query: "Position" });
    await screen.sees(screen.view.locator("footer"), new RegExp(`^(?!.*sample).* ${total} entities$`));
    await screen.query("Position, Velocity");
    const movers = await client.call("query.run", { query: "Position, Velocity" });
    await screen.sees(screen.view.locator("footer"), ` ${movers.total} entities`);
  });

  it("copies a query for the moment on screen, and greys the rows of an earlier query", async (t) => {
    const { screen } = await open(t, CLOCKWORK, after(20, "#view=entities&query=Gear.tick == 5&tick=5"));
    await screen.sees(screen.view, "1–7 of 7");
    assert.equal(JSON.parse(execFileSync("sh", ["-c", await screen.copied("curl")])).result.total, 7);
    const program = await screen.copied("TypeScript");
    assert.match(`${execFileSync(process.execPath, ["--input-type=module", "--eval", program], { cwd: ROOT })}`, /^7 /);

    await screen.query("Gaer");
    await screen.sees(screen.view.getByRole("alert"), "Gaer");
    await screen.seesAge(screen.view, "an earlier answer");
  });

  it("keeps the past's tick in the bar while the connection is down", async (t) => {
    const options = { ...after(20, "#entity=gear-0&tick=5"), delay: 0, tolerate: /WebSocket connection/ };
    const { screen, server, relay } = await open(t, CLOCKWORK, options);
    await screen.seesValue("Gear.tick", "5");
    process.kill(server.pid, "SIGSTOP");
    relay.cut();
    await screen.sees(screen.state, /STALE tick 5 Connection lost/).finally(() => process.kill(server.pid, "SIGCONT"));
    await screen.sees(screen.state, "PAST tick 5");
    await screen.seesAge(screen.inspector, undefined);
    await screen.seesValue("Gear.tick", "5");
  });

  it("follows an entity that was opened by its name through a renaming", async (t) => {
    const { screen, client } = await open(t, CLOCKWORK, { hash: "#entity=gear-0" });
    await screen.edit("Name", "cog");
    await screen.sees(screen.inspector.getByRole("tab"), "cog");
    await setMark(client, "cog", 4);
    await screen.seesValue("Gear.mark", "4");
    await screen.page.reload();
    await screen.seesValue("Name", "cog");
    assert.doesNotMatch(await screen.inspector.innerText(), /Destroyed/);
  });

  it("counts the ticks of an opened recording", async (t) => {
    const { screen } = await open(t, CLOCKWORK, after(30));
    await screen.sees(screen.state, "PAUSED tick 30");
    const recording = await screen.download(/^Download a recording/);
    const replayed = await open(t, [recording, "--serve", "--module", CLOCKWORK[0]], { command: "replay" });
    await replayed.screen.sees(replayed.screen.timeline, /^30 ticks not timed here/);
  });
}
