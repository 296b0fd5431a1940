// The most bots that `arena` holds, served with its defaults: it holds a number when 99% of its ticks fit their 60th of a
// second and none is dropped. Each try first plays eight seconds, by which the fighting is at its thickest.
import assert from "node:assert/strict";
import { startServer } from "../../support/server.mjs";

const BUDGET_MS = 1000 / 60;
const [STEP, FIRST, TRIES] = [1000, 16_000, 5];
const [WARM_UP_TICKS, TICKS] = [480, 300];

async function tryWith(bots) {
  const server = await startServer(null, ["arena", "--set", `bots=${bots}`, "--paused"]);
  try {
    const client = await server.connect();
    for (let tick = 0; tick < WARM_UP_TICKS; tick += 60) await client.call("frame.step", { ticks: 60 });
    const stream = await client.stream("frames", {});
    await client.call("frame.resume");
    const times = [];
    let dropped = 0;
    while (times.length < TICKS) {
      const { frames, ticks_dropped } = (await stream.next()).data;
      times.push(...frames.filter(({ tick }) => tick > WARM_UP_TICKS).map(({ duration_us }) => duration_us / 1000));
      dropped = ticks_dropped;
    }
    const { entities } = await client.call("frame.pause");
    assert.ok((await client.call("query.run", { query: "Pilot.kills > 0", limit: 1 })).total > 0, "nobody fought");

    const [median, p99] = [0.5, 0.99].map((share) => times.sort((a, b) => a - b)[Math.floor(times.length * share)]);
    console.error(
      `arena: ${bots} bots, ${entities} entities, median ${median.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms`,
    );
    return { bots, entities, median, p99, holds: p99 <= BUDGET_MS && dropped === 0 };
  } finally {
    await server.close();
  }
}

// A tick's cost is near linear in the bots, so each result says where to try next.
let best = { bots: 0 };
let tooMany = Infinity;
for (let tries = 0, bots = FIRST; tries < TRIES && bots > best.bots; tries++) {
  const result = await tryWith(bots);
  if (result.holds) best = result;
  else tooMany = bots;
  const guess = STEP * Math.floor((bots * BUDGET_MS) / result.p99 / STEP);
  bots = Math.min(Math.max(guess, best.bots + STEP), tooMany - STEP);
}
const { bots, entities = null, median, p99 } = best;
const blank = { baseline: null, baseline_name: null, ratio: null };
console.log(
  JSON.stringify({ name: "arena", entities, ours: bots, unit: "bots", ...blank, median_ms: median, p99_ms: p99 }),
);
