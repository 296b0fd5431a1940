// Messages to and from websocket frames, keeping the numbers that JSON.stringify and MessagePack's encoder would lose.
import { decode, encode } from "@msgpack/msgpack";

export type Encoding = "msgpack" | "json";

/** Copies a value with NaN, the infinities and bigints as the protocol's strings. */
function exact(value: unknown, found: { negativeZero: boolean }): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") {
    found.negativeZero ||= Object.is(value, -0);
    return Number.isFinite(value) ? value : String(value);
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => exact(item, found));
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, exact(item, found)]));
}

/** JSON.stringify, but for writing -0 as -0.0. */
function stringify(value: unknown): string {
  if (Object.is(value, -0)) return "-0.0";
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  const members = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${stringify(item)}`);
  return `{${members.join(",")}}`;
}

export function encodeMessage(message: unknown, encoding: Encoding): string | Uint8Array {
  const found = { negativeZero: false };
  const prepared = exact(message, found);
  if (encoding === "json") return stringify(prepared);
  // The encoder takes -0 for an integer. The server takes a whole float for one, so floats throughout lose nothing.
  return encode(prepared, { forceIntegerToFloat: found.negativeZero });
}

export function decodeMessage(frame: string | ArrayBuffer): unknown {
  return typeof frame === "string" ? JSON.parse(frame) : decode(frame);
}
