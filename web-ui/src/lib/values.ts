// Component values by their reflected types: finding fields, writing them exactly, and reading what the user typed.
import { type Component, type Components, type Field, type Path, type Value, valueAt as walk } from "@tickwire/client";
import { formatEntity, parseEntity } from "./format.js";

/** A path starts from an entity's components: the component's name, then fields and indices. */
export { type Path, parsePath } from "@tickwire/client";

export const valueAt = walk as (root: Value | undefined, path: Path) => Value | undefined;

/** A single number, string, enum or entity inside a component. */
export interface Leaf {
  path: Path;
  field: Field;
}

/** "Transform.position[2]" */
export function pathText(path: Path): string {
  return path.map((step, at) => (typeof step === "number" ? `[${step}]` : at === 0 ? step : `.${step}`)).join("");
}

/** The lengths of an array, outermost first; none for a single value. A string is one value. */
export function lengthsOf({ type, count, shape }: Field): number[] {
  if (type === "string") return shape?.slice(0, -1) ?? [];
  return shape ?? (count > 1 ? [count] : []);
}

export function isNumeric(field: Field): boolean {
  return /^[iuf]\d+$/.test(field.type);
}

function* itemsOf(path: Path, [length, ...inner]: number[]): Generator<Path> {
  if (length === undefined) yield path;
  else for (let index = 0; index < length; index++) yield* itemsOf([...path, index], inner);
}

/** Lazily, since one array can have thousands. */
export function* leavesOf(fields: readonly Field[], prefix: Path): Generator<Leaf> {
  for (const field of fields) {
    for (const path of itemsOf([...prefix, field.name], lengthsOf(field))) {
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

/** The smallest write that puts `value` at `path`. An index is a key too, in an array or a buffer. */
export function patchFor(path: Path, value: Value): Components {
  return path.reduceRight<Value>((inner, step) => ({ [step]: inner }), value) as Components;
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

/** Exact text for the value at `path`, which for an empty path is all of an entity's components. */
export function formatAt(value: Value | null | undefined, path: Path, types: ReadonlyMap<string, Component>): string {
  if (path.length > 0) {
    const type = types.get(String(path[0]));
    return formatValue(value, fieldAt(type, path) ?? type);
  }
  if (!value) return formatValue(value);
  const components = Object.entries(value).map(([name, inner]) => `${name}: ${formatAt(inner, [name], types)}`);
  return `{${components.join(", ")}}`;
}

function parseReference(text: string): Value {
  const entity = text === "" || text === "none" ? 0 : parseEntity(text);
  if (typeof entity === "string" || entity === 0 || entity >= 2 ** 32) return entity;
  throw new Error(`No entity has the id ${text}. Did you mean #${entity}?`);
}

/** A whole number in any notation, such as 1,000 or 1.5e3, by its digits: a float would round the large ones. */
function parseWhole(text: string): bigint | undefined {
  if (/^0x[\da-f]+$/i.test(text)) return BigInt(text);
  const plain = /^[-+]?\d{1,3}(,\d{3})+$/.test(text) ? text.replaceAll(",", "") : text;
  const [, whole, fraction = "", exponent = 0] = /^([-+]?\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i.exec(plain) ?? [];
  if (whole === undefined || !/\d/.test(whole + fraction)) return undefined;
  const [digits, shift] = [BigInt(whole + fraction), BigInt(Number(exponent) - fraction.length)];
  if (shift >= 0) return digits * 10n ** shift;
  if (digits % 10n ** -shift !== 0n) throw new Error(`${text} is not a whole number`);
  return digits / 10n ** -shift;
}

/** What to send for typed text. The server checks that it fits; this only refuses what is no number at all. */
export function parseValue(text: string, field: Field): Value {
  if (field.type === "string") return text;
  const trimmed = text.trim();
  if (field.type === "entity") return parseReference(trimmed);
  if (/^nan$/i.test(trimmed)) return "NaN";
  if (/^[-+]?inf(inity)?$/i.test(trimmed)) return trimmed.startsWith("-") ? "-Infinity" : "Infinity";
  const whole = field.type.startsWith("f") ? undefined : parseWhole(trimmed);
  if (whole !== undefined) return Number.isSafeInteger(Number(whole)) ? Number(whole) : String(whole);
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(trimmed)) throw new Error(`"${trimmed}" is not a number`);
  if (!Number.isFinite(Number(trimmed))) throw new Error(`${trimmed} does not fit ${field.type}`);
  return Number(trimmed);
}

/** "f32", "Vec3[4]", "f32[4][4]", "string[16]", "u8:3" */
export function typeText(field: Field): string {
  const lengths = (field.shape ?? (field.count > 1 ? [field.count] : [])).map((length) => `[${length}]`);
  return `${field.type_name ?? field.type}${lengths.join("")}${field.bits ? `:${field.bits}` : ""}`;
}
