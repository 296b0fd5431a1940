// The world on screen, live or past: what every view needs to know of it.
import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type {
  Archetype,
  Component,
  StateOf,
  System,
  TickwireError,
  Topic,
  TopicParamsOf,
  WorldInfo,
} from "@tickwire/client";
import { session, status } from "./connection.js";
import { call, noteSteppedTo, pastWorld, returnToLive, wantedTick } from "./cursor.js";
import { liveInfo, staleness } from "./live.js";
import { attempt, notify } from "./notices.js";
import { openPaced } from "./paced.js";
import { go, route, toEntity, toSystem } from "./route.js";

const TIME_SAMPLES = 32;

/** A stream on the world that the cursor shows. The old state stays until the new world's arrives. */
function follow<T extends Topic>(
  topic: T,
  params: TopicParamsOf<T>,
): ReadonlySignal<{ state: StateOf<T> } | undefined> {
  // Boxed, because a signal takes the same map, changed in place, for no change.
  const box = signal<{ state: StateOf<T> } | undefined>(undefined);
  effect(() => openPaced(topic, { ...params, world: pastWorld.value }, (state) => (box.value = { state })));
  return box;
}

const pastInfo = signal<StateOf<"world"> | undefined>(undefined);
effect(() => {
  const world = pastWorld.value;
  if (world === undefined) {
    pastInfo.value = undefined;
    return;
  }
  const show = (state: StateOf<"world">): void => {
    pastInfo.value = state;
    if (state.paused) noteSteppedTo(world, state.tick);
  };
  const onEnd = ({ kind, message }: TickwireError): void => {
    // After a lost connection, the cursor opens the same tick again.
    if (kind === "disconnected") return;
    notify(`Back to the live world: ${message}`);
    returnToLive();
  };
  return openPaced("world", { world, hz: 20 }, show, { onEnd });
});

export const info = computed(() => pastInfo.value ?? liveInfo.value);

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
export const stop = structure(() => info.value?.stopped ?? undefined);
export const breakpoints = structure(() => info.value?.breakpoints ?? []);

export const mode = computed<"stale" | "past" | "paused" | "live">(() => {
  if (staleness.value) return "stale";
  if (wantedTick.value !== undefined) return "past";
  return paused.value ? "paused" : "live";
});

/** Changes when the world on screen becomes another one. */
export const identity = computed(() => `${session.value}/${pastWorld.value}/${info.value?.epoch}`);
/** Changes whenever the world on screen may have. */
export const revision = computed(
  () => `${identity.value}/${info.value?.tick}/${info.value?.version}/${nextSystem.value}`,
);

const archetypeState = follow("archetypes", { hz: 4, compact: true });
export const archetypes = computed<ReadonlyMap<number, Archetype>>(() => new Map(archetypeState.value?.state));
export const archetypesLoaded = computed(() => archetypeState.value !== undefined);

const systemState = follow("systems", { hz: 4, packed: true });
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
/** Each system's recent times in microseconds, oldest first. */
export const timeSamples = computed(() => {
  const earlier = samplesSoFar;
  samplesSoFar = new Map();
  for (const { name, time_us } of systems.value) {
    const samples = earlier.get(name) ?? [];
    if (samples.push(time_us) > TIME_SAMPLES) samples.shift();
    samplesSoFar.set(name, samples);
  }
  return samplesSoFar;
});

export const types = signal<ReadonlyMap<string, Component>>(new Map());
const typeCount = part("types");

async function loadTypes(): Promise<void> {
  const wanted = identity.peek();
  const found: Component[] = [];
  let cursor: string | undefined;
  do {
    const page = await call("component.list", { cursor });
    found.push(...page.components);
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
  if (wanted === identity.peek()) types.value = new Map(found.map((type) => [type.name, type]));
}

effect(() => {
  void identity.value;
  if (typeCount.value !== undefined && status.value === "open") void attempt(loadTypes);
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
  const change = { ...(system && toSystem(system)), ...(entity && toEntity(entity, stoppedField.peek())) };
  if (!linkDecides && (system || entity)) go(change);
  linkDecides = false;
});

export const worldIsEmpty = computed(() => info.value?.entities === 0);
