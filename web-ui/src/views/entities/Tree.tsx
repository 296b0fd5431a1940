// The hierarchy: entities that have children, opened level by level.

import type { Row } from "@tickwire/client";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatCount, messageOf, plural } from "../../lib/format.js";
import { HIDDEN_TOO } from "../../lib/queries.js";
import { firstLeaves, parsePath, pathText, valueAt } from "../../lib/values.js";
import { call } from "../../state/calls.js";
import { shownWorld } from "../../state/cursor.js";
import { readAlive } from "../../state/entities.js";
import { useRequest } from "../../state/hooks.js";
import { attempt } from "../../state/notices.js";
import { go, toEntity } from "../../state/route.js";
import { selectedEntity } from "../../state/selection.js";
import { archetypes, types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { Icon } from "../../widgets/Icon.js";
import { EntityLink } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";

/** Rows are asked for in steps of this many for each parent. */
const STEP = 200;
const ROOT = 0;
/** Parents may form a cycle. */
const MOST_DEPTH = 64;

type Line = { depth: number } & ({ row: Row; childCount: number } | { parent: number; shown: number; total: number });

function childrenOf(parent: number, parentField: string): string {
  return `${parent === ROOT ? "Children, !Parent" : `${parentField} == ${parent}`}, ${HIDDEN_TOO}`;
}

/** `open` maps each open parent to how many of its children to show. */
async function loadLines(
  parentField: string,
  open: ReadonlyMap<number, number>,
  parent: number,
  depth: number,
): Promise<Line[]> {
  const query = childrenOf(parent, parentField);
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

/** For each ancestor of an entity, how many of its children must show for the way down to be in sight. */
async function wayTo(entity: number, parentField: string): Promise<[number, number][]> {
  const way: [number, number][] = [];
  for (let child = entity; child !== ROOT && way.length < MOST_DEPTH; ) {
    const parent = Number(valueAt((await readAlive(child))?.components, parsePath(parentField)) ?? ROOT);
    const query = `${childrenOf(parent, parentField)}, entity <= ${child}`;
    way.push([parent, Math.max(STEP, (await call("query.run", { query, limit: 0 })).total)]);
    child = parent;
  }
  return way;
}

export function Tree(): JSX.Element {
  const [open, setOpen] = useState<ReadonlyMap<number, number>>(new Map());
  const parentType = types.value.get("Parent");
  const leaf = parentType && firstLeaves(parentType, 8).find(({ field }) => field.type === "entity");
  const field = leaf && types.value.has("Children") ? pathText(leaf.path) : undefined;
  const load = async (): Promise<Line[]> => (field ? loadLines(field, open, ROOT, 0) : []);
  const fetched = useRequest(load, [field, open], { everyMs: 1000 });
  const { value: lines, error } = fetched;

  const selected = selectedEntity.value;
  const selectedLine = lines?.findIndex((line) => "row" in line && line.row.entity === selected) ?? -1;
  const reachable = shownWorld.value !== undefined;
  useEffect(() => {
    if (!field || selected === undefined || !reachable || selectedLine >= 0) return;
    const reveal = (way: [number, number][]): void =>
      setOpen((last) => new Map([...last, ...way.filter(([parent, count]) => count > (last.get(parent) ?? 0))]));
    void attempt(() => wayTo(selected, field).then(reveal));
  }, [field, selected, reachable]);

  if (error || lines?.length === 0) {
    return (
      <Dated shows={[fetched]}>
        <Empty title="No hierarchy">
          <p>
            {(error && messageOf(error)) ??
              "An entity shows here when another names it in a Parent component, and the hierarchy module has run."}
          </p>
        </Empty>
      </Dated>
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
        <span class="clip grow faint">{archetypes.value.get(archetype)?.components.join(", ")}</span>
      </>
    );
  };
  return (
    <Dated shows={[fetched]}>
      <VirtualList
        label="Hierarchy"
        items={lines ?? []}
        selected={selectedLine}
        onPick={(line, byKey) =>
          "row" in line
            ? go(toEntity(line.row.entity), byKey ? "replace" : "push")
            : show(line.parent, line.shown + STEP)
        }
        onKey={press}
      >
        {(line) => (
          <div class="inline tree-line" style={{ paddingLeft: 6 + 16 * line.depth }}>
            {drawLine(line)}
          </div>
        )}
      </VirtualList>
    </Dated>
  );
}
