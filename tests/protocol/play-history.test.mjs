// Players and the past: replay, rewinding, blame, a restart and a new epoch.
import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { join, startMeadow } from "../support/player.mjs";
import { buildModule, ROOT, run, startServer, tempDir, testModule, until } from "../support/server.mjs";

test("a match with players rewinds and replays to the same hashes, and blame names them", async (t) => {
  const game = await startMeadow(t, { args: ["--paused", "--verify"], set: { critters: 60, churn: 4, grace: 0.1 } });
  const hashes = [];
  const play = async (ticks, ...players) => {
    for (let i = 0; i < ticks; i++) {
      await game.step(1, ...players);
      hashes.push(await game.tool.call("world.hash"));
    }
  };
  await play(2);
  const [ann, bob, cid] = [await game.join("ann"), await game.join("bob"), await game.join("cid")];
  await play(3, ann, bob);
  for (let serial = 1; serial < 12; serial++) ann.input({ dx: 0.5, serial });
  bob.command("Earn", { amount: 9 });
  bob.command("Shout", { count: 3 });
  cid.socket.terminate();
  await until(async () => (await game.visits()).drops === 1);
  await play(10, ann, bob);
  ann.send([5]);
  await ann.ended();
  await play(3, await game.join("bob"));
  assert.deepEqual(await game.visits(), { joins: 3, drops: 1, resumes: 0, leaves: 2 });
  assert.equal(game.server.stderr, "");

  for (const live of hashes) {
    const { world } = await game.tool.call("history.open", { tick: live.tick });
    assert.deepEqual(await game.tool.call("world.hash", { world }), live);
    if (live.tick === 4) assert.equal((await game.tool.call("players.list", { world })).connected, 3);
    await game.tool.call("history.close", { world });
  }
  const { writes } = await game.tool.call("history.blame", { entity: bob.avatar, component: "Purse", field: "gold" });
  assert.deepEqual([writes[0].author, writes[0].before, writes[0].after], ["player bob", 0, 9]);

  const file = joinPath(tempDir(), "match.tickwire");
  writeFileSync(file, (await game.server.request("recording")).body);
  const replay = await run(["replay", file, "--module", testModule("meadow")]);
  assert.equal(replay.status, 0, replay.stderr);
});

test("after kill -9 and a restart, players get the same entities back", async (t) => {
  const args = ["--data", joinPath(tempDir(), "world.db"), "--anonymous"];
  const before = await startMeadow(t, { args });
  const [ann, guest] = [await before.join("ann"), await join(t, before.url)];
  await ann.ask("Earn", { amount: 40 });
  await before.tool.call("entity.spawn", { components: { Flag: {} }, durable: true });
  await before.server.kill();

  const after = await startMeadow(t, { args });
  const again = await after.join("ann");
  assert.deepEqual([again.welcome.resumed, again.avatar, again.self.Purse.gold], [true, ann.avatar, 40]);
  assert.match(await again.ask("Earn", { amount: 40 }, 1), /used before/);
  assert.equal(again.self.Purse.gold, 40);
  assert.equal((await join(t, after.url, { resume: guest.welcome.resume })).avatar, guest.avatar);
  assert.deepEqual(await after.visits(), { joins: 2, drops: 2, resumes: 2, leaves: 0 });
});

test("after a kill, inputs and commands are not misread by code that lays them out differently", async (t) => {
  const changes = [
    [{ AMOUNT: "uint32_t" }, (ann) => ann.command("Earn", { amount: 9 })],
    [{ DX_STEP: 0.00001 }, (ann) => ann.input({ dx: 0.5 })],
  ];
  for (const [defines, act] of changes) {
    const args = ["--paused", "--data", joinPath(tempDir(), "world.db")];
    const game = await startMeadow(t, { args });
    const ann = await game.join("ann");
    act(ann);
    await game.step(1, ann);
    await game.tool.call("entity.spawn", { components: { Flag: {} }, durable: true });
    await game.server.kill();

    const module = buildModule(joinPath(ROOT, "tests/modules/meadow.c"), { defines });
    const { status, stderr } = await run(["serve", module, ...args, "--listen", "127.0.0.1:0"]);
    assert.deepEqual([status, /--allow-data-loss.*player's act does not fit/.test(stderr)], [1, true], stderr);
    const server = await startServer(t, [module, ...args, "--allow-data-loss"]);
    assert.equal((await (await server.connect()).call("world.info")).tick, 1);
  }
});

test("a reload and a resume from the past welcome the players again, on the same socket", async (t) => {
  const game = await startMeadow(t, { args: ["--paused"], set: { critters: 30 } });
  const ann = await game.join("ann");
  const { avatar, welcome } = ann;
  await game.step(2, ann);
  await game.tool.call("world.reload");
  assert((await ann.welcomes.next()).epoch > welcome.epoch);
  await game.step(2, ann);
  assert.equal(ann.avatar, avatar);

  const bob = await game.join("bob");
  ann.input({ dx: 1 });
  await game.step(5, ann, bob);
  assert.equal(ann.self.Position.x, 1);
  await game.tool.call(
    "history.resume",
    await game.tool.call("history.open", { tick: 3 }).then(({ world }) => ({ world })),
  );
  assert.deepEqual([(await ann.welcomes.next()).resumed, (await bob.welcomes.next()).resumed], [true, false]);
  ann.input({ dx: -0.5 });
  await game.step(1, ann, bob);
  assert.deepEqual([ann.frame.tick, ann.avatar, ann.self.Position.x], [4, avatar, -0.5]);
  assert.equal(bob.entities.get(avatar).Position.x, -0.5);

  const live = await game.tool.call("world.hash");
  const { world } = await game.tool.call("history.open", { tick: 4 });
  assert.deepEqual(await game.tool.call("world.hash", { world }), live);
});

test("new code that replicates more gives connected players its schema", async (t) => {
  const output = joinPath(tempDir(), "meadow.so");
  copyFileSync(testModule("meadow"), output);
  const server = await startServer(t, [output, "--paused", "--play-listen", "127.0.0.1:0", "--anonymous"]);
  const [tool, player] = [await server.connect(), await join(t, server.playUrl)];
  const { avatar } = player;
  await tool.call("entity.add", { entity: avatar, components: { Velocity: { x: 2 } } });
  buildModule(joinPath(ROOT, "tests/modules/meadow.c"), { output, defines: { SHOW_VELOCITY: 1 } });
  await tool.call("world.reload");
  await player.frames.next(() => player.self?.Velocity);
  assert.deepEqual(
    [player.avatar, player.self.Velocity, player.self.Position],
    [avatar, { x: 2, y: 0 }, { x: 0, y: 0 }],
  );
});
