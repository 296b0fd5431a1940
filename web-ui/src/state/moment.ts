// The label on every fetched value: the world, epoch and moment that it is of. age.ts has the rule that reads it.
import { session } from "./connection.js";

export interface Moment {
  /** The connection. Another one may lead to another process, whose numbers mean other things. */
  session: number;
  epoch: number;
  /** 0 for the live world, or the number of a copy of its past. */
  world: number;
  /** Ticks completed. */
  tick: number;
  version: number;
  /** Since the last tick. Some take no version. */
  edits: number;
  /** Within a tick. A stream does not say. */
  next_system?: string | null;
}

export interface Fetched<T> {
  /** The last answer, which outlasts an error and a change of question. */
  value?: T;
  error?: Error;
  /** What `value` is of. Undefined if it answers an earlier question. */
  of?: Moment;
  /** How far a running world may go on before the value counts as old. Zero by default. */
  slackMs?: number;
}

/** Labels what the server has just said. */
export function stamp<T extends Omit<Moment, "session">>(answer: T): T & Moment {
  return { ...answer, session: session.peek() };
}

/** Within one history, an id means the same entity and a tick the same tick. */
export function sameHistory(a: Moment | undefined, b: Moment | undefined): boolean {
  return a !== undefined && a.session === b?.session && a.epoch === b.epoch;
}

export function sameWorld(a: Moment | undefined, b: Moment | undefined): boolean {
  return sameHistory(a, b) && a?.world === b?.world;
}

export function sameMoment(a: Moment | undefined, b: Moment | undefined): boolean {
  return sameWorld(a, b) && a?.tick === b?.tick && a?.version === b?.version && a?.edits === b?.edits;
}

/** Part of the way through a tick, the number that matters is that of the tick being run. */
export function tickInBar({ tick, next_system }: Pick<Moment, "tick" | "next_system">): number {
  return next_system ? tick + 1 : tick;
}
