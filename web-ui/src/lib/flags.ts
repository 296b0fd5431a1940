// Enums whose values combine. The server writes one as "FIRE|ICE", with a number for the bits that have no name.
import type { Field, Value } from "@tickwire/client";

export interface Flag {
  name: string;
  bits: bigint;
}

const widthOf = (field: Field): number => field.bits ?? (8 * field.size) / field.count;

/** The constants that stand for at least one bit. */
export function flagsOf(field: Field): Flag[] {
  const flags = (field.values ?? []).map(({ name, value }) => ({
    name,
    bits: BigInt.asUintN(widthOf(field), BigInt(value)),
  }));
  return flags.filter(({ bits }) => bits !== 0n);
}

export function bitsOf(value: Value, field: Field): bigint {
  let all = 0n;
  for (const word of String(value).split("|")) {
    const constant = field.values?.find(({ name }) => name === word);
    all |= BigInt(constant?.value ?? (/^-?\d+$/.test(word) ? word : 0));
  }
  return BigInt.asUintN(widthOf(field), all);
}

/** What to send for these bits: names where there are any, so that a list of edits reads well. */
export function flagsText(bits: bigint, field: Field): string {
  const words: string[] = [];
  let rest = bits;
  for (const flag of flagsOf(field)) {
    if ((rest & flag.bits) !== flag.bits) continue;
    words.push(flag.name);
    rest &= ~flag.bits;
  }
  return (rest !== 0n || words.length === 0 ? [...words, String(rest)] : words).join("|");
}
