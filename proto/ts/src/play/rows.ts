// Turns the packed rows of one type into plain objects, and back.
import { TickwireError } from "../error.js";
import { type Path, parsePath, placeAt, valueAt } from "../path.js";
import { blendRow } from "./blend.js";
import { flagsFormatter, parseFlags } from "./flags.js";
import type { Field, Type } from "./protocol.js";

interface Slot {
  field: Field;
  path: Path;
  offset: number;
  read: (view: DataView, at: number) => unknown;
}

const decoder = new TextDecoder();
const encoder = new TextEncoder();

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function readEntity(view: DataView, at: number): number {
  return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;
}

function integerReader(size: number, signed: boolean): (view: DataView, at: number) => number | bigint {
  if (size === 1) return signed ? (view, at) => view.getInt8(at) : (view, at) => view.getUint8(at);
  if (size === 2) return signed ? (view, at) => view.getInt16(at, true) : (view, at) => view.getUint16(at, true);
  if (size === 4) return signed ? (view, at) => view.getInt32(at, true) : (view, at) => view.getUint32(at, true);
  return signed ? (view, at) => view.getBigInt64(at, true) : (view, at) => view.getBigUint64(at, true);
}

/** An enum is signed, unless one of its values needs the top bit. */
function isSigned({ type, size, values = {} }: Field): boolean {
  if (type !== "enum") return type.startsWith("i");
  return Object.values(values).every((value) => BigInt(value) < 2n ** BigInt(8 * size - 1));
}

/** The nearest step within the range. The tolerance lets a range that the step divides reach its end. */
function quantize(value: number, low: number, high: number, step: number): number {
  const last = Math.floor((high - low) / step + 1e-6);
  return Math.floor(Math.min(Math.max((value - low) / step, 0), last) + 0.5);
}

function readerFor(field: Field): Slot["read"] {
  const { type, size, step, low = 0, values = {} } = field;
  const readInteger = integerReader(size, isSigned(field));
  if (step) return (view, at) => low + Number(readInteger(view, at)) * step;
  if (field.flags) {
    const format = flagsFormatter(field);
    return (view, at) => format(readInteger(view, at));
  }
  switch (type) {
    case "bool":
      return (view, at) => view.getUint8(at) !== 0;
    case "f32":
      return (view, at) => view.getFloat32(at, true);
    case "f64":
      return (view, at) => view.getFloat64(at, true);
    case "entity":
      return readEntity;
    case "enum": {
      const names = new Map(Object.entries(values).map(([name, value]) => [size === 8 ? BigInt(value) : value, name]));
      return (view, at) => {
        const value = readInteger(view, at);
        return names.get(value) ?? Number(value);
      };
    }
    case "string":
      return (view, at) => {
        const bytes = new Uint8Array(view.buffer, view.byteOffset + at, size);
        if (bytes[size - 1] !== 0) throw new Error(`${field.name} has no end`);
        return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
      };
    default:
      return readInteger;
  }
}

function writeInteger(view: DataView, at: number, size: number, value: number | bigint): void {
  if (size === 1) view.setUint8(at, Number(value));
  else if (size === 2) view.setUint16(at, Number(value), true);
  else if (size === 4) view.setUint32(at, Number(value), true);
  else view.setBigUint64(at, BigInt(value), true);
}

/** Returns what is wrong with the value, if anything. */
function writeNumber(view: DataView, at: number, field: Field, value: unknown): string | undefined {
  const { type, size, step, low = -Infinity, high = Infinity } = field;
  if (typeof value !== "bigint" && !(typeof value === "number" && Number.isFinite(value))) return "a finite number";
  if (step) {
    writeInteger(view, at, size, quantize(Number(value), low, high, step));
  } else if (value < low || value > high) {
    return `from ${low} to ${high}`;
  } else if (type === "f32") {
    if (!Number.isFinite(Math.fround(Number(value)))) return "within the range of f32";
    view.setFloat32(at, Number(value), true);
  } else if (type === "f64") {
    view.setFloat64(at, Number(value), true);
  } else {
    const wrap = type.startsWith("i") ? BigInt.asIntN : BigInt.asUintN;
    const whole = Number.isInteger(Number(value)) ? BigInt(value) : undefined;
    if (whole === undefined || wrap(size * 8, whole) !== whole) return `a whole number that fits ${type}`;
    writeInteger(view, at, size, whole);
  }
  return undefined;
}

