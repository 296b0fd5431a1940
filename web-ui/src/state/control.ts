// Running and stepping the world on screen.

import { computed, signal } from "@preact/signals";
import type { ResultOf, WorldInfo } from "@tickwire/client";
import { plural } from "../lib/format.js";
import { act, call } from "./calls.js";
import { client } from "./connection.js";
import { closeWorld, info, keptTicks, returnToLive } from "./cursor.js";
import { type Fetched, sameWorld, stamp } from "./moment.js";
import { go, route, toSystem } from "./route.js";
import { systemsByName } from "./world.js";

/** How far to look for the next update of a system that is being skipped. */
const LOOK_AHEAD_TICKS = 600;

const DIFF = { diff: true, limit: 4000 };

export type Step = ResultOf<"frame.step_system">;

const stepped = signal<Fetched<Step>>({});
const steppedHere = computed(() => sameWorld(stepped.value.of, info.value));

/** The last step of one system that this page took, while its world is on screen. */
export const lastStep = computed(() => (steppedHere.value ? stepped.value : {}));

export function togglePause(): Promise<void> {
  return act(async () => {
    // Another client may have paused it a moment ago, so ask.
    const { paused } = await call("world.info", {});
    await call(paused ? "frame.resume" : "frame.pause", {});
  });
}

export function stepTick(): Promise<void> {
  return act(() => call("frame.step", {}));
}

async function takeStep(): Promise<void> {
  const step = await call("frame.step_system", DIFF);
  stepped.value = { value: step, of: stamp(step) };
  if (route.drawer.peek() !== "commands") go({ drawer: "diff" }, "replace");
}

export function stepSystem(): Promise<void> {
  return act(takeStep);
}

/** Runs a world for at most `ticks`, until a system is next or another breakpoint stops it. */
async function runUpTo(world: number, system: string, ticks: number): Promise<WorldInfo> {
  const { id } = await client.call("break.add", { world, system });
  try {
    return await client.call("frame.step", { world, ticks });
  } finally {
    await client.call("break.remove", { world, id });
  }
}

/** The ticks that it takes to reach a system, tried in a copy so that the world on screen loses none in vain. */
async function rehearse({ tick, version }: WorldInfo, system: string, most: number): Promise<number | undefined> {
  const { world } = await client.call("history.open", { tick, version });
  try {
    const reached = await runUpTo(world, system, most);
    return reached.next_system === system ? reached.tick - tick + 1 : undefined;
  } finally {
    closeWorld(world);
  }
}

/** How many ticks to allow for reaching a system's next update. Throws why, if there is none in sight. */
async function ticksToReach(system: string): Promise<number> {
  const { every = 1 } = systemsByName.peek().get(system) ?? {};
  const { ran, reason } = await call("system.explain", { system });
  const from = await call("world.info", {});
  if (from.next_system === system || (ran && every === 1)) return every + 1;
  if (!keptTicks.peek() || !["live", "recorded"].includes(from.standing)) {
    // There is no copy to try it in, so only its period can be waited out.
    if (every > 1 || !reason.startsWith("skipped")) return every + 1;
    throw new Error(`${system} cannot run: ${reason}`);
  }
  const most = Math.max(LOOK_AHEAD_TICKS, every + 1);
  const ticks = await rehearse(from, system, most);
  if (ticks !== undefined) return ticks + every;
  throw new Error(`${system} would not run in the next ${plural(most, "tick")} (${reason}), so none was run`);
}

/** Runs up to a system's next update, then steps it alone. */
export function stepUpTo(system: string): Promise<void> {
  return act(async () => {
    const ticks = await ticksToReach(system);
    let standing = await call("frame.pause", {});
    if (standing.next_system !== system) standing = await runUpTo(standing.world, system, ticks);
    if (standing.next_system === system) await takeStep();
    else if (!standing.stopped) throw new Error(`${system} did not run in ${plural(ticks, "tick")}`);
  });
}

/** Runs the live world up to the system that crashed, and never into it. */
export function stepToCrash(): Promise<void> {
  returnToLive();
  return act(async () => {
    const { crash, next_system, tick } = await client.call("frame.pause");
    if (!crash?.system) return;
    if (next_system !== crash.system) await runUpTo(0, crash.system, Math.max(1, crash.tick - tick));
    go(toSystem(crash.system));
  });
}

export function reloadModule(): Promise<void> {
  return act(() => client.call("world.reload"));
}

export function resumeLive(): Promise<void> {
  returnToLive();
  return act(() => client.call("frame.resume"));
}

export function setSpeed(factor: number): Promise<void> {
  return act(() => call("frame.speed", { factor }));
}

export function toggleSystem(system: string): Promise<void> {
  const enabled = !systemsByName.peek().get(system)?.enabled;
  return act(() => call("system.enable", { system, enabled }));
}
