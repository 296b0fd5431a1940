// Packed columns: little-endian arrays that travel as bytes in MessagePack and as base64 in JSON.
import type { Packed } from "./protocol.js";

/** Reads a column as a typed array: `unpack(column, Float32Array)`. */
export function unpack<T>(packed: Packed, As: new (buffer: ArrayBuffer) => T): T {
  // Always a copy, because the decoder's bytes are an unaligned view of the whole message.
  const bytes =
    typeof packed === "string" ? Uint8Array.from(atob(packed), (char) => char.charCodeAt(0)) : new Uint8Array(packed);
  return new As(bytes.buffer);
}
