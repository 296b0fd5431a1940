// Lag compensation, from a client's screen to the server and the replay.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { join } from "@tickwire/client/play";
import { startRelay } from "../support/delay.mjs";
import { startMeadow, ticket } from "../support/player.mjs";
import { run, tempDir, testModule, until } from "../support/server.mjs";

const targetAt = (tick) => ({ x: 500 * Math.cos(tick / 50), y: 500 * Math.sin(tick / 50) });

test("with 150 ms of delay and jitter, a shot that hit on the screen hits on the server and in the replay", async (t) => {
  const game = await startMeadow(t, { module: "range", set: { seconds: 4 }, args: ["--verify"] });
  const relay = await startRelay(t, game.url, 75, 30);
  const player = await join(relay.url, { ticket: ticket("ann", { aud: "range" }) });
  t.after(() => player.close());
  const target = [...player.entities.values()].find(({ components }) => components.Target);
  const first = player.tick;
  await until(() => player.renderTick() > first + 6);

  let shot = 0;
  player.drive(() => ({ ...target.at(player.renderTick(), "Position"), shot: ++shot }));
  await until(() => player.avatar.components.Score.shots >= 90);
  const { tick } = await game.tool.call("frame.pause");
  const score = await game.get("player:ann", "Score");
  assert.deepEqual([score.hits, score.hits_in_present], [score.shots, 0]);
  assert(score.most_lag > 9);

  const { world } = await game.tool.call("history.open", { tick });
  const past = await game.tool.call("entity.get", { world, entity: "player:ann" });
  assert.deepEqual(past.components.Score, score);
  const file = joinPath(tempDir(), "range.tickwire");
  writeFileSync(file, (await game.server.request("recording")).body);
  const replay = await run(["replay", file, "--module", testModule("range")]);
  assert.equal(replay.status, 0, replay.stderr);
});

test("the tick that a client claims is bounded, the debugger shows what it saw, and blame names it", async (t) => {
  const game = await startMeadow(t, { module: "range", args: ["--paused"] });
  const [ann, bob] = [await game.join("ann"), await game.join("bob")];
  assert.equal(ann.welcome.rewind, 0.5);
  await game.step(60, ann);
  let shot = 0;
  const fire = async (...seen) => {
    const hits = (await game.get(ann.avatar, "Score")).hits;
    ann.input({ ...targetAt(Number(seen[0]) || 0), shot: ++shot }, undefined, ...seen);
    bob.input({ shot });
    await game.step(1, ann, bob);
    return [(await game.get(ann.avatar, "InputLag")).ticks, (await game.get(ann.avatar, "Score")).hits - hits];
  };
  assert.deepEqual(await fire(50.5), [10.5, 1]);
  const { seen } = await game.tool.call("players.seen", { player: "player:ann" });
  assert.deepEqual([seen.tick, seen.seen_tick, seen.max_lag, seen.entities.length], [61, 50.5, 30, 1]);
  const [{ seen: then, now }] = seen.entities;
  assert(Math.abs(then.x - targetAt(50.5).x) < 0.1 && Math.abs(now.x - targetAt(61).x) < 0.1);

  assert.deepEqual(await fire(32), [30, 1]);
  assert.deepEqual(await fire(20), [30, 0]);
  assert.deepEqual(await fire(1e300), [1, 0]);
  assert.deepEqual(await fire(), [0, 0]);
  assert.deepEqual(await fire("soon"), [0, 0]);
  await game.counted("inputs_clamped_total", 1);
  await assert.rejects(game.tool.call("players.seen", { player: "target" }), /not a player/);

  for (const { avatar, welcome } of [ann, bob]) {
    const { writes } = await game.tool.call("history.blame", { entity: avatar, component: "Trigger", field: "shot" });
    assert.deepEqual([writes[0].author, writes[0].after], [`player ${welcome.player}`, shot]);
  }
});
