// Setting and clearing breakpoints on the world on screen.
import { computed } from "@preact/signals";
import type { Breakpoint, BreakSpec } from "@tickwire/client";
import { act, call, inTurn } from "./calls.js";
import { breakpoints } from "./world.js";

/** The breakpoint that has every member of `spec`. Reading it in a component subscribes that component. */
export function findBreakpoint(spec: BreakSpec, among = breakpoints.value): Breakpoint | undefined {
  return among.find((breakpoint) =>
    Object.entries(spec).every(([key, value]) => (breakpoint[key as keyof Breakpoint] ?? undefined) === value),
  );
}

async function findOnServer(spec: BreakSpec): Promise<Breakpoint | undefined> {
  return findBreakpoint(spec, (await call("break.list", {})).breakpoints);
}

/** Adds one unless it is there. A refusal is thrown. */
export function addBreakpoint(spec: BreakSpec): Promise<unknown> {
  return inTurn(async () => (await findOnServer(spec)) ?? call("break.add", spec));
}

export function removeBreakpoint(id: number): Promise<void> {
  return act(() => call("break.remove", { id }));
}

export function toggleBreakpoint(spec: BreakSpec, onDone?: (set: boolean) => void): Promise<void> {
  return act(async () => {
    const existing = await findOnServer(spec);
    await (existing ? call("break.remove", { id: existing.id }) : call("break.add", spec));
    onDone?.(!existing);
  });
}

export const breaksOnNan = computed(() => findBreakpoint({ nan: true }) !== undefined);
