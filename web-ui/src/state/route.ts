// What the user is looking at. It lives in the URL's fragment, so that Back works and any moment can be shared.
import { batch, type Signal, signal } from "@preact/signals";

const keys = [
  "view",
  "drawer",
  "tick",
  "version",
  "entity",
  "field",
  "system",
  "inspect",
  "type",
  "archetype",
  "chunk",
  "order",
  "filter",
  "empty",
  "zoom",
  "query",
  "sort",
  "row",
  "tree",
  "x",
  "y",
  "color",
  "player",
] as const;

type Key = (typeof keys)[number];

/** Keys to set; undefined clears one. */
export type RouteChange = Partial<Record<Key, string | number | undefined>>;

/** A signal for each key, so that a view redraws only for the keys that it reads. */
export const route = Object.fromEntries(keys.map((key) => [key, signal(undefined)])) as Record<
  Key,
  Signal<string | undefined>
>;

function readLocation(): void {
  const params = new URLSearchParams(location.hash.slice(1));
  batch(() => {
    for (const key of keys) route[key].value = params.get(key) || undefined;
  });
}

/** A key that only refines others, and so is cleared when one of those is set without it. */
const refines: Partial<Record<Key, Key[]>> = { version: ["tick"], row: ["query", "sort", "chunk"] };

export function hrefFor(change: RouteChange): string {
  const params = new URLSearchParams();
  for (const key of keys) {
    const changes = key in change || refines[key]?.some((refined) => refined in change);
    const value = changes ? change[key] : route[key].peek();
    if (value !== undefined && value !== "") params.set(key, String(value));
  }
  return `#${params}`;
}

/** "replace" is for changes that come in runs, such as scrubbing, which Back should undo as one. */
export function go(change: RouteChange, mode: "push" | "replace" = "push"): void {
  const href = hrefFor(change);
  if (href === (location.hash || "#")) return;
  if (mode === "push") history.pushState(null, "", href);
  else history.replaceState(null, "", href);
  readLocation();
}

export function toEntity(entity: number | string, field?: string): RouteChange {
  return { entity, field, inspect: "entity" };
}

export function toSystem(system: string): RouteChange {
  return { system, inspect: "system" };
}

export function toType(type: string): RouteChange {
  return { view: "types", type };
}

export function toQuery(query: string): RouteChange {
  return { view: "entities", query, sort: undefined, tree: undefined, chunk: undefined };
}

/** The rows of one chunk. */
export function toChunk(chunk: number, archetype: number): RouteChange {
  return { ...toQuery(""), chunk, archetype };
}

/** Takes `#token=…` out of the URL, so that it reaches neither the history nor a copied link. */
export function takeTokenFromUrl(): string | undefined {
  // Forms write a space as "+", but a token in base64 has real ones.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token") ?? undefined;
  if (token !== undefined) history.replaceState(null, "", hrefFor({}));
  return token;
}

readLocation();
addEventListener("popstate", readLocation);
