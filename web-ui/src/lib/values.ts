// Component values by their reflected types: finding fields, writing them exactly, and reading what the user typed.
import type { Component, Components, Field, Value } from "@tickwire/client";
import { formatEntity, parseEntity } from "./format.js";

/** The way to a value from an entity's components: the component's name, then fields and indices. */
export type Path = readonly (string | number)[];

/** A single number, string, enum or entity inside a component. */
export interface Leaf {
  path: Path;
  field: Field;
}

/** "Transform.position[2]" */
export function pathText(path: Path): string {
  return path.map((step, at) => (typeof step === "number" ? `[${step}]` : at === 0 ? step : `.${step}`)).join("");
}

export function parsePath(text: string): Path {
  return [...text.matchAll(/\[(\d+)\]|[^.[\]]+/g)].map(([name, index]) => (index === undefined ? name : Number(index)));
}

export function isArray(field: Field): boolean {
  return field.count > 1 && field.type !== "string";
}

export function isNumeric(field: Field): boolean {
  return /^[iuf]\d+$/.test(field.type);
}

/** Lazily, since one array can have thousands. */
export function* leavesOf(fields: readonly Field[], prefix: Path): Generator<Leaf> {
  for (const field of fields) {
    for (let index = 0; index < (isArray(field) ? field.count : 1); index++) {
      const path = isArray(field) ? [...prefix, field.name, index] : [...prefix, field.name];
      if (field.fields) yield* leavesOf(field.fields, path);
      else yield { path, field };
    }
  }
}

/** The first leaves of a component that a query can name: a buffer's have no fixed place. */
export function firstLeaves(type: Component, most: number): Leaf[] {
  const leaves: Leaf[] = [];
  for (const leaf of type.kind === "buffer" ? [] : leavesOf(type.fields, [type.name])) {
    if (leaves.push(leaf) === most) break;
  }
  return leaves;
}

export function fieldAt(type: Component | undefined, path: Path): Field | undefined {
  let fields = type?.fields;
  let found: Field | undefined;
  for (const step of path.slice(1).filter((step) => typeof step === "string")) {
    found = fields?.find((field) => field.name === step);
    fields = found?.fields;
  }
  return found;
}

export function valueAt(root: Value | undefined, path: Path): Value | undefined {
  let value = root;
  for (const step of path) {
    if (typeof value !== "object" || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, Value>)[step];
  }
  return value;
}

function replaceAt(root: Value | undefined, [step, ...rest]: Path, value: Value): Value {
  if (step === undefined) return value;
  const inner = replaceAt(valueAt(root, [step]), rest, value);
  return Array.isArray(root)
    ? root.map((item, at) => (at === step ? inner : item))
    : { ...(root as Components), [step]: inner };
}

/** The smallest write that puts `value` at `path`: that field alone, or its whole buffer. */
export function patchFor(components: Components, path: Path, value: Value): Components {
  const name = String(path[0]);
  const buffer = Array.isArray(components[name]) ? components[name] : undefined;
  return { [name]: replaceAt(buffer, path.slice(1), value) };
}

/** The shortest digits that read back as the same 32-bit float. */
function formatFloat32(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const shortened = Number(value.toPrecision(digits));
    if (Math.fround(shortened) === Math.fround(value)) return String(shortened);
  }
  return String(Number(value.toPrecision(9)));
}

/** Exact text for a value. `field` gives its width and meaning; for a whole component, pass the component. */
export function formatValue(value: Value | null | undefined, field?: { type?: string; fields?: Field[] }): string {
  if (value === null || value === undefined) return "none";
  if (Array.isArray(value)) return `[${value.map((item) => formatValue(item, field)).join(", ")}]`;
  if (typeof value === "object") {
    const fieldNamed = (name: string): Field | undefined => field?.fields?.find((inner) => inner.name === name);
    return `{${Object.entries(value)
      .map(([name, item]) => `${name}: ${formatValue(item, fieldNamed(name))}`)
      .join(", ")}}`;
  }
  if (typeof value !== "number") return String(value);
  if (Object.is(value, -0)) return "-0";
  if (field?.type === "entity") return value === 0 ? "none" : formatEntity(value);
  return field?.type === "f32" && Number.isFinite(value) ? formatFloat32(value) : String(value);
}

/** What to send for typed text. The server checks that it fits; this only refuses what is no number at all. */
export function parseValue(text: string, field: Field): Value {
  if (field.type === "string") return text;
  const trimmed = text.trim();
  if (field.type === "entity") return trimmed === "" || trimmed === "none" ? 0 : parseEntity(trimmed);
  if (/^nan$/i.test(trimmed)) return "NaN";
  if (/^[-+]?inf(inity)?$/i.test(trimmed)) return trimmed.startsWith("-") ? "-Infinity" : "Infinity";
  if (!field.type.startsWith("f") && /^([-+]?\d+|0x[\da-f]+)$/i.test(trimmed)) {
    const whole = BigInt(trimmed);
    return Number.isSafeInteger(Number(whole)) ? Number(whole) : String(whole);
  }
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(trimmed)) throw new Error(`"${trimmed}" is not a number`);
  if (!Number.isFinite(Number(trimmed))) throw new Error(`${trimmed} does not fit ${field.type}`);
  return Number(trimmed);
}

/** "f32", "Vec3[4]", "string[16]" */
export function typeText(field: Field): string {
  return `${field.type_name ?? field.type}${field.count > 1 ? `[${field.count}]` : ""}`;
}
