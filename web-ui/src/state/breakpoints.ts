// Setting and clearing breakpoints on the world on screen.
import { computed } from "@preact/signals";
import type { Breakpoint, BreakSpec } from "@tickwire/client";
import { call } from "./cursor.js";
import { attempt } from "./notices.js";
import { breakpoints } from "./world.js";

/** The breakpoint that has every member of `spec`. Reading it in a component subscribes that component. */
export function findBreakpoint(spec: BreakSpec): Breakpoint | undefined {
  return breakpoints.value.find((breakpoint) =>
    Object.entries(spec).every(([key, value]) => (breakpoint[key as keyof Breakpoint] ?? undefined) === value),
  );
}

export function removeBreakpoint(id: number): Promise<void> {
  return attempt(() => call("break.remove", { id }));
}

export function toggleBreakpoint(spec: BreakSpec): Promise<void> {
  const existing = findBreakpoint(spec);
  return existing ? removeBreakpoint(existing.id) : attempt(() => call("break.add", spec));
}

export const breaksOnNan = computed(() => findBreakpoint({ nan: true }) !== undefined);
