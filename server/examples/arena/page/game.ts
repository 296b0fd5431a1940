// What the arena's module sends and takes (../players.c), as types for the client.
import type { Entity, Player } from "@tickwire/client/play";

export interface Vector {
  x: number;
  y: number;
}

/** They differ in lightness too, for eyes that confuse hues. */
export const teamColors = { Coral: "#ff6b5e", Azure: "#4db8ff", Mint: "#7dffc4", Violet: "#b57bff" };
export const gold = "#ffd24a";

export type Color = keyof typeof teamColors;
export const teams = Object.keys(teamColors) as Color[];

export interface Controls {
  move: Vector;
  aim: Vector;
  fire: boolean;
  shield: boolean;
}

export interface Kill {
  at: Vector;
  killer: number;
  victim: number;
  killer_name: string;
  victim_name: string;
  killer_team: Color;
  victim_team: Color;
}

export interface Arena {
  components: {
    Position: Vector;
    Velocity: Vector;
    Facing: Vector;
    Team: { color: Color };
    Pilot: { name: string; kills: number; deaths: number; streak: number };
    Health: { hp: number; max: number };
    Shield: object;
    Battery: { charge: number };
    Golden: { seconds: number };
    Wrecked: { seconds: number };
    Weapon: { damage: number; interval: number; barrels: number };
    Bullet: { shooter: number };
    Outpost: object;
    Parent: { entity: number };
    Pickup: { prize: "Gold" | "Repair" };
    Arena: { extent: number };
    Match: { round: number; seconds: number; scores: number[] };
    Leader: { name: string; team: Color; kills: number }[];
  };
  events: { Kill: Kill; Capture: { at: Vector; team: Color }; Victory: { team: Color } };
  commands: { Rename: { name: string }; Defect: { team: Color } };
  input: Controls;
}

export type ArenaPlayer = Player<Arena>;
export type ArenaEntity = Entity<Arena>;

export function singleton<Name extends "Arena" | "Match" | "Leader">(
  player: ArenaPlayer,
  name: Name,
): Arena["components"][Name] | undefined {
  for (const { components } of player.entities.values()) {
    if (components[name]) return components[name] as Arena["components"][Name];
  }
  return undefined;
}

/** Of length 1; or zero, for zero. */
export function direction({ x, y }: Vector): Vector {
  const length = Math.hypot(x, y) || 1;
  return { x: x / length, y: y / length };
}
