// What the network thread says about the world: the `frames` heartbeat, /healthz and /metrics.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startServer, tempDir, testModule, until } from "../support/server.mjs";

test("while a system hangs the server still answers, and names it", async (t) => {
  const file = join(tempDir(), "hang");
  const server = await startServer(t, [testModule("hang"), "--set", `while=${file}`], { mayFail: true });
  const early = await server.connect();
  const frames = await early.stream("frames");
  assert.equal((await server.request("healthz")).text, "ok\n");

  writeFileSync(file, "");
  const { hung } = (await frames.next(({ data }) => data.hung?.system)).data;
  assert.deepEqual([hung.system, hung.ms >= 1000], ["Stuck", true]);
  const health = await server.request("healthz");
  assert.deepEqual([health.status, /in the system Stuck/.test(health.text)], [503, true]);
  assert.equal((await server.metrics()).tickwire_hung, 1);

  const late = await server.connect();
  assert.equal((await (await late.stream("frames")).next()).data.hung.system, "Stuck");
  const refusal = await late.fail("entity.spawn");
  assert.deepEqual([refusal.kind, refusal.data.system], ["unavailable", "Stuck"]);
  await until(() => /error the world has hung .* Stuck/.test(server.stderr));

  rmSync(file);
  await frames.next(({ data }) => data.hung === null);
  assert.equal((await server.request("healthz")).status, 200);
  assert.equal((await late.call("world.info")).entities, 0);
});

test("a second signal ends a server that hangs", async (t) => {
  const file = join(tempDir(), "hang");
  const server = await startServer(t, [testModule("hang"), "--set", `while=${file}`]);
  writeFileSync(file, "");
  await until(async () => (await server.request("healthz")).status === 503);
  await until(() => server.child.kill("SIGINT") === false || server.outcome);
  const { status, stderr } = await server.exited;
  assert.deepEqual([status, /without a clean stop/.test(stderr)], [1, true]);
});

test("frames lists every tick or counts it as dropped, and beats while paused", async (t) => {
  const server = await startServer(t, ["--paused"]);
  const client = await server.connect({ encoding: "msgpack" });
  await client.call("frame.step", { ticks: 700 });
  const stream = await client.stream("frames", { hz: 0.01 });
  const first = (await stream.next()).data;
  assert.deepEqual([first.frames.length, first.frames[0].tick, first.frames.at(-1).tick], [600, 101, 700]);
  const beat = await stream.next();
  assert.deepEqual([beat.tick, beat.data.frames, beat.data.paused], [700, [], true]);
  assert.equal((await server.request("healthz")).status, 200);

  await client.call("frame.step", { ticks: 5000 });
  let last = 700;
  while (last < 5700) {
    const { frames, dropped } = (await stream.next()).data;
    last += dropped;
    for (const { tick } of frames) assert.equal(tick, ++last);
  }
});

test("/metrics is in Prometheus's format, and counts what happened", async (t) => {
  const server = await startServer(t, ["versions", "--paused"]);
  const client = await server.connect();
  await client.call("frame.step", { ticks: 12 });
  await client.fail("no.such");
  const metrics = await until(async () => {
    const now = await server.metrics();
    return now.tickwire_tick === 12 && Object.keys(now).some((name) => name.includes('{system="Writer"}')) && now;
  });
  const expected = {
    tickwire_tick_duration_seconds_count: 12,
    'tickwire_tick_duration_seconds_bucket{le="+Inf"}': 12,
    tickwire_paused: 1,
    tickwire_entities: 90,
    tickwire_clients: 1,
    tickwire_requests_total: 2,
    tickwire_request_errors_total: 1,
  };
  for (const [name, number] of Object.entries(expected)) assert.equal(metrics[name], number, name);
  for (const name of ["sent_bytes_total", "received_bytes_total", "world_memory_bytes"])
    assert.ok(metrics[`tickwire_${name}`] > 0, name);

  const { text, headers } = await server.request("metrics");
  assert.match(headers["content-type"], /^text\/plain; version=0\.0\.4/);
  const types = new Map();
  for (const line of text.trimEnd().split("\n")) {
    const [, declared, type] = line.match(/^# TYPE (\w+) (counter|gauge|histogram)$/) ?? [];
    if (declared) {
      assert.deepEqual([types.has(declared), declared.endsWith("_total")], [false, type === "counter"], line);
      types.set(declared, type);
    } else if (!line.startsWith("# HELP ")) {
      const [, name] = line.match(/^(tickwire_\w+)(\{\w+="([^"\\]|\\.)*"\})? [-+.e\d]+$/) ?? [];
      assert.ok(types.has(name) || types.get(name?.replace(/_(bucket|sum|count)$/, "")) === "histogram", line);
    }
  }
});
