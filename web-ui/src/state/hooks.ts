// Fetched values that last as long as the component that shows them, so that a hidden view costs the server nothing.
import { computed, effect, signal, untracked } from "@preact/signals";
import {
  type CallOptions,
  type Progress,
  type StateOf,
  TickwireError,
  type Topic,
  type TopicParamsOf,
} from "@tickwire/client";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { GRACE_MS } from "./age.js";
import { actionsDone } from "./calls.js";
import { info, now, shownWorld } from "./cursor.js";
import { type Fetched, type Moment, sameMoment, sameWorld } from "./moment.js";
import { openPaced } from "./paced.js";

/** A slow request is repeated less often, so that it never takes more than a fifth of the server's time. */
const REST_FACTOR = 5;

const pageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  pageVisible.value = !document.hidden;
});

/** A stream that an error ended may work in the next epoch. */
const epoch = computed(() => info.value?.epoch);

export function isDisconnection(error: unknown): boolean {
  return error instanceof TickwireError && error.kind === "disconnected";
}

/** State for the answers to a question. When the question changes, the last value stays, but loses its label. */
function useAnswer<T>(question: unknown[], periodMs: number): [Fetched<T>, (answer: Fetched<T>) => void] {
  const asked = useMemo(() => ({}), question);
  const [last, setLast] = useState<Fetched<T> & { asked?: object }>({});
  const answer = (next: Fetched<T>): void => setLast(({ value }) => ({ value, ...next, asked }));
  return [last.asked === asked ? { ...last, slackMs: periodMs + GRACE_MS } : { value: last.value }, answer];
}

/** A stream on the world on screen. Without `params`, there is none. */
export function useStream<T extends Topic>(topic: T, params: TopicParamsOf<T> | undefined): Fetched<StateOf<T>> {
  const question = [topic, JSON.stringify(params)];
  const [fetched, answer] = useAnswer<StateOf<T>>(question, 1000 / (params?.hz ?? 10));
  useEffect(
    () =>
      effect(() => {
        const world = shownWorld.value;
        void epoch.value;
        if (!params || world === undefined || !pageVisible.value) return;
        return openPaced(topic, { ...params, world, dated: true }, ({ state }, of) => answer({ value: state, of }), {
          onEnd: (error) => isDisconnection(error) || answer({ error }),
        });
      }),
    question,
  );
  return fetched;
}

export interface RequestOptions {
  /** How often to ask while the world runs. With Infinity the value does not age then, and must say its own tick. */
  everyMs: number;
  /** Whether to keep the answer for that moment though the bar has left it. */
  keeps?: (of: Moment) => boolean;
}

export interface Request<T> extends Fetched<T> {
  /** Of a long call that `load` gave its options to. */
  progress?: Progress;
  cancel: () => void;
}

interface Loader<T> extends RequestOptions {
  load: (options: CallOptions) => Promise<T>;
  answer: (answer: Fetched<T>) => void;
  onProgress: (progress: Progress | undefined) => void;
}

/** Asks whenever the last answer has ceased to hold, and in a running world, before it does. */
function keepFresh<T>({ load, answer, onProgress, everyMs, keeps }: Loader<T>): { stop(): void; cancel(): void } {
  let asked: { of: Moment; actions: number } | undefined;
  let running: AbortController | undefined;
  let stopped = false;
  let notBefore = 0;
  let lastDuration = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const run = async (of: Moment): Promise<void> => {
    const started = performance.now();
    asked = { of, actions: actionsDone.peek() };
    running = new AbortController();
    const { signal } = running;
    const outcome: Fetched<T> = await load({ signal, onProgress }).then(
      (value) => ({ value, of, error: undefined }),
      (error) => ({ error }),
    );
    running = undefined;
    if (stopped) return;
    onProgress(undefined);
    const overtaken =
      (outcome.error && signal.reason === "overtaken") || !sameWorld(of, info.peek()) || isDisconnection(outcome.error);
    if (overtaken) asked = undefined;
    else answer(outcome);
    // One slow answer may be a stall of the server, and says nothing of the request's cost. Two in a row do.
    const duration = performance.now() - started;
    notBefore = started + Math.max(everyMs, REST_FACTOR * Math.min(duration, lastDuration));
    lastDuration = duration;
    consider();
  };
  const consider = (): void => {
    clearTimeout(timer);
    const moment = now.peek();
    if (!moment || !pageVisible.peek() || (asked && (sameMoment(asked.of, moment) || keeps?.(asked.of)))) return;
    const outdated = !asked || moment.paused || !sameWorld(asked.of, moment);
    if (outdated) running?.abort("overtaken");
    if (running) return;
    const wait = outdated || asked?.actions !== actionsDone.peek() ? 0 : notBefore - performance.now();
    if (wait <= 0) void run(moment);
    else if (Number.isFinite(wait)) timer = setTimeout(consider, wait);
  };
  const stopEffect = effect(() => {
    void [now.value, pageVisible.value, actionsDone.value];
    untracked(consider);
  });
  const stop = (): void => {
    stopped = true;
    running?.abort();
    clearTimeout(timer);
    stopEffect();
    onProgress(undefined);
  };
  return { stop, cancel: () => running?.abort() };
}

/** Loads now, when `inputs` change, and when the world does. */
export function useRequest<T>(
  load: (options: CallOptions) => Promise<T>,
  inputs: unknown[],
  options: RequestOptions,
): Request<T> {
  const [fetched, answer] = useAnswer<T>(inputs, options.everyMs);
  const [progress, onProgress] = useState<Progress | undefined>(undefined);
  const loader = useRef<{ cancel(): void }>();
  useEffect(() => {
    const started = keepFresh({ ...options, load, answer, onProgress });
    loader.current = started;
    return started.stop;
  }, [...inputs, options.everyMs]);
  return { ...fetched, progress, cancel: () => loader.current?.cancel() };
}
