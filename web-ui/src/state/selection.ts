// The selected entity, kept fresh for the Inspector and the World view.
import { computed, signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { parseEntity } from "../lib/format.js";
import { info } from "./cursor.js";
import { type EntityDetails, readAlive } from "./entities.js";
import { useRequest } from "./hooks.js";
import { type Fetched, type Moment, sameHistory, sameWorld } from "./moment.js";
import { go, route } from "./route.js";
import { bury, findTombstone, type Tombstone } from "./tombstones.js";

export interface Selection {
  /** The URL's name or id that this answers. */
  key: string;
  /** Undefined if there is no such entity at this moment. */
  details?: EntityDetails;
  /** As it was before the last step or edit of a paused world. */
  earlier?: EntityDetails;
  /** In place of `details`, if the page has seen the entity at another moment. */
  tombstone?: Tombstone;
}

const loaded = signal<Fetched<Selection>>({});

export const selection = computed<Fetched<Selection>>(() => {
  const { key, details } = loaded.value.value ?? {};
  const wanted = route.entity.value;
  return wanted !== undefined && (key === wanted || String(details?.entity) === wanted) ? loaded.value : {};
});

/** Its id. One in the URL counts at once, so that a list's row lights before the Inspector has loaded it. */
export const selectedEntity = computed(() => {
  const named = parseEntity(route.entity.value ?? "");
  return typeof named === "number" ? named : selection.value.value?.details?.entity;
});

/** The selected entity as it was last seen alive. */
let lastSeen: { key: string; details: EntityDetails; of: Moment } | undefined;

function tombstoneFor(entity: number | string, seen: typeof lastSeen, of: Moment | undefined): Tombstone | undefined {
  const known = findTombstone(seen?.details.entity ?? entity);
  if (!seen || (known && sameWorld(known.of, of))) return known;
  const tombstone = { details: seen.details, members: [], of: seen.of };
  // Missing from another world, it may only be not yet created.
  return sameWorld(seen.of, of) ? bury(tombstone) : tombstone;
}

async function load(key: string): Promise<Selection> {
  const of = info.peek();
  const named = parseEntity(key);
  const isLast = lastSeen?.key === key || lastSeen?.details.entity === named;
  const seen = isLast && sameHistory(lastSeen?.of, of) ? lastSeen : undefined;
  // An entity that was opened by its name stays selected when that changes.
  const same = typeof named === "string" && seen ? await readAlive(seen.details.entity) : undefined;
  const details = same ?? (await readAlive(named));
  if (!details) return { key, tombstone: tombstoneFor(named, seen, of) };
  if (same && same.name !== key && route.entity.peek() === key) go({ entity: same.entity }, "replace");
  lastSeen = of && sameWorld(of, info.peek()) ? { key, details, of } : undefined;
  const stepped = of?.paused && sameWorld(seen?.of, of) && seen?.details.entity === details.entity;
  return { key, details, earlier: stepped ? seen.details : undefined };
}

/** Keeps `selection` fresh. One component calls it. */
export function useSelectionLoader(): void {
  const key = route.entity.value;
  const { value, error, of, slackMs } = useRequest(async () => (key === undefined ? undefined : load(key)), [key], {
    everyMs: 100,
  });
  useLayoutEffect(() => {
    if (error && key !== undefined) loaded.value = { value: { ...selection.peek().value, key }, error };
    else if (of) loaded.value = { value, of, slackMs };
  }, [value, error, of]);
}
