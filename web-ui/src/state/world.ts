// The world on screen, live or past: what every view needs to know of it.
import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Archetype, Component, StateOf, Stop, System, Topic, TopicParamsOf, WorldInfo } from "@tickwire/client";
import { GRACE_MS } from "./age.js";
import { call } from "./calls.js";
import { info, now, shownWorld, soughtVersion, wantedTick } from "./cursor.js";
import { liveInfo, staleness } from "./live.js";
import { type Fetched, type Moment, sameHistory, sameWorld } from "./moment.js";
import { openPaced } from "./paced.js";
import { go, route, toEntity, toSystem } from "./route.js";

const TIME_SAMPLES = 32;
const FOLLOW_HZ = 4;

/** A stream on the world on screen. Its state and its label are apart, since the label changes far more often. */
function follow<T extends Topic>(
  topic: T,
  params: TopicParamsOf<T>,
): [ReadonlySignal<{ state: StateOf<T> } | undefined>, ReadonlySignal<Fetched<unknown>>] {
  const box = signal<{ state: StateOf<T> } | undefined>(undefined);
  const label = signal<Fetched<unknown>>({});
  const show = (value: { state: StateOf<T> }, of: Moment | undefined): void =>
    batch(() => {
      box.value = value;
      label.value = { value, of, slackMs: 1000 / FOLLOW_HZ + GRACE_MS };
    });
  effect(() => {
    const world = shownWorld.value;
    if (world !== undefined) return openPaced(topic, { ...params, world, hz: FOLLOW_HZ, dated: true }, show);
  });
  return [box, label];
}

/** A signal for one field, so that its readers are not redrawn at every tick. */
function part<K extends keyof WorldInfo>(key: K): ReadonlySignal<WorldInfo[K] | undefined> {
  return computed(() => info.value?.[key]);
}

/** The same for a structure, which every message makes anew. */
function structure<T>(read: () => T): ReadonlySignal<T> {
  const text = computed(() => JSON.stringify(read()));
  const value = computed(read);
  return computed(() => {
    void text.value;
    return value.peek();
  });
}

export const worldName = part("name");
export const paused = part("paused");
export const speed = part("speed");
export const nextSystem = part("next_system");
export const rate = computed(() => liveInfo.value?.hz ?? 60);

/** The write that the cursor was last sent to, told as a breakpoint would tell it. */
export const visit = signal<{ stop: Stop; of: Moment } | undefined>(undefined);
export const visiting = computed(() => {
  const of = visit.value?.of;
  return sameHistory(info.value, of) && soughtVersion.value === of?.version;
});

/** Why the world stands here: a breakpoint, or the write that the cursor was sent to. */
export const stop = structure(() => (visiting.value ? visit.value?.stop : (info.value?.stopped ?? undefined)));
/** Of the live world, whichever is on screen. */
export const crash = structure(() => liveInfo.value?.crash ?? undefined);
export const breakpoints = structure(() => info.value?.breakpoints ?? []);

/** Changes when ids come to mean other things: a key for what a view remembers by id. */
export const historyKey = computed(() => `${info.value?.session}/${info.value?.epoch}`);
export const inCopy = computed(() => Boolean(now.value?.world));

export const mode = computed<"stale" | "past" | "paused" | "live">(() => {
  if (staleness.value) return "stale";
  if (wantedTick.value !== undefined || info.value?.world) return "past";
  return paused.value ? "paused" : "live";
});

const [archetypeState, archetypesLabel] = follow("archetypes", { compact: true });
const [systemState, systemsLabel] = follow("systems", { packed: true });

export { archetypesLabel, systemsLabel };

export const archetypes = computed<ReadonlyMap<number, Archetype>>(() => new Map(archetypeState.value?.state));
export const archetypesLoaded = computed(() => archetypeState.value !== undefined);

export const systems = computed<System[]>(() => systemState.value?.state ?? []);
export const systemsLoaded = computed(() => systemState.value !== undefined);
export const systemsByName = computed(() => new Map(systems.value.map((system) => [system.name, system])));
export const selectedSystem = computed(() => systemsByName.value.get(route.system.value ?? ""));

/** The selected system's name, unless it is a group or a playback, which have no queries. */
export const filteringSystem = computed(() =>
  selectedSystem.value?.kind === "system" ? selectedSystem.value.name : undefined,
);

/** What the selected system reads and writes, to light those columns wherever they show. */
export const selectedAccess = structure(() => ({
  reads: selectedSystem.value?.reads ?? [],
  writes: selectedSystem.value?.writes ?? [],
}));

let samplesSoFar = new Map<string, number[]>();
let sampled: Moment | undefined;
/** Each system's recent times in microseconds, oldest first. */
export const timeSamples = computed(() => {
  const { of } = systemsLabel.peek();
  const earlier = sameWorld(sampled, of) ? samplesSoFar : new Map<string, number[]>();
  sampled = of;
  samplesSoFar = new Map();
  for (const { name, time_us } of systems.value) {
    const samples = earlier.get(name) ?? [];
    if (samples.push(time_us) > TIME_SAMPLES) samples.shift();
    samplesSoFar.set(name, samples);
  }
  return samplesSoFar;
});

export const types = signal<ReadonlyMap<string, Component>>(new Map());
const typesOf = signal<Moment & { types: number }>();
/** Types are only ever added, so within a history their count tells whether they are the same. */
const typesHold = computed(() => sameHistory(typesOf.value, info.value) && typesOf.value?.types === info.value?.types);
export const typesLabel = computed<Fetched<unknown>>(() => ({
  value: typesOf.value,
  of: typesHold.value ? info.value : typesOf.value,
}));

async function loadTypes(of: Moment & { types: number }): Promise<void> {
  const found: Component[] = [];
  let cursor: string | undefined;
  do {
    const page = await call("component.list", { cursor });
    found.push(...page.components);
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
  if (!sameWorld(of, info.peek())) return;
  batch(() => {
    types.value = new Map(found.map((type) => [type.name, type]));
    typesOf.value = of;
  });
}

const typesWanted = computed(
  () => now.value && !typesHold.value && [now.value.session, now.value.epoch, now.value.world, now.value.types].join(),
);
effect(() => {
  const of = typesWanted.value && now.peek();
  // It fails when the world has gone, and then another is wanted.
  if (of) loadTypes(of).catch(() => {});
});

/** The path of the field that a breakpoint stopped on, such as "Velocity.x". */
export const stoppedField = computed(() => {
  const { component, field } = stop.value ?? {};
  return component ? [component, field].filter(Boolean).join(".") : undefined;
});

// A stop selects what it names, unless the page was just opened by a link that selects something else.
let linkDecides = route.entity.peek() !== undefined || route.system.peek() !== undefined;
const infoLoaded = computed(() => info.value !== undefined);
effect(() => {
  if (!infoLoaded.value) return;
  const { system, entity } = stop.value ?? {};
  const isSystem = system && (!visiting.peek() || systemsByName.peek().has(system));
  const change = { ...(isSystem && toSystem(system)), ...(entity && toEntity(entity, stoppedField.peek())) };
  if (!linkDecides && (isSystem || entity)) go(change, visiting.peek() ? "replace" : "push");
  linkDecides = false;
});

export const worldIsEmpty = computed(() => info.value?.entities === 0);
