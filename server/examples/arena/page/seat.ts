// Finds this tab's match. Each tab is a player, and stays that player, in that room, when it reloads.
import { findMatch, type Match } from "@tickwire/client/play";

export interface Seat extends Pick<Match, "url" | "ticket"> {
  resume: string | undefined;
}

/** A server that wants a ticket takes it from the link: …/#ticket=TICKET */
export async function findSeat(): Promise<Seat> {
  const resume = sessionStorage.getItem("resume") ?? undefined;
  const kept = sessionStorage.getItem("match");
  if (kept && resume) return { ...JSON.parse(kept), resume };

  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket") ?? undefined;
  const match = await findMatch(location.href, { kind: "arena", ticket });
  if (match.room !== null) sessionStorage.setItem("match", JSON.stringify(match));
  return { ...match, resume };
}

export function keepSeat(resume: string): void {
  sessionStorage.setItem("resume", resume);
}

export function joinAfresh(): void {
  for (const key of ["match", "resume"]) sessionStorage.removeItem(key);
  location.reload();
}
