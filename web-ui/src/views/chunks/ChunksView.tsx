// The Chunks view: a card for each archetype. Only the cards in sight are streamed.

import type { Age, Archetype } from "@tickwire/client";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { formatBytes, formatCount, formatEntities, plural } from "../../lib/format.js";
import { clamp, sum } from "../../lib/numbers.js";
import { useStream } from "../../state/hooks.js";
import { go, route } from "../../state/route.js";
import {
  archetypes,
  archetypesLabel,
  archetypesLoaded,
  filteringSystem,
  historyKey,
  types,
} from "../../state/world.js";
import { useSize } from "../../widgets/Canvas.js";
import { Dated } from "../../widgets/Dated.js";
import { EmptyWorld } from "../../widgets/EmptyWorld.js";
import { Empty, Swatch } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import { ArchetypeCard, type CardShape, chunkParams, shapeOf } from "./ArchetypeCard.js";
import { COLDEST } from "./heat.js";
import "./chunks.css";

/** What to sort by, greatest first. */
const orders = {
  Memory: ({ archetype, peak }: Card): number => peak * archetype.chunk_bytes,
  Waste: ({ archetype }: Card): number => archetype.bytes_wasted,
  Entities: ({ archetype }: Card): number => archetype.entities,
  Creation: ({ archetype }: Card): number => -archetype.id,
};
type Order = keyof typeof orders;

function Legend({ all, steps }: { all: Archetype[]; steps: Age[] }): JSX.Element {
  const system = filteringSystem.value;
  const bytes = sum(all, ({ chunks, chunk_bytes }) => chunks * chunk_bytes);
  const swatch = (label: string, step: number): JSX.Element => (
    <b key={label} style={{ background: `var(--heat-${step})`, color: `var(--heat-text-${step})` }}>
      {label}
    </b>
  );
  return (
    <footer class="legend wrapping">
      {steps.length > 0 ? (
        <span class="heat-scale" title="How many ticks ago the last write access was">
          Written within
          {steps.map(({ ticks }, step) => swatch(formatCount(ticks), step))}
          {swatch("more", COLDEST)}
          ticks
        </span>
      ) : (
        <span>Ages show once this world has run a tick</span>
      )}
      <span class="grow" />
      {system ? (
        <>
          <span class="clip">{system}</span>
          <Swatch color="var(--read)">reads</Swatch>
          <Swatch color="var(--write)">writes</Swatch>
          <Swatch color="var(--live)">would enter now</Swatch>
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

interface Card {
  archetype: Archetype;
  /** The most chunks that it has had of late. Going by this keeps cards from changing size and trading places. */
  peak: number;
  shape: CardShape;
}

/** A card for each archetype. There may be thousands, so one that has not changed keeps its card. */
function useCards(width: number): Card[] {
  const known = useMemo(() => new Map<number, Card>(), [width, types.value]);
  return useMemo(
    () =>
      Array.from(archetypes.value.values(), (archetype) => {
        const last = known.get(archetype.id);
        if (last?.archetype === archetype) return last;
        const peak = clamp(last?.peak ?? 0, archetype.chunks, archetype.chunks + 2);
        const card = { archetype, peak, shape: shapeOf(archetype, peak, width) };
        known.set(archetype.id, card);
        return card;
      }),
    [known, archetypes.value],
  );
}

const heightOf = ({ shape }: Card): number => shape.height;

function Cards({ cards, all }: { cards: Card[]; all: Archetype[] }): JSX.Element {
  const [[first, last], setRange] = useState([0, -1]);
  const inSight = cards.slice(Math.max(0, first - 1), last + 2).map(({ archetype }) => archetype.id);
  const chunks = useStream("chunks", chunkParams(inSight.sort((a, b) => a - b)));
  const chosen = Number(route.archetype.value);
  return (
    <Dated shows={[archetypesLabel]}>
      <VirtualList
        label="Archetypes"
        items={cards}
        keyOf={({ archetype }) => archetype.id}
        heightOf={heightOf}
        reveal={cards.findIndex(({ archetype }) => archetype.id === chosen)}
        onRange={(start, end) => setRange([start, end])}
      >
        {({ archetype, shape }) => <ArchetypeCard archetype={archetype} shape={shape} chunks={chunks} />}
      </VirtualList>
      <Legend all={all} steps={chunks.value?.ages ?? []} />
    </Dated>
  );
}

function Archetypes({ width }: { width: number }): JSX.Element {
  const order = Object.hasOwn(orders, route.order.value ?? "") ? (route.order.value as Order) : "Memory";
  const filter = route.filter.value ?? "";
  const withEmpty = route.empty.value !== undefined;
  const all = useCards(width);
  const words = filter
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const matches = ({ components }: Archetype): boolean =>
    words.every((word) => components.some((name) => name.toLowerCase().includes(word)));
  const rank = orders[order];
  const listed = all
    .filter(({ archetype, peak }) => (withEmpty || peak > 0) && matches(archetype))
    .sort((a, b) => rank(b) - rank(a));

  if (archetypesLoaded.value && all.every(({ peak }) => peak === 0)) return <EmptyWorld />;
  return (
    <>
      <div class="toolbar">
        <input
          type="search"
          class="grow"
          aria-label="Filter archetypes"
          placeholder="Filter by type"
          value={filter}
          onInput={({ currentTarget }) => go({ filter: currentTarget.value }, "replace")}
        />
        <label>
          <span class="muted">Sort by</span>
          <select value={order} onChange={({ currentTarget }) => go({ order: currentTarget.value }, "replace")}>
            {Object.keys(orders).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label class="muted">
          <input
            type="checkbox"
            checked={withEmpty}
            onChange={() => go({ empty: withEmpty ? undefined : 1 }, "replace")}
          />
          Empty ones
        </label>
        <Dated class="faint unlabelled" shows={[archetypesLabel]}>
          <span>
            {formatCount(listed.length)} of {plural(all.length, "archetype")}
          </span>
        </Dated>
      </div>
      {listed.length === 0 && words.length > 0 && <Empty title="No archetype has all of those components" />}
      <Cards key={order} cards={listed} all={all.map(({ archetype }) => archetype)} />
    </>
  );
}

export function ChunksView(): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  return (
    <div ref={box} class="stack">
      {width > 0 && <Archetypes key={historyKey.value} width={width} />}
    </div>
  );
}
