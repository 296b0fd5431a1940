// The most players that `arena` holds, with the bots that play them on the same machine. It holds a number when it keeps
// its 60 ticks a second, they get 98% of their 20 frames a second, and 99% of those come less than 100 ms apart,
// for 15 seconds.
import { loadServer } from "../players/load.mjs";

const [STEP, MOST, SECONDS, TARGET] = [250, 4000, 15, 750];

async function tryWith(count) {
  const result = await loadServer(["arena"], count, SECONDS);
  const frameHz = result.frames / result.seconds / count;
  const holds = result.playing === count && result.hz > 59 && frameHz > 19.6 && result.frame_gap_ms.p99 < 100;
  console.error(
    `arena_players: ${count} players, ${result.hz.toFixed(1)} ticks and ${frameHz.toFixed(1)} frames a second, ` +
      `p99 gap ${result.frame_gap_ms.p99.toFixed(0)} ms, ${result.cpu_ms.toFixed(1)} CPU ms a tick` +
      (result.bots_were_limit ? "; the bots were the limit" : ""),
  );
  return holds ? result : null;
}

let best = { bots: 0 };
for (let tooMany = MOST + STEP, count = TARGET; count > best.bots; ) {
  const result = await tryWith(count);
  if (result) best = result;
  else tooMany = count;
  count = Math.min(2 * count, STEP * Math.floor((best.bots + tooMany) / 2 / STEP));
}
const { bots, bytes_per_frame, entities_in_view, cpu_ms } = best;
const judged = {
  entities: null,
  baseline: TARGET,
  baseline_name: "the target",
  ratio: TARGET / Math.max(bots, 1),
  target: 1,
};
console.log(
  JSON.stringify({
    name: "arena_players",
    ours: bots,
    unit: "players",
    ...judged,
    bytes_per_frame,
    entities_in_view,
    cpu_ms,
  }),
);
