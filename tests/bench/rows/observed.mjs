// observed: a swarm of a million at 60 Hz with history on and the debugger's streams open, against one with nothing on.
// Two servers take turns to run, so that both meet the same machine. A tick's time includes its keyframe and hash.
// The simulation thread's processor time also includes the streams and requests between ticks.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../../support/server.mjs";

const ENTITIES = 1_000_000;
const TURNS = 12;
const TURN_TICKS = 120;

/** What the page opens before anything is clicked. */
const DEFAULT_STREAMS = [
  ["world", {}],
  ["frames", {}],
  ["events", {}],
  ["systems", { packed: true, hz: 4, dated: true }],
  ["archetypes", { compact: true, hz: 4, dated: true }],
  ["chunks", { width: 24, hz: 5, dated: true }],
];

async function start(...flags) {
  const server = await startServer(null, ["swarm", "--paused", "--set", `entities=${ENTITIES}`, ...flags]);
  const client = await server.connect({ encoding: "msgpack" });
  await client.call("frame.step", { ticks: 30 });
  return { server, client, durations: new Map(), cpuTimes: new Map(), elapsed: 0 };
}

/** The first message of `frames` has the latest ticks, so they can be fetched while the world stands still. */
async function takeTurn(side) {
  const { client, durations, cpuTimes } = side;
  const start = performance.now();
  const from = (await client.call("frame.resume")).tick;
  do await sleep(500);
  while ((await client.call("world.info")).tick < from + TURN_TICKS);
  await client.call("frame.pause");
  side.elapsed += performance.now() - start;
  const frames = await client.stream("frames");
  for (const { tick, duration_us, cpu_us } of (await frames.next()).data.frames) {
    if (tick <= from + 1) continue;
    durations.set(tick, duration_us / 1000);
    cpuTimes.set(tick, cpu_us / 1000);
  }
  await frames.close();
}

function summarise(times) {
  const sorted = [...times.values()].sort((a, b) => a - b);
  const mean = sorted.reduce((sum, each) => sum + each) / sorted.length;
  return { mean, p99: sorted[Math.floor(sorted.length * 0.99)], longest: sorted.at(-1) };
}

const bare = await start("--history-mb", 0);
const observed = await start();
const page = await observed.server.connect({ encoding: "msgpack" });
for (const [topic, params] of DEFAULT_STREAMS) await (await page.stream(topic, params)).next();
let bytes = 0;
page.socket.on("message", (message) => {
  bytes += message.length;
});

for (let turn = 0; turn < TURNS; turn++) {
  for (const side of turn % 2 ? [bare, observed] : [observed, bare]) await takeTurn(side);
}
const kilobytesPerSecond = bytes / observed.elapsed;

const { keyframes, newest } = await observed.client.call("history.info");
assert.ok(keyframes > 2, "history took no keyframes");
assert.equal((await observed.client.call("history.open", { tick: newest })).verified, true);
for (const { server } of [bare, observed]) await server.close();

const [on, off] = [observed.durations, bare.durations].map(summarise);
const [cpuOn, cpuOff] = [observed.cpuTimes, bare.cpuTimes].map(summarise);
const print = (name, ours, baseline, baseline_name, unit, target, more) =>
  console.log(
    JSON.stringify({
      name,
      entities: ENTITIES,
      ours,
      baseline,
      baseline_name,
      ratio: ours / baseline,
      unit,
      target,
      ...more,
    }),
  );
print("observed", cpuOn.mean, cpuOff.mean, "nothing on", "ms of CPU", 1.05, { ticks: observed.cpuTimes.size });
print("observed_tick", on.mean, off.mean, "nothing on", "ms", 1.05);
print("observed_p99", on.p99, off.p99, "nothing on", "ms", 1.5, { longest: on.longest, baseline_longest: off.longest });
print("observed_traffic", kilobytesPerSecond, 100, "the limit", "KB/s", 1);
