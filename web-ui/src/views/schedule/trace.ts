// Getting the schedule of the tick under the cursor.

import type { Schedule } from "@tickwire/client";
import { saveFile } from "../../lib/files.js";
import { call } from "../../state/calls.js";
import { client } from "../../state/connection.js";
import { closeWorld, keptTicks } from "../../state/cursor.js";
import { attempt } from "../../state/notices.js";
import { worldName } from "../../state/world.js";

const TRACED_TICKS = 60;

export interface Traced extends Schedule {
  /** What the times are of, when that is not simply a whole tick of the running world. */
  note?: "so far" | "replayed" | "rehearsed";
  /** Why its systems ran one after another, if they did. */
  serial?: string;
}

/**
 * A world that is paused between ticks answers by rehearsing its next one in a copy. So for the tick that it has just
 * run, `ask` is given the past world from the tick before, where there is one.
 */
async function askAtCursor<T>(ask: (world: number, running: boolean) => Promise<T>): Promise<[T, Traced["note"]]> {
  const { paused, next_system, tick, world } = await call("world.info", {});
  if (!paused) return [await ask(world, true), undefined];
  if (next_system !== null) return [await ask(world, false), "so far"];
  const kept = tick > (keptTicks.peek()?.oldest ?? Infinity);
  const before = kept ? await client.call("history.open", { tick: tick - 1 }).catch(() => undefined) : undefined;
  try {
    return [await ask(before?.world ?? world, false), before ? "replayed" : "rehearsed"];
  } finally {
    closeWorld(before?.world);
  }
}

export async function loadSchedule(): Promise<Traced> {
  const [schedule, note] = await askAtCursor((world) => client.call("schedule.get", { world }));
  const { breakpoints } = await call("break.list", {});
  const stepwise = breakpoints.some(({ kind }) => kind !== "tick");
  if (note === undefined && stepwise) return { ...schedule, serial: "a breakpoint is checked after each" };
  if (note === "so far") return { ...schedule, note, serial: "this tick is being stepped" };
  return { ...schedule, note };
}

export function downloadTrace(): Promise<void> {
  return attempt(async () => {
    const [trace] = await askAtCursor((world, running) =>
      client.call("schedule.trace", { world, ticks: running ? TRACED_TICKS : 1 }),
    );
    saveFile(`${worldName.peek()}.trace.json`, new Blob([JSON.stringify(trace)]));
  });
}
