// Requests to the world on screen, and the queue in which the user's actions take their turns.
import { signal } from "@preact/signals";
import { type CallOptions, type Method, type ParamsOf, type ResultOf, TickwireError } from "@tickwire/client";
import { client } from "./connection.js";
import { noteInfo, settle, shownWorld, wantedTick } from "./cursor.js";
import { attempt } from "./notices.js";

/** A held key repeats faster than a large world steps, so only this many actions may wait. */
const MOST_WAITING = 8;

export type Entry = { [M in Method]: readonly [M, ParamsOf<M>] }[Method];
type Results<Entries extends readonly Entry[]> = { -readonly [At in keyof Entries]: ResultOf<Entries[At][0]> };

/** Waits for the cursor to arrive, so that a request never hits the wrong world. */
async function reachWorld(): Promise<number> {
  const wantsPast = wantedTick.peek() !== undefined;
  await settle();
  const world = shownWorld.peek();
  if (world === undefined) throw new TickwireError("There is no connection to the server", { kind: "disconnected" });
  if (wantsPast && world === 0) throw new Error("The copy of the past has closed");
  return world;
}

/** Asks where the world stands just behind a request, so that the bar has the answer's moment before any view does. */
async function withInfo<T>(send: (world: number) => Promise<T>): Promise<T> {
  const world = await reachWorld();
  const [answer] = await Promise.allSettled([send(world), client.call("world.info", { world }).then(noteInfo)]);
  if (answer.status === "rejected") throw answer.reason;
  return answer.value;
}

/** `options` let a long call report its progress, and be cancelled. */
export function call<M extends Method>(method: M, params: ParamsOf<M>, options?: CallOptions): Promise<ResultOf<M>> {
  const request = client.call.bind(client) as (
    method: M,
    params: object,
    options?: CallOptions,
  ) => Promise<ResultOf<M>>;
  return withInfo((world) => request(method, { ...params, world }, options));
}

/** Calls methods with no tick in between, and throws the first error. */
export async function callAll<const Entries extends readonly Entry[]>(entries: Entries): Promise<Results<Entries>> {
  const answers = await withInfo((world) =>
    client.batch(entries.map(([method, params]) => [method, { ...params, world }] as Entry)),
  );
  for (const answer of answers) if (answer instanceof TickwireError) throw answer;
  return answers as Results<Entries>;
}

/** Counts the user's actions. What is on screen is fetched again after each, even while the world runs. */
export const actionsDone = signal(0);

async function showOutcome(): Promise<void> {
  const [standing, { breakpoints }] = await callAll([
    ["world.info", {}],
    ["break.list", {}],
  ]);
  noteInfo({ ...standing, breakpoints });
  actionsDone.value += 1;
}

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** Runs an action after those before it, so that each starts from what the last one did. */
export function inTurn<T>(action: () => Promise<T>): Promise<T> {
  waiting += 1;
  const outcome = queue.then(action).finally(async () => {
    waiting -= 1;
    // If it fails, the connection or the world is gone, which the bar says.
    await showOutcome().catch(() => {});
  });
  queue = outcome.catch(() => {});
  return outcome;
}

/** For an action on a key or a button: a failure becomes a notice. */
export async function act(action: () => Promise<unknown>): Promise<void> {
  if (waiting < MOST_WAITING) await attempt(() => inTurn(action));
}
