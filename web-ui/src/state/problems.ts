// What is wrong with the world on screen: the server's findings, and the events that went badly.
import { computed, signal } from "@preact/signals";
import type { Problem, ResultOf, WorldEvent } from "@tickwire/client";
import { useLayoutEffect } from "preact/hooks";
import { holds } from "./age.js";
import { call } from "./calls.js";
import { info } from "./cursor.js";
import { useRequest } from "./hooks.js";
import { standingEvents } from "./live.js";
import { type Fetched, tickInBar } from "./moment.js";

type Findings = Fetched<ResultOf<"world.problems">>;

const lastFound = signal<Findings>({});

/** Finding problems has the server watch ticks, so it is asked only while they are on screen. */
export function useWorldProblems(): Findings {
  const findings = useRequest(() => call("world.problems", {}), [], { everyMs: 3000 });
  useLayoutEffect(() => {
    if (findings.of) lastFound.value = findings;
  }, [findings.of]);
  return findings;
}

const lastTickShown = computed(() => (info.value?.world ? tickInBar(info.value) : Infinity));

/** The newest event of each kind of failure up to the cursor, for each system, with how often it is among them. */
export const eventProblems = computed(() => {
  const found = new Map<string, { event: WorldEvent; count: number }>();
  for (const event of standingEvents.value) {
    const failed = ["command_failed", "overrun", "divergence"].includes(event.kind) || event.level === "error";
    if (!failed || event.tick > lastTickShown.value) continue;
    const key = `${event.kind} ${event.system ?? (event.kind === "overrun" ? "" : event.message)}`;
    found.set(key, { event, count: (found.get(key)?.count ?? 0) + 1 });
  }
  return [...found.values()];
});

/** Of those that are known to hold. */
export const problemCount = computed(
  () => eventProblems.value.length + (holds(lastFound.value) ? (lastFound.value.value?.problems.length ?? 0) : 0),
);

export function describeProblem({ message, affects = [] }: Problem): string {
  return affects.length > 0 ? `${message}. That defeats the change filter of ${affects.join(", ")}` : message;
}
