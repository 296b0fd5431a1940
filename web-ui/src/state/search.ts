// "When was this first true?": a search of the recorded history for the moments at which a query came to match.
import { computed, signal } from "@preact/signals";
import type { Progress, ResultOf } from "@tickwire/client";
import { client } from "./connection.js";
import { liveInfo } from "./live.js";
import { type Moment, sameHistory } from "./moment.js";
import { go } from "./route.js";

const MOST_MOMENTS = 200;

type Found = ResultOf<"history.find">;

export interface Search {
  query: string;
  of: Moment | undefined;
  /** The first time, and then each time up to a limit. It says which ticks it covers. */
  found?: Found;
  /** The last time, if that lies beyond the limit. */
  last?: Found;
  /** While it runs. */
  progress?: Progress;
  error?: Error;
}

const latest = signal<Search | undefined>(undefined);
const stands = computed(() => sameHistory(latest.value?.of, liveInfo.value));
let running = new AbortController();

/** The last search, while the history that it read stands. */
export const search = computed(() => (stands.value ? latest.value : undefined));

export const foundMoments = computed(() =>
  [search.value?.found, search.value?.last].flatMap((found) => found?.moments ?? []),
);
export const foundTicks = computed(() => foundMoments.value.map(({ tick }) => tick));

export function cancelSearch(): void {
  running.abort();
}

export function clearSearch(): void {
  cancelSearch();
  latest.value = undefined;
}

export async function searchHistory(query: string): Promise<void> {
  cancelSearch();
  const controller = new AbortController();
  running = controller;
  const update = (change: Partial<Search>): void => {
    if (running === controller && latest.value) latest.value = { ...latest.value, ...change };
  };
  const options = { signal: controller.signal, onProgress: (progress: Progress) => update({ progress }) };
  const find = (which: "first" | "each" | "last"): Promise<Found> =>
    client.call("history.find", { query, which, limit: MOST_MOMENTS }, options);

  latest.value = { query, of: liveInfo.peek(), progress: { done: 0, total: 1 } };
  go({ drawer: "when" }, "replace");
  try {
    // The first time is the answer, and is found long before the whole history has been read.
    let found = await find("first");
    update({ found });
    if (found.moments.length > 0) found = await find("each");
    update({ found });
    if (found.moments.length === MOST_MOMENTS && found.more) update({ last: await find("last") });
  } catch (error) {
    update({ error: error as Error });
  }
  update({ progress: undefined });
}
