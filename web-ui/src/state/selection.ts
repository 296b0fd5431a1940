// The selected entity, kept fresh for the Inspector and the World view.
import { computed, signal } from "@preact/signals";
import { type ResultOf, TickwireError } from "@tickwire/client";
import { useEffect } from "preact/hooks";
import { parseEntity } from "../lib/format.js";
import { call } from "./cursor.js";
import { useRequest } from "./hooks.js";
import { route } from "./route.js";
import { identity, paused } from "./world.js";

export type EntityDetails = ResultOf<"entity.get">;

export interface Selection {
  /** The URL's name or id that this answers. */
  key: string;
  /** As last seen. Undefined if it never was. */
  details?: EntityDetails;
  /** As it was before the last step or edit of a paused world. */
  earlier?: EntityDetails;
  /** Why it is not there now. */
  gone?: string;
  world: string;
}

const loaded = signal<Selection | undefined>(undefined);

export const selection = computed(() => (loaded.value?.key === route.entity.value ? loaded.value : undefined));
export const selectedEntity = computed(() => selection.value?.details?.entity);

async function load(key: string): Promise<Selection> {
  const last = selection.peek();
  const world = identity.peek();
  try {
    const details = await call("entity.get", { entity: parseEntity(key) });
    return { key, world, details, earlier: paused.peek() && last?.world === world ? last.details : undefined };
  } catch (error) {
    if (!(error instanceof TickwireError) || error.kind === "disconnected") throw error;
    return { key, world, details: last?.details, gone: error.message };
  }
}

/** Keeps `selection` fresh. One component calls it. */
export function useSelectionLoader(): void {
  const key = route.entity.value;
  const { value } = useRequest(async () => (key === undefined ? undefined : load(key)), [key], 100);
  useEffect(() => {
    loaded.value = value;
  }, [value]);
}
