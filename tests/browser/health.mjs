// What the page shows when the server hangs, stops, restarts or wants a token.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { startServer, tempDir, testModule } from "../support/server.mjs";
import { CONTROL_TOKEN, OBSERVE_TOKEN, TOKENS } from "./worlds.mjs";

export function health(open) {
  it("goes stale while a system hangs or the process is stopped, and recovers", async (t) => {
    const file = join(tempDir(), "hang");
    const { screen, server } = await open(t, [testModule("specimen"), "--set", `hang_while=${file}`]);
    await screen.sees(screen.state, /LIVE tick/);
    writeFileSync(file, "");
    await screen.sees(screen.state, /STALE tick [\d,]+ Dawdle has not returned/).finally(() => rmSync(file));
    await screen.sees(screen.state, /LIVE/);

    process.kill(server.pid, "SIGSTOP");
    await screen.sees(screen.state, /STALE .*No heartbeat/).finally(() => process.kill(server.pid, "SIGCONT"));
    await screen.sees(screen.state, /LIVE/);
  });

  it("reconnects to a restarted server and shows its world", async (t) => {
    const options = { hash: "#entity=player", tolerate: /WebSocket connection/ };
    const { screen, server } = await open(t, [testModule("specimen")], options);
    await screen.sees(screen.systems, /Dawdle/);
    await server.kill();
    await screen.sees(screen.state, /STALE .*Reconnecting/);
    await screen.sees(screen.systems, /Dawdle/);

    await startServer(t, ["mystery", "--paused", "--listen", `127.0.0.1:${server.port}`]);
    await screen.sees(screen.state, /PAUSED tick 0/);
    await screen.sees(screen.systems, /^(?!.*Dawdle).*Steer/);
    await screen.sees(screen.view, /^(?!.*Every).*Tint/);
    await screen.seesValue("Health.hp", "100");
  });

  it("asks for a token, and disables the controls for an observer", async (t) => {
    const { screen, server } = await open(t, ["mystery"], {
      env: TOKENS,
      token: CONTROL_TOKEN,
      hash: "#entity=player",
    });
    const dialog = screen.page.getByRole("dialog");
    const enter = async (token) => {
      await dialog.getByLabel("Token").fill(token);
      await screen.press("Enter");
    };
    await screen.sees(dialog, "This server needs a token");
    await enter("a-wrong-one");
    await screen.sees(dialog, "refused that token");
    await enter(OBSERVE_TOKEN);
    await screen.sees(screen.state, /LIVE/);
    for (const name of ["Pause", "Tick", "System", "Destroy"]) assert.ok(await screen.button(name).isDisabled(), name);
    assert.equal(await screen.editor("Health.hp").isEditable(), false);

    await screen.page.goto("about:blank");
    await screen.page.goto(`${server.url}#token=${CONTROL_TOKEN}`);
    await screen.button("Pause").click();
    await screen.sees(screen.state, /PAUSED/);
    assert.doesNotMatch(screen.page.url(), /token/);
  });
}
