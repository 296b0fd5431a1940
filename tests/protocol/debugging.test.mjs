// What the debugger needs of the server in order to show nothing old or false.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, assertRefused } from "../support/lab.mjs";
import { startServer, testModule, until } from "../support/server.mjs";

const start = async (t, module, ...args) => (await startServer(t, [module, "--paused", ...args])).connect();
const CLOCKWORK = testModule("clockwork");

test("a dated stream gives each message's moment, and speaks of a new one though nothing else is new", async (t) => {
  const client = await start(t, CLOCKWORK);
  const params = { query: "Lamp", select: [], hz: 1000 };
  const [dated, plain] = [
    await client.stream("query", { ...params, dated: true }),
    await client.stream("query", params),
  ];
  const first = await client.call("world.info");
  assertHas(await dated.next(), { epoch: 1, tick: 0, version: first.version, reset: true, same: false });
  await plain.next();

  await client.call("entity.set", { entity: "gear-0", components: { Gear: { mark: 1 } } });
  const { version } = await client.call("world.info");
  assertHas(await dated.next(), { epoch: 1, tick: 0, version, edits: 1, same: true, data: null });
  await client.call("system.enable", { system: "Fade", enabled: false });
  assertHas(await dated.next(), { version, edits: 2, same: true });
  await client.call("entity.destroy", { entity: "hub" });
  assertHas(await dated.next(), { edits: 3, same: false });
  assertHas(await plain.next(), { seq: 1, version: undefined, same: undefined });
});

test("the chunks stream says which versions are how many ticks old, as far back as its world has run", async (t) => {
  const client = await start(t, CLOCKWORK);
  const ages = async () => (await (await client.stream("chunks")).next()).data.ages;
  assert.deepEqual(await ages(), []);
  const versions = [];
  for (const ticks of [15, 9, 1]) {
    versions.unshift((await client.call("world.info")).version);
    await client.call("frame.step", { ticks });
  }
  assert.deepEqual(
    await ages(),
    [1, 10, 25].map((ticks, at) => ({ ticks, version: versions[at] })),
  );
  await client.call("world.reload");
  assert.deepEqual(await ages(), []);
});

test("a frame's processor time includes what was served since the tick before", async (t) => {
  const client = await start(t, "mystery", "--hz", 10, "--workers", 1, "--history-mb", 0);
  const stream = await client.stream("frames");
  await client.call("frame.step");
  await client.call("frame.resume");
  const frames = () => stream.messages.flatMap(({ data }) => data.frames);
  await until(() => frames().length > 3);
  assert.deepEqual(
    frames()
      .slice(0, 3)
      .map(({ cpu_us }) => cpu_us > 0),
    [false, false, true],
  );
  await until(async () => {
    await client.call("query.run", { select: ["*"], limit: 500 });
    return frames().some(({ cpu_us, duration_us }) => cpu_us > duration_us + 3000);
  });
});

test("a query takes ids as the debugger writes them", async (t) => {
  const client = await start(t, CLOCKWORK);
  const names = async (query) => (await client.call("query.run", { query })).rows.map(({ name }) => name).join();
  assert.equal(await names("Parent.entity == #4"), "left,right");
  assert.equal(await names("#0 | #1v1 | #2v2"), "gear-0,gear-1");
  assert.equal(await names("Lamp, !#4"), "");
  assert.equal(await names("Parent.entity != none"), "left,right");
  await client.call("entity.rename", { entity: "hub", name: "none" });
  assert.equal(await names("Parent.entity == none"), "left,right");
  for (const query of ["#", "#4v", "#4294967296", "entity == #1v2097152", "#99999999999999999999999"]) {
    await assertRefused(client, "query.run", { query }, "invalid", /^column \d+: expected an entity, such as #12/);
  }
  await assertRefused(client, "query.run", { query: "Gear.mark == #4" }, "invalid", /expected a value/);
});

test("entity.set writes some fields of some elements of a buffer", async (t) => {
  const client = await start(t, "mystery");
  const set = (Waypoint) => ({ entity: "player", components: { Health: { hp: 1 }, Waypoint } });
  const read = async () => (await client.call("entity.get", { entity: "player" })).components;
  await assertRefused(client, "entity.set", set({ 3: { x: 1 } }), "not_found", /player has no Waypoint\[3\]/);
  await assertRefused(client, "entity.set", set({ x: 1 }), "invalid", /'x' is not an index/);
  await assertRefused(client, "entity.set", set({ 4000000000: {} }), "limit", /MiB of buffers/);
  await assertRefused(client, "entity.add", set({ 0: { x: 1 } }), "invalid", /an array of elements/);
  assert.equal((await read()).Health.hp, 100);
  await client.call("entity.set", set({ 1: { x: 5 }, 0: { y: 6 } }));
  assert.deepEqual((await read()).Waypoint, [
    { x: 20, y: 6 },
    { x: 5, y: 20 },
    { x: -20, y: 0 },
  ]);
});

test("entity.get tells a remnant from an entity, and an edit's event says what it touched", async (t) => {
  const client = await start(t, CLOCKWORK);
  await client.call("frame.step");
  const { entity, destroyed } = await client.call("entity.get", { entity: "left" });
  await client.call("entity.destroy", { entity });
  assert.deepEqual([destroyed, (await client.call("entity.get", { entity })).destroyed], [undefined, true]);

  await client.call("system.enable", { system: "Fade", enabled: false });
  await client.call("entity.set", { entity: "hub", components: { Gear: {}, Lamp: {} } });
  await client.call("entity.remove", { entity: "hub", components: ["Lamp"] });
  const { events } = (await (await client.stream("events")).next()).data;
  assert.deepEqual(
    events.slice(-4).map(({ system, detail }) => [system, detail]),
    [undefined, "Fade off", "Gear Lamp", "Lamp"].map((detail) => [detail === "Fade off" ? "Fade" : undefined, detail]),
  );
});

test("world.problems says how many ticks it watched, and leaves out systems that have ceased to run", async (t) => {
  const client = await start(t, "mystery");
  const eroding = async () => (await client.call("world.problems")).problems.find(({ system }) => system === "Erode");
  await client.call("frame.step_system");
  assert.equal((await client.call("world.problems")).ticks, 0);
  await client.call("frame.resume");
  assert.deepEqual((await eroding()).affects, ["Minimap"]);
  await client.call("system.enable", { system: "Minimap", enabled: false });
  assert.deepEqual((await eroding()).affects, []);
  await client.call("system.enable", { system: "Rules", enabled: false });
  assert.equal(await eroding(), undefined);
});

for (const [module, ...args] of [["swarm", "--set", "entities=2000"], ["arena"], ["mystery"]]) {
  test(`a trace of ${module} names every system that ran`, async (t) => {
    const client = await start(t, module, "--workers", 2, ...args);
    await client.call("frame.step", { ticks: 59 });
    const { traceEvents } = await client.call("schedule.trace");
    await client.call("frame.step");
    const named = new Set(traceEvents.map(({ args }) => args.system));
    const { systems } = await client.call("system.list");
    const missing = systems.filter(({ name, kind, skipped }) => kind === "system" && !skipped && !named.has(name));
    assert.deepEqual(missing, []);
    for (const whole of traceEvents.filter(({ name }) => name.includes(" + "))) {
      const shares = traceEvents.slice(traceEvents.indexOf(whole) + 1).slice(0, whole.name.split(" + ").length);
      assert.equal(shares.map(({ name }) => name).join(" + "), whole.name);
      assert.ok(shares.at(-1).ts + shares.at(-1).dur <= whole.ts + whole.dur + 0.01);
    }
  });
}
