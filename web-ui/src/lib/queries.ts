// Query text that the page writes for its links, so that each finds exactly what was counted beside it.

import type { Archetype, Component } from "@tickwire/client";
import { firstLeaves, type Path, pathText } from "./values.js";

/** A plain query passes over prefabs and disabled entities. */
export const HIDDEN_TOO = "options(prefabs, disabled_entities)";

/** The most tests in a query, less one for the name. */
const MOST_TEXT_FIELDS = 31;

/** Every entity that has these components, on or off. */
export function queryForHolders(components: readonly string[]): string {
  return components.length > 0 ? `present(${components.join(", ")}), ${HIDDEN_TOO}` : HIDDEN_TOO;
}

/** The entities of one archetype: those that have its components, and none that makes another of them. */
export function queryForArchetype({ components }: Archetype, all: Iterable<Archetype>): string {
  const absent = new Set<string>();
  for (const other of all) {
    if (other.components.length <= components.length) continue;
    if (!components.every((name) => other.components.includes(name))) continue;
    const extra = other.components.filter((name) => !components.includes(name));
    if (extra[0] && !extra.some((name) => absent.has(name))) absent.add(extra[0]);
  }
  return `${queryForHolders(components)}${absent.size > 0 ? `, absent(${[...absent].join(", ")})` : ""}`;
}

/** The string fields of all types: where a game keeps names of its own, such as a pilot's. */
export function textFields(types: Iterable<Component>): Path[] {
  const leaves = [...types].flatMap((type) => firstLeaves(type, 64));
  return leaves.flatMap(({ path, field }) => (field.type === "string" ? [path] : [])).slice(0, MOST_TEXT_FIELDS);
}

/** The entities in which one of those fields contains `text`. */
export function queryForText(fields: Path[], text: string): string {
  return fields.map((path) => `${pathText(path)} ~ ${JSON.stringify(text)}`).join(" | ");
}
