// What is wrong with the world on screen: the server's findings, and the events that went badly.
import { computed, effect, signal } from "@preact/signals";
import type { Problem, WorldEvent } from "@tickwire/client";
import { useEffect } from "preact/hooks";
import { call } from "./cursor.js";
import { useRequest } from "./hooks.js";
import { events } from "./live.js";
import { identity } from "./world.js";

/** As last found. Finding them has the server watch a tick, so it is asked only while they are on screen. */
export const worldProblems = signal<Problem[] | undefined>(undefined);

effect(() => {
  void identity.value;
  worldProblems.value = undefined;
});

export function useWorldProblems(): Problem[] | undefined {
  const { value } = useRequest(() => call("world.problems", {}), [], 3000);
  useEffect(() => {
    if (value) worldProblems.value = value.problems;
  }, [value]);
  return worldProblems.value;
}

/** The newest event of each kind of failure, for each system, with how often it is among the recent events. */
export const eventProblems = computed(() => {
  const found = new Map<string, { event: WorldEvent; count: number }>();
  for (const event of events.value.events) {
    if (!["command_failed", "overrun", "divergence"].includes(event.kind) && event.level !== "error") continue;
    const key = `${event.kind} ${event.system ?? (event.kind === "overrun" ? "" : event.message)}`;
    found.set(key, { event, count: (found.get(key)?.count ?? 0) + 1 });
  }
  return [...found.values()];
});

export function describeProblem({ message, affects = [] }: Problem): string {
  return affects.length > 0 ? `${message}. That defeats the change filter of ${affects.join(", ")}` : message;
}
