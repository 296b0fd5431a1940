// One page of a query's rows, with a column for each field. The server filters, sorts and pages.
import type { ResultOf, Row } from "@tickwire/client";
import type { JSX } from "preact";
import { formatCount } from "../../lib/format.js";
import { clamp, sum } from "../../lib/numbers.js";
import { firstLeaves, type Path, pathText, valueAt } from "../../lib/values.js";
import { go, route, toEntity } from "../../state/route.js";
import { selectedEntity } from "../../state/selection.js";
import { archetypes, types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Icon } from "../../widgets/Icon.js";
import { accessOf, EntityLink, Link } from "../../widgets/Links.js";
import { ValueText } from "../../widgets/ValueText.js";
import { VirtualList } from "../../widgets/VirtualList.js";

export const PAGE_SIZE = 100;
/** A component with more fields than this, or past this many columns in all, takes one column. */
const MOST_FIELDS = 12;
const MOST_COLUMNS = 24;

const widthsByType: Record<string, number> = { bool: 44, f32: 86, f64: 144, i64: 144, u64: 144, string: 120 };

interface Column {
  path: Path;
  width: number;
  sortable: boolean;
  numeric: boolean;
}

function columnsFor(select: string[]): Column[] {
  const columns: Column[] = [];
  for (const type of select.flatMap((name) => types.value.get(name) ?? [])) {
    if (type.kind === "tag") continue;
    const leaves = firstLeaves(type, MOST_FIELDS + 1);
    if (leaves.length === 0 || leaves.length > MOST_FIELDS || columns.length + leaves.length > MOST_COLUMNS) {
      columns.push({ path: [type.name], width: 180, sortable: false, numeric: false });
      continue;
    }
    for (const { path, field } of leaves) {
      const width = Math.max(widthsByType[field.type] ?? 72, Math.min(190, 14 + 6 * pathText(path).length));
      columns.push({ path, width, sortable: true, numeric: /^[iuf]\d/.test(field.type) });
    }
  }
  return columns;
}

/** A click sorts up, then down, then not at all. */
function SortHeading({ label, by, tone }: { label: string; by: string; tone: string }): JSX.Element {
  const sort = route.sort.value;
  const next = sort === by ? `-${by}` : sort === `-${by}` ? undefined : by;
  return (
    <Link to={{ sort: next }} class={`sort ${tone}`} title={`Sort by ${label}`}>
      <span class="clip">{label}</span>
      {next !== by && <Icon name={next ? "up" : "down"} />}
    </Link>
  );
}

function EntityRow({ row, columns }: { row: Row; columns: Column[] }): JSX.Element {
  const components = archetypes.value.get(row.archetype)?.components.join(", ");
  return (
    <div class="row">
      <EntityLink entity={row.entity} name={row.name} />
      {columns.map(({ path, numeric }) => (
        <span
          key={pathText(path)}
          class={`cell ${numeric ? "number" : ""} ${row.disabled?.includes(String(path[0])) ? "off" : ""}`}
        >
          <ValueText value={valueAt(row.components, path)} path={path} />
        </span>
      ))}
      <span class="inline faint">
        <Link to={{ view: "chunks", archetype: row.archetype }} class="count" title="Show this archetype's chunks">
          {row.archetype}
        </Link>
        <span class="clip" title={components}>
          {components}
        </span>
      </span>
    </div>
  );
}

interface TableProps {
  page: ResultOf<"query.run"> & { offset: number };
  onOffset: (offset: number) => void;
}

function Pager({ page: { offset, rows, total }, onOffset }: TableProps): JSX.Element {
  const lastPage = Math.max(0, Math.ceil(total / PAGE_SIZE) - 1) * PAGE_SIZE;
  const atEnd = offset + rows.length >= total;
  const jump = ({ key, currentTarget }: JSX.TargetedKeyboardEvent<HTMLInputElement>): void => {
    const row = Number.parseInt(currentTarget.value.replaceAll(",", ""), 10);
    if (key === "Enter" && row >= 1) onOffset(clamp(row - 1, 0, total - 1));
  };
  return (
    <>
      <Button icon="first" title="First page" disabled={offset === 0} onClick={() => onOffset(0)} />
      <Button
        icon="left"
        title="Previous page"
        repeats
        disabled={offset === 0}
        onClick={() => onOffset(Math.max(0, offset - PAGE_SIZE))}
      />
      <span class="range">
        {rows.length > 0 ? `${formatCount(offset + 1)}–${formatCount(offset + rows.length)}` : "0"} of{" "}
        {formatCount(total)}
      </span>
      <Button icon="right" title="Next page" repeats disabled={atEnd} onClick={() => onOffset(offset + PAGE_SIZE)} />
      <Button icon="last" title="Last page" disabled={atEnd} onClick={() => onOffset(lastPage)} />
      {total > PAGE_SIZE && (
        <input aria-label="Go to row" placeholder="Go to row" inputMode="numeric" onKeyDown={jump} />
      )}
    </>
  );
}

export function Table({ page, onOffset, children }: TableProps & { children: JSX.Element }): JSX.Element {
  const columns = columnsFor(page.select);
  const heading = (
    <>
      <SortHeading label="Entity" by="name" tone="" />
      {columns.map(({ path, sortable, numeric }) => {
        const [label, tone] = [pathText(path), `${accessOf(String(path[0]))} ${numeric ? "number" : ""}`];
        return sortable ? (
          <SortHeading key={label} label={label} by={label} tone={tone} />
        ) : (
          <span key={label} class={`clip ${tone}`}>
            {label}
          </span>
        );
      })}
      <span>Archetype</span>
    </>
  );
  const pick = ({ entity }: Row, byKey: boolean): void => go(toEntity(entity), byKey ? "replace" : "push");
  return (
    <>
      <VirtualList
        key={page.offset}
        label="Entities"
        items={page.rows}
        keyOf={({ entity }) => entity}
        columns={`104px ${columns.map(({ width }) => `${width}px`).join(" ")} minmax(0, 1fr)`}
        minWidth={200 + sum(columns, ({ width }) => width + 8)}
        heading={heading}
        selected={page.rows.findIndex(({ entity }) => entity === selectedEntity.value)}
        onPick={pick}
      >
        {(row) => <EntityRow row={row} columns={columns} />}
      </VirtualList>
      <footer class="legend pager">
        <Pager page={page} onOffset={onOffset} />
        <span class="grow" />
        {children}
      </footer>
    </>
  );
}
