// The names that a game gives its players, such as a pilot's, which need not be those that they joined under.

import { textFields } from "../../lib/queries.js";
import { pathText, valueAt } from "../../lib/values.js";
import { call } from "../../state/calls.js";
import { useRequest } from "../../state/hooks.js";
import type { Fetched } from "../../state/moment.js";
import { types } from "../../state/world.js";

const MOST_NAMED = 5000;

/** By entity: the text of its first string field that is called a name. */
export function useGameNames(): Fetched<ReadonlyMap<number, string>> {
  const load = async (): Promise<Map<number, string>> => {
    const fields = textFields(types.peek().values()).filter(
      (path) => path[0] !== "Player" && /name$/i.test(pathText(path)),
    );
    const select = [...new Set(fields.map(([component]) => String(component)))];
    if (select.length === 0) return new Map();
    const query = `any(${select.join(", ")}), options(disabled_entities)`;
    const { rows } = await call("query.run", { query, select, limit: MOST_NAMED });
    return new Map(
      rows.map(({ entity, components }) => [
        entity,
        String(fields.map((path) => valueAt(components, path)).find(Boolean) ?? ""),
      ]),
    );
  };
  return useRequest(load, [types.value], { everyMs: 2000 });
}
