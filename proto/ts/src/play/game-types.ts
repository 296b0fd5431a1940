// What `tickwire types` writes beside a game's interfaces, and its check against a welcome.
import { TickwireError } from "../error.js";
import type { AnyGame, Field, Game, Type, Welcome } from "./protocol.js";

/** What a client expects of one type. Order, ranges and steps are not in it, so the server may change those. */
export interface GameType {
  name: string;
  buffer?: boolean;
  fields: [name: string, type: Field["type"], constants?: string[]][];
}

export interface GameTypes<G extends Game = AnyGame> {
  components: GameType[];
  events: GameType[];
  commands: GameType[];
  input: GameType | null;
  /** Never set. It lets `join` infer the game from its types. */
  game?: G;
}

function findDifference(expected: GameType, role: string, types: Type[]): string | undefined {
  const sent = types.find(({ name }) => name === expected.name);
  if (!sent) return `the game has no ${expected.buffer ? "buffer" : role} ${expected.name}`;
  if (!sent.max_items !== !expected.buffer)
    return `${sent.name} is ${sent.max_items ? "a" : "no"} buffer on the server`;
  for (const [name, type, constants = []] of expected.fields) {
    const path = `${sent.name}.${name}`;
    const field = sent.fields.find((candidate) => candidate.name === name);
    if (!field) return `the server has no field ${path}`;
    if (field.type !== type) return `${path} is ${field.type} on the server and ${type} here`;
    const missing = constants.find((constant) => !Object.hasOwn(field.values ?? {}, constant));
    if (missing !== undefined) return `${path} has no value ${missing} on the server`;
  }
  return undefined;
}

/** Throws a "mismatch" that names the first real difference. What the server has added is none. */
export function checkTypes(types: GameTypes<Game>, schema: Welcome["schema"]): void {
  const lists: [string, GameType[], Type[]][] = [
    ["component", types.components, schema.components],
    ["event", types.events, schema.events],
    ["command", types.commands, schema.commands],
    ["input", types.input ? [types.input] : [], schema.input ? [schema.input] : []],
  ];
  for (const [role, expected, sent] of lists) {
    const difference = expected.map((type) => findDifference(type, role, sent)).find(Boolean);
    if (difference) throw new TickwireError(`${difference}; generate the client's types again`, { kind: "mismatch" });
  }
}
