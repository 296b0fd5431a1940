// Puts `tickwire bots` on a server, and measures what the server's process spends meanwhile.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, startServer, until } from "../../support/server.mjs";

/** The milliseconds that all of a process's threads have run, in the kernel too. */
export function cpuMs(pid) {
  const nanoseconds = (task) => Number(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8").split(" ")[0]);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task), 0) / 1e6;
}

const descriptorCount = (pid) => readdirSync(`/proc/${pid}/fd`).length;

/**
 * Runs bots against the process `pid`. Resolves to their report, with the `cores` that the process used meanwhile, and
 * what `sample` gave `before` and `after`.
 */
export async function loadPort({ pid, url, sample = () => ({}) }, count, seconds, flags = []) {
  const idle = descriptorCount(pid);
  const bots = new Command(["bots", "--url", url, "--count", count, "--seconds", seconds + 1.5, "--json", ...flags]);
  const read = async () => ({ ...(await sample()), cpu: cpuMs(pid), time: performance.now() });
  try {
    await until(() => bots.outcome || descriptorCount(pid) >= idle + count, "the bots to join", 60_000);
    await sleep(1500);
    const before = await read();
    await sleep(seconds * 1000);
    const after = await read();
    const { status, stdout, stderr } = await bots.exited;
    if (status !== 0) throw new Error(stderr);
    return { ...JSON.parse(stdout), cores: (after.cpu - before.cpu) / (after.time - before.time), before, after };
  } finally {
    await bots.kill();
  }
}

/** Resolves to the bots' report, with the server's CPU time a tick, its time making frames, and its ticks a second. */
export async function loadServer(args, count, seconds, flags = []) {
  const play = ["--play-listen", "127.0.0.1:0", "--anonymous", "--max-players", count, "--log-level", "error"];
  const server = await startServer(null, [...args, ...play]);
  try {
    const tool = await server.connect();
    const sample = async () => {
      const { tick } = await tool.call("world.info");
      const metrics = await server.metrics();
      return {
        tick,
        framing: metrics.tickwire_play_frame_seconds_total,
        dropped: metrics.tickwire_ticks_dropped_total,
      };
    };
    const { before, after, ...report } = await loadPort(
      { pid: server.pid, url: server.playUrl, sample },
      count,
      seconds,
      flags,
    );
    const ticks = after.tick - before.tick;
    return {
      ...report,
      cpu_ms: (after.cpu - before.cpu) / ticks,
      framing_ms: (1000 * (after.framing - before.framing)) / ticks,
      hz: (1000 * ticks) / (after.time - before.time),
      ticks_dropped_at_end: (await sample()).dropped - after.dropped,
    };
  } finally {
    await server.close();
  }
}
