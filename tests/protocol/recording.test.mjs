// GET /recording and `tickwire replay`.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  download,
  filesBeside,
  hashOf,
  inPast,
  LEDGER,
  ledgerWith,
  newPath,
  playAtRandom,
  setNote,
  startLedger,
} from "../support/ledger.mjs";
import { run, startServer } from "../support/server.mjs";

test("a recording replays to the hash that the world had, and is not changed by that", async (t) => {
  const { server, client } = await startLedger(t, ["--seed", 9, "--hz", 30, "--set", "accounts=300"]);
  await playAtRandom(client, 1, 100);
  await client.call("frame.step", { ticks: 700 });
  await client.call("history.resume", { world: (await client.call("history.open", { tick: 750 })).world });
  await playAtRandom(client, 2, 20);
  await client.call("frame.step_system");
  await setNote(client, 8);
  const response = await server.request("recording");
  assert.match(response.headers["content-disposition"], /ledger-770\.tickwire/);

  const path = await download(server);
  chmodSync(path, 0o444);
  const before = filesBeside(path);
  const { status, stdout, stderr } = await run(["replay", path]);
  assert.equal(status, 0, stderr);
  assert.match(stdout, new RegExp(`ticks 0 to 770 match.*${await hashOf(client)}`));
  assert.deepEqual(filesBeside(path), before);
});

test("--module replays against other code, and fails at the first tick that differs", async (t) => {
  const { server, client } = await startLedger(t);
  await client.call("frame.step", { ticks: 200 });
  const path = await download(server);
  const differing = await run(["replay", path, "--module", ledgerWith({ INTEREST: 2, INTEREST_FROM: 122 })]);
  assert.equal(differing.status, 1);
  assert.match(differing.stderr, /diverged at tick 123\b/);
  assert.equal((await run(["replay", path, "--module", ledgerWith({ INTEREST: 2, INTEREST_FROM: 200 })])).status, 0);
  assert.match((await run(["replay", path, "--module", "versions"])).stderr, /another game/);
});

test("recordings of a bundled example, of a large world and of an empty one replay", async (t) => {
  for (const args of [["versions"], ["swarm", "--set", "entities=50000"], []]) {
    const server = await startServer(t, [...args, "--paused"]);
    const client = await server.connect();
    await client.call("component.define", { name: "Flag", kind: "tag" });
    await client.call("frame.step", { ticks: 70 });
    await client.call("entity.spawn", { components: { Flag: {} } });
    const { status, stdout, stderr } = await run(["replay", await download(server)]);
    assert.deepEqual([status, stdout.includes(await hashOf(client))], [0, true], stderr);
  }
});

test("--serve opens a recording at its end, with all its history, and never writes to it", async (t) => {
  const recorded = await startLedger(t);
  const hashes = await playAtRandom(recorded.client, 3, 90);
  const path = await download(recorded.server);
  const before = filesBeside(path);

  const server = await startServer(t, [path, "--serve"], { command: "replay" });
  const client = await server.connect();
  const info = await client.call("world.info");
  assert.deepEqual([info.tick, info.paused, await hashOf(client)], [90, true, hashes.get(90)]);
  assert.equal(await inPast(client, 33, (world) => hashOf(client, world)), hashes.get(33));
  assert.ok((await client.call("history.blame", { entity: "vault", component: "Vault" })).writes.length > 0);
  await client.call("frame.step", { ticks: 5 });
  await server.stop();
  assert.deepEqual(filesBeside(path), before);
});

test("a recording is a world file, and a killed server's world file is a recording", async (t) => {
  const recorded = await startLedger(t);
  await playAtRandom(recorded.client, 4, 30);
  const path = await download(recorded.server);
  const { server, client } = await startLedger(t, ["--data", path]);
  assert.equal(await hashOf(client), await hashOf(recorded.client));
  await client.call("frame.step", { ticks: 10 });
  await setNote(client, 1, { durable: true });
  const hash = await hashOf(client);
  await server.kill();
  const before = filesBeside(path);
  assert.match((await run(["replay", path])).stdout, new RegExp(`ticks 0 to 40 match.*${hash}`));
  assert.deepEqual(filesBeside(path), before);
});

test("what cannot be replayed gets one line that says why", async (t) => {
  const module = newPath("game.so");
  copyFileSync(LEDGER, module);
  const orphan = await download((await startLedger(t, [], { module })).server);
  rmSync(module);
  const text = newPath();
  writeFileSync(text, "hello\n");
  for (const [args, expected, reason] of [
    [[newPath()], 1, /No such file/],
    [[text], 1, /not a Tickwire world file/],
    [[orphan], 1, /game\.so.*--module/],
    [[], 2, /FILE/],
  ]) {
    const { status, stderr } = await run(["replay", ...args]);
    assert.deepEqual([status, stderr.trim().split("\n").length], [expected, 1], stderr);
    assert.match(stderr, reason);
  }
});
