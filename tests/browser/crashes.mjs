// A crash of the live world, as a breakpoint.
import assert from "node:assert/strict";
import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { fragileWith } from "../support/fragile.mjs";
import { tempDir, testModule } from "../support/server.mjs";

export function crashes(open) {
  it("rides out a crash, shows it, steps up to the system, and goes on with mended code", async (t) => {
    const module = join(tempDir(), "fragile.so");
    copyFileSync(testModule("fragile"), module);
    const prepare = async (client) => {
      await client.call("frame.step", { ticks: 5 });
      await client.call("entity.set", { entity: "bomb", components: { Fuse: { mode: 1 } } });
    };
    const args = [module, "--paused", "--on-crash", "pause"];
    const { screen, server } = await open(t, args, { prepare, tolerate: /WebSocket connection/ });
    const banner = screen.page.getByRole("alert", { name: "Crash" });
    await screen.button("Run").click();
    await screen.sees(banner, /^The system Burn crashed in tick 6 with SIGSEGV.* being run: #\d+.*fragile\.c:\d+/);
    await screen.sees(screen.system("Burn"), "crashed");
    await banner.getByRole("link", { name: /^#/ }).first().click();
    await screen.editor("Fuse.mode").waitFor();

    await screen.button("Step to Burn").click();
    await screen.sees(screen.state, "PAUSED tick 6 before Burn");
    assert.ok(await screen.button("Just before Burn").isDisabled());

    copyFileSync(fragileWith("MENDED"), `${module}.new`);
    renameSync(`${module}.new`, module);
    await screen.button("Reload").click();
    await screen.sees(banner, "reloaded: resume to go on");
    await screen.button("Resume").click();
    await banner.waitFor({ state: "detached" });
    await screen.sees(screen.state, "LIVE");
    assert.equal(server.stderr.split("came back at").length, 2);
  });
}
