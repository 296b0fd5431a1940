// Each kind of breakpoint stops where it should, and names the system at fault.
import assert from "node:assert/strict";
import test from "node:test";
import { assertHas, assertRefused, startLab } from "../support/lab.mjs";
import { until } from "../support/server.mjs";

const run = (lab, ticks = 50) => lab.call("frame.step", { ticks });

test("one on a system or a group stops before it, once a tick", async (t) => {
  const lab = await startLab(t);
  const { id } = await lab.call("break.add", { system: "Glitch" });
  for (const tick of [0, 1, 2]) {
    const info = await run(lab);
    assertHas(info, { tick, paused: true, next_system: "Glitch" });
    assertHas(info.stopped, { break: id, system: "Glitch" });
  }
  assertHas((await lab.call("break.list")).breakpoints[0], { id, kind: "system", system: "Glitch", hits: 3 });
  await lab.call("break.remove", { id });
  await lab.call("break.add", { system: "Harm" });
  assertHas(await run(lab), { tick: 2, next_system: "Sicken" });
  assertHas(await run(lab), { tick: 3, next_system: "Sicken" });
});

test("one on a tick pauses a running world when that tick is complete", async (t) => {
  const lab = await startLab(t, { args: ["--hz", 1000] });
  const { id } = await lab.call("break.add", { tick: 20 });
  const events = await lab.stream("events", { hz: 100 });
  await lab.call("frame.resume");
  await events.next(({ data }) => data.events.some(({ kind }) => kind === "break"));
  const info = await lab.call("world.info");
  assertHas(info, { tick: 20, paused: true, next_system: null });
  assert.equal(info.stopped.break, id);
  assertHas(await run(lab, 5), { tick: 25, stopped: null });
});

test("NaN is caught after the system that made it, though a later one hides it", async (t) => {
  const lab = await startLab(t, { args: ["--hz", 1000] });
  await lab.spawn({ Position: { y: "NaN" }, Velocity: { x: 1 } }, { count: 300 });
  const entity = await lab.spawn({ Velocity: { y: 0.71 } }, { name: "drone" });
  const { id } = await lab.call("break.add", { nan: true });
  assertHas(await run(lab, 5), { tick: 5, stopped: null });

  await lab.call("entity.add", { entity, components: { Glitched: {} } });
  await lab.call("frame.resume");
  const { stopped, next_system } = await until(async () => {
    const info = await lab.call("world.info");
    return info.paused && info;
  });
  assert.equal(next_system, "Move");
  assert.deepEqual(stopped, {
    break: id,
    reason: "Velocity.y is NaN on drone",
    system: "Glitch",
    via_command: false,
    entity,
    name: "drone",
    component: "Velocity",
    field: "y",
    before: 0.71,
    after: "NaN",
  });
  assertHas((await run(lab)).stopped, { system: "Glitch", before: 0.5 });
});

test("a predicate stops once for each entity that comes to meet it", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Health: { hp: 1 }, Lazy: {} });
  const first = await lab.spawn({ Health: { hp: 15 }, Poison: { amount: 2 } });
  const second = await lab.spawn({ Health: { hp: 30 }, Poison: { amount: 2 } });
  await lab.call("break.add", { where: "Health.hp < 10" });
  const fault = { system: "Sicken", via_command: false, component: "Health", field: "hp" };
  assertHas((await run(lab)).stopped, { ...fault, entity: first, before: 11, after: 9 });
  assertHas((await run(lab)).stopped, { ...fault, entity: second, before: 10, after: 8 });
  assertHas(await run(lab), { stopped: null });
  await lab.call("entity.set", { entity: first, components: { Health: { hp: 10 } } });
  assertHas((await run(lab)).stopped, { ...fault, entity: first, before: 10, after: 8 });
});

