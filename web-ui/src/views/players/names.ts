// The names that a game gives its players, such as a pilot's, which need not be those that they joined under.

import type { ResultOf } from "@tickwire/client";
import { textFields } from "../../lib/queries.js";
import { pathText, valueAt } from "../../lib/values.js";
import { call } from "../../state/calls.js";
import { useRequest } from "../../state/hooks.js";
import type { Fetched } from "../../state/moment.js";
import { types } from "../../state/world.js";

/** Bots have names too, so a player's may be on any page. */
const MOST_NAMED = 50_000;
const PAGE_SIZE = 2000;

/** By entity: the text of its first string field that is called a name. */
export function useGameNames(): Fetched<ReadonlyMap<number, string>> {
  const load = async (): Promise<Map<number, string>> => {
    const fields = textFields(types.peek().values()).filter(
      (path) => path[0] !== "Player" && /name$/i.test(pathText(path)),
    );
    const select = [...new Set(fields.map(([component]) => String(component)))];
    if (select.length === 0) return new Map();
    const query = `any(${select.join(", ")}), options(disabled_entities)`;
    const names = new Map<number, string>();
    let cursor: string | null = null;
    do {
      const page: ResultOf<"query.run"> = await call("query.run", { query, select, cursor, limit: PAGE_SIZE });
      for (const { entity, components } of page.rows)
        names.set(entity, String(fields.map((path) => valueAt(components, path)).find(Boolean) ?? ""));
      cursor = page.next;
    } while (cursor !== null && names.size < MOST_NAMED);
    return names;
  };
  return useRequest(load, [types.value], { everyMs: 2000 });
}
