// A stream's messages always add up to what the matching request gives, and watching changes nothing.
import assert from "node:assert/strict";
import test from "node:test";
import { isDeepStrictEqual } from "node:util";
import { assertHas, assertRefused, everyItem, randomFrom, startLab, unpack } from "../support/lab.mjs";
import { until } from "../support/server.mjs";

const QUERY = { query: "Health.hp < 12, !Stunned", select: ["Health", "Shield", "Team", "Waypoint"] };

/** The items by key after every message so far; undefined in the middle of an update. */
function mirrorOf({ messages }, key, adapt = (item) => item) {
  const items = new Map();
  for (const [index, { seq, reset, data }] of messages.entries()) {
    assert.deepEqual([seq, reset], [index, index === 0]);
    for (const id of data.remove) assert.ok(items.delete(id));
    for (const item of data.upsert) items.set(item[key], adapt(item, data, items.get(item[key])));
  }
  return messages.at(-1)?.more === false ? items : undefined;
}

function cellsOf(strip, data, old) {
  const runs = strip.runs ? unpack(strip.runs, Float64Array) : [];
  const expand = (at) => runs.flatMap((length, index) => (index % 3 ? [] : Array(length).fill(runs[index + at])));
  const versions = strip.runs ? expand(1) : unpack(strip.versions, Float64Array);
  const authors = strip.runs ? expand(2) : unpack(strip.authors, Uint32Array);
  const byName = (value) =>
    Object.fromEntries(strip.components.map((name, index) => [name, value(index * strip.cells)]));
  const column = (name, Type, kept) => (name in strip ? unpack(strip[name], Type) : old.map((cell) => cell[kept]));
  const [counts, orders] = [
    column("counts", Uint32Array, "count"),
    column("order_versions", Float64Array, "order_version"),
  ];
  return column("ids", Uint32Array, "id").map((id, cell) => ({
    id,
    count: counts[cell],
    order_version: orders[cell],
    versions: byName((at) => versions[at + cell]),
    authors: byName((at) => data.authors[authors[at + cell]]),
  }));
}

/** Opens every topic, and returns a function that gives the mirrors. */
async function watchAll(client, hz, compact = false) {
  const open = (topic, params) => client.stream(topic, { hz, ...params });
  const [archetypes, chunks, systems, rows, world] = await Promise.all([
    open("archetypes"),
    open("chunks", { compact }),
    open("systems"),
    open("query", QUERY),
    open("world"),
    open("events"),
    open("frames"),
    open("query", { query: "Health", fields: ["Health.hp"] }),
    open("chunks", { system: "Notice", width: 2 }),
  ]);
  return () => {
    const byId = mirrorOf(systems, "id");
    return {
      archetypes: [...(mirrorOf(archetypes, "id")?.values() ?? [])],
      chunks: [...(mirrorOf(chunks, "archetype", cellsOf)?.values() ?? [])].flat(),
      systems: byId && systems.messages.findLast(({ data }) => data.order).data.order.map((id) => byId.get(id)),
      rows: mirrorOf(rows, "entity"),
      world: world.messages.at(-1)?.data,
    };
  };
}

async function requestAll(client) {
  const chunks = await everyItem(client, "chunk.list", "chunks");
  return {
    archetypes: await everyItem(client, "archetype.list", "archetypes"),
    chunks: chunks.map(({ id, count, order_version, versions, authors }) => ({
      id,
      count,
      order_version,
      versions,
      authors,
    })),
    systems: await everyItem(client, "system.list", "systems"),
    rows: new Map((await everyItem(client, "query.run", "rows", QUERY)).map((row) => [row.entity, row])),
    world: { ...(await client.call("world.info")), ...(await client.call("break.list")), memory: 0 },
  };
}

async function assertConverges(mirrors, client) {
  const expected = await requestAll(client);
  const actual = () => {
    const all = mirrors();
    return { ...all, world: { ...all.world, memory: 0 } };
  };
  await until(() => isDeepStrictEqual(actual(), expected), "the mirrors", 10_000).catch(() => {});
  assert.deepEqual(actual(), expected);
}

async function churn(lab, random, rounds) {
  for (let round = 0; round < rounds; round++) {
    const query = `Health.hp == ${random(20)}`;
    const [entity] = await lab.ids(`${query}, entity > ${random(600)}`, { select: [] });
    const calls = [
      ["frame.step", { ticks: 1 + random(5) }],
      ["frame.step_system"],
      ["entity.spawn", { count: 1 + random(150), components: { Health: { hp: random(20) }, Restless: {} } }],
      ["entity.destroy", { query }],
      ["entity.add", { query, components: { Waypoint: Array(random(5)).fill({ x: round }) } }],
      ["entity.add", { query, components: { Team: { amount: random(4) } } }],
      ["entity.remove", { query, components: [["Stunned", "Team", "Shield"][random(3)]] }],
      ["entity.enable", { query: `${query}, present(Shield)`, component: "Shield", enabled: random(2) === 0 }],
      ["system.enable", { system: "Harm", enabled: random(2) === 0 }],
      ["world.compact"],
      entity ? ["entity.rename", { entity, name: random(4) ? `e${entity}r${round}` : null }] : ["world.info"],
      entity ? ["entity.enable", { entity, enabled: false }] : ["world.info"],
    ];
    await lab.call(...calls[random(calls.length)]);
  }
}

