// Completion for query text: what can follow the word under the caret.
import type { Component } from "@tickwire/client";
import { firstLeaves, pathText } from "./values.js";

const MOST_SUGGESTIONS = 8;

export interface Suggestion {
  text: string;
  detail: string;
}

const keywords: Suggestion[] = Object.entries({
  "changed(": "chunks written after since(version)",
  "isnan(": "a field, a component or *",
  "any(": "has one of",
  "absent(": "lacks, enabled or not",
  "present(": "has, enabled or not",
  "disabled(": "has, switched off",
  "write(": "counts as written, for write groups",
  "since(": "the version that changed() compares with",
  "order_changed()": "rows came or went",
  "options(": "prefabs, disabled_entities, ignore_enabled, write_groups",
  'name ~ "': "the name contains",
  'name == "': "the name is",
}).map(([text, detail]) => ({ text, detail }));

/** Suggestions to replace the text from `start` up to the caret, best first. */
export function complete(
  text: string,
  caret: number,
  types: ReadonlyMap<string, Component>,
): { start: number; suggestions: Suggestion[] } {
  const before = text.slice(0, caret);
  const word = /[\w.[\]]*$/.exec(before)?.[0] ?? "";
  const start = caret - word.length;
  const inValue = /[<>=~]\s*$/.test(before.slice(0, start)) || before.split('"').length % 2 === 0;
  if (word === "" || inValue) return { start, suggestions: [] };

  const owner = word.includes(".") ? types.get(word.slice(0, word.indexOf("."))) : undefined;
  const candidates = owner
    ? firstLeaves(owner, 256).map(({ path, field }) => ({ text: pathText(path), detail: field.type }))
    : [...[...types.values()].map(({ name, kind }) => ({ text: name, detail: kind })), ...keywords];
  return {
    start,
    suggestions: rank(candidates, word, ({ text }) => text)
      .filter(({ text }) => text !== word)
      .slice(0, MOST_SUGGESTIONS),
  };
}

/** The items whose text contains `word`, in any case: an equal one first, then those that start with it. */
export function rank<T>(items: readonly T[], word: string, textOf: (item: T) => string): T[] {
  const wanted = word.toLowerCase();
  const tiers: [T[], T[], T[]] = [[], [], []];
  for (const item of items) {
    const text = textOf(item).toLowerCase();
    const at = text.indexOf(wanted);
    if (at >= 0) tiers[text === wanted ? 0 : at === 0 ? 1 : 2].push(item);
  }
  return tiers.flat();
}
