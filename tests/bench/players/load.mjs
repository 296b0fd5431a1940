// Puts `tickwire bots` on a server, and measures what the server's process spends meanwhile.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, startServer, until } from "../../support/server.mjs";

/** The milliseconds that all of a process's threads have run, in the kernel too. */
export function cpuMs(pid) {
  const nanoseconds = (task) => Number(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8").split(" ")[0]);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task), 0) / 1e6;
}

/** Resolves to the bots' report, with the server's CPU time a tick, its time making frames, and its ticks a second. */
export async function loadServer(args, count, seconds) {
  const play = ["--play-listen", "127.0.0.1:0", "--anonymous", "--max-players", count, "--log-level", "error"];
  const server = await startServer(null, [...args, ...play]);
  const bots = new Command(["bots", "--url", server.playUrl, "--count", count, "--seconds", seconds + 1, "--json"]);
  try {
    const tool = await server.connect();
    const sample = async () => ({
      tick: (await tool.call("world.info")).tick,
      cpu: cpuMs(server.pid),
      time: performance.now(),
      framing: (await server.metrics()).tickwire_play_frame_seconds_total,
    });
    await until(
      async () => bots.outcome || (await server.metrics()).tickwire_play_players === count,
      "the bots to join",
      60_000,
    );
    await sleep(1500);
    const before = await sample();
    await sleep(seconds * 1000);
    const after = await sample();
    const { status, stdout, stderr } = await bots.exited;
    if (status !== 0) throw new Error(stderr);
    const ticks = after.tick - before.tick;
    return {
      ...JSON.parse(stdout),
      cpu_ms: (after.cpu - before.cpu) / ticks,
      framing_ms: (1000 * (after.framing - before.framing)) / ticks,
      hz: (1000 * ticks) / (after.time - before.time),
    };
  } finally {
    await bots.kill();
    await server.close();
  }
}
