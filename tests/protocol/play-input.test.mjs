// What players send: inputs and commands.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pack, SECRET, startMeadow } from "../support/player.mjs";
import { run, until } from "../support/server.mjs";

const paused = (t, set = {}) => startMeadow(t, { args: ["--paused"], set });

test("an input reaches only its player's entities, for one tick", async (t) => {
  const game = await paused(t);
  const [ann, bob] = [await game.join("ann"), await game.join("bob")];
  const pet = await game.spawn({ Owner: { player: ann.welcome.entity }, Stick: {} });
  const stray = await game.spawn({ Owner: {}, Stick: { dx: 0.25 } });
  const petsPet = await game.spawn({ Owner: { player: pet }, Stick: {} });
  const far = await game.spawn({ Position: { x: 500 } });
  ann.input({ dx: 0.5, serial: 1, aim: bob.avatar });
  ann.input({ dx: -1, serial: 2, aim: far });
  await game.step(1, ann, bob);
  assert.deepEqual(await game.get(pet, "Stick"), { dx: 0.5, serial: 1, mood: "CALM", aim: bob.avatar, free: 0 });
  assert.deepEqual([ann.frame.input, ann.self.Position.x, bob.self.Position.x], [1, 0.5, 0]);
  assert.equal((await game.get(petsPet, "Stick")).dx, 0);
  await game.step(1, ann);
  assert.equal((await game.get(pet, "Stick")).aim, 0, "an entity out of view becomes null");
  await game.step(1, ann);
  assert.deepEqual([ann.frame.input, ann.self.Position.x, (await game.get(pet, "Stick")).dx], [2, -0.5, 0]);
  assert.equal((await game.get(stray, "Stick")).dx, 0.25);
});

test("a bad input is dropped with its reason, and counted", async (t) => {
  const game = await paused(t);
  const ann = await game.join("ann");
  const cases = [
    [{ dx: 1.001 }, /dx is 1.001, outside -1 to 1/],
    [{ dx: Number.NaN }, /dx is not a finite/],
    [{ free: Number.POSITIVE_INFINITY }, /free is not a finite/],
    [{ mood: 3 }, /mood is 3, which is none/],
    [Buffer.alloc(3), /Stick has 24 bytes, not 3/],
  ];
  for (const [values, cause] of cases) {
    ann.input(values);
    await game.step(1, ann);
    assert.match((await game.listed("ann")).input_error, cause);
    assert.equal(ann.frame.input, ann.sequence);
  }
  ann.input({ dx: 1 }, 2);
  await game.step(1, ann);
  assert.equal(ann.self.Position.x, 0);
  assert.equal((await game.listed("ann")).inputs_dropped, 6);
  await game.counted('inputs_dropped_total{reason="invalid"}', 5);
  await game.counted('inputs_dropped_total{reason="stale"}', 1);
});

test("flooding buys no speed, and a backlog does not last", async (t) => {
  const game = await paused(t);
  const ann = await game.join("ann");
  for (let round = 0; round < 13; round++) {
    for (let i = 0; i < (round ? 10 : 100); i++) ann.input({ dx: 1 });
    await game.step(10, ann);
  }
  assert.equal(ann.self.Position.x, 130);
  const { inputs, inputs_dropped, inputs_queued } = await game.listed("ann");
  assert.deepEqual([inputs, inputs + inputs_dropped + inputs_queued], [130, 220]);
  assert(inputs_queued <= 3, `${inputs_queued} still wait`);
});

test("late inputs catch up, but only by the ticks that went without", async (t) => {
  for (const catch_up of [1, 0]) {
    const game = await paused(t, { catch_up });
    const ann = await game.join("ann");
    await game.step(4, ann);
    for (let i = 0; i < 20; i++) ann.input({ dx: 1 });
    await game.step(10, ann);
    assert.deepEqual([ann.frame.input, ann.self.Position.x], [14, catch_up ? 14 : 10]);
    assert.equal((await game.listed("ann")).inputs_dropped, catch_up ? 0 : 4);
  }
});

