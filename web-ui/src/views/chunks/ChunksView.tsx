// The Chunks view: a card for each archetype. Only the cards in sight are streamed.
import type { Archetype } from "@tickwire/client";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { formatBytes, formatCount, formatEntities, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { useStream } from "../../state/hooks.js";
import { route } from "../../state/route.js";
import { archetypes, archetypesLoaded, selectedSystem, types } from "../../state/world.js";
import { useSize } from "../../widgets/Canvas.js";
import { EmptyWorld } from "../../widgets/EmptyWorld.js";
import { Empty, Swatch } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import { ArchetypeCard, type CardShape, chunkParams, shapeOf } from "./ArchetypeCard.js";
import { ages } from "./heat.js";
import "./chunks.css";

/** What to sort by, greatest first. `peak` is the most chunks that it has had, which keeps cards from trading places. */
const orders = {
  Memory: (archetype: Archetype, peak: number): number => peak * archetype.chunk_bytes,
  Waste: (archetype: Archetype): number => archetype.bytes_wasted,
  Entities: (archetype: Archetype): number => archetype.entities,
  Creation: (archetype: Archetype): number => -archetype.id,
};
type Order = keyof typeof orders;

function Legend({ all }: { all: Archetype[] }): JSX.Element {
  const system = selectedSystem.value?.kind === "system" ? selectedSystem.value.name : undefined;
  const bytes = sum(all, ({ chunks, chunk_bytes }) => chunks * chunk_bytes);
  return (
    <footer class="legend">
      <span class="heat-scale" title="How many ticks ago the last write access was">
        Written within
        {ages.map(({ label }, step) => (
          <b key={label} style={{ background: `var(--heat-${step})`, color: `var(--heat-text-${step})` }}>
            {label}
          </b>
        ))}
        ticks
      </span>
      <span class="grow" />
      {system ? (
        <>
          <span class="clip">{system}</span>
          <Swatch color="var(--read)">reads</Swatch>
          <Swatch color="var(--write)">writes</Swatch>
          <Swatch color="var(--live)">would enter</Swatch>
        </>
      ) : (
        <span class="clip">
          {formatEntities(sum(all, ({ entities }) => entities))} in {formatBytes(bytes)},{" "}
          {formatBytes(sum(all, ({ bytes_wasted }) => bytes_wasted))} wasted
        </span>
      )}
    </footer>
  );
}

function Archetypes({ width }: { width: number }): JSX.Element {
  const [order, setOrder] = useState<Order>("Memory");
  const [filter, setFilter] = useState("");
  const [withEmpty, setWithEmpty] = useState(false);
  const [[first, last], setRange] = useState([0, -1]);
  const peaks = useRef(new Map<number, number>()).current;

  const all = [...archetypes.value.values()];
  for (const { id, chunks } of all) peaks.set(id, Math.max(chunks, Math.min(peaks.get(id) ?? 0, chunks + 2)));
  const peakOf = ({ id }: Archetype): number => peaks.get(id) ?? 0;
  // There may be thousands, and a card's shape follows only from its components and its room for chunks.
  const shapes = useMemo(() => new Map<number, CardShape>(), [width, types.value]);
  const shapeFor = (archetype: Archetype): CardShape => {
    const key = archetype.id * 8 + Math.min(7, peakOf(archetype));
    const shape = shapes.get(key) ?? shapeOf(archetype, peakOf(archetype), width);
    shapes.set(key, shape);
    return shape;
  };
  const words = filter
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const listed = all
    .filter((archetype) => withEmpty || peakOf(archetype) > 0)
    .filter(({ components }) => words.every((word) => components.some((name) => name.toLowerCase().includes(word))))
    .map((archetype) => ({ archetype, rank: orders[order](archetype, peakOf(archetype)) }))
    .sort((a, b) => b.rank - a.rank || a.archetype.id - b.archetype.id)
    .map(({ archetype }) => archetype);
  const inSight = listed.slice(Math.max(0, first - 1), last + 2).map(({ id }) => id);
  const chunks = useStream("chunks", chunkParams(inSight.sort((a, b) => a - b))).value;

  if (archetypesLoaded.value && all.every((archetype) => peakOf(archetype) === 0)) return <EmptyWorld />;
  return (
    <>
      <div class="toolbar">
        <input
          type="search"
          class="grow"
          aria-label="Filter archetypes"
          placeholder="Filter by component"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
        <label>
          <span class="muted">Sort by</span>
          <select value={order} onChange={({ currentTarget }) => setOrder(currentTarget.value as Order)}>
            {Object.keys(orders).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label class="muted">
          <input type="checkbox" checked={withEmpty} onChange={() => setWithEmpty(!withEmpty)} />
          Empty ones
        </label>
        <span class="faint">
          {formatCount(listed.length)} of {plural(all.length, "archetype")}
        </span>
      </div>
      {listed.length === 0 && words.length > 0 && <Empty title="No archetype has all of those components" />}
      <VirtualList
        key={order}
        label="Archetypes"
        items={listed}
        keyOf={({ id }) => id}
        heightOf={(archetype) => shapeFor(archetype).height}
        reveal={listed.findIndex(({ id }) => String(id) === route.archetype.value)}
        onRange={(start, end) => setRange([start, end])}
      >
        {(archetype) => <ArchetypeCard archetype={archetype} shape={shapeFor(archetype)} state={chunks} />}
      </VirtualList>
      <Legend all={all} />
    </>
  );
}

export function ChunksView(): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  return (
    <div ref={box} class="stack">
      {width > 0 && <Archetypes width={width} />}
    </div>
  );
}
