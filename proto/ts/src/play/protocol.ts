// The player protocol's messages as types, and the shape in which a game describes its own.

export const subprotocol = "tickwire.play.v1";

/** The number that leads each message. */
export const kinds = { hello: 1, input: 2, command: 3, ping: 4, leave: 5, welcome: 16, frame: 17, pong: 18, bye: 19 };

/**
 * What a game sends and takes, by the names in its module. A struct is an object, a buffer an array of them, a tag `{}`,
 * an enum its name, an entity its id, and a 64-bit integer a bigint.
 */
export interface Game {
  components: object;
  events: object;
  commands: object;
  input: object;
}

/** For a program that does not describe its game. */
export interface AnyGame extends Game {
  components: Record<string, Record<string, unknown>>;
  events: Record<string, Record<string, unknown>>;
  commands: Record<string, Record<string, unknown>>;
  input: Record<string, unknown>;
}

export interface Field {
  /** Such as "x", "pose.x" or "wheels[0].angle". */
  name: string;
  type: "bool" | `${"i" | "u"}${8 | 16 | 32 | 64}` | "f32" | "f64" | "enum" | "string" | "entity";
  size: number;
  low?: number;
  high?: number;
  step?: number;
  /** For an enum. A number beyond 2^53 is in fact a decimal string. */
  values?: Record<string, number>;
  /** How it is shown between two frames, if not evenly. */
  blend?: "never" | "quaternion" | "teleport";
  /** For an angle: how much there is in a turn. */
  turn?: number;
  /** A larger change between two frames makes the whole row jump. */
  snap?: number;
  /** The enum's values are bits that combine. */
  flags?: boolean;
}

export interface Type {
  name: string;
  size: number;
  fields: Field[];
  owner_only?: boolean;
  max_items?: number;
}

export interface Welcome {
  player: string;
  entity: number;
  resumed: boolean;
  /** Keep it, and pass it as `resume` to come back as the same player after the page reloads. */
  resume: string;
  world: string;
  epoch: number;
  tick: number;
  hz: number;
  frame_hz: number;
  last_command: number;
  /** The seconds that the game can look back, to judge an input by what its player saw. */
  rewind?: number;
  schema: { components: Type[]; events: Type[]; commands: Type[]; input: Type | null };
}

export interface Frame {
  tick: number;
  input: number;
  paused: boolean;
  avatar: number | null;
  hidden: Uint8Array;
  destroyed: Uint8Array;
  entered: Uint8Array;
  /** Each alternates a component's index and its bytes. */
  removed: (number | Uint8Array)[];
  updates: (number | Uint8Array)[];
  events: [event: number, tick: number, row: Uint8Array][];
  results: [id: number, error: string | null][];
}

export function readFrame(message: unknown[]): Frame {
  const [, tick, input, paused, avatar, hidden, destroyed, entered, removed, updates, events, results] = message;
  return { tick, input, paused, avatar, hidden, destroyed, entered, removed, updates, events, results } as Frame;
}
