// The time cursor. The URL's `tick` and `version` say where it should be; this file keeps a past world open there.
import { batch, computed, effect, type Signal, signal } from "@preact/signals";
import type { TickwireError } from "@tickwire/client";
import { formatCount, messageOf } from "../lib/format.js";
import { clamp } from "../lib/numbers.js";
import { client, session, status } from "./connection.js";
import { type Info, type InfoReport, trackInfo } from "./info.js";
import { liveInfo, noteLiveInfo } from "./live.js";
import { sameMoment, stamp } from "./moment.js";
import { notify } from "./notices.js";
import { go, route } from "./route.js";

/** The end of a tick, or with `version`, the first moment from there on at which the world had that version. */
interface Place {
  tick: number;
  version?: number;
}

interface Copy {
  place: Place;
  /** Where that place turned out to be. */
  opened: Info;
  info: Signal<Info | undefined>;
  note: (report: InfoReport) => void;
  close: () => void;
}

/** The past world on screen. After a lost connection it stays there until the same place is open again. */
const copy = signal<Copy | undefined>(undefined);
/** Where `copy` stands. "" is the live world, and undefined forces a fresh copy. */
let openPlace: Place | "" | undefined = "";
let settling: Promise<void> | undefined;

export const seeking = signal(false);
/** The ticks that can be opened; undefined when the server keeps no history. */
export const keptTicks = signal<{ oldest: number; bytes: number } | undefined>(undefined);

const wholeNumber = (text = ""): number | undefined => (/^\d+$/.test(text) ? Number(text) : undefined);

export const wantedTick = computed(() => wholeNumber(route.tick.value));
const wantedPlace = computed<Place | "">(() =>
  wantedTick.value === undefined ? "" : { tick: wantedTick.value, version: wholeNumber(route.version.value) },
);

/** What the bar shows. */
export const info = computed(() => copy.value?.info.value ?? liveInfo.value);

/**
 * The version that the copy on screen was opened for, until it moves. The copy's own may be later, since a command's
 * version lies within its playback.
 */
export const soughtVersion = computed(() =>
  sameMoment(copy.value?.opened, info.value) ? copy.value?.place.version : undefined,
);

/** The moment in the bar. There is none while the cursor moves or the connection is down. */
export const now = computed(() =>
  status.value === "open" && !seeking.value && info.value?.session === session.value ? info.value : undefined,
);

/** The `world` for requests and streams, if the one on screen can be reached. */
export const shownWorld = computed(() => {
  const past = copy.value?.info.value;
  return status.value !== "open" || (past && past.session !== session.value) ? undefined : (past?.world ?? 0);
});

/** Takes in where the server says that a world stands. */
export function noteInfo(report: InfoReport): void {
  if (report.world === 0) noteLiveInfo(report);
  else if (report.world === shownWorld.peek()) copy.peek()?.note(report);
}

export function closeWorld(world: number | undefined): void {
  // It fails only if the world has gone already.
  if (world !== undefined) client.call("history.close", { world }).catch(() => {});
}

function goTo(place: Place | "", mode: "push" | "replace"): void {
  go(place ? { tick: place.tick, version: place.version } : { tick: undefined }, mode);
}

function followSteps(past: Info): void {
  const version = past.standing === "recorded" && past.next_system !== null ? past.version : undefined;
  openPlace = { tick: past.tick, version };
  goTo(openPlace, "replace");
}

function leaveClosedCopy({ kind, message }: TickwireError): void {
  if (kind === "disconnected" || settling) return;
  notify(`Back to the live world: ${message}`);
  goTo("", "replace");
}

async function openCopy(place: Place): Promise<Copy> {
  const { world } = await client.call("history.open", place);
  const opened: Info = stamp({ ...(await client.call("world.info", { world })), breakpoints: [] });
  const shown = signal<Info | undefined>(opened);
  const note = trackInfo(shown);
  const stream = client.stream("world", { world, hz: 20 }, { onUpdate: note, onEnd: leaveClosedCopy });
  const stopFollowing = shown.subscribe((past) => {
    if (past?.paused && !settling && !sameMoment(past, opened)) followSteps(past);
  });
  const close = (): void => {
    stopFollowing();
    stream.close();
    if (opened.session === session.peek()) closeWorld(world);
    else if (shown.peek()?.standing === "departed") notify("The edited copy was lost with the connection", true);
  };
  return { place, opened, info: shown, note, close };
}

function mustMove(): boolean {
  return status.peek() === "open" && JSON.stringify(wantedPlace.peek()) !== JSON.stringify(openPlace);
}

/** Opens one world at a time, and skips the places that a scrub passed meanwhile. */
async function followCursor(): Promise<void> {
  while (mustMove()) {
    const place = wantedPlace.peek();
    try {
      const opened = place ? await openCopy(place) : undefined;
      const previous = copy.peek();
      openPlace = place;
      copy.value = opened;
      previous?.close();
    } catch (error) {
      if (status.peek() !== "open" || !place) return;
      notify(`Cannot go to tick ${formatCount(place.tick)}: ${messageOf(error)}`, true);
      if (wantedPlace.peek() === place) goTo(openPlace ?? "", "replace");
    }
  }
}

/** Resolves once the world on screen is the one that the URL names. */
export function settle(): Promise<void> {
  if (!settling && mustMove()) {
    // The first step waits, so that `settling` is set before anything that reads it can run.
    settling = Promise.resolve()
      .then(followCursor)
      .finally(() => {
        settling = undefined;
        batch(() => {
          seeking.value = false;
          void settle();
        });
      });
    seeking.value = true;
  }
  return settling ?? Promise.resolve();
}

/** Shows the world as `tick` ended, or from there on at `version`, in a fresh copy if the one on screen has moved. */
export function seek(tick: number, mode: "push" | "replace" = "push", version?: number): Promise<void> {
  const place = { tick: clamp(Math.round(tick), keptTicks.peek()?.oldest ?? 0, liveInfo.peek()?.tick ?? 0), version };
  if (mode === "push" && openPlace && JSON.stringify(place) === JSON.stringify(openPlace)) openPlace = undefined;
  goTo(place, mode);
  return settle();
}

export function returnToLive(mode: "push" | "replace" = "push"): void {
  goTo("", mode);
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
  if (status.value !== "open" && copy.peek()) openPlace = undefined;
  void wantedPlace.value;
  void settle();
});

const epoch = computed(() => liveInfo.value?.epoch);
effect(() => {
  void [session.value, epoch.value];
  void refreshKeptTicks();
});
setInterval(refreshKeptTicks, 2000);
