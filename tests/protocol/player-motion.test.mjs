// What a game declares of its motion reaches a client, and the client notices a server that has stopped.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join } from "@tickwire/client/play";
import { startServer, testModule, until } from "../support/server.mjs";

async function start(t, ...flags) {
  const server = await startServer(t, [testModule("spinner"), "--play-listen", "127.0.0.1:0", "--anonymous", ...flags]);
  const player = await join(server.playUrl);
  t.after(() => player.close());
  return { server, player, tool: await server.connect() };
}

test("teleports snap, angles and quaternions take the short way, and a field may never blend", async (t) => {
  const { player, tool } = await start(t);
  /** Makes a change that one frame brings, and returns the component half way through it. */
  const halfWay = async (name, values) => {
    let last = player.tick;
    const seen = new Promise((resolve) => {
      player.on("frame", (tick) => (last = tick));
      player.on("change", () => resolve(player.avatar.at((last + player.tick) / 2, name)));
    });
    await tool.call("entity.set", { entity: player.avatar.id, components: { [name]: values } });
    return seen;
  };

  assert.deepEqual(await halfWay("Position", { x: 100, y: 2 }), { x: 50, y: 1 });
  assert.deepEqual(await halfWay("Position", { x: 5000, y: 4 }), { x: 100, y: 2 });

  const turned = await halfWay("Pose", { heading: 730, rotation: [0, 0, -0.8, -0.6], ammunition: 5 });
  assert.equal(player.avatar.components.Pose.heading, 10);
  assert.deepEqual([turned.heading, turned.ammunition], [360, 9]);
  assert.ok(Math.abs(turned.rotation[3] - Math.sqrt(0.8)) < 1e-6);
  assert.equal((await halfWay("Pose", { heading: 20, teleports: 1 })).heading, 10);
});

test("a server that is stopped shows as stalled, running or paused, and the status comes back", async (t) => {
  const games = await Promise.all([start(t), start(t, "--paused")]);
  const expect = (...statuses) => until(() => games.every(({ player }, index) => player.status === statuses[index]));
  await expect("playing", "paused");
  for (const { server } of games) process.kill(server.pid, "SIGSTOP");
  try {
    await expect("stalled", "stalled");
  } finally {
    for (const { server } of games) process.kill(server.pid, "SIGCONT");
  }
  await expect("playing", "paused");
});
