// The clock, pausing, stepping, and what a step changed.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, assertRefused, startLab } from "../support/lab.mjs";
import { until } from "../support/server.mjs";

/** Steps up to that system, and gives the result of its step. */
async function stepThrough(lab, system, params = { diff: true }) {
  for (let steps = 0; steps < 30; steps++) {
    const result = await lab.call("frame.step_system", params);
    if (result.system === system) return result;
  }
  assert.fail(`${system} never ran`);
}

test("a tick run whole, by systems, or under breakpoints gives the same world", async (t) => {
  const labs = await Promise.all([startLab(t), startLab(t), startLab(t)]);
  for (const lab of labs)
    await lab.spawn({ Health: {}, Restless: {}, Position: {}, Velocity: { x: 1 } }, { count: 600 });
  await labs[0].call("frame.step", { ticks: 6 });
  await until(async () => (await labs[1].call("frame.step_system", { diff: true, limit: 1 })).tick === 6);
  await labs[2].call("break.add", { nan: true });
  await labs[2].call("break.add", { where: "Health.hp < 0" });
  await labs[2].call("frame.step", { ticks: 6 });
  const [whole, ...others] = await Promise.all(labs.map((lab) => lab.state()));
  for (const other of others) assert.deepEqual(other, whole);
});

test("a step skips groups and idle systems, and frame.step finishes a part-run tick", async (t) => {
  const lab = await startLab(t);
  assertHas(await lab.call("world.info"), { name: "lab", tick: 0, paused: true, next_system: null, stopped: null });
  assertHas(await lab.call("frame.step_system"), { tick: 0, system: "Glitch", next_system: "Move" });
  assertHas(await lab.call("frame.step", { ticks: 2 }), { tick: 2, paused: true, next_system: null });
  await lab.call("system.enable", { system: "Mask", enabled: false });
  const ran = [];
  await until(async () => {
    const { system, tick } = await lab.call("frame.step_system");
    return ran.push(system) && tick === 3;
  });
  assert.deepEqual(ran, ["Glitch", "Move", "Sicken", "Hex", "Reap", "ReapAgain", "Idle", "Notice"]);
});

test("a system's diff has its fields, its commands and its idle stamps", async (t) => {
  const lab = await startLab(t);
  const mover = await lab.spawn({ Position: { x: 1 }, Velocity: { x: 2 } }, { name: "mover" });
  await lab.spawn({ Position: {}, Velocity: {} });
  const cursed = await lab.spawn({ Health: { hp: 9 }, Curse: { amount: 1 }, Lazy: {} });
  const doomed = await lab.spawn({ Doomed: {}, Shield: { amount: 3 } }, { name: "goner" });
  await lab.spawn({ Tally: {} });

  const change = { kind: "set", entity: mover, name: "mover", system: "Move", component: "Position", field: "x" };
  assertHas(await stepThrough(lab, "Move"), {
    changes: [{ ...change, before: 1, after: 3 }],
    changes_total: 1,
    commands: [],
  });
  const command = { system: "Hex", op: "set", entity: cursed, component: "Health" };
  assertHas(await stepThrough(lab, "Hex"), { changes: [], commands: [command] });
  assertHas(await stepThrough(lab, "Idle"), {
    changes: [],
    stamped: [{ component: "Health", chunks: 1, unchanged: 1 }],
  });

  const { changes, commands } = await stepThrough(lab, "EndSimulation");
  const byKind = Object.fromEntries(changes.map((each) => [each.kind, each]));
  assert.equal(changes.length, 3);
  assertHas(byKind.set, { entity: cursed, system: "Hex", field: "hp", before: 9, after: 1 });
  assertHas(byKind.destroy, {
    entity: doomed,
    name: "goner",
    system: "Reap",
    before: { Doomed: {}, Shield: { amount: 3 } },
  });
  assertHas(byKind.create, { system: "Send", after: { Letter: {} } });
  assert.deepEqual(
    commands.map(({ system, error }) => [system, error]),
    [
      ["Hex", undefined],
      ["Reap", undefined],
      ["ReapAgain", "dead_entity"],
      ["Send", undefined],
    ],
  );
});

test("replaying each diff on a copy of the rows gives the world", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Health: {}, Restless: {} }, { count: 350 });
  await lab.spawn({ Health: {}, Restless: {}, Stunned: {} }, { count: 350 });
  const rows = async () =>
    new Map((await lab.call("query.run", { select: ["*"] })).rows.map((row) => [row.entity, row.components]));
  const copy = await rows();
  const kinds = new Set();
  for (let tick = 0; tick < 12; ) {
    const step = await lab.call("frame.step_system", { diff: true });
    tick = step.tick;
    for (const { kind, entity, component, field, before, after } of step.changes) {
      kinds.add(kind);
      if (kind === "set") assert.equal(copy.get(entity)[component][field], before);
      if (kind === "set") copy.get(entity)[component][field] = after;
      else if (kind === "add") copy.get(entity)[component] = after;
      else if (kind === "remove") delete copy.get(entity)[component];
      else if (kind === "create") copy.set(entity, after);
      else copy.delete(entity);
    }
  }
  assert.deepEqual(copy, await rows());
  assert.deepEqual([...kinds].sort(), ["add", "create", "destroy", "remove", "set"]);
});

