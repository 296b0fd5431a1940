// The hierarchy: entities that have children, opened level by level.
import type { Row } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, plural } from "../../lib/format.js";
import { firstLeaves, pathText } from "../../lib/values.js";
import { call } from "../../state/cursor.js";
import { useRequest } from "../../state/hooks.js";
import { go, toEntity } from "../../state/route.js";
import { selectedEntity } from "../../state/selection.js";
import { archetypes, types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Icon } from "../../widgets/Icon.js";
import { EntityLink } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";

/** Rows are asked for in steps of this many for each parent. */
const STEP = 200;
const ROOT = 0;

type Line = { depth: number } & ({ row: Row; childCount: number } | { parent: number; shown: number; total: number });

/** `open` maps each open parent to how many of its children to show. */
async function loadLines(
  parentField: string,
  open: ReadonlyMap<number, number>,
  parent: number,
  depth: number,
): Promise<Line[]> {
  const query = `${parent === ROOT ? "Children, !Parent" : `${parentField} == ${parent}`}, options(prefabs, disabled_entities)`;
  const lines: Line[] = [];
  let [shown, total] = [0, 1];
  while (shown < Math.min(total, open.get(parent) ?? STEP)) {
    const page = await call("query.run", { query, select: ["Children"], offset: shown, limit: STEP });
    [shown, total] = [shown + STEP, page.total];
    for (const row of page.rows) {
      const children = row.components.Children;
      lines.push({ depth, row, childCount: Array.isArray(children) ? children.length : 0 });
      if (open.has(row.entity)) lines.push(...(await loadLines(parentField, open, row.entity, depth + 1)));
    }
  }
  return shown < total ? [...lines, { depth, parent, shown, total }] : lines;
}

export function Tree(): JSX.Element {
  const [open, setOpen] = useState<ReadonlyMap<number, number>>(new Map());
  const parentType = types.value.get("Parent");
  const leaf = parentType && firstLeaves(parentType, 8).find(({ field }) => field.type === "entity");
  const field = leaf && types.value.has("Children") ? pathText(leaf.path) : undefined;
  const { value: lines, error } = useRequest(
    async () => (field ? loadLines(field, open, ROOT, 0) : []),
    [field, open],
    1000,
  );
  if (error || lines?.length === 0) {
    return (
      <Empty title="No hierarchy">
        <p>
          {error?.message ??
            "An entity shows here when another names it in a Parent component, and the hierarchy module has run."}
        </p>
      </Empty>
    );
  }

  const show = (parent: number, count: number): void =>
    setOpen(new Map([...open, [parent, count] as const].filter(([id]) => id !== parent || count > 0)));
  const press = (key: string, line: Line): boolean => {
    const count = { ArrowRight: STEP, ArrowLeft: 0 }[key];
    if (count !== undefined && "row" in line) show(line.row.entity, count);
    return count !== undefined;
  };
  const drawLine = (line: Line): JSX.Element => {
    if (!("row" in line)) {
      return (
        <Button kind="quiet" onClick={() => show(line.parent, line.shown + STEP)}>
          1–{formatCount(line.shown)} of {formatCount(line.total)}: show more
        </Button>
      );
    }
    const { entity, name, archetype } = line.row;
    return (
      <>
        <button
          type="button"
          class="fold"
          tabIndex={-1}
          aria-label="Children"
          aria-expanded={open.has(entity)}
          disabled={line.childCount === 0}
          onClick={() => show(entity, open.has(entity) ? 0 : STEP)}
        >
          <Icon name={open.has(entity) ? "down" : "right"} />
        </button>
        <EntityLink entity={entity} name={name} />
        {line.childCount > 0 && <span class="count">{plural(line.childCount, "child", "children")}</span>}
        <span class="clip grow faint">{archetypes.peek().get(archetype)?.components.join(", ")}</span>
      </>
    );
  };
  return (
    <VirtualList
      label="Hierarchy"
      items={lines ?? []}
      selected={lines?.findIndex((line) => "row" in line && line.row.entity === selectedEntity.value)}
      onPick={(line, byKey) =>
        "row" in line ? go(toEntity(line.row.entity), byKey ? "replace" : "push") : show(line.parent, line.shown + STEP)
      }
      onKey={press}
    >
      {(line) => (
        <div class="inline tree-line" style={{ paddingLeft: 6 + 16 * line.depth }}>
          {drawLine(line)}
        </div>
      )}
    </VirtualList>
  );
}
