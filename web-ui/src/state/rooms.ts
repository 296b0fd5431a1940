// A host's rooms, and what is wrong with each.
import { signal } from "@preact/signals";
import type { Room, Rooms } from "@tickwire/client";
import { formatPercent, messageOf, plural } from "../lib/format.js";
import { client } from "./connection.js";
import { attempt, notify } from "./notices.js";

const NEAR_MEMORY_LIMIT = 0.8;

export const host = signal<Rooms | undefined>(undefined);
/** Why there is no list, as on a server that is one world. */
export const refusal = signal<string | undefined>(undefined);

client.stream(
  "rooms",
  { hz: 2 },
  {
    onUpdate: (state) => {
      host.value = state;
    },
    onEnd: (error) => {
      refusal.value = messageOf(error);
    },
  },
);

export interface Trouble {
  /** The worst is the highest. */
  rank: number;
  /** Its players are without their game. */
  grave: boolean;
  text: string;
}

/** A hang comes before a crash, since something can still be done about it. */
export function troubleOf(room: Room, maxMemory: number): Trouble | undefined {
  const { state, crash, memory, ticks_dropped } = room;
  const crashed = crash?.message.replace(/^./, (letter) => letter.toUpperCase());
  if (state === "hung") return { rank: 6, grave: true, text: "Its tick does not end" };
  if (state === "crashed") return { rank: 5, grave: true, text: crashed ?? "It left no report" };
  if (crash && state === "paused") return { rank: 4, grave: true, text: `Paused before a crash: ${crash.message}` };
  if (memory > NEAR_MEMORY_LIMIT * maxMemory) {
    return { rank: 3, grave: false, text: `At ${formatPercent(memory / maxMemory)} of its memory limit` };
  }
  if (crash) return { rank: 2, grave: false, text: `Came back from a crash: ${crash.message}` };
  if (ticks_dropped > 0) return { rank: 1, grave: false, text: `Has dropped ${plural(ticks_dropped, "tick")}` };
  return undefined;
}

/** Relative, since the host's own link may name an address that this browser cannot reach. */
export function debuggerOf({ room }: Room): string {
  return `rooms/${encodeURIComponent(room)}/`;
}

export function closeRoom({ room }: Room): Promise<void> {
  return attempt(async () => {
    await client.call("room.close", { room });
    notify(`Closed ${room}`);
  });
}
