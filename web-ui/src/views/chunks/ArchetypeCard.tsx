// One archetype: its components, memory, the byte layout of a chunk, and its heat map.

import type { Archetype, ChunksState } from "@tickwire/client";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { classes } from "../../lib/classes.js";
import { formatBytes, formatCount, formatEntities, formatPercent, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { queryForArchetype } from "../../lib/queries.js";
import { useStream } from "../../state/hooks.js";
import type { Fetched } from "../../state/moment.js";
import { go, route, toChunk, toQuery, toType } from "../../state/route.js";
import { archetypes, filteringSystem, paused, types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Canvas, pointOf } from "../../widgets/Canvas.js";
import { Dated } from "../../widgets/Dated.js";
import { accessOf, Link, TypeLink } from "../../widgets/Links.js";
import { ByteLayout, Meter, Names, type Segment } from "../../widgets/Parts.js";
import { showTooltip } from "../../widgets/Tooltip.js";
import {
  CHUNK_ROW_HEIGHT,
  describeCell,
  drawHeat,
  drawHeatCursor,
  FILL_WIDTH,
  type Heat,
  hitHeat,
  LABEL_WIDTH,
  rangeOf,
} from "./heat.js";

const MOST_FULL_ROWS = 6;
/** The most cells in a heat map: four pixels each at its full height. */
const MOST_CELLS = (MOST_FULL_ROWS * CHUNK_ROW_HEIGHT) / 4;

type Zoom = { first: number; count: number };

/** A plain tag has nothing to write, so its version says no more than the order's does. */
function heatColumns({ components }: Archetype): string[] {
  return components.filter((name) => {
    const type = types.peek().get(name);
    return type?.kind !== "tag" || type.enableable;
  });
}

export interface CardShape {
  /** The list of components needs a second line. */
  longTitle: boolean;
  /** The heat map's columns are too narrow for level labels. */
  slanted: boolean;
  height: number;
}

/** How to lay out a card of that width, with room for that many chunks. */
export function shapeOf(archetype: Archetype, chunks: number, width: number): CardShape {
  const columns = heatColumns(archetype);
  const columnWidth = (width - 20 - LABEL_WIDTH - FILL_WIDTH) / (columns.length + 1);
  const longTitle = archetype.components.join(", ").length * 7.2 > width - 50;
  const slanted = columns.some((name) => name.length * 5.8 > columnWidth);
  const heat = chunks === 0 ? 0 : (slanted ? 56 : 19) + Math.min(chunks, MOST_FULL_ROWS) * CHUNK_ROW_HEIGHT;
  return { longTitle, slanted, height: 75 + (longTitle ? 17 : 0) + heat };
}

/** The chunk stream's parameters for whole archetypes or, with `zoom`, a part of one. */
export function chunkParams(archetypes: number[], zoom?: Zoom): Parameters<typeof useStream<"chunks">>[1] {
  const system = filteringSystem.value;
  return archetypes.length > 0 ? { archetypes, width: MOST_CELLS, system, compact: true, hz: 5, ...zoom } : undefined;
}

function layoutOf({ columns, capacity, chunk_bytes }: Archetype): Segment[] {
  const segments = columns.map(({ component, offset, size }): Segment => {
    const access = accessOf(component);
    const label = component === "entity" ? "ids" : component;
    return {
      label: `${label} ${size}\u00a0B`,
      bytes: size * capacity,
      color: `var(--${access || (component === "entity" ? "faint" : "series-5")})`,
      title: `${label}: ${capacity} rows × ${size} B, at offset ${formatCount(offset)}`,
    };
  });
  const padding = chunk_bytes - sum(segments, ({ bytes }) => bytes);
  return padding > 0 ? [...segments, { label: "", bytes: padding, title: `Padding: ${padding} B a chunk` }] : segments;
}

function isWasteful({ entities, chunks, capacity }: Archetype): boolean {
  return chunks > 4 && entities < (chunks * capacity) / 2;
}

function Memory({ archetype }: { archetype: Archetype }): JSX.Element {
  const { entities, chunks, capacity, wasted_rows, wasted_padding } = archetype;
  const known = archetypes.value;
  const query = useMemo(() => queryForArchetype(archetype, known.values()), [archetype.components, known.size]);
  const fill = entities / (chunks * capacity);
  const wasteful = isWasteful(archetype);
  const parts = `${formatBytes(wasted_rows)} of empty rows, ${formatBytes(wasted_padding)} of padding`;
  return (
    <div class="memory">
      <Link to={toQuery(query)} title="List these entities">
        {formatEntities(entities)}
      </Link>
      <span class="muted">
        {plural(chunks, "chunk")} × {formatBytes(archetype.chunk_bytes)}
      </span>
      <span class="inline muted fill" title={`A chunk holds ${capacity} rows`}>
        <Meter fraction={fill} color={wasteful ? "var(--paused)" : "var(--live)"} />
        {formatPercent(fill)} full
      </span>
      <span class={`clip grow number ${wasteful ? "wasteful" : "faint"}`} title={parts}>
        {formatBytes(archetype.bytes_wasted)} wasted<span class="waste-parts">: {parts}</span>
      </span>
    </div>
  );
}

function HeatMap({
  archetype,
  state,
  onZoom,
}: {
  archetype: Archetype;
  state: ChunksState | undefined;
  onZoom: (zoom: Zoom) => void;
}): JSX.Element {
  const columns = heatColumns(archetype);
  const strip = state?.strips.get(archetype.id);
  const stepping = paused.value === true;

  const heat: Heat | undefined = state &&
    strip && { strip, state, columns, capacity: archetype.capacity, stepping, system: route.system.value };

  const hover = (event: PointerEvent): void => {
    const hit = heat && hitHeat(heat, pointOf(event));
    showTooltip(event, hit && describeCell(heat, hit.cell, hit.column));
  };
  const open = (cell: number | undefined): void => {
    if (!strip || cell === undefined) return;
    const range = rangeOf(strip, cell);
    if (range.count > 1) onZoom(range);
    else go(toChunk(strip.ids[cell] ?? 0, archetype.id));
  };
  const [cursor, setCursor] = useState<number | undefined>(undefined);
  const within = (cell: number): number => Math.max(0, Math.min(cell, (strip?.cells ?? 1) - 1));
  const press = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter") open(within(cursor ?? 0));
    else if (step) setCursor((cell) => within((cell ?? -1) + step));
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <>
      <div
        class="heat-columns"
        style={{
          gridTemplateColumns: `${LABEL_WIDTH}px ${FILL_WIDTH}px repeat(${columns.length + 1}, minmax(0, 1fr))`,
        }}
      >
        <span>Chunk</span>
        <span>Rows</span>
        {columns.map((name) => (
          <span key={name}>
            <Link to={toType(name)} class={accessOf(name)} title={name}>
              {name}
            </Link>
          </span>
        ))}
        <span title="The order version: when rows last came, went or moved">
          <i>order</i>
        </span>
      </div>
      <Canvas
        label={`Chunk versions of archetype ${archetype.id}`}
        tabIndex={0}
        draw={(surface) => {
          if (heat) drawHeat(surface, heat);
          if (heat && cursor !== undefined) drawHeatCursor(surface, heat, within(cursor));
        }}
        onBlur={() => setCursor(undefined)}
        onPointerMove={hover}
        onClick={(event) => open(heat && hitHeat(heat, pointOf(event))?.cell)}
        onKeyDown={press}
      />
    </>
  );
}

