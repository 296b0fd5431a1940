// The value of each field between two rows. docs/player-protocol.md has the rules, which every client follows.
import type { Field } from "./protocol.js";

/** A change of an angle, less any whole turns. Without a `turn`, the change itself. */
export function shortestWay(change: number, turn = 0): number {
  return turn ? change - turn * Math.floor(change / turn + 0.5) : change;
}

function jumps({ blend, snap, turn }: Field, from: unknown, to: unknown): boolean {
  if (blend === "teleport" && from !== to) return true;
  return !!snap && Math.abs(shortestWay((to as number) - (from as number), turn)) > snap;
}

function blendQuaternion(from: number[], to: number[], fraction: number): number[] {
  const dot = from.reduce((sum, part, index) => sum + part * (to[index] as number), 0);
  const parts = from.map((part, index) => part + ((dot < 0 ? -1 : 1) * (to[index] as number) - part) * fraction);
  const length = Math.hypot(...parts) || 1;
  return parts.map((part) => part / length);
}

/** Takes and gives a value for each field. Floats move; all else keeps the first value. */
export function blendRow(fields: Field[], from: unknown[], to: unknown[], fraction: number): unknown[] {
  if (fields.some((field, index) => jumps(field, from[index], to[index]))) return from;
  const values: unknown[] = [];
  while (values.length < fields.length) {
    const at = values.length;
    const { type, blend, turn } = fields[at] as Field;
    if (blend === "quaternion") {
      values.push(...blendQuaternion(from.slice(at, at + 4) as number[], to.slice(at, at + 4) as number[], fraction));
    } else if (!type.startsWith("f") || blend === "never" || from[at] === to[at]) {
      values.push(from[at]);
    } else {
      values.push((from[at] as number) + shortestWay((to[at] as number) - (from[at] as number), turn) * fraction);
    }
  }
  return values;
}
