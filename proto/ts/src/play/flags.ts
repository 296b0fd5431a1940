// The text of an enum whose values combine: "FIRE|ICE", or "" for none. Bits that have no name follow as a number.
import type { Field } from "./protocol.js";

function listFlags({ size, values = {} }: Field): [name: string, bits: bigint][] {
  return Object.entries(values).map(([name, value]) => [name, BigInt.asUintN(8 * size, BigInt(value))]);
}

export function flagsFormatter(field: Field): (value: number | bigint) => string {
  const flags = listFlags(field);
  return (value) => {
    let rest = BigInt.asUintN(8 * field.size, BigInt(value));
    const exact = flags.find(([, bits]) => bits === rest);
    if (exact) return exact[0];
    const words: string[] = [];
    for (const [name, bits] of flags) {
      if (bits === 0n || (rest & bits) !== bits) continue;
      words.push(name);
      rest &= ~bits;
    }
    if (rest !== 0n) words.push(String(rest));
    return words.join("|");
  };
}

/** Undefined unless it is text with only the field's flags. */
export function parseFlags(field: Field, text: unknown): bigint | undefined {
  if (typeof text !== "string") return undefined;
  const flags = new Map(listFlags(field));
  let all = 0n;
  for (const word of text === "" ? [] : text.split("|")) {
    const bits = flags.get(word.trim());
    if (bits === undefined) return undefined;
    all |= bits;
  }
  return all;
}
