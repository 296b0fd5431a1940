// Past worlds: opening, reading, stepping and resuming them, the budget, and replays that diverge.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, hashOf, heroOf, inPast, playAtRandom, setNote, startLedger } from "../support/ledger.mjs";
import { run, until } from "../support/server.mjs";

/** More chunks than are hashed every tick. */
const LARGE = ["--set", "accounts=33000"];

for (const [name, args, seed] of [
  ["a small world", [], 1],
  ["a small world, with other edits", ["--seed", 7], 2],
  ["a large world", LARGE, 3],
]) {
  test(`every tick of ${name} opens with the hash that it had`, async (t) => {
    const { client } = await startLedger(t, args);
    const hashes = await playAtRandom(client, seed, args === LARGE ? 70 : 140);
    const info = await client.call("history.info");
    assert.deepEqual([info.oldest, info.newest], [0, hashes.size - 1]);
    assert.ok(info.keyframes > 1);
    for (const [tick, hash] of hashes) {
      const opened = await client.call("history.open", { tick });
      assert.equal(opened.verified, true);
      assert.deepEqual(await client.call("world.hash", { world: opened.world }), { tick, hash });
      await client.call("history.close", { world: opened.world });
    }
  });
}

test("a past world steps through the recorded edits, by tick and by system", async (t) => {
  const { client } = await startLedger(t);
  const hashes = await playAtRandom(client, 4, 130);
  const { world } = await client.call("history.open", { tick: 3 });
  for (let tick = 3; tick < 130; ) {
    const info = await client.call(tick % 2 ? "frame.step" : "frame.step_system", { world });
    if (info.tick > tick) assert.equal(await hashOf(client, world), hashes.get(info.tick), `tick ${info.tick}`);
    tick = info.tick;
  }
  assert.equal((await client.call("world.info", { world })).standing, "recorded");
  await client.call("frame.step", { world, ticks: 2 });
  assert.equal((await client.call("world.info", { world })).standing, "departed");
  assert.equal(await hashOf(client), hashes.get(130));
});

test("a past world has streams and breakpoints of its own, while the live one runs on", async (t) => {
  const { client } = await startLedger(t, ["--hz", 500]);
  await client.call("frame.step", { ticks: 80 });
  await client.call("frame.resume");
  const { world } = await client.call("history.open", { tick: 20 });
  const stream = await client.stream("query", { world, entity: "vault", select: ["Vault"], hz: 60 });
  assert.equal((await stream.next()).data.upsert[0].components.Vault.gold, 110);

  await client.call("break.add", { world, where: "Vault.gold == 0" });
  const { stopped, tick } = await client.call("frame.step", { world, ticks: 60 });
  assert.deepEqual([stopped.system, tick], ["Rob", 50]);
  await stream.next(({ data }) => data.upsert[0]?.components.Vault.gold === 0);
  await until(async () => (await client.call("world.info")).tick > 110);
  assert.deepEqual((await client.call("break.list")).breakpoints, []);

  await client.call("history.close", { world });
  await until(() => stream.ended);
  assert.equal((await client.fail("world.info", { world })).kind, "not_found");
  assert.equal((await client.fail("history.close", { world })).kind, "not_found");
});

test("editing a past world touches neither the live one nor history", async (t) => {
  const { client } = await startLedger(t);
  const hashes = await playAtRandom(client, 5, 20);
  await inPast(client, 10, async (world) => {
    await setNote(client, 12345, { world });
    await client.call("frame.step", { world, ticks: 3 });
    assert.equal((await client.call("world.info", { world })).standing, "departed");
    assert.equal((await client.fail("entity.destroy", { world, entity: "hero", durable: true })).kind, "conflict");
  });
  assert.equal(await hashOf(client), hashes.get(20));
  assert.equal(await inPast(client, 13, (world) => hashOf(client, world)), hashes.get(13));
});

test("resuming makes a past world the live one, and keeps the history before it", async (t) => {
  const { client } = await startLedger(t);
  const hashes = await playAtRandom(client, 6, 150);
  const stream = await client.stream("archetypes", { hz: 60 });
  await stream.next();
  const before = await client.call("world.info");
  const { world } = await client.call("history.open", { tick: 70 });
  await setNote(client, 4242, { world });
  const after = await client.call("history.resume", { world });
  assert.deepEqual([after.world, after.tick, after.epoch, after.workers], [0, 70, before.epoch + 1, 2]);
  assert.equal((await heroOf(client)).Account.note, 4242);
  await stream.next(({ reset }) => reset);
  assert.equal((await client.fail("world.info", { world })).kind, "not_found");

  const { oldest, newest } = await client.call("history.info");
  assert.deepEqual([oldest, newest], [0, 70]);
  for (const [tick, hash] of await playAtRandom(client, 7, 70)) hashes.set(tick, hash);
  for (const tick of [0, 59, 69, 70, 71, 135]) {
    assert.equal(await inPast(client, tick, (past) => hashOf(client, past)), hashes.get(tick), `tick ${tick}`);
  }
  const across = await inPast(client, 65, async (past) => {
    await client.call("frame.step", { world: past, ticks: 10 });
    return hashOf(client, past);
  });
  assert.equal(across, hashes.get(75));
});

