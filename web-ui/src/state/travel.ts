// Travelling in time: what the timeline, the keys and the lists of past moments do with the cursor.

import type { Stop, Write } from "@tickwire/client";
import { saveFile } from "../lib/files.js";
import { formatCount } from "../lib/format.js";
import { formatAt, parsePath } from "../lib/values.js";
import { act } from "./calls.js";
import { client } from "./connection.js";
import { info, keptTicks, noteInfo, now, returnToLive, seek, seeking, wantedTick } from "./cursor.js";
import { labelOf } from "./entities.js";
import { liveInfo } from "./live.js";
import { type Moment, sameWorld, tickInBar } from "./moment.js";
import { attempt, notify } from "./notices.js";
import { types, visit } from "./world.js";

/** Moves the cursor by some ticks from the one in the bar. Past the newest one lies the live world. */
export function scrub(ticks: number): void {
  const [shown, live] = [info.peek(), liveInfo.peek()];
  if (!shown || !live || !keptTicks.peek()) return;
  const heading = seeking.peek() ? wantedTick.peek() : undefined;
  // From within a tick, the next one forward is its own end.
  const target = (heading ?? (ticks < 0 ? tickInBar(shown) : shown.tick)) + ticks;
  const inRun = heading !== undefined || (shown.standing === "recorded" && shown.paused && shown.next_system === null);
  if (ticks > 0 && target >= live.tick) returnToLive();
  else void seek(target, inRun ? "replace" : "push");
}

/** Something that happened in the history on screen: a write, or a query coming to match. */
export interface Happening {
  tick: number;
  /** The world's, just after it. */
  version: number;
  author: string | null;
  author_kind: string | null;
}

/** Goes to just after something happened, within its tick. `what` is told there as a breakpoint would tell it. */
export function goToHappening(happening: Happening, what: Partial<Stop> & { reason: string }): Promise<void> {
  const { tick, version, author, author_kind } = happening;
  const shown = info.peek();
  if (!shown) return Promise.resolve();
  const nothing = { entity: null, name: null, component: null, field: null, before: null, after: null };
  const stop = { break: 0, system: author, via_command: author_kind === "command", ...nothing, ...what };
  visit.value = { stop, of: { ...shown, version } };
  return seek(tick - 1, "push", version);
}

export interface WriteTarget {
  entity: number;
  name?: string | null;
  component: string;
  field?: string;
}

/** "93 → 100" */
export function describeChange({ before, after }: Write, { component, field = "" }: WriteTarget): string {
  return [before, after].map((value) => formatAt(value, [component, ...parsePath(field)], types.value)).join(" → ");
}

export function goToWrite(write: Write, target: WriteTarget): Promise<void> {
  const { entity, component, field = null } = target;
  const subject = [component, field].filter(Boolean).join(".");
  const reason = `${subject} ${field ? describeChange(write, target) : "changed"} on ${labelOf(target)}`;
  return goToHappening(write, { entity, component, field, before: write.before, after: write.after, reason });
}

/** Makes a copy the live world, unless it has left the screen since the user was asked. */
export function resumeFrom(copy: Moment): Promise<void> {
  return act(async () => {
    if (!sameWorld(copy, now.peek())) throw new Error("Nothing was resumed: that copy of the past has closed");
    const resumed = await client.call("history.resume", { world: copy.world });
    noteInfo(resumed);
    returnToLive("replace");
    notify(`The live world is now at tick ${formatCount(resumed.tick)}`);
  });
}

export function downloadRecording(): Promise<void> {
  const { name = "world", tick = 0 } = liveInfo.peek() ?? {};
  return attempt(async () => saveFile(`${name}-${tick}.tickwire`, await client.recording()));
}
