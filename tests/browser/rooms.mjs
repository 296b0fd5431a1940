// A host's page, and the arena's page on a host.
import assert from "node:assert/strict";
import { it } from "node:test";
import { startHost } from "../support/host.mjs";
import { until } from "../support/server.mjs";

export function rooms(_open, takeTab) {
  it("the table is live, puts trouble first, filters, opens a room's debugger and closes a room", async (t) => {
    const token = "a token for the test, of 32 bytes or more";
    const { page, dialog } = await takeTab(t);
    const host = await startHost(t, ["--anonymous"], { env: { TICKWIRE_TOKEN: token }, connect: { token } });
    await page.goto(new URL("/", host.server.url).href);
    const rows = page.getByRole("option");
    const expectRooms = (...names) =>
      until(async () => String(await rows.locator("a").allTextContents()) === String(names), `the rooms ${names}`);

    await dialog.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await page.getByText("No rooms yet").waitFor();

    await host.client.call("room.create", { kind: "lounge", name: "calm", properties: { map: "<b>ice</b>" } });
    const [ann, bob] = [await host.play({ code: "ann" }), await host.play({ code: "bob" })];
    const [annRoom, bobRoom] = [ann.match.room, bob.match.room];
    bob.command("Crash");
    await until(async () => /crashed.*SIGABRT/.test(await rows.first().textContent()), "the crash to come first");
    assert.equal(await rows.first().locator("a").textContent(), bobRoom);
    await until(async () => /2 of 500 rooms · 1 player.*1 crashed/.test(await page.getByLabel("Totals").textContent()));

    await page.getByLabel("Filter").fill("MAP=<b>ice");
    await expectRooms("calm");
    await page.getByLabel("Filter").fill("");
    await page.getByRole("button", { name: "Players" }).click();
    await expectRooms(annRoom, "calm", bobRoom);

    await rows.filter({ hasText: bobRoom }).getByText("crashed", { exact: true }).click();
    await page.getByRole("alert", { name: "Crash" }).getByText("SIGABRT").waitFor();
    await page.getByText("This is a recording").waitFor();
    assert.equal(new URL(page.url()).pathname, `/rooms/${bobRoom}/`);
    await page.getByRole("link", { name: "Rooms" }).click();

    await rows.filter({ hasText: annRoom }).getByRole("button", { name: "Close it" }).click();
    await dialog.getByText("ends for 1 player").waitFor();
    await dialog.getByRole("button", { name: "Close the room" }).click();
    await ann.ended();
    await expectRooms(bobRoom, "calm");
  });

  it("two tabs of the arena share a match, a third has another, and a reloaded tab returns to its own", async (t) => {
    const tabs = [await takeTab(t), await takeTab(t), await takeTab(t)];
    const host = await startHost(t, ["--anonymous", "--room-players", 2, "--set", "bots=0"], { modules: ["arena"] });
    const playerIn = async ({ page }) => {
      await page.waitForFunction(() => window.arena?.player.status === "playing");
      return page.evaluate(() => window.arena.player.welcome.player);
    };
    for (const tab of tabs) {
      await tab.page.goto(host.server.playUrl);
      await playerIn(tab);
    }
    const counts = async () => String((await host.rooms()).map(({ players }) => players));
    await until(async () => (await counts()) === "2,1");

    const before = await playerIn(tabs[0]);
    await tabs[0].page.reload();
    assert.equal(await playerIn(tabs[0]), before);
    await until(async () => (await counts()) === "2,1");
  });
}
