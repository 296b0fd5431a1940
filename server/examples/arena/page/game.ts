// What the page's files share about the game. The build writes types.ts from the module (../players.c).
import type { Entity, Player } from "@tickwire/client/play";
import type { Color, Game, Vector } from "./types.js";

/** They differ in lightness too, for eyes that confuse hues. */
export const teamColors: Record<Color, string> = {
  Coral: "#ff6b5e",
  Azure: "#4db8ff",
  Mint: "#7dffc4",
  Violet: "#b57bff",
};
export const teams = Object.keys(teamColors) as Color[];
export const gold = "#ffd24a";

export type ArenaPlayer = Player<Game>;
export type ArenaEntity = Entity<Game>;

export function singleton<Name extends "Arena" | "Match" | "Leader">(
  player: ArenaPlayer,
  name: Name,
): Game["components"][Name] | undefined {
  for (const { components } of player.entities.values()) {
    if (components[name]) return components[name] as Game["components"][Name];
  }
  return undefined;
}

/** Of length 1; or zero, for zero. */
export function direction({ x, y }: Vector): Vector {
  const length = Math.hypot(x, y) || 1;
  return { x: x / length, y: y / length };
}