test("at 0 and 200 ms of delay, with jitter, each input is applied once or counted as dropped", async (t) => {
  const game = await startMeadow(t);
  let seed = 7;
  const play = async (name, delay) => {
    const player = await game.join(name);
    const start = performance.now();
    for (let serial = 1; serial <= 45; serial++) {
      seed = (seed * 48271) % 2147483647;
      const wait = start + (serial * 1000) / 60 + delay + (seed % 80) - performance.now();
      if (wait > 0) await sleep(wait);
      player.input({ dx: 1, serial });
    }
    await player.frames.next((frame) => frame.input === 45);
    const { inputs, inputs_dropped } = await game.listed(name);
    assert.deepEqual([inputs + inputs_dropped, player.self.Tally.inputs], [45, inputs]);
    assert.deepEqual([player.self.Tally.disorder, player.self.Position.x], [0, inputs]);
  };
  await Promise.all([play("near", 0), play("far", 200)]);
});

test("every command is answered, with the cause of a refusal", async (t) => {
  const game = await startMeadow(t, { args: ["--hz", "240"], set: { frame_hz: 240 } });
  const ann = await game.join("ann");
  const far = await game.spawn({ Position: { x: 500 } });
  const shout = ann.schema.commands.find(({ name }) => name === "Shout");
  assert.equal(await ann.ask("Earn", { amount: 5 }), null);
  assert.equal(await ann.ask("Earn", { amount: 13 }), "unlucky");
  assert.match(await ann.ask("Earn", { amount: 101 }), /amount is 101, outside 1 to 100/);
  assert.match(await ann.ask("Earn", Buffer.alloc(1)), /4 bytes, not 1/);
  assert.match(await ann.ask("Eanr", Buffer.alloc(0)), /no command 'Eanr'; did you mean 'Earn'/);
  assert.match(await ann.ask("é".repeat(40).replace("é", "e"), Buffer.alloc(0)), /no command/);
  assert.match(await ann.ask("Shout", pack(shout, { text: [0xff] })), /not UTF-8/);
  assert.match(await ann.ask("Shout", { text: "12345678" }), /over 7 bytes/);
  assert.equal(await ann.ask("Poke", { target: far }), await ann.ask("Poke", { target: far + 999 }));
  assert.match(ann.results.messages.at(-1).error, /not in view/);
  assert.deepEqual([ann.self.Purse.gold, (await game.get(far, "Position")).x], [5, 500]);
});

test("a command runs once across a resume", async (t) => {
  const game = await paused(t);
  const first = await game.join("ann");
  first.command("Earn", { amount: 5 });
  first.command("Earn", { amount: 13 });
  await game.step(1, first);
  first.command("Earn", { amount: 20 });
  await first.flush();
  first.socket.terminate();

  const second = await game.join("ann");
  for (const [index, amount] of [5, 13, 20].entries()) second.command("Earn", { amount }, index + 1);
  await game.step(1, second);
  assert.deepEqual(
    second.results.messages.map(({ error }) => error),
    [null, "unlucky", null],
  );
  assert.equal(second.self.Purse.gold, 25);

  for (let id = 4; id < 70; id++) second.command("Earn", { amount: 1 }, id);
  await second.flush();
  assert.equal((await second.ended()).reason, "flood");
});

test("`tickwire bots` plays, reports and leaves", async (t) => {
  const game = await startMeadow(t, { set: { critters: 200, churn: 5 } });
  const args = ["bots", "--url", game.url, "--count", "40", "--seconds", "0.5", "--world", "meadow"];
  const env = { TICKWIRE_TICKET_SECRET: SECRET };
  const report = JSON.parse((await run([...args, "--json"], { env })).stdout);
  assert.deepEqual([report.playing, report.joins, report.disconnects], [40, 40, 0]);
  assert(report.frames > 0 && report.entities_in_view >= 20 && report.bytes_per_frame > 50 && report.inputs > 0);
  await until(async () => (await game.visits()).leaves === 40);
  const metrics = await game.server.metrics();
  assert(metrics.tickwire_play_inputs_total > 0);
  assert.equal(metrics['tickwire_play_inputs_dropped_total{reason="invalid"}'], 0);

  const churned = await run([...args, "--stay-seconds", "0.1"], { env });
  assert.match(churned.stdout, /round trip +median [\d.]+ ms.*\n(.*\n)+drops/);
  assert((await game.visits()).joins > 80);
  const returned = JSON.parse((await run([...args, "--json", "--reconnect", "--checking", "0"], { env })).stdout);
  assert.deepEqual([returned.reconnected, returned.disconnects], [40, 0]);
  assert(returned.reconnect_seconds > 0 && returned.entities_in_view >= 20);
  assert(returned.bots_busy > 0 && returned.bots_were_limit === returned.bots_busy > 0.85);
  const refused = await run(args);
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /no bot could join .*needs a ticket/);
});
