// The World view: any two numeric fields as a live plot.

import type { Plot, StateOf } from "@tickwire/client";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { formatCount, formatEntities } from "../../lib/format.js";
import { formatValue, parsePath, valueAt } from "../../lib/values.js";
import { labelOf } from "../../state/entities.js";
import { useStream } from "../../state/hooks.js";
import type { Fetched } from "../../state/moment.js";
import { tokens } from "../../state/preferences.js";
import { go, route } from "../../state/route.js";
import { selection } from "../../state/selection.js";
import { archetypes, historyKey, worldIsEmpty } from "../../state/world.js";
import { Dated } from "../../widgets/Dated.js";
import { EmptyWorld } from "../../widgets/EmptyWorld.js";
import { WhenButton } from "../../widgets/History.js";
import { Link } from "../../widgets/Links.js";
import { Empty, Swatch } from "../../widgets/Parts.js";
import { QueryError, QueryInput } from "../../widgets/QueryInput.js";
import { extentOf } from "./camera.js";
import type { Area, Marker } from "./draw.js";
import { axisFields, colorFields, defaultAxes } from "./fields.js";
import { Scatter } from "./Scatter.js";
import "./world.css";

const MOST_POINTS = 5000;
/** The eighth colour is too like the grey of the rest. */
const SERIES = 7;

function FieldPicker({
  label,
  name,
  value,
  options,
}: {
  label: string;
  name: "x" | "y" | "color";
  value: string;
  options: string[];
}): JSX.Element {
  return (
    <label class="field-picker">
      <span class="muted">{label}</span>
      <select value={value} onChange={({ currentTarget }) => go({ [name]: currentTarget.value })}>
        {name === "color" && <option value="">Archetype</option>}
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

/** Gives the first archetypes to appear, by number of points, a colour that they keep. The rest are grey. */
function useSeries(plot: Plot | undefined): ReadonlyMap<number, number> {
  const series = useRef(new Map<number, number>()).current;
  if (series.size === SERIES) return series;
  const counts = new Map<number, number>();
  for (const id of plot?.archetypes ?? []) if (!series.has(id)) counts.set(id, (counts.get(id) ?? 0) + 1);
  for (const [id] of [...counts].sort((a, b) => b[1] - a[1]).slice(0, SERIES - series.size))
    series.set(id, series.size);
  return series;
}

function ArchetypeKey({ series, others }: { series: ReadonlyMap<number, number>; others: boolean }): JSX.Element {
  const listed = [...series.keys()].map((id) => ({ id, components: archetypes.value.get(id)?.components ?? [] }));
  const rarity = (name: string): number => listed.filter(({ components }) => components.includes(name)).length;
  return (
    <>
      {listed.map(({ id, components }) => {
        // Its rarest components tell it from the others.
        const telling = [...components].sort((a, b) => rarity(a) - rarity(b)).slice(0, 2);
        return (
          <Link key={id} to={{ view: "chunks", archetype: id }} title={components.join(", ")}>
            <Swatch color={`var(--series-${series.get(id)})`}>{telling.join(", ")}</Swatch>
          </Link>
        );
      })}
      {others && <Swatch color="var(--faint)">others</Swatch>}
    </>
  );
}

function ShadeKey({ shades }: { shades: Float32Array }): JSX.Element {
  const [low, high] = extentOf(shades).map((value) => formatValue(Number(value.toPrecision(4))));
  return (
    <span class="inline">
      {low}
      {tokens.value.shades.map((color) => (
        <Swatch key={color} color={color} />
      ))}
      {high}
    </span>
  );
}

/** The selected entity may not be among the sampled points, and then the Inspector's copy places it. */
function selectedMarker(plot: Plot, fields: string[]): Marker | undefined {
  const details = selection.value.value?.details;
  if (!details) return undefined;
  const index = plot.entities.indexOf(details.entity);
  const [x = 0, y = 0] = fields.map(
    (name, column) => plot.columns[column]?.[index] ?? Number(valueAt(details.components, parsePath(name))),
  );
  return Number.isFinite(x + y) ? { label: labelOf(details), x, y } : undefined;
}

/** Players' areas of interest, when the plot's axes are the ones that they are measured in. */
function areasOf({ value }: Fetched<StateOf<"players">>, x: string, y: string): Area[] {
  const { players = [], position } = value ?? {};
  if (position?.x !== x || position.y !== y) return [];
  return players.flatMap(({ name, interest }) =>
    interest ? [{ ...interest, label: name, chosen: players.length === 1 || name === route.player.value }] : [],
  );
}

function Plotted({ fields, query }: { fields: string[]; query: string }): JSX.Element {
  const [x = "", y = ""] = fields;
  // An entity without these components has no place in the plot, and must not take one in the sample.
  const present = [...new Set([x, y].map((field) => String(parsePath(field)[0])))];
  const points = useStream("query", { query: { present, where: query }, fields, sample: MOST_POINTS, hz: 20 });
  const players = useStream("players", { hz: 10 });
  const { value, error } = points;
  const { plot, total = 0 } = value ?? {};
  const series = useSeries(plot);
  const areas = areasOf(players, x, y);
  const shades = plot?.columns[2];
  const others = plot?.archetypes.some((id) => !series.has(id)) ?? false;
  const archetypeKey = useMemo(() => <ArchetypeKey series={series} others={others} />, [series.size, others]);
  return (
    <>
      <QueryError text={query} error={error} />
      {plot && (
        <Dated shows={[points, players]}>
          <Scatter fields={fields} scene={{ plot, series, areas, selected: selectedMarker(plot, fields) }} />
          <footer class="legend wrapping plot-key">
            {shades ? <ShadeKey shades={shades} /> : archetypeKey}
            <span class="grow number">
              {plot.entities.length < total && `a sample of ${formatCount(plot.entities.length)} of `}
              {formatEntities(total)}
            </span>
          </footer>
        </Dated>
      )}
    </>
  );
}

export function WorldView(): JSX.Element {
  if (worldIsEmpty.value) return <EmptyWorld />;
  if (!defaultAxes.value) {
    return (
      <Empty title="Nothing to plot">
        <p>This view needs two numeric fields, such as the x and y of a position.</p>
      </Empty>
    );
  }
  const x = route.x.value ?? defaultAxes.value[0];
  const y = route.y.value ?? defaultAxes.value[1];
  const color = route.color.value;
  const query = route.query.value ?? "";
  return (
    <>
      <div class="toolbar">
        <FieldPicker label="X" name="x" value={x} options={axisFields.value} />
        <FieldPicker label="Y" name="y" value={y} options={axisFields.value} />
        <FieldPicker label="Colour" name="color" value={color ?? ""} options={colorFields.value} />
        <QueryInput
          label="Query"
          placeholder="Only entities that match a query"
          value={query}
          onSubmit={(text) => go({ query: text })}
        />
        <WhenButton query={query} />
      </div>
      <Plotted key={`${x} ${y} ${historyKey.value}`} fields={color ? [x, y, color] : [x, y]} query={query} />
    </>
  );
}
