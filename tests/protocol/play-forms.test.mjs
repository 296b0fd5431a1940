// Matrices, unions, bit-fields, flags, aligned types and small enums, between the server and the TypeScript player.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join } from "@tickwire/client/play";
import { EDITED, startForms } from "../support/forms.mjs";
import { join as joinRaw } from "../support/player.mjs";
import { until } from "../support/server.mjs";

async function start(t) {
  const game = await startForms(t, ["--play-listen", "127.0.0.1:0", "--anonymous"]);
  await game.client.call("frame.resume");
  const player = await join(game.server.playUrl);
  t.after(() => player.close());
  const having = (name) => [...player.entities.values()].find(({ components }) => components[name])?.components;
  await until(() => having("Stance") && having("Model"));
  return { ...game, player, having };
}

test("a player sees each of them", async (t) => {
  const { get, set, having } = await start(t);
  await set(EDITED);
  await until(() => having("Stance").Stance.jumps === 7);
  // Only TW_FLAGS makes flags of an enum for players.
  assert.deepEqual({ ...having("Stance") }, { ...EDITED, Status: { effects: 5 } });
  assert.deepEqual(having("Model").Model, (await get("model")).Model);
  assert.deepEqual(having("Model").Pose.world[3], [1, 2, 3, 1]);
});

test("a player sends each of them, as commands and as input", async (t) => {
  const { client, get, player } = await start(t);
  for (const name of ["Grid", "Loot", "Stance", "Pace"]) {
    await player.command(name, EDITED[name]);
    assert.deepEqual((await get())[name], EDITED[name]);
  }
  await player.command("Pace", { gait: "WALK" });
  assert.deepEqual((await get()).Pace, { gait: "WALK", held: 0 });
  player.drive(() => EDITED.Pace);
  const query = "Player, Pace.gait == RUN, Pace.held == SHOOT|MENU";
  await until(async () => (await client.call("query.run", { query })).total === 1);
});

test("what a bit-field or flags cannot hold is refused, by the client and by the server", async (t) => {
  const { server, get, player } = await start(t);
  const before = await get();
  await assert.rejects(async () => player.command("Stance", { jumps: 8 }), /jumps must be from 0 to 7/);
  await assert.rejects(async () => player.command("Pace", { held: "JUMP|FLY" }), /any of JUMP, SHOOT, MENU/);
  const raw = await joinRaw(t, server.playUrl);
  assert.match(await raw.ask("Stance", Uint8Array.of(0, 8, 0, 0, 0, 1)), /jumps is 8, outside 0 to 7/);
  assert.match(await raw.ask("Pace", Uint8Array.of(1, 5)), /held has a bit that is none of its flags/);
  assert.deepEqual(await get(), before);
});