test("a long diff is cut at its limit, and says so", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Position: {}, Velocity: { x: 1 } }, { count: 500 });
  const { changes, changes_total } = await stepThrough(lab, "Move", { diff: true, limit: 10 });
  assert.deepEqual([changes.length, changes_total], [10, 500]);
});

test("a pause between a producer and its consumer loses nothing, and is not made up for", async (t) => {
  const hz = 1000;
  const lab = await startLab(t, { args: ["--hz", hz] });
  const tally = await lab.spawn({ Tally: {} });
  await lab.call("frame.resume");
  await stepThrough(lab, "Send", {});
  const { tick: pausedAt } = await lab.call("world.info");
  const heartbeat = await lab.stream("frames");
  await heartbeat.next(({ seq }) => seq >= 2);

  const resumedAt = performance.now();
  await lab.call("frame.resume");
  await until(async () => (await lab.call("world.info")).tick > pausedAt + 3);
  const { tick } = await lab.call("frame.pause");
  assert.ok(tick - pausedAt <= ((performance.now() - resumedAt) * hz) / 1000 + 2, "no burst of ticks");
  assert.equal((await lab.get(tally)).Tally.amount, tick);
  assert.equal((await heartbeat.next(({ data }) => data.frames.at(-1)?.tick === tick)).data.epoch, 1);
});

/** Runs until that many ticks are done or dropped. Gives their number, and bounds on the seconds that it took. */
async function measurePace(lab, wanted) {
  const dropped = async () => (await lab.server.metrics()).tickwire_ticks_dropped_total;
  const before = performance.now();
  await lab.call("frame.resume");
  const started = performance.now();
  await until(async () => (await lab.call("world.info")).tick + (await dropped()) >= wanted);
  const ending = performance.now();
  const { tick } = await lab.call("frame.pause");
  const most = (performance.now() - before) / 1000;
  return { tick, dropped: await dropped(), least: (ending - started) / 1000, most };
}

test("the tick count tracks the wall clock when each tick's work takes half the step", async (t) => {
  const lab = await startLab(t, { args: ["--hz", 100] });
  await lab.spawn({ Load: { amount: 5000 } });
  const { tick, dropped, least, most } = await measurePace(lab, 100);
  assert.ok(tick + dropped <= most * 100 + 2, `${tick} ticks in ${most} s`);
  assert.ok(tick + dropped >= least * 100 - 20, `${tick} ticks in ${least} s`);
});

test("a world that cannot keep up drops ticks, counts them, and still answers", async (t) => {
  const lab = await startLab(t, { args: ["--hz", 1000] });
  await lab.spawn({ Load: { amount: 5000 } });
  const { tick, dropped } = await measurePace(lab, 200);
  assert.ok(dropped > tick, `${dropped} dropped, ${tick} run`);
  assert.equal((await lab.server.metrics()).tickwire_tick_overruns_total, tick);
});

test("the speed changes the pace, but not the world", async (t) => {
  const [fast, stepped] = await Promise.all([startLab(t, { args: ["--hz", 1] }), startLab(t, { args: ["--hz", 1] })]);
  for (const lab of [fast, stepped]) await lab.spawn({ Position: {}, Velocity: { x: 1 } });
  assertHas(await fast.call("frame.speed", { factor: 1000 }), { speed: 1000, hz: 1 });
  await fast.call("break.add", { tick: 100 });
  await fast.call("frame.resume");
  await until(async () => (await fast.call("world.info")).paused);
  await stepped.call("frame.step", { ticks: 100 });
  assert.deepEqual(await fast.state(), await stepped.state());
});

test("a long frame.step lets others in, and ends by a pause or by cancelling", async (t) => {
  const lab = await startLab(t);
  const other = await lab.server.connect();
  const stepping = lab.call("frame.step", { ticks: 1e9 });
  await until(async () => (await other.call("world.info")).tick > 0);
  await assertRefused(other, "frame.step_system", {}, "conflict", /under way/);
  const { tick } = await other.call("frame.pause");
  assertHas(await stepping, { tick, paused: true });

  const request = lab.request("frame.step", { ticks: 1e9 });
  const cancelled = lab.exchange(request);
  await lab.others.next(({ method, params }) => method === "rpc.progress" && params.id === request.id);
  await lab.call("rpc.cancel", { id: request.id });
  assert.equal((await cancelled).error.data.kind, "cancelled");
});

test("a game can end its own server", async (t) => {
  const lab = await startLab(t);
  lab.server.mayFail = true;
  await lab.spawn({ Quitter: {} });
  await lab.call("frame.resume");
  const { status, stderr } = await lab.server.exited;
  assert.equal(status, 0);
  assert.match(stderr, /Quit: the match is over\n.*asked to shut down/);
});
