// The arena's side of its players: names, joining while paused, and shots that are judged by what the shooter saw.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join } from "../support/player.mjs";
import { startServer } from "../support/server.mjs";

async function start(t) {
  const args = ["arena", "--paused", "--set", "bots=0", "--play-listen", "127.0.0.1:0", "--anonymous"];
  const server = await startServer(t, args);
  const tool = await server.connect();
  await tool.call("system.enable", { system: "Guard", enabled: false });
  const players = [await join(t, server.playUrl), await join(t, server.playUrl)];
  const step = async (ticks) => {
    for (const player of players) await player.flush();
    const { tick } = await tool.call("frame.step", { ticks });
    for (const player of players) await player.reach(tick);
    return tick;
  };
  return { tool, players, step };
}

test("someone who joins while it is paused has a ship, and may take 15 letters of any script", async (t) => {
  const { players, step } = await start(t);
  const [ann] = players;
  assert(ann.self.Position && ann.self.Health.hp === 100 && !ann.self.Wrecked);
  for (const name of ["Александр", "語".repeat(15)]) {
    ann.command("Rename", { name });
    await step(1);
    assert.equal(ann.self.Pilot.name, name);
  }
});

test("a bullet hits a ship where the shooter saw it", async (t) => {
  const { tool, players, step } = await start(t);
  const [ann, bob] = players;
  const place = ({ avatar }, x, y) => tool.call("entity.set", { entity: avatar, components: { Position: { x, y } } });
  const damageAfterShot = async (lag) => {
    await place(ann, 0, 200);
    await place(bob, 80, 200);
    await step(100);
    await place(bob, 80, 300);
    const tick = await step(2);
    const { hp } = bob.self.Health;
    ann.input({ "aim.x": 1, fire: true }, undefined, ...(lag ? [tick + 1 - lag] : []));
    await step(20);
    return hp - bob.self.Health.hp;
  };
  assert.equal(await damageAfterShot(0), 0);
  assert.equal(await damageAfterShot(4), 0, "it was gone from the screen too before the bullet arrived");
  assert.equal(await damageAfterShot(12), 10);
});
