// Where one world stands: the newest of all that its stream and the answers to requests have said.
import type { Signal } from "@preact/signals";
import type { StateOf, WorldInfo } from "@tickwire/client";
import { paced } from "../lib/frames.js";
import { type Moment, sameWorld, stamp } from "./moment.js";

export type Info = StateOf<"world"> & Moment;

/** An answer lacks the breakpoints, unless they were asked for with it. */
export type InfoReport = WorldInfo & Partial<StateOf<"world">>;

function precedes(a: Moment, b: Moment): boolean {
  if (a.session !== b.session) return false;
  return (a.epoch - b.epoch || a.tick - b.tick || a.version - b.version || a.edits - b.edits) < 0;
}

/** Returns the function that takes reports of one world into `shown`. */
export function trackInfo(shown: Signal<Info | undefined>): (report: InfoReport) => void {
  let newest = shown.peek();
  const show = (): void => {
    if (JSON.stringify(newest) !== JSON.stringify(shown.peek())) shown.value = newest;
  };
  const showSoon = paced(show);
  return (report) => {
    const next = stamp({ ...report, breakpoints: report.breakpoints ?? newest?.breakpoints ?? [] });
    if (newest && precedes(next, newest)) return;
    newest = next;
    // Values of a paused world must match the bar exactly, so the bar moves before a value from a later moment shows.
    if (next.paused || shown.peek()?.paused || !sameWorld(next, shown.peek())) show();
    else if (report.breakpoints) showSoon();
  };
}