for (const [name, args] of [
  ["a small world", []],
  ["a large world", LARGE],
]) {
  test(`resuming an edited copy of ${name} keeps the history before it, and its own`, async (t) => {
    const { server, client } = await startLedger(t, args);
    const hashes = await playAtRandom(client, 9, 75);
    const editor = await server.connect();
    const { world } = await editor.call("history.open", { tick: 50 });
    await editor.call("frame.step", { world, ticks: 12 });
    await setNote(editor, 4001, { world });
    for (let tick = 63; tick <= 80; tick++) {
      await editor.call("frame.step", { world });
      hashes.set(tick, await hashOf(client, world));
    }
    await editor.call("frame.step_system", { world });
    await setNote(editor, 4002, { world });
    assert.equal((await editor.call("history.resume", { world })).tick, 81);
    hashes.set(81, await hashOf(client));
    await client.call("frame.step", { ticks: 2 });

    assert.equal((await client.call("history.info")).oldest, 0);
    for (const tick of [0, 50, 61, 62, 63, 70, 80, 81]) {
      const opened = await client.call("history.open", { tick });
      assert.deepEqual([opened.verified, await hashOf(client, opened.world)], [true, hashes.get(tick)], `tick ${tick}`);
      await client.call("history.close", { world: opened.world });
    }
    const { writes } = await client.call("history.blame", {
      entity: "hero",
      component: "Account",
      field: "note",
      limit: 1000,
    });
    assert.deepEqual(
      writes.filter(({ after }) => after > 4000).map(({ tick, author, after }) => [tick, author, after]),
      [
        [81, "client 2", 4002],
        [62, "client 2", 4001],
      ],
    );
    assert.match((await run(["replay", await download(server)])).stdout, /ticks 0 to 83 match/);
    assert.equal((await client.fail("history.resume", { world: 0 })).kind, "invalid");
  });
}

test("an edit that is resumed from at once is its client's", async (t) => {
  const { client } = await startLedger(t);
  await client.call("frame.step", { ticks: 5 });
  for (const [tick, note] of [
    [3, 1],
    [3, 2],
    [0, 3],
  ]) {
    const { world } = await client.call("history.open", { tick });
    await setNote(client, note, { world });
    await client.call("history.resume", { world });
    const [write] = (await client.call("history.blame", { entity: "hero", component: "Account", field: "note" }))
      .writes;
    assert.deepEqual(
      [write.tick, write.author, write.before, write.after],
      [tick, "client 1", note === 2 ? 1 : 0, note],
    );
  }
});

test("resuming a copy that has diverged starts history afresh", async (t) => {
  const { client } = await startLedger(t, ["--set", "noise_from=12"]);
  await client.call("frame.step", { ticks: 30 });
  const { world } = await client.call("history.open", { tick: 11 });
  assert.equal((await client.call("frame.step", { world })).standing, "diverged");
  await client.call("history.resume", { world });
  assert.equal((await client.call("history.info")).oldest, 12);
});

test("history keeps to its budget, and says what it no longer has", async (t) => {
  const { client } = await startLedger(t, ["--history-mb", 1, "--set", "accounts=10000"]);
  for (let round = 0; round < 10; round++) {
    await client.call("frame.step", { ticks: 500 });
    assert.ok((await client.call("history.info")).bytes <= 2 ** 20);
  }
  const { oldest, newest } = await client.call("history.info");
  assert.ok(oldest > 0 && oldest < 4500 && newest === 5000, `${oldest} to ${newest}`);
  assert.equal(await inPast(client, oldest, async (world) => (await heroOf(client, world)).Account.balance), oldest);
  for (const tick of [oldest - 1, newest + 1]) {
    const error = await client.fail("history.open", { tick });
    assert.deepEqual([error.kind, error.data.oldest, error.data.newest], ["not_found", oldest, newest]);
  }
});

