// The TypeScript client, as a Node.js program imports it, against the real server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, connect, TickwireError } from "@tickwire/client";
import { ENCODINGS, startServer, testModule, until } from "../support/server.mjs";

async function start(t, args, options, serverOptions) {
  let client;
  t.after(() => client?.close());
  const server = await startServer(t, args, serverOptions);
  client = await connect(server.url, options);
  return { server, client };
}

const byKey = (items, key) => [...items].sort((a, b) => a[key] - b[key]);

/** Waits for a mirror to equal what its request returns, and shows the difference if it never does. */
async function assertConverges(read, expected) {
  const equal = () => assert.deepEqual(read(), expected) ?? true;
  await until(() =>
    Promise.resolve()
      .then(equal)
      .catch(() => false),
  ).catch(equal);
}

for (const encoding of ENCODINGS) {
  test(`${encoding}: calls keep values exact, and fail with the server's kind`, async (t) => {
    const { client } = await start(t, [testModule("specimen"), "--paused"], { encoding });
    const Every = { f32: -0, f64: Number.NaN, i32: -5, i64: -(2n ** 63n), u64: 2n ** 64n - 1n, point: { x: Infinity } };
    await client.call("entity.set", { entity: "specimen", components: { Every }, durable: undefined });
    const { f32, f64, i32, i64, u64, point } = (await client.call("entity.get", { entity: "specimen" })).components
      .Every;
    assert.deepEqual(
      [f32, Number(f64), i32, BigInt(i64), BigInt(u64), Number(point.x)],
      [-0, Number.NaN, -5, Every.i64, Every.u64, Infinity],
    );

    await assert.rejects(client.call("entity.get", { entity: "nobody" }), { name: "TickwireError", kind: "not_found" });
    await assert.rejects(client.call("query.run", { query: "Every, !" }), (error) => error.data.column >= 8);
    const [info, missing] = await client.batch([
      ["world.info", {}],
      ["entity.destroy", { entity: "nobody" }],
    ]);
    assert.equal(info.entities, 1);
    assert.ok(missing instanceof TickwireError);
    assert.deepEqual(await client.batch([]), []);
  });

  test(`${encoding}: mirrors equal their requests under churn`, async (t) => {
    const { client } = await start(t, ["mystery", "--paused"], { encoding });
    const archetypes = client.stream("archetypes", { compact: true, hz: 100 });
    const systems = client.stream("systems", { packed: true, hz: 100 });
    const chunks = client.stream("chunks", { compact: true, hz: 100 });
    const rows = client.stream("query", { query: "Position", hz: 100 });
    const plot = client.stream("query", { query: "Hero", fields: ["Position.x"], hz: 100 });
    const frames = client.stream("frames", {});

    for (let round = 0; round < 12; round++) {
      const entity = `drone-${round * 100}`;
      await client.call("entity.spawn", { count: 1 + round * 20, components: { Position: { x: round }, Health: {} } });
      if (round % 2) await client.call("entity.destroy", { entity });
      else await client.call("entity.add", { entity, components: { Stunned: {} } });
      await client.call("frame.step");
      await rows.until(() => rows.tick > round);
    }

    const limit = 10_000;
    await assertConverges(
      () => byKey(archetypes.state.values(), "id"),
      (await client.call("archetype.list")).archetypes,
    );
    const listed = await client.call("query.run", { query: "Position", limit });
    await assertConverges(() => byKey(rows.state.rows.values(), "entity"), byKey(listed.rows, "entity"));
    const figures = (list) => list.map(({ name, entities, chunks, skipped }) => [name, entities, chunks, skipped]);
    await assertConverges(() => figures(systems.state), figures((await client.call("system.list")).systems));
    await assertConverges(
      () => frames.state?.frames.map(({ tick }) => tick),
      Array.from({ length: 12 }, (_, at) => at + 1),
    );

    const player = await client.call("entity.get", { entity: "player" });
    const point = () => [plot.state.plot.entities[0], plot.state.plot.columns[0][0]];
    await assertConverges(point, [player.entity, Math.fround(player.components.Position.x)]);
    const stamp = () => {
      const { components, ids, versions, authors } = chunks.state.strips.get(player.archetype);
      const at = components.indexOf("Position");
      return [ids[0], versions[at], chunks.state.authors.get(authors[at])];
    };
    await assertConverges(stamp, [player.chunk, player.versions.Position, "Move"]);
  });
}

test("a stream starts afresh, once, on a restarted server", async (t) => {
  const statuses = [];
  const { server, client } = await start(t, ["mystery", "--paused"], { onStatus: (status) => statuses.push(status) });
  const resets = [];
  const onUpdate = (state, { reset }) => reset && resets.push(state.total);
  const stream = client.stream("query", { query: "Health" }, { onUpdate });
  await client.call("entity.spawn", { components: { Health: { hp: 1 } } });
  await stream.until(({ rows }) => rows.size === 6);
  const { world } = await client.call("history.open", { tick: 0 });
  const past = client.stream("world", { world });
  await past.until();
  const pastEnds = assert.rejects(
    past.until(() => false),
    { kind: "disconnected" },
  );

  const endless = assert.rejects(client.call("frame.step", { ticks: 1e6 }), { kind: "disconnected" });
  await server.kill();
  await Promise.all([endless, pastEnds]);
  await assert.rejects(client.call("world.info"), { kind: "disconnected" });

  const again = await startServer(t, ["mystery", "--paused", "--listen", `127.0.0.1:${server.port}`]);
  await stream.until(({ rows }) => rows.size === 5);
  assert.equal(resets.length, 2);
  assert.deepEqual([...new Set(statuses)], ["open", "reconnecting"]);
  assert.equal((await again.metrics()).tickwire_streams, 1);
  stream.close();
  await until(async () => (await again.metrics()).tickwire_streams === 0);
});

test("a refused stream ends, and a long call can be cancelled", async (t) => {
  const { client } = await start(t, ["mystery", "--paused"]);
  await assert.rejects(client.stream("query", { query: "Helth" }).until(), /Health/);

  const controller = new AbortController();
  const step = client.call("frame.step", { ticks: 1e6 }, { signal: controller.signal });
  await client.stream("frames", {}).until(({ frames }) => frames.length > 0);
  controller.abort();
  await assert.rejects(step, { kind: "cancelled" });

  const waiting = client.stream("world", {}).until(() => false);
  client.close();
  await assert.rejects(waiting, /closed/);
});

test("connecting names what is wrong, and takes a token from the options or the link", async (t) => {
  const env = { TICKWIRE_TOKEN: "control-token-for-the-test", TICKWIRE_OBSERVE_TOKEN: "observe-token-for-the-test" };
  const { server, client } = await start(t, [], { token: env.TICKWIRE_OBSERVE_TOKEN }, { env });
  assert.equal(client.role, "observe");
  await assert.rejects(client.call("frame.pause"), { kind: "denied" });
  await assert.rejects(connect(server.url), { kind: "denied" });
  await assert.rejects(connect(server.url, { token: "wrong" }), { kind: "denied" });

  const patient = new Client(`${server.url}#token=wrong`);
  t.after(() => patient.close());
  const world = patient.stream("world", {});
  await until(() => patient.status === "denied");
  patient.authenticate(env.TICKWIRE_TOKEN);
  assert.equal((await world.until()).entities, 0);
  assert.ok((await patient.recording()).size > 0);
});
