// The user's edits take their turns here, and leave the way to undo them. Each world has its own list.
import { computed, signal } from "@preact/signals";
import { messageOf } from "../lib/format.js";
import { inTurn } from "./calls.js";
import { info, settle } from "./cursor.js";
import { type Moment, sameHistory, sameWorld } from "./moment.js";
import { attempt, notify } from "./notices.js";

const UNDO_DEPTH = 100;

export interface Undoing {
  /** What the edit was, naming its entity: "the edit of Health.hp on player". */
  label: string;
  undo: () => Promise<unknown>;
}

const done = signal<(Undoing & { of: Moment })[]>([]);
const lastHere = computed(() => done.value.filter(({ of }) => sameWorld(of, info.value)).at(-1));

export const nextUndo = computed(() => lastHere.value?.label);

/** Runs an action on the world that was on screen when the user asked for it, or not at all. */
function inThisWorld(action: (of: Moment) => Promise<void>): Promise<void> {
  const of = info.peek();
  return inTurn(async () => {
    await settle();
    if (!of || !sameWorld(of, info.peek())) throw new Error("Nothing was changed: another world is on screen now");
    await action(of);
  });
}

/** Makes an edit in its turn. A refusal is thrown, so that the caller can show why in place. */
export function edit(make: () => Promise<Undoing | undefined>): Promise<void> {
  return inThisWorld(async (of) => {
    const undoing = await make();
    if (!undoing) return;
    // A copy that has left the screen is closed, so its edits can go.
    const ofLive = done.value.filter((other) => sameHistory(other.of, of) && other.of.world === 0);
    const ofCopy = done.value.filter((other) => sameWorld(other.of, of) && other.of.world !== 0);
    done.value = [...ofLive.slice(-UNDO_DEPTH), ...ofCopy.slice(-UNDO_DEPTH), { ...undoing, of }];
  });
}

export function undo(): Promise<void> {
  return attempt(() =>
    inThisWorld(async () => {
      const last = lastHere.peek();
      if (!last) return notify("Nothing to undo");
      try {
        await last.undo();
      } catch (error) {
        throw new Error(`Cannot undo ${last.label}: ${messageOf(error)}`);
      } finally {
        done.value = done.value.filter((other) => other !== last);
      }
      notify(`Undid ${last.label}`);
    }),
  );
}
