// Why a system runs, skips an entity or waits for another.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, startLab } from "../support/lab.mjs";

test("system.list has the order, the access and the last tick of each system", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Position: {}, Velocity: {} }, { count: 200 });
  await lab.spawn({ Position: {}, Velocity: {}, Golden: {} });
  await lab.call("frame.step");
  const { systems } = await lab.call("system.list");
  const named = Object.fromEntries(systems.map((system) => [system.name, system]));
  assertHas(named.Move, {
    group: "Simulation",
    depth: 1,
    writes: ["Position"],
    entities: 200,
    chunks: 2,
    skipped: null,
  });
  assert.ok(named.Move.reads.includes("Velocity") && named.Move.last_version > 0);
  assert.match(named.Move.order_reason, /Glitch/);
  assert.match(named.BossAI.skipped, /Boss/);
  assertHas(named.Harm, { kind: "group" });
  assert.equal(systems[systems.indexOf(named.Harm) + 1].name, "Sicken");
  for (const { text } of systems.flatMap((system) => system.queries))
    await lab.call("query.run", { query: text, limit: 0 });
  assert.equal((await lab.ids(named.Move.queries[0].text)).length, 200);
});

test("system.explain names what keeps an entity out", async (t) => {
  const lab = await startLab(t);
  const mover = { Position: {}, Velocity: {} };
  const quiet = await lab.spawn({ Health: {}, Shield: {} });
  const unshielded = await lab.spawn({ Health: {}, Shield: {} });
  await lab.call("entity.enable", { entity: unshielded, component: "Shield", enabled: false });
  await lab.call("frame.step");
  for (const [system, entity, clause, component] of [
    ["Move", await lab.spawn({ ...mover, Stunned: {} }), "none", "Stunned"],
    ["Move", await lab.spawn({ Position: {} }), "all", "Velocity"],
    ["Move", await lab.spawn({ ...mover, Golden: {} }), "write_group", "Golden"],
    ["Move", await lab.spawn({ ...mover, Disabled: {} }), "hidden", "Disabled"],
    ["Notice", unshielded, "enable_bit", "Shield"],
  ]) {
    const { matches, queries } = await lab.call("system.explain", { system, entity });
    assert.equal(matches, false);
    assert.deepEqual(queries[0].excluded_by, { clause, component });
    assert.match(queries[0].reason, new RegExp(component));
    const verdict = (await lab.call("entity.explain", { entity })).systems.find((each) => each.system === system);
    assertHas(verdict, { matches: false, reason: queries[0].reason });
  }
  const notice = () => lab.call("system.explain", { system: "Notice", entity: quiet });
  assert.equal((await notice()).queries[0].excluded_by.clause, "changed");
  assert.equal((await lab.call("chunk.list", { system: "Notice" })).total, 0);
  await lab.call("entity.set", { entity: quiet, components: { Health: { hp: 1 } } });
  const { matches, queries } = await notice();
  assert.equal(matches, true);
  assertHas(queries[0].changed_by[0], { component: "Health", chunks: 1 });
  assert.equal((await lab.call("chunk.list", { system: "Notice" })).total, 1);
});

test("system.explain says why a system did not run", async (t) => {
  const lab = await startLab(t);
  const explain = (system) => lab.call("system.explain", { system });
  assertHas(await explain("Move"), { ran: false, reason: "it has not run yet", matches: null });
  await lab.call("system.enable", { system: "Harm", enabled: false });
  await lab.call("frame.step");
  assertHas(await explain("Move"), { ran: true });
  assertHas(await explain("Harm"), { ran: false, reason: "it is disabled" });
  for (const [system, cause] of [
    ["BossAI", /Boss/],
    ["Hex", /Harm/],
  ]) {
    const { ran, reason } = await explain(system);
    assert.equal(ran, false);
    assert.match(reason, cause);
  }
});

for (const state of ["running", "paused"]) {
  test(`the schedule, its trace and its problems are found in a ${state} world`, async (t) => {
    const lab = await startLab(t, { args: ["--hz", 500] });
    await lab.spawn({ Position: {}, Velocity: {}, Glitched: {}, Health: {}, Lazy: {} }, { count: 3000 });
    await lab.spawn({ Tally: {} });
    if (state === "running") await lab.call("frame.resume");

    const { jobs, edges, spans, sync_points, ambiguities, workers } = await lab.call("schedule.get");
    const edge = edges.find(({ cause }) => cause === "Move waits for Glitch, which writes Velocity");
    assert.ok(edge, JSON.stringify(edges));
    assert.deepEqual([jobs[edge.from].system, jobs[edge.to].system, edge.component], ["Glitch", "Move", "Velocity"]);
    assert.ok(jobs[edge.from].end_us <= jobs[edge.to].start_us);
    const usual = await lab.call("schedule.get", { fused: true });
    assert.ok(usual.jobs.some(({ system, fused }) => system === "Glitch" && fused === 2));
    assert.ok(jobs.some(({ critical }) => critical));
    assert.ok(spans.length > 0 && spans.every(({ job, worker }) => job < jobs.length && worker < workers));
    assert.ok(sync_points.some(({ system }) => system === "EndSimulation"));
    assert.ok(ambiguities.some(({ first, second }) => first === "Sicken" && second === "Idle"));

    const { traceEvents } = await lab.call("schedule.trace", { ticks: 3 });
    const ticks = traceEvents.filter(({ name }) => name === "tick");
    assert.deepEqual(
      ticks.map(({ args }) => args.tick - ticks[0].args.tick),
      [0, 1, 2],
    );
    assert.ok(ticks[1].ts + 0.01 >= ticks[0].ts + ticks[0].dur);
    assert.ok(traceEvents.some(({ ph, args }) => ph === "X" && args.system === "Mask"));

    const { problems } = await lab.call("world.problems");
    assertHas(
      problems.find(({ system, kind }) => system === "Idle" && kind === "idle_write"),
      { component: "Health", affects: ["Notice"] },
    );
    assert.ok(!problems.some(({ system, kind }) => system === "Mask" && kind === "idle_write"));
    if (state === "paused") assert.equal((await lab.call("world.info")).tick, 0);
  });
}
