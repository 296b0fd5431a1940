// rewind: the slowest history.open over the last minute of a running swarm of 100,000, against 60 ticks and 50 ms.
import assert from "node:assert/strict";
import { startServer } from "../../support/server.mjs";

const ENTITIES = 100_000;
const MINUTE = 3600;
const SAMPLES = 40;

const median = (numbers) => numbers.sort((a, b) => a - b)[numbers.length >> 1];

async function timed(act) {
  const start = performance.now();
  const result = await act();
  return [performance.now() - start, result];
}

const server = await startServer(null, ["swarm", "--paused", "--set", `entities=${ENTITIES}`]);
const client = await server.connect();

// The ticks to open are a prime apart, so they fall at every distance from a keyframe.
await client.call("frame.step", { ticks: MINUTE });
const hashes = [];
const sixtyTicks = [];
for (let i = 0; i < SAMPLES; i++) {
  sixtyTicks.push((await timed(() => client.call("frame.step", { ticks: 60 })))[0]);
  await client.call("frame.step", { ticks: 29 });
  hashes.push(await client.call("world.hash"));
}
const { oldest, newest, bytes } = await client.call("history.info");
assert.ok(newest - oldest >= MINUTE, `history has only ${newest - oldest} ticks`);

await client.call("frame.resume");
const times = [];
for (const { tick, hash } of hashes) {
  const tries = [];
  for (let i = 0; i < 3; i++) {
    const [time, { world, verified }] = await timed(() => client.call("history.open", { tick }));
    assert.deepEqual([verified, await client.call("world.hash", { world })], [true, { tick, hash }]);
    await client.call("history.close", { world });
    tries.push(time);
  }
  times.push(median(tries));
}
await server.close();

const ours = Math.max(...times);
const baseline = median(sixtyTicks) + 50;
console.log(
  JSON.stringify({
    name: "rewind",
    entities: ENTITIES,
    ours,
    baseline,
    baseline_name: "60 ticks + 50 ms",
    ratio: ours / baseline,
    unit: "ms",
    target: 1,
    median_ms: median(times),
    history_ticks: newest - oldest,
    history_bytes: bytes,
  }),
);
