// The live world, whichever moment is on screen: its state, heartbeat and events.
import { computed, signal } from "@preact/signals";
import type { EventsState, FramesState } from "@tickwire/client";
import { client, session, status } from "./connection.js";
import { type Info, trackInfo } from "./info.js";
import { openPaced } from "./paced.js";

const STALE_AFTER_MS = 1000;
const RATE_WINDOW_MS = 6000;
const ABANDON_AFTER_MS = 15_000;

export const liveInfo = signal<Info | undefined>(undefined);
export const noteLiveInfo = trackInfo(liveInfo);
export const heartbeat = signal<FramesState | undefined>(undefined);
export const events = signal<EventsState>({ events: [], dropped: 0 });
/** Ticks a second, as counted here. */
export const measuredRate = signal<number | undefined>(undefined);

/** Whole seconds since the last heartbeat. */
const silence = signal(0);
let lastBeat = performance.now();
let recentBeats: { time: number; tick: number }[] = [];

function measureRate(tick: number, paused: boolean): void {
  const time = performance.now();
  const comparable = recentBeats.filter((beat) => beat.tick <= tick && time - beat.time < RATE_WINDOW_MS);
  recentBeats = paused ? [] : [...comparable, { time, tick }];
  const [first = { time, tick }] = recentBeats;
  const elapsed = time - first.time;
  measuredRate.value = elapsed > RATE_WINDOW_MS / 2 ? Math.round((1000 * (tick - first.tick)) / elapsed) : undefined;
}

function noteHeartbeat(state: FramesState, { tick }: { tick: number }): void {
  lastBeat = performance.now();
  silence.value = 0;
  measureRate(tick, state.paused);
}

client.stream("world", { hz: 10 }, { onUpdate: noteLiveInfo });
openPaced("events", { hz: 10 }, ({ state }) => (events.value = state));
openPaced("frames", { hz: 10 }, ({ state }) => (heartbeat.value = state), { onUpdate: noteHeartbeat });

/** The events of this history: without those of the ticks that a resume from the past took back. */
export const standingEvents = computed(() => {
  let lastKept = Infinity;
  const standing = [...events.value.events].reverse().filter(({ kind, tick }) => {
    if (kind === "reload") lastKept = Math.min(lastKept, tick);
    return tick <= lastKept;
  });
  return standing.reverse();
});

let lastCheck = performance.now();
setInterval(() => {
  const now = performance.now();
  // If this timer itself is late, the page was asleep, and the heartbeats are waiting in its queue.
  const wasAsleep = now - lastCheck > STALE_AFTER_MS;
  lastCheck = now;
  if (wasAsleep) return;
  silence.value = Math.floor((now - lastBeat) / STALE_AFTER_MS);
  if (now - lastBeat > ABANDON_AFTER_MS && status.value === "open") {
    lastBeat = now - STALE_AFTER_MS;
    client.abandonConnection();
  }
}, 200);

/** Why the data on screen may be out of date, if it may be. */
export const staleness = computed<{ text: string; system?: string } | undefined>(() => {
  if (status.value === "reconnecting") return { text: "Connection lost. Reconnecting…" };
  if (status.value !== "open") return { text: status.value === "denied" ? "A token is needed" : "Connecting…" };
  if (heartbeat.value && silence.value > 0) return { text: "No heartbeat from the server" };
  const hung = heartbeat.value?.hung;
  if (!hung) return liveInfo.value?.session === session.value ? undefined : { text: "Connecting…" };
  const seconds = Math.round(hung.ms / 1000);
  return hung.system
    ? { system: hung.system, text: `has not returned for ${seconds} s` }
    : { text: `The tick loop has been stuck for ${seconds} s` };
});