/** For a field that is left out, as one is that the server has added: zero, or the nearest that the server takes. */
function defaultNumber({ type, low = 0, high = 0, values = {} }: Field): number | bigint {
  const constants = Object.values(values).map(BigInt);
  if (type === "enum") return constants.includes(0n) ? 0n : (constants[0] ?? 0n);
  const nearest = Math.min(Math.max(0, low), high);
  return type.startsWith("f") ? nearest : Math.sign(nearest) * Math.ceil(Math.abs(nearest));
}

/** Returns what is wrong with the value, if anything. */
function writeField(view: DataView, at: number, field: Field, value: unknown): string | undefined {
  if (field.type === "bool") {
    if (typeof (value ?? false) !== "boolean") return "true or false";
    view.setUint8(at, value ? 1 : 0);
  } else if (field.type === "string") {
    const text = value ?? "";
    const bytes = typeof text === "string" && !text.includes("\0") ? encoder.encode(text) : undefined;
    if (!bytes || bytes.length >= field.size) return `a string of at most ${field.size - 1} bytes`;
    new Uint8Array(view.buffer).set(bytes, at);
  } else if (field.flags) {
    const bits = parseFlags(field, value ?? "");
    if (bits === undefined) return `any of ${Object.keys(field.values ?? {}).join(", ")}, with | between them`;
    writeInteger(view, at, field.size, bits);
  } else if (field.type === "enum") {
    const { values = {} } = field;
    if (value !== undefined && !Object.hasOwn(values, String(value))) return `one of ${Object.keys(values).join(", ")}`;
    writeInteger(
      view,
      at,
      field.size,
      value === undefined ? defaultNumber(field) : BigInt(values[String(value)] as number),
    );
  } else {
    return writeNumber(view, at, field, value ?? defaultNumber(field));
  }
  return undefined;
}

export class RowCodec {
  readonly name: string;
  readonly #type: Type;
  readonly #slots: Slot[] = [];

  constructor(type: Type) {
    this.name = type.name;
    this.#type = type;
    let offset = 0;
    for (const field of type.fields) {
      const path = parsePath(field.name);
      if (path.includes("__proto__")) throw new Error(`a field cannot be named ${field.name}`);
      this.#slots.push({ field, path, offset, read: readerFor(field) });
      offset += field.size;
    }
  }

  /** The bytes of the row that starts there. */
  sizeAt(view: DataView, at: number): number {
    return this.#type.max_items ? 2 + view.getUint16(at, true) * this.#type.size : this.#type.size;
  }

  read(view: DataView, at = 0): object {
    const { max_items, size } = this.#type;
    if (at + this.sizeAt(view, at) > view.byteLength) throw new Error(`a row of ${this.name} is cut short`);
    if (!max_items) return this.#readItem(view, at);
    const length = view.getUint16(at, true);
    if (length > max_items) throw new Error(`${this.name} has ${length} elements, of at most ${max_items}`);
    return Array.from({ length }, (_, item) => this.#readItem(view, at + 2 + item * size));
  }

  /** Fields that are left out are zero. A quantised one is clamped; any other that does not fit throws. */
  write(value: object): Uint8Array {
    const stranger = Object.keys(value).find((key) => !this.#slots.some(({ path }) => path[0] === key));
    if (stranger !== undefined) throw new TickwireError(`${this.name} has no field ${stranger}`, { kind: "invalid" });
    const bytes = new Uint8Array(this.#type.size);
    for (const { field, path, offset } of this.#slots) {
      const given = valueAt(value, path);
      const wanted = writeField(viewOf(bytes), offset, field, given);
      if (wanted)
        throw new TickwireError(`${this.name}.${field.name} must be ${wanted}, not ${given}`, { kind: "invalid" });
    }
    return bytes;
  }

  /** What lies a fraction of the way from one value to the next. */
  mix(from: object, to: object, fraction: number): object {
    if (this.#type.max_items) return from;
    const valuesOf = (row: object): unknown[] => this.#slots.map(({ path }) => valueAt(row, path));
    const values = blendRow(this.#type.fields, valuesOf(from), valuesOf(to), fraction);
    return this.#build((_, index) => values[index]);
  }

  #readItem(view: DataView, at: number): object {
    return this.#build((slot) => slot.read(view, at + slot.offset));
  }

  #build(read: (slot: Slot, index: number) => unknown): object {
    const root = {};
    let index = 0;
    for (const slot of this.#slots) placeAt(root, slot.path, read(slot, index++));
    return root;
  }
}
