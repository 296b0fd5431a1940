// Data that lasts as long as the component that shows it, so that a hidden view costs the server nothing.
import { effect, signal, untracked } from "@preact/signals";
import type { StateOf, Topic, TopicParamsOf } from "@tickwire/client";
import { useEffect, useState } from "preact/hooks";
import { status } from "./connection.js";
import { pastWorld } from "./cursor.js";
import { openPaced } from "./paced.js";
import { identity, paused, revision } from "./world.js";

const pageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  pageVisible.value = !document.hidden;
});

/** After a failure, `value` is still the last good one. */
export interface Loaded<T> {
  value?: T;
  error?: Error;
}

/** A stream on the world on screen, with the tick of its last update. Without `params`, there is none. */
export function useStream<T extends Topic>(
  topic: T,
  params: TopicParamsOf<T> | undefined,
): Loaded<StateOf<T>> & { tick?: number } {
  const [loaded, setLoaded] = useState<Loaded<StateOf<T>> & { tick?: number }>({});
  useEffect(
    () =>
      effect(() => {
        void identity.value;
        if (!params || !pageVisible.value) return;
        const world = pastWorld.value;
        return openPaced(topic, { ...params, world }, (value, tick) => setLoaded({ value, tick }), {
          onEnd: (error) => error.kind !== "disconnected" && setLoaded((last) => ({ ...last, error })),
        });
      }),
    [topic, JSON.stringify(params)],
  );
  return loaded;
}

/**
 * Loads now, when `inputs` change, and when the world does: at once while it is paused, and at most every `everyMs`
 * while it runs. A slow request is repeated less often, so that it never takes more than a fifth of the server's time.
 */
export function useRequest<T>(load: () => Promise<T>, inputs: unknown[], everyMs: number): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    let active = true;
    let busy = false;
    let loadedRevision: string | undefined;
    let notBefore = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;

    const run = async (): Promise<void> => {
      const started = performance.now();
      const world = identity.peek();
      busy = true;
      loadedRevision = revision.peek();
      try {
        const value = await load();
        if (active) setLoaded({ value });
      } catch (error) {
        const stillApplies = active && status.peek() === "open" && world === identity.peek();
        if (stillApplies) setLoaded(({ value }) => ({ value, error: error as Error }));
      }
      busy = false;
      notBefore = started + Math.max(everyMs, 5 * (performance.now() - started));
      consider();
    };
    const consider = (): void => {
      clearTimeout(timer);
      if (!active || busy || loadedRevision === revision.peek()) return;
      if (!pageVisible.peek() || status.peek() !== "open") return;
      const wait = paused.peek() ? 0 : notBefore - performance.now();
      if (wait <= 0) untracked(run);
      else if (Number.isFinite(wait)) timer = setTimeout(consider, wait);
    };
    const stop = effect(() => {
      void [revision.value, paused.value, pageVisible.value, status.value];
      consider();
    });
    return () => {
      active = false;
      clearTimeout(timer);
      stop();
    };
  }, [...inputs, everyMs]);
  return loaded;
}