test("a write through a command is laid to the system that recorded it", async (t) => {
  for (const spec of [{ where: "Health.hp == 1" }, { entity: "hero", component: "Health", field: "hp" }]) {
    const lab = await startLab(t);
    await lab.spawn({ Health: { hp: 5 }, Doomed: {} });
    const entity = await lab.spawn({ Health: { hp: 90 }, Curse: { amount: 1 }, Lazy: {} }, { name: "hero" });
    await lab.spawn({ Tally: {} });
    await lab.call("break.add", spec);
    const info = await run(lab);
    assert.equal(info.last_system, "EndSimulation");
    assertHas(info.stopped, { system: "Hex", via_command: true, entity, field: "hp", before: 90, after: 1 });
    assertHas(await run(lab), { stopped: null });
  }
});

test("a predicate is also met by an entity that a command creates", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Tally: {} });
  await lab.call("break.add", { where: "Letter" });
  const { stopped } = await run(lab);
  assertHas(stopped, { system: "Send", via_command: true, entity: (await lab.ids("Letter"))[0] });
});

test("a field's watch ignores other fields, moves and clients", async (t) => {
  const lab = await startLab(t);
  const entity = await lab.spawn({ Position: {}, Velocity: { x: 1 }, Health: { hp: 5 } });
  await lab.call("break.add", { entity, component: "Position", field: "y" });
  await lab.call("break.add", { entity, component: "Health" });
  await lab.call("entity.add", { entity, components: { Boss: {}, Position: { y: 3 } } });
  assertHas(await run(lab, 3), { tick: 3, stopped: null });
  await lab.call("entity.add", { entity, components: { Poison: { amount: 1 } } });
  assertHas((await run(lab)).stopped, {
    system: "Sicken",
    before: { hp: 5, attacker: 0 },
    after: { hp: 4, attacker: 0 },
  });
});

test("destruction is caught, also of a linked entity and of one that leaves a remnant", async (t) => {
  const lab = await startLab(t);
  for (const name of ["plain", "remnant", "part"]) {
    const entity = await lab.spawn(name === "remnant" ? { Grave: {} } : {}, { name });
    const owner = name === "part" ? await lab.spawn({ Linked: [{ entity }] }) : entity;
    const { id } = await lab.call("break.add", { entity: name, on: "destroy" });
    assertHas(await run(lab, 2), { stopped: null });
    await lab.call("entity.add", { entity: owner, components: { Doomed: {} } });
    assertHas((await run(lab)).stopped, { break: id, system: "Reap", via_command: true, entity, name });
  }
});

test("a wrong breakpoint is refused", async (t) => {
  const lab = await startLab(t);
  const entity = await lab.spawn({ Health: {} });
  await run(lab, 3);
  for (const [params, kind, message] of [
    [{}, "invalid", /one of/],
    [{ system: "Move", nan: true }, "invalid", /one of/],
    [{ entity }, "invalid", /one of/],
    [{ component: "Health" }, "invalid", /one of/],
    [{ tick: 3 }, "invalid", /has passed/],
    [{ system: "Muve" }, "not_found", /'Move'/],
    [{ where: "Health.hp <" }, "invalid", /column 12/],
    [{ entity, component: "Health", field: "hq" }, "not_found", /'hp'/],
    [{ entity: entity + 1, on: "destroy" }, "not_found", /dead/],
  ])
    await assertRefused(lab, "break.add", params, kind, message);
  await assertRefused(lab, "break.remove", { id: 9 }, "not_found", /no breakpoint 9/);
  assert.deepEqual(await lab.call("break.list"), { breakpoints: [] });
  for (let count = 0; count < 8; count++) await lab.call("break.add", { nan: true });
  await assertRefused(lab, "break.add", { nan: true }, "limit", /8 of them/);
});

test("breakpoints and streams carry over into a new epoch", async (t) => {
  const lab = await startLab(t);
  const entity = await lab.spawn({ Health: { hp: 12 }, Poison: { amount: 1 } });
  const { id } = await lab.call("break.add", { where: "Health.hp < 10" });
  await lab.call("break.add", { entity, on: "destroy" });
  const rows = await lab.stream("query", { query: "Health", hz: 1000 });
  await rows.next();
  await lab.call("world.reload");
  assert.equal((await rows.next(({ reset }) => reset)).data.upsert[0].entity, entity);
  assert.equal((await lab.call("break.list")).breakpoints.length, 2);
  assertHas((await run(lab)).stopped, { break: id, system: "Sicken", after: 9 });
});