interface CardProps {
  archetype: Archetype;
  shape: CardShape;
  chunks: Fetched<ChunksState>;
}

/** The URL has the zoom of one archetype, as "archetype.first.count". */
function zoomOf(archetype: number): Zoom | undefined {
  const [, id, first, count] = /^(\d+)\.(\d+)\.(\d+)$/.exec(route.zoom.value ?? "") ?? [];
  return Number(id) === archetype ? { first: Number(first), count: Number(count) } : undefined;
}

export function ArchetypeCard({ archetype, shape, chunks: whole }: CardProps): JSX.Element {
  const zoom = zoomOf(archetype.id);
  const setZoom = (next: Zoom | undefined): void => go({ zoom: next && `${archetype.id}.${next.first}.${next.count}` });
  const zoomed = useStream("chunks", zoom && chunkParams([archetype.id], zoom));
  const strips = zoom ? zoomed : whole;
  const { id, components, chunks, shared } = archetype;
  return (
    <article
      class={classes("archetype", {
        chosen: route.archetype.value === String(id),
        slanted: shape.slanted,
        "long-title": shape.longTitle,
      })}
      aria-label={`Archetype ${id}`}
    >
      <header class="inline">
        <span class="count">{id}</span>
        <h3 class="grow" title={components.join(", ")}>
          <Names names={components} link={(name) => <TypeLink name={name} />} />
        </h3>
        {isWasteful(archetype) && shared.length > 0 && (
          <span class="chip wasteful" title="Each distinct value of a shared component needs chunks of its own">
            split by shared {shared.join(", ")}
          </span>
        )}
        {zoom && (
          <Button icon="close" kind="quiet" title="Show all its chunks" onClick={() => setZoom(undefined)}>
            chunks {formatCount(zoom.first)}–{formatCount(zoom.first + zoom.count - 1)}
          </Button>
        )}
      </header>
      <Memory archetype={archetype} />
      <ByteLayout segments={layoutOf(archetype)} />
      {chunks > 0 && (
        <Dated class="stack heat" shows={[strips]}>
          <HeatMap archetype={archetype} state={strips.value} onZoom={setZoom} />
        </Dated>
      )}
    </article>
  );
}