test("edits without end to a paused world keep to the budget too", async (t) => {
  const { client } = await startLedger(t, ["--history-mb", 1]);
  const Receipt = Array.from({ length: 5000 }, (_, amount) => ({ amount }));
  for (let i = 0; i < 50; i++) await client.call("entity.set", { entity: "hero", components: { Receipt } });
  await client.call("frame.step");
  assert.ok((await client.call("history.info")).bytes <= 2 ** 20);
  assert.equal(await inPast(client, 1, (world) => hashOf(client, world)), await hashOf(client));
});

test("without history, or without room for it, the refusal names the flag", async (t) => {
  for (const [args, reason] of [
    [["--history-mb", 0], /history is off \(--history-mb 0\)/],
    [["--history-mb", 1, "--set", "accounts=200000"], /does not fit in 1 MiB/],
  ]) {
    const { server, client } = await startLedger(t, args);
    await client.call("frame.step", { ticks: 3 });
    assert.match((await client.fail("history.open", { tick: 3 })).message, reason);
    assert.match((await client.fail("history.blame", { entity: "hero", component: "Account" })).message, reason);
    assert.match((await server.request("recording")).text, reason);
    assert.equal((await client.call("history.info")).keyframes, 0);
  }
});

test("opening can be cancelled, and a stop does not wait for it", async (t) => {
  const { client } = await startLedger(t, ["--set", "replay_delay_ms=500"]);
  await client.call("frame.step", { ticks: 59 });
  const opening = client.request("history.open", { tick: 59 });
  const reply = client.exchange(opening);
  await until(async () => (await client.call("rpc.cancel", { id: opening.id })).cancelled);
  assert.equal((await reply).error.data.kind, "cancelled");
  assert.deepEqual((await client.call("history.info")).worlds, []);
  client.call("history.open", { tick: 59 }).catch(() => {});
  await client.call("world.info");
});

test("open past worlds are limited, and those of a client that has gone make room", async (t) => {
  const { server, client } = await startLedger(t);
  const other = await server.connect();
  for (let i = 0; i < 8; i++) await other.call("history.open", { tick: 0 });
  const error = await client.fail("history.open", { tick: 0 });
  assert.deepEqual([error.kind, /8 open past worlds/.test(error.message)], ["limit", true]);
  await other.close();
  await until(async () => (await client.exchange(client.request("history.open", { tick: 0 }))).result);
  assert.equal((await client.call("history.info")).worlds.length, 8);
});

test("a past that cannot be rebuilt is refused, in a small world at the very tick", async (t) => {
  const { client } = await startLedger(t, ["--set", "noise_from=30"]);
  const events = await client.stream("events", { hz: 60 });
  await client.call("frame.step", { ticks: 50 });
  const error = await client.fail("history.open", { tick: 40 });
  assert.deepEqual([error.kind, error.data.diverged], ["conflict", 30]);
  assert.match(error.message, /diverged at tick 30.*--verify/);
  await events.next(({ data }) => data.events.some(({ kind }) => kind === "divergence"));
  assert.match((await client.fail("history.blame", { entity: "vault", component: "Vault" })).message, /diverged/);

  const { world } = await client.call("history.open", { tick: 29 });
  assert.equal((await client.call("frame.step", { world })).standing, "diverged");
});

test("in a large world a divergence is found too, be it overwritten before the next whole hash", async (t) => {
  const { client } = await startLedger(t, [...LARGE, "--set", "noise_from=70"]);
  await client.call("frame.step", { ticks: 100 });
  assert.equal((await client.call("history.open", { tick: 50 })).verified, true);
  assert.match((await client.fail("history.open", { tick: 80 })).message, /diverged between ticks 61 and 70/);
});

for (const [parameter, report] of [
  ["noise_from=25", /^Tax is not deterministic: run twice in tick 25, it gave a different Vault on vault$/],
  ["memory_from=70", /^Tax is not deterministic.*Vault/],
  ["command_noise_from=25", /^Rob is not deterministic.*its commands gave a different Vault/],
]) {
  test(`--verify names the system and the component, with ${parameter}`, async (t) => {
    const { server, client } = await startLedger(t, ["--verify", "--set", parameter]);
    await client.call("frame.step", { ticks: 90 });
    const { data } = await (await client.stream("events")).next();
    const found = data.events.filter(({ kind }) => kind === "divergence");
    assert.equal(found.length, 1);
    assert.match(found[0].message, report);
    await until(() => server.stderr.includes(found[0].message));
  });
}

test("--verify is silent on a deterministic game, and does not change it", async (t) => {
  const verified = await startLedger(t, ["--verify"]);
  const plain = await startLedger(t);
  assert.deepEqual(await playAtRandom(verified.client, 8, 130), await playAtRandom(plain.client, 8, 130));
  assert.doesNotMatch(verified.server.stderr, /deterministic|cannot verify/);
});
