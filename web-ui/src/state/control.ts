// Running, stepping and travelling: what the top bar, the keys and the palette do to the world on screen.
import { signal } from "@preact/signals";
import type { ResultOf, Write } from "@tickwire/client";
import { saveFile } from "../lib/files.js";
import { formatCount } from "../lib/format.js";
import { client } from "./connection.js";
import { call, forgetPastWorld, keptTicks, pastWorld, returnToLive, seek, wantedTick } from "./cursor.js";
import { liveInfo } from "./live.js";
import { attempt, notify } from "./notices.js";
import { go, route } from "./route.js";
import { info, systemsByName } from "./world.js";

const MOST_TICKS_TO_REACH_A_SYSTEM = 600;

const DIFF = { diff: true, limit: 4000 };

export type Step = ResultOf<"frame.step_system">;

/** The last step of one system, until the world moves on in another way. */
export const lastStep = signal<Step | undefined>(undefined);

let queue = Promise.resolve();
let queued = 0;

/** Actions run in turn. A held key repeats faster than a large world steps, so only a few may wait. */
function inTurn(action: () => Promise<unknown>): Promise<void> {
  if (queued >= 8) return queue;
  queued += 1;
  queue = queue.then(() => attempt(action)).finally(() => (queued -= 1));
  return queue;
}

export function togglePause(): Promise<void> {
  return inTurn(async () => {
    // The stream may be a message behind the last action, so ask.
    const { paused } = await call("world.info", {});
    if (paused) lastStep.value = undefined;
    await call(paused ? "frame.resume" : "frame.pause", {});
  });
}

export function stepTick(): Promise<void> {
  return inTurn(async () => {
    await call("frame.step", {});
    lastStep.value = undefined;
  });
}

function showStep(step: Step): void {
  lastStep.value = step;
  if (route.drawer.peek() !== "commands") go({ drawer: "diff" }, "replace");
}

export function stepSystem(): Promise<void> {
  return inTurn(async () => showStep(await call("frame.step_system", DIFF)));
}

/** Runs `action` with a breakpoint that is removed afterwards. */
async function withBreakpoint<T>(
  spec: Parameters<typeof call<"break.add">>[1],
  action: (id: number) => Promise<T>,
): Promise<T> {
  const { id } = await call("break.add", spec);
  try {
    return await action(id);
  } finally {
    await call("break.remove", { id });
  }
}

/** Runs up to a system's next update, then steps it alone. */
export function stepUpTo(system: string): Promise<void> {
  return inTurn(async () => {
    let now = await call("frame.pause", {});
    if (now.next_system !== system) {
      now = await withBreakpoint({ system }, () => call("frame.step", { ticks: MOST_TICKS_TO_REACH_A_SYSTEM }));
    }
    if (now.next_system === system) showStep(await call("frame.step_system", DIFF));
    else if (!now.stopped) notify(`${system} did not run in ${MOST_TICKS_TO_REACH_A_SYSTEM} ticks`, true);
  });
}

export function setSpeed(factor: number): Promise<void> {
  return inTurn(() => call("frame.speed", { factor }));
}

export function toggleSystem(system: string): Promise<void> {
  const enabled = !systemsByName.peek().get(system)?.enabled;
  return inTurn(() => call("system.enable", { system, enabled }));
}

/** Moves the cursor by some ticks. Past the newest one lies the live world. */
export function scrub(ticks: number): void {
  const [shown, live] = [info.peek(), liveInfo.peek()];
  if (!shown || !live || !keptTicks.peek()) return;
  const inPast = wantedTick.peek() !== undefined;
  const partWay = shown.next_system !== null;
  const target = (wantedTick.peek() ?? live.tick) + ticks + (partWay && ticks === -1 ? 1 : 0);
  lastStep.value = undefined;
  if (ticks > 0 && target >= live.tick) returnToLive();
  else void seek(target, inPast && !partWay ? "replace" : "push");
}

/** Goes to the moment of a write: just after its system or playback ran, within its tick. */
export function goToWrite(write: Write, target: { entity: number; component: string; field?: string }): Promise<void> {
  return inTurn(async () => {
    lastStep.value = undefined;
    const bySystem = write.author_kind === "system" || write.author_kind === "command";
    // An outside write comes after the tick that it is dated with, so only the next one shows it.
    if (!bySystem) return write.tick < (liveInfo.peek()?.tick ?? 0) ? seek(write.tick + 1) : returnToLive();
    await seek(write.tick - 1);
    if (pastWorld.peek() === undefined) return;
    // Before the write that created it there is nothing to watch, so the end of that tick must do.
    if (write.before === null) return seek(write.tick);
    await withBreakpoint(target, async () => {
      let now = await call("frame.step", {});
      while (now.stopped && now.stopped.system !== write.author && now.next_system !== null) {
        now = await call("frame.step", {});
      }
    });
  });
}

/** Makes the past world on screen the live one. */
export function resumeFromPast(): Promise<void> {
  return inTurn(async () => {
    const world = pastWorld.peek();
    if (world === undefined) return;
    const { tick } = await client.call("history.resume", { world });
    go({ tick: undefined }, "replace");
    forgetPastWorld();
    notify(`The live world is now at tick ${formatCount(tick)}`);
  });
}

export function downloadRecording(): Promise<void> {
  const { name = "world", tick = 0 } = liveInfo.peek() ?? {};
  return attempt(async () => saveFile(`${name}-${tick}.tickwire`, await client.recording()));
}
