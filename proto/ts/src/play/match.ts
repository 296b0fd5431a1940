// Asks a host for a seat in one of its rooms.
import { disconnected, TickwireError } from "../error.js";
import { playLink } from "./address.js";

export interface MatchRequest {
  /** The kind of room, if the host has more than one. */
  kind?: string;
  /** The player's own. Without one the host must run with `--anonymous`. */
  ticket?: string;
  /** Only a room that has these. */
  properties?: Record<string, string>;
  /** The private room with this code. */
  code?: string;
  /** The tickets of the others who want seats in the same room, or how many guests do. */
  party?: string[] | number;
  signal?: AbortSignal;
}

export interface Match {
  /** Null from a server that is one world. */
  room: string | null;
  /** The link to join. */
  url: string;
  /** The ticket to join with, which holds the seat for a short time. */
  ticket: string | undefined;
  /** Those of the party, in order. */
  tickets: string[];
}

interface Answer {
  room?: string | null;
  ticket?: string | null;
  tickets?: string[];
  error?: string;
  message?: string;
}

async function post(url: URL, { signal, ...request }: MatchRequest): Promise<Answer> {
  let response: Response;
  try {
    response = await fetch(url, { method: "POST", body: JSON.stringify(request), signal: signal ?? null });
  } catch (error) {
    throw signal?.aborted ? error : disconnected(`cannot reach ${url}: ${error}`);
  }
  // A server from before there were rooms takes no POST.
  if (response.status === 405) return { room: null };
  const answer: Answer | null = await response.json().catch(() => null);
  if (response.ok && answer?.room !== undefined) return answer;
  if (answer?.error) throw new TickwireError(answer.message ?? answer.error, { kind: answer.error });
  throw disconnected(`${url} answered HTTP ${response.status}, with no match`);
}

/** Joins or creates a room. A plain server gives its own link and the player's own ticket, so one client serves both. */
export async function findMatch(link: string | URL, request: MatchRequest = {}): Promise<Match> {
  const base = playLink(link);
  const { room = null, ticket, tickets } = await post(new URL("match", base), request);
  return {
    room,
    // Not the answer's own link: the one that reached the host is right behind any proxy.
    url: room === null ? base.href : new URL(`rooms/${encodeURIComponent(room)}/`, base).href,
    ticket: ticket ?? request.ticket,
    tickets: tickets ?? (Array.isArray(request.party) ? request.party : []),
  };
}
