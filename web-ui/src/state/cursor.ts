// The time cursor. The URL's `tick` says where it should be; this file keeps a past world open there.
import { computed, effect, signal } from "@preact/signals";
import type { Method, ParamsOf, ResultOf } from "@tickwire/client";
import { messageOf } from "../lib/format.js";
import { clamp } from "../lib/numbers.js";
import { client, session, status } from "./connection.js";
import { liveInfo } from "./live.js";
import { notify } from "./notices.js";
import { go, route } from "./route.js";

/** The past world on screen; undefined is the live one. */
export const pastWorld = signal<number | undefined>(undefined);
export const seeking = signal(false);
/** The ticks that can be opened; undefined when the server keeps no history. */
export const keptTicks = signal<{ oldest: number; bytes: number } | undefined>(undefined);

export const wantedTick = computed(() => (/^\d+$/.test(route.tick.value ?? "") ? Number(route.tick.value) : undefined));

/** Where `pastWorld` stands. NaN never equals the wanted tick, so it forces a fresh copy. */
let openTick: number | undefined;
let settling: Promise<void> | undefined;

export function closeWorld(world: number | undefined): void {
  // It fails only if the world has gone already.
  if (world !== undefined) client.call("history.close", { world }).catch(() => {});
}

/** Opens one world at a time, and skips the ticks that a scrub passed meanwhile. */
async function followCursor(): Promise<void> {
  while (status.peek() === "open" && wantedTick.peek() !== openTick) {
    const tick = wantedTick.peek();
    try {
      const opened = tick === undefined ? undefined : await client.call("history.open", { tick });
      const previous = pastWorld.peek();
      openTick = tick;
      pastWorld.value = opened?.world;
      closeWorld(previous);
    } catch (error) {
      if (status.peek() !== "open") return;
      notify(`Cannot go to tick ${tick}: ${messageOf(error)}`, true);
      if (wantedTick.peek() === tick) go({ tick: Number.isNaN(openTick) ? undefined : openTick }, "replace");
    }
  }
}

function settle(): Promise<void> {
  if (!settling && status.peek() === "open" && wantedTick.peek() !== openTick) {
    seeking.value = true;
    settling = followCursor().finally(() => {
      settling = undefined;
      seeking.value = false;
      void settle();
    });
  }
  return settling ?? Promise.resolve();
}

/** Calls a method on the world that the cursor shows, waiting for it to open, so that it never hits the wrong one. */
export async function call<M extends Method>(method: M, params: ParamsOf<M>): Promise<ResultOf<M>> {
  await settle();
  const request = client.call.bind(client) as (method: M, params: ParamsOf<M>) => Promise<ResultOf<M>>;
  return request(method, { ...params, world: pastWorld.peek() });
}

/** Shows the world as `tick` ended, even if the cursor has stepped part of the way into the next. */
export function seek(tick: number, mode: "push" | "replace" = "push"): Promise<void> {
  const target = clamp(Math.round(tick), keptTicks.peek()?.oldest ?? 0, liveInfo.peek()?.tick ?? 0);
  if (target === openTick && mode === "push") openTick = Number.NaN;
  go({ tick: target }, mode);
  return settle();
}

export function returnToLive(): void {
  go({ tick: undefined });
}

/** Moves the cursor with a past world that was stepped. */
export function noteSteppedTo(world: number, tick: number): void {
  if (world !== pastWorld.peek() || settling) return;
  openTick = tick;
  go({ tick }, "replace");
}

/** Forgets a past world that the server no longer has under that number. */
export function forgetPastWorld(): void {
  openTick = undefined;
  pastWorld.value = undefined;
}

let refreshing = false;

async function refreshKeptTicks(): Promise<void> {
  // While a system hangs, requests wait, and must not pile up.
  if (refreshing || status.peek() !== "open" || document.hidden) return;
  refreshing = true;
  const kept = await client.call("history.info").catch(() => undefined);
  keptTicks.value = kept?.bytes ? kept : undefined;
  refreshing = false;
}

effect(() => {
  if (status.value !== "open") forgetPastWorld();
  void wantedTick.value;
  void settle();
});

const epoch = computed(() => liveInfo.value?.epoch);
effect(() => {
  void [session.value, epoch.value];
  void refreshKeptTicks();
});
setInterval(refreshKeptTicks, 2000);
