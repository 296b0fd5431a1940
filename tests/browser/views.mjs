// The views, the URL and the keys.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { decode } from "@msgpack/msgpack";
import { Command, run, until } from "../support/server.mjs";

/** Counts the page's open streams by topic, from the messages on its websocket. Call it before a reload. */
function watchStreams(page) {
  const [asked, open] = [new Map(), new Map()];
  page.on("websocket", (socket) => {
    socket.on("framesent", ({ payload }) => {
      const { id, method, params } = decode(payload);
      if (method === "stream.open") asked.set(id, params.topic);
      if (method === "stream.close") open.delete(params.stream);
    });
    socket.on("framereceived", ({ payload }) => {
      const { id, result } = decode(payload);
      if (asked.has(id) && result) open.set(result.stream, asked.get(id));
    });
  });
  return (topic) => [...open.values()].filter((other) => other === topic).length;
}

export function views(open) {
  it("opens any chunk of a heat map, and a point of the plot, by keyboard", async (t) => {
    const { screen, client } = await open(t, ["arena", "--paused"]);
    const card = screen.view.getByRole("article").first();
    const archetype = Number((await card.getAttribute("aria-label")).split(" ")[1]);
    const { chunks } = await client.call("chunk.list", { archetype });
    await until(async () => {
      await card.locator("canvas").blur();
      for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await card.locator("canvas").press(key);
      return screen.page.url().includes(`chunk=${chunks[1].id}`);
    });

    await screen.tab("World");
    await until(async () => {
      await screen.view.locator(".scatter canvas").press("Enter");
      return screen.page.url().includes("entity=");
    });
  });

  it("shows layouts, chunk versions and systems, and pauses and steps by key", async (t) => {
    const { screen, client } = await open(t, ["versions"]);
    await screen.sees(screen.systems, /Writer [\d.]+ [nµm]s 16 2 Reader [\d.]+ [nµm]s 16 2 of 7/);
    const marked = screen.view.getByRole("article").filter({ hasText: "Marked" });
    await screen.sees(marked, /16 entities 2 chunks .* ids 8 .*Sample 4/);

    await screen.press("Space");
    await screen.sees(screen.state, /PAUSED/);
    const { tick } = await client.call("world.info");
    await screen.press(".");
    await screen.sees(screen.state, `PAUSED tick ${(tick + 1).toLocaleString("en-US")}`);
    await screen.press(",");
    await screen.sees(screen.state, /after Writer, next Reader/);

    const [chunk] = (await client.call("chunk.list", { query: "Marked" })).chunks;
    const tooltip = `Sample in chunk ${chunk.id} Version ${chunk.versions.Sample.toLocaleString("en-US")}, by Writer`;
    await screen.hoverHeat("Sample", tooltip, marked);
    await screen.page.mouse.down();
    await screen.page.mouse.up();
    await screen.sees(screen.view, /Chunk \d+ .* 1–15 of 15/);
    await screen.page.goBack();
    await screen.sees(marked, /16 entities/);
  });

  it("shows the total of a long list, reaches every row, and sorts on the server", async (t) => {
    const prepare = async (client) => {
      await client.call("component.define", { name: "Rank", fields: [{ name: "n", type: "i32" }] });
      for (let part = 0; part < 10; part++)
        await client.call("entity.spawn", { count: 10_000, components: { Rank: { n: 1 } } });
      await client.call("entity.spawn", { name: "last", components: { Rank: { n: 2 } } });
    };
    const { screen } = await open(t, ["--paused"], { prepare, hash: "#view=entities&query=Rank" });
    const table = screen.view.getByRole("listbox", { name: "Entities" });
    await screen.sees(screen.view, "1–100 of 100,001");
    assert.ok((await table.getByRole("option").count()) < 40, "only the rows in sight are drawn");
    await table.press("End");
    await screen.sees(screen.inspector, /#99 /);

    await screen.press("Escape");
    await screen.button("Next page").click();
    await screen.sees(screen.view, /#100 1 .*101–200 of 100,001/);
    await screen.view.getByLabel("Go to row").fill("54,321");
    await screen.press("Enter");
    await screen.sees(screen.view, /#54320 1 .*54,321–54,420 of 100,001/);
    await screen.button("Last page").click();
    await screen.sees(screen.view, /last 2 .*100,001–100,001 of 100,001/);

    for (const first of [/Archetype #0 1/, /Archetype last 2/]) {
      await screen.view.getByRole("link", { name: "Rank.n" }).click();
      await screen.sees(table, first);
    }
  });

  it("completes a query, points at a mistake while the last result stays, and copies it as curl", async (t) => {
    const { screen } = await open(t, ["mystery", "--paused"]);
    await screen.sees(screen.state, /PAUSED/);
    await screen.press("/");
    await screen.view.getByRole("combobox", { name: "Query" }).and(screen.page.locator(":focus")).waitFor();
    for (const [typed, suggested] of [
      ["Hea", "Health"],
      [".", "Health.hp"],
    ]) {
      await screen.page.keyboard.type(typed);
      await screen.sees(screen.view.getByRole("listbox", { name: "Completions" }), suggested);
      await screen.press("Tab");
    }
    await screen.page.keyboard.type(" < 50\n");
    await screen.sees(screen.view, /medic 40 .*1–4 of 4/);

    const command = await screen.copied("curl");
    assert.equal(JSON.parse(execFileSync("sh", ["-c", command])).result.total, 4);

    await screen.query("Position, Helth");
    await screen.sees(screen.view.getByRole("alert"), /(?=.*column 11).*Helth.*Health/i);
    await screen.sees(screen.view, /medic 40 .*1–4 of 4/);
  });

  it("breaks from a system's gutter, a query and a field, and keeps the selection in the URL", async (t) => {
    const { screen } = await open(t, ["mystery", "--paused"]);
    const runUntil = async (stop) => {
      await screen.sees(screen.drawer, /Breakpoints 1/);
      await screen.button("Run").click();
      await screen.sees(screen.state, stop);
      await screen.drawer.getByRole("button", { name: /^Remove the breakpoint/ }).click();
      await screen.sees(screen.drawer, "No breakpoints");
    };
    await screen.tab("Breakpoints");
    await screen.button("Break before Erode").click();
    await runUntil(/PAUSED tick 1 before Erode/);

    await screen.tab("Entities");
    await screen.query("Hero, Health.hp < 95");
    await screen.button("Break").click();
    await runUntil(/after Hazard/);

    await screen.find("squire");
    await screen.field("Health.hp").getByRole("link", { name: "hp" }).click();
    await screen.button("Watch").click();
    await screen.inspector.getByRole("img", { name: "Health.hp by tick" }).locator("canvas").waitFor();
    await screen.button("Break on change").click();
    await runUntil(/after Heal: Health\.hp/);

    await screen.page.reload();
    await screen.seesValue("Name", "squire");
    await screen.sees(screen.field("Health.hp"), /last writes/i);
    assert.equal(await screen.view.getByRole("combobox", { name: "Query" }).inputValue(), "Hero, Health.hp < 95");
  });

  it("selects by a click in the World view, and closes a hidden view's streams", async (t) => {
    const { screen } = await open(t, ["mystery", "--paused"], { hash: "#view=world&query=Beacon" });
    const streams = watchStreams(screen.page);
    await screen.page.reload();
    await screen.sees(screen.view, /1 entity/);
    await screen.view.locator("canvas").click();
    await screen.seesValue("Name", "beacon");
    assert.deepEqual([streams("query"), streams("chunks")], [1, 0]);

    await screen.tab("Chunks");
    await until(() => streams("query") === 0 && streams("chunks") === 1);
    await screen.find("Hero");
    await screen.sees(
      screen.view,
      /title string\[24\] 0 24 calling Calling Knight \| Ranger \| Wizard 24 4 padding 28 4/,
    );
    await screen.sees(screen.view, /On 1 entity in 1 archetype/);
    await until(() => streams("chunks") === 0);
  });

  it("scrubs, resumes from the past, and downloads a recording and a trace", async (t) => {
    const prepare = (client) => client.call("frame.step", { ticks: 300 });
    const { screen, client } = await open(t, ["mystery", "--paused"], { prepare, hash: "#view=schedule" });
    assert.equal((await run(["replay", await screen.download(/^Download a recording/)])).status, 0);

    const track = screen.page.getByRole("slider", { name: "Time cursor" });
    await track.click({ position: { x: (await track.boundingBox()).width / 4, y: 20 } });
    await screen.sees(screen.state, /PAST tick 1(49|50|51) /);
    const tick = await screen.tick();
    await screen.press("ArrowLeft");
    await screen.sees(screen.state, `PAST tick ${tick - 1} `);
    await screen.sees(screen.view, `Tick ${tick - 1} (replayed)`);
    const { traceEvents } = JSON.parse(readFileSync(await screen.download(/^Download a trace/)));
    assert.ok(traceEvents.some(({ name }) => name.includes("Steer")));

    await screen.button("Resume here").click();
    await screen.button("Resume").click();
    await screen.sees(screen.state, /LIVE|PAUSED/);
    assert.ok((await client.call("world.info")).epoch > 1);
    assert.equal((await client.call("world.info")).tick, tick - 1);
  });

  it("shows the arena's hierarchy and its players", async (t) => {
    const args = ["arena", "--play-listen", "127.0.0.1:0", "--anonymous"];
    const { screen, server } = await open(t, args, { hash: "#view=entities&tree=1" });
    const tree = screen.view.getByRole("listbox", { name: "Hierarchy" });
    await tree.getByRole("button", { name: "Children" }).first().click();
    await screen.sees(tree, /Turret/);

    await screen.tab("Players");
    await screen.sees(screen.view, "Nobody is playing");
    const bots = new Command(["bots", "--url", server.playUrl, "--count", "2", "--seconds", "60"]);
    t.after(() => bots.kill());
    await screen.sees(screen.view, /bytes by component.* Position .*2 players, 2 connected/i);
    await screen.sees(screen.view, /What they saw.*tick [\d.]+, [1-9][\d.]* behind/i);
    await screen.view.locator(".seen .seen-then").first().waitFor();
    await screen.page.getByRole("button", { name: /^Radius/ }).click();
    await screen.sees(screen.view, /entities/);
    assert.match(screen.page.url(), /view=world.*player=/);
  });

  it("says what to do in an empty world", async (t) => {
    const { screen } = await open(t, []);
    await screen.sees(screen.view, /This world has no entities.*tickwire serve arena/);
    for (const key of "234561") await screen.press(key);
    await screen.button("Spawn an entity").click();
    await screen.sees(screen.view, /1 entity 1 chunk/);
  });
}
