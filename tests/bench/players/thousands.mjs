// 2,000 clients of `herd` at 20 Hz, with the bots on the same machine: the server's CPU beside that of a bare
// libwebsockets server that sends frames of the same size, and the time in which they all come back from a cut.
import assert from "node:assert/strict";
import { join } from "node:path";
import { BUILD_DIR, Command, testModule, until } from "../../support/server.mjs";
import { loadPort, loadServer } from "./load.mjs";

const [CLIENTS, ENTITIES, SECONDS] = [2000, 10_000, 5];

async function measureBare(bytes) {
  const bare = new Command([Math.round(bytes)], { program: join(BUILD_DIR, "tests/bin/bench_bare_players") });
  try {
    const port = await until(() => Number(bare.stdout), "the bare server's port");
    return await loadPort({ pid: bare.pid, url: `http://127.0.0.1:${port}/` }, CLIENTS, SECONDS);
  } finally {
    await bare.kill();
  }
}

export async function measureThousands() {
  const args = [testModule("herd"), "--hz", "20", "--workers", "1", "--set", `entities=${ENTITIES - CLIENTS}`];
  const ours = await loadServer(args, CLIENTS, SECONDS, ["--reconnect"]);
  const bare = await measureBare(ours.bytes_per_frame);
  assert(ours.entities_in_view > 85 && ours.entities_in_view < 120 && bare.playing === CLIENTS);
  const perFrame = ({ cores, frames, seconds }) => (1e6 * cores * seconds) / frames;
  const against = (value, baseline, baseline_name, target = 1) => ({
    ours: value,
    baseline,
    baseline_name,
    ratio: value / baseline,
    target,
  });
  const report = JSON.stringify(ours);
  assert(ours.playing === CLIENTS && ours.frames > 0.98 * 20 * CLIENTS * ours.seconds, `all are held: ${report}`);
  assert(ours.reconnected === CLIENTS && ours.ticks_dropped_at_end === 0, `all return, on time: ${report}`);
  return [
    {
      case: "2,000 clients",
      unit: "CPU µs a frame",
      ...against(perFrame(ours), perFrame(bare), "bare libwebsockets", 2),
      making_frames_ms: ours.framing_ms,
      bots_were_limit: ours.bots_were_limit,
    },
    {
      case: "2,000 clients, p99 gap",
      unit: "ms",
      ...against(ours.frame_gap_ms.p99, 100, "two frames"),
    },
    {
      case: "2,000 reconnect at once",
      unit: "s",
      ...against(ours.reconnect_seconds, 3, "the budget"),
    },
  ];
}
