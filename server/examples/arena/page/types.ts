// What the game sends and takes. `tickwire types` wrote this file, and will overwrite any edit.
import type { GameTypes } from "@tickwire/client/play";

export interface Position {
  x: number;
  y: number;
}

export interface Facing {
  x: number;
  y: number;
}

export type Color = "Coral" | "Azure" | "Mint" | "Violet";

export interface Team {
  color: Color;
}

export interface Pilot {
  name: string;
  kills: number;
  deaths: number;
  streak: number;
}

export interface Health {
  hp: number;
  max: number;
}

export type Shield = object;

export interface Golden {
  seconds: number;
}

export interface Wrecked {
  seconds: number;
}

export interface Bullet {
  shooter: number;
}

export type Outpost = object;

export interface Parent {
  entity: number;
}

export type Prize = "Gold" | "Repair";

export interface Pickup {
  prize: Prize;
}

export interface Arena {
  extent: number;
}

export interface Match {
  round: number;
  seconds: number;
  scores: number[];
}

export interface Leader {
  name: string;
  team: Color;
  kills: number;
}

export interface Velocity {
  x: number;
  y: number;
}

export interface Weapon {
  damage: number;
  interval: number;
  barrels: number;
}

export interface Battery {
  charge: number;
}

export interface Vector {
  x: number;
  y: number;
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

export interface Capture {
  at: Vector;
  team: Color;
}

export interface Victory {
  team: Color;
}

export interface Rename {
  name: string;
}

export interface Defect {
  team: Color;
}

export interface Controls {
  move: Vector;
  aim: Vector;
  fire: boolean;
  shield: boolean;
}

export interface Game {
  components: {
    Position: Position;
    Facing: Facing;
    Team: Team;
    Pilot: Pilot;
    Health: Health;
    Shield: Shield;
    Golden: Golden;
    Wrecked: Wrecked;
    Bullet: Bullet;
    Outpost: Outpost;
    Parent: Parent;
    Pickup: Pickup;
    Arena: Arena;
    Match: Match;
    Leader: Leader[];
    Velocity: Velocity;
    Weapon: Weapon;
    Battery: Battery;
  };
  events: {
    Kill: Kill;
    Capture: Capture;
    Victory: Victory;
  };
  commands: {
    Rename: Rename;
    Defect: Defect;
  };
  input: Controls;
}

/** For `join(link, { types })`, which types the player and checks each welcome. */
// biome-ignore format: a line for each type
export const types: GameTypes<Game> = {
  components: [
    { name: "Position", fields: [["x", "f32"], ["y", "f32"]] },
    { name: "Facing", fields: [["x", "f32"], ["y", "f32"]] },
    { name: "Team", fields: [["color", "enum", ["Coral", "Azure", "Mint", "Violet"]]] },
    { name: "Pilot", fields: [["name", "string"], ["kills", "u16"], ["deaths", "u16"], ["streak", "u16"]] },
    { name: "Health", fields: [["hp", "f32"], ["max", "f32"]] },
    { name: "Shield", fields: [] },
    { name: "Golden", fields: [["seconds", "f32"]] },
    { name: "Wrecked", fields: [["seconds", "f32"]] },
    { name: "Bullet", fields: [["shooter", "entity"]] },
    { name: "Outpost", fields: [] },
    { name: "Parent", fields: [["entity", "entity"]] },
    { name: "Pickup", fields: [["prize", "enum", ["Gold", "Repair"]]] },
    { name: "Arena", fields: [["extent", "f32"]] },
    { name: "Match", fields: [["round", "i32"], ["seconds", "f32"], ["scores[0]", "i32"], ["scores[1]", "i32"], ["scores[2]", "i32"], ["scores[3]", "i32"]] },
    { name: "Leader", buffer: true, fields: [["name", "string"], ["team", "enum", ["Coral", "Azure", "Mint", "Violet"]], ["kills", "i32"]] },
    { name: "Velocity", fields: [["x", "f32"], ["y", "f32"]] },
    { name: "Weapon", fields: [["damage", "f32"], ["interval", "f32"], ["barrels", "i32"]] },
    { name: "Battery", fields: [["charge", "f32"]] },
  ],
  events: [
    { name: "Kill", fields: [["at.x", "f32"], ["at.y", "f32"], ["killer", "entity"], ["victim", "entity"], ["killer_name", "string"], ["victim_name", "string"], ["killer_team", "enum", ["Coral", "Azure", "Mint", "Violet"]], ["victim_team", "enum", ["Coral", "Azure", "Mint", "Violet"]]] },
    { name: "Capture", fields: [["at.x", "f32"], ["at.y", "f32"], ["team", "enum", ["Coral", "Azure", "Mint", "Violet"]]] },
    { name: "Victory", fields: [["team", "enum", ["Coral", "Azure", "Mint", "Violet"]]] },
  ],
  commands: [
    { name: "Rename", fields: [["name", "string"]] },
    { name: "Defect", fields: [["team", "enum", ["Coral", "Azure", "Mint", "Violet"]]] },
  ],
  input: { name: "Controls", fields: [["move.x", "f32"], ["move.y", "f32"], ["aim.x", "f32"], ["aim.y", "f32"], ["fire", "bool"], ["shield", "bool"]] },
};