test("under churn the mirrors of a fast, a slow and a late client equal the requests, and the world is as if unwatched", async (t) => {
  const [lab, unwatched] = await Promise.all([startLab(t), startLab(t)]);
  const [fast, slow, late] = await Promise.all(
    ["msgpack", "json", "json"].map((encoding) => lab.server.connect({ encoding })),
  );
  const mirrors = [await watchAll(fast, 1000, true), await watchAll(slow, 20)];
  const sources = [randomFrom(7), randomFrom(7)];
  for (let stage = 0; stage < 4; stage++) {
    if (stage === 1) slow.socket.pause();
    if (stage === 2) mirrors.push(await watchAll(late, 200));
    await Promise.all([churn(lab, sources[0], 60), churn(unwatched, sources[1], 60)]);
    if (stage === 2) slow.socket.resume();
    await assertConverges(mirrors[0], lab);
  }
  for (const mirror of mirrors) await assertConverges(mirror, lab);
  assert.ok(mirrors[0]().rows.size > 100);
  assert.deepEqual(await lab.state(), await unwatched.state());
});

test("a client that stops reading skips states, and catches up when it reads again", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Position: {}, Velocity: { x: 1 }, Every: {} }, { count: 3000 });
  const stalled = await lab.server.connect();
  const rows = await stalled.stream("query", { query: "Position, Every", hz: 1000 });
  stalled.socket.pause();
  const queued = async () => (await lab.server.metrics()).tickwire_queued_bytes;
  await until(async () => (await lab.call("frame.step")) && (await queued()) > 400_000, "the socket to fill");
  for (let tick = 0; tick < 100; tick++) await lab.call("frame.step");
  assert.ok((await queued()) < 2 << 20);
  const { tick } = await lab.call("world.info");

  stalled.socket.resume();
  const everyRowIsNew = (mirror) => mirror && [...mirror.values()].every((row) => row.components.Position.x === tick);
  await rows.next((message) => message.tick === tick && !message.more && everyRowIsNew(mirrorOf(rows, "entity")));
  assert.ok(
    rows.messages.some(({ more }) => more),
    "a large update spans messages",
  );
  assert.ok(rows.messages.filter(({ more }) => !more).length < tick - 50, "the states in between were not queued");
});

test("a stream sends only what differs, and nothing when nothing does", async (t) => {
  const lab = await startLab(t);
  const { entities } = await lab.call("entity.spawn", { count: 100, components: { Health: {}, Lazy: {} } });
  const rows = await lab.stream("query", { query: "Health", hz: 1000 });
  const one = await lab.stream("query", { entity: entities[3], hz: 1000 });
  assert.equal((await rows.next()).data.upsert.length, 100);
  assert.deepEqual((await one.next()).data.upsert[0].components, { Health: { hp: 0, attacker: 0 }, Lazy: {} });
  await lab.call("frame.step", { ticks: 5 });
  await lab.call("entity.set", { entity: entities[9], components: { Health: { hp: 1 } } });
  assert.deepEqual(
    (await rows.next()).data.upsert.map(({ entity }) => entity),
    [entities[9]],
  );
  await lab.call("entity.destroy", { entity: entities[3] });
  for (const stream of [rows, one]) assertHas((await stream.next()).data, { upsert: [], remove: [entities[3]] });
});

test("a client that comes back, or joins an old world, gets the present in its first update", async (t) => {
  const lab = await startLab(t);
  const entity = await lab.spawn({ Team: { amount: 1 } });
  const away = await lab.server.connect();
  await (await away.stream("query", { query: "Team" })).next();
  await away.close();
  await lab.call("entity.set", { entity, components: { Team: { amount: 2 } } });
  await lab.call("frame.step", { ticks: 20_000 });
  const back = await lab.server.connect();
  const first = await (await back.stream("query", { query: "Team" })).next();
  assertHas(first, { seq: 0, reset: true, more: false, tick: 20_000 });
  assert.equal(first.data.upsert[0].components.Team.amount, 2);
  await until(async () => (await lab.server.metrics()).tickwire_streams === 1, "the old stream to go");
});

