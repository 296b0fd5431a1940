// Getting the schedule of the tick under the cursor.
import type { Schedule } from "@tickwire/client";
import { saveFile } from "../../lib/files.js";
import { client } from "../../state/connection.js";
import { call, closeWorld, keptTicks } from "../../state/cursor.js";
import { attempt } from "../../state/notices.js";
import { info } from "../../state/world.js";

const TRACED_TICKS = 60;

export interface Traced extends Schedule {
  /** The tick was not traced when it first ran, so these are the times of running it again. */
  replayed: boolean;
}

/** Runs `tick` again in a copy of the world, and asks that copy. */
async function inReplay<T>(tick: number, ask: (world: number) => Promise<T>): Promise<T> {
  const { world } = await client.call("history.open", { tick: tick - 1 });
  try {
    await client.call("frame.step", { world });
    return await ask(world);
  } finally {
    closeWorld(world);
  }
}

export async function loadSchedule(): Promise<Traced> {
  const schedule = await call("schedule.get", {});
  const { paused, tick } = await call("world.info", {});
  const traced = schedule.jobs.length > 0 && schedule.tick >= tick;
  if (!paused || traced || tick <= (keptTicks.peek()?.oldest ?? Infinity)) return { ...schedule, replayed: false };
  return { ...(await inReplay(tick, (world) => client.call("schedule.get", { world }))), replayed: true };
}

export function downloadTrace({ tick, replayed }: Traced): Promise<void> {
  return attempt(async () => {
    const trace = replayed
      ? await inReplay(tick, (world) => client.call("schedule.trace", { world }))
      : await call("schedule.trace", info.peek()?.paused ? {} : { ticks: TRACED_TICKS });
    saveFile(`${info.peek()?.name}-${tick}.trace.json`, new Blob([JSON.stringify(trace)]));
  });
}
