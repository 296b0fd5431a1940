// A value, exactly, by the type of the field that it came from.

import type { Value } from "@tickwire/client";
import type { JSX } from "preact";
import { fieldAt, formatAt, type Path } from "../lib/values.js";
import { types } from "../state/world.js";
import { EntityLink } from "./Links.js";

export function ValueText({ value, path }: { value: Value | null | undefined; path: Path }): JSX.Element {
  const field = fieldAt(types.value.get(String(path[0])), path);
  if (field?.type === "entity" && typeof value === "number" && value !== 0) return <EntityLink entity={value} />;
  const text = formatAt(value, path, types.value);
  const tone =
    value === null || value === undefined ? "faint" : /\bNaN\b/.test(text) && field?.type !== "string" ? "danger" : "";
  return (
    <span class={`mono clip ${tone}`} title={text}>
      {text}
    </span>
  );
}