test("many archetypes arrive in parts, and then as packed counts", async (t) => {
  const lab = await startLab(t);
  const types = Array.from({ length: 450 }, (_, index) => ({ name: `T${index}`, kind: "tag" }));
  await lab.call("world.import", {
    scene: { version: 1, types, entities: types.map(({ name }) => ({ components: { [name]: {} } })) },
  });
  const { total } = await lab.call("archetype.list");
  const streams = await Promise.all(
    ["archetypes", "chunks"].map((topic) => lab.stream(topic, { compact: true, hz: 1000 })),
  );
  for (const stream of streams) await stream.next(({ more }) => !more);
  assert.ok(streams.every(({ messages }) => messages.length > 2));
  assert.deepEqual([mirrorOf(streams[0], "id").size, mirrorOf(streams[1], "archetype").size], [total, total]);
  const { archetype } = await lab.call("entity.get", { entity: await lab.spawn({ T7: {} }, { count: 130 }) });
  assert.deepEqual(unpack((await streams[0].next()).data.counts, Uint32Array), [archetype, 131, 2]);
});

test("chunks can be cut to a range and bucketed, and systems packed", async (t) => {
  const lab = await startLab(t, { encoding: "msgpack" });
  const { entities } = await lab.call("entity.spawn", { count: 1280, components: { Health: {}, Shield: {} } });
  await lab.call("frame.step");
  await lab.call("entity.set", { entity: entities[128 * 6], components: { Health: {} } });
  const { archetype, versions } = await lab.call("entity.get", { entity: entities[128 * 6] });
  const { data } = await (
    await lab.stream("chunks", { archetype, first: 2, count: 7, width: 3, system: "Notice" })
  ).next();
  const cells = cellsOf(data.upsert[0], data);
  assert.deepEqual(
    cells.map(({ count }) => count),
    [256, 256, 384],
  );
  assert.equal(cells[2].versions.Health, versions.Health);
  assert.deepEqual(unpack(data.upsert[0].passes, Uint8Array), [0, 0, 1]);

  const systems = await lab.stream("systems", { packed: true, hz: 1000 });
  const notice = (await systems.next()).data.upsert.findIndex(({ name }) => name === "Notice");
  await lab.call("frame.step");
  const { upsert, stats } = (await systems.next()).data;
  assert.deepEqual(upsert, []);
  assert.deepEqual(
    [unpack(stats.entities, Uint32Array)[notice], unpack(stats.chunks_filtered, Uint16Array)[notice]],
    [128, 9],
  );
});

test("a plot is a steady sample of packed columns", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Position: { y: 7 }, Velocity: { x: 2 } }, { count: 5000 });
  const fields = ["Position.x", "Position.y", "Health.hp"];
  const plot = await lab.stream("query", { query: "Position", fields, sample: 500, hz: 1000 });
  const { data: first } = await plot.next();
  assert.ok(first.total === 5000 && first.count > 450 && first.count <= 500);
  await lab.call("frame.step");
  const { data } = await plot.next();
  assert.equal(data.entities, first.entities);
  assert.deepEqual(
    data.columns.map((column) => [...new Set(unpack(column, Float32Array))]),
    [[2], [7], [Number.NaN]],
  );
});

test("events name their cause, and say how many were dropped", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({ Doomed: {} });
  await lab.call("frame.step");
  await lab.call("frame.resume");
  await lab.call("frame.pause");
  const stream = await lab.stream("events", { hz: 1000 });
  const events = (await stream.next()).data.events.filter(({ kind }) => kind !== "overrun" && kind !== "log");
  assert.deepEqual(
    events.map(({ kind }) => kind),
    ["edit", "command_failed", "resume", "pause"],
  );
  assertHas(events[1], { system: "ReapAgain", tick: 1 });
  assert.match(events[3].client, /^client \d+$/);

  await lab.spawn({ Doomed: {} }, { count: 3000 });
  const { tick } = await lab.call("frame.step");
  const { data } = await stream.next((message) => message.tick === tick);
  const later = stream.messages.slice(1).map((message) => message.data);
  const accounted = later.reduce((sum, { events, dropped }) => sum + events.length + dropped, 0);
  assert.equal(accounted, data.events.at(-1).id - stream.messages[0].data.events.at(-1).id);
  assert.ok(data.dropped > 0);
});

test("a wrong stream is refused, and one that stops making sense ends with the reason", async (t) => {
  const lab = await startLab(t, { args: ["--max-request-entities", 10] });
  for (const [params, kind, message] of [
    [{ topic: "query", query: "Helth" }, "not_found", /'Health'/],
    [{ topic: "query", select: ["Helth"] }, "not_found", /'Health'/],
    [{ topic: "query", fields: ["Every.label"] }, "invalid", /cannot be plotted/],
    [{ topic: "query", entity: 1, query: "" }, "invalid", /'query' or 'entity'/],
    [{ topic: "chunks", archetypes: [99] }, "not_found", /no archetype 99/],
    [{ topic: "chunks", system: "Muve" }, "not_found", /'Move'/],
  ])
    await assertRefused(lab, "stream.open", params, kind, message);
  const stream = await lab.stream("query", { hz: 1000 });
  for (const count of [6, 6]) await lab.spawn({}, { count });
  assert.match(await until(() => stream.ended), /limit of 10 entities/);
});
