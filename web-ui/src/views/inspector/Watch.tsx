// A watched field, plotted over the ticks since the plot appeared.

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type UPlot from "uplot";
import { type Moment, sameWorld } from "../../state/moment.js";
import { Dated } from "../../widgets/Dated.js";
import "uplot/dist/uPlot.min.css";
import { formatCount } from "../../lib/format.js";
import { type Path, pathText, valueAt } from "../../lib/values.js";
import { useStream } from "../../state/hooks.js";
import { type Tokens, tokens } from "../../state/preferences.js";
import { useSize } from "../../widgets/Canvas.js";

const HEIGHT = 84;
const TICKS_SHOWN = 600;

const watched = signal<ReadonlySet<string>>(new Set());

export function isWatched(entity: number, path: Path): boolean {
  return watched.value.has(`${entity} ${pathText(path)}`);
}

export function toggleWatch(entity: number, path: Path): void {
  const key = `${entity} ${pathText(path)}`;
  const next = new Set(watched.value);
  if (!next.delete(key)) next.add(key);
  watched.value = next;
}

function optionsFor(Plot: typeof UPlot, width: number, { font, faint, line, accent }: Tokens): UPlot.Options {
  const axis = { font, stroke: faint, gap: 3, grid: { stroke: line, width: 1 }, ticks: { show: false } };
  return {
    width,
    height: HEIGHT,
    padding: [6, 4, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false } },
    axes: [
      {
        ...axis,
        size: 16,
        space: 70,
        incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500],
        values: (_, ticks) => ticks.map(formatCount),
      },
      { ...axis, size: 44, space: 20 },
    ],
    series: [{}, { stroke: accent, width: 1.5, points: { show: false }, paths: Plot.paths.stepped?.({ align: 1 }) }],
  };
}

type Sample = { tick: number; value: number | null };

/** Adds a sample in place of any at or after its tick, and keeps one from before the window to start the line. */
function withSample(samples: Sample[], sample: Sample): Sample[] {
  const kept = samples.filter(
    ({ tick }, at) => tick < sample.tick && (samples[at + 1]?.tick ?? Infinity) > sample.tick - TICKS_SHOWN,
  );
  return [...kept, sample];
}

export function Watch({ entity, path }: { entity: number; path: Path }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);
  const samples = useRef<Sample[]>([]);
  const [{ Plot }, setLibrary] = useState<{ Plot?: typeof UPlot }>({});
  const { width } = useSize(box);
  const theme = tokens.value;
  const sampled = useRef<Moment | undefined>(undefined);
  const fetched = useStream("query", { entity, select: [String(path[0])], hz: 30 });
  const { value: state, of } = fetched;

  // Starting uPlot loads Intl, which is slow, so it waits for the first watch.
  useEffect(() => void import("uplot").then((module) => setLibrary({ Plot: module.default })), []);
  useEffect(() => {
    if (!Plot || !box.current || width === 0) return;
    plot.current = new Plot(optionsFor(Plot, width, theme), [[], []], box.current);
    return () => plot.current?.destroy();
  }, [Plot, width, theme]);
  useEffect(() => {
    if (!state || !of) return;
    if (!sameWorld(of, sampled.current)) samples.current = [];
    sampled.current = of;
    const value = Number(valueAt(state.rows.get(entity)?.components, path));
    samples.current = withSample(samples.current, { tick: of.tick, value: Number.isFinite(value) ? value : null });
    plot.current?.setData([
      samples.current.map(({ tick }) => Math.max(tick, of.tick - TICKS_SHOWN)),
      samples.current.map((sample) => sample.value),
    ]);
  });
  return (
    <Dated shows={[fetched]}>
      <div ref={box} class="watch" role="img" aria-label={`${pathText(path)} by tick`} style={{ height: HEIGHT }} />
    </Dated>
  );
}
