// A user's script on game.c. Later releases must pass it unchanged.
import assert from "node:assert/strict";

/** `call` calls a paused server whose service `backend` answers {"level": 7}. `until` repeats until it gets true. */
export async function play(call, until) {
  const get = async (entity, world) => (await call("entity.get", { entity, world })).components;

  const matrix = [
    [1, 2],
    [3, 4],
  ];
  const entities = [{ name: "hero", components: { Knight: { hp: 9, matrix, effects: "FIRE|ICE" } } }];
  await call("world.import", { scene: { format: "tickwire.scene", version: 1, entities } });
  assert.deepEqual((await get("hero")).Hero, { matrix, as: [0, 0, 0, 0], jumps: 2, effects: "FIRE|ICE", health: 9 });

  await assert.rejects(call("players.join", { player: "eve", claims: { side: 2 } }), /there are two sides/);
  const { entity, held } = await call("players.join", { player: "ann", claims: { side: 1 } });
  assert.equal(held, true);
  await until(async () => (await call("frame.step")) && !(await call("players.join", { player: "ann" })).held);
  await call("players.input", { player: "ann", input: { turn: 0.5 } });
  const { tick } = await call("frame.step", { ticks: 3 });
  const { Team, Profile, Steering, Sight } = await get(entity);
  assert.deepEqual([Team.side, Profile.level, Steering.turn, Sight.near], [1, 7, 0.5, 1]);

  const found = await call("history.find", { query: "Profile.level == 7" });
  assert.deepEqual([found.author, found.entities], ["service backend", [entity]]);
  const { write, inputs } = await call("history.cause", { entity, component: "Sight", field: "version", tick });
  assert.equal(write.author, "Look");
  assert.equal(inputs.find(({ component }) => component === "Dice").write.author, "Roll");
  const past = await call("history.open", { tick });
  assert.equal(past.verified, true);
  assert.deepEqual(await get("dice", past.world), await get("dice"));

  const kick = async (whom) =>
    (await call("players.command", { player: "ann", command: "Kick", arguments: { whom } })).refusal;
  assert.equal(await kick(0), "nobody");
  assert.equal(await kick(entity), null);
  await assert.rejects(call("players.input", { player: "ann" }), /kicked/);
  assert.equal((await call("query.run", { query: "RoomLocked, RoomProperty" })).total, 1);
}
