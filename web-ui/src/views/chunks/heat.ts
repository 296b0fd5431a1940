// The heat map of one archetype: a row for each chunk (or run of chunks), a column for each component.
import type { ChunkStrip, ChunksState } from "@tickwire/client";
import { formatCount, formatPercent, plural } from "../../lib/format.js";
import { fillText, type Point, type Surface } from "../../widgets/Canvas.js";

/** The widths of the columns before the components': the chunk's label, and its fill. */
export const LABEL_WIDTH = 44;
export const FILL_WIDTH = 56;
export const CHUNK_ROW_HEIGHT = 16;

/** The last step of the heat scale, for whatever is older than the server's `ages`. */
export const COLDEST = 5;

export interface Heat {
  strip: ChunkStrip;
  state: ChunksState;
  /** The components to show. The order version follows them, as the last column. */
  columns: string[];
  capacity: number;

  /** Whether to mark what the very last version wrote. */
  stepping: boolean;
  system: string | undefined;
}

/** The chunk indices that a cell covers. */
export function rangeOf({ first, span, cells }: ChunkStrip, cell: number): { first: number; count: number } {
  const start = Math.floor((cell * span) / cells);
  return { first: first + start, count: Math.floor(((cell + 1) * span) / cells) - start };
}

function slotOf({ strip, columns }: Heat, column: number, cell: number): number {
  return strip.components.indexOf(columns[column] ?? "") * strip.cells + cell;
}

function versionAt(heat: Heat, column: number, cell: number): number {
  const { strip, columns } = heat;
  return (column === columns.length ? strip.orderVersions[cell] : strip.versions[slotOf(heat, column, cell)]) ?? 0;
}

function stepOf({ state }: Heat, written: number): number {
  const step = state.ages.findIndex(({ version }) => written > version);
  return step < 0 ? COLDEST : step;
}

function describeAge({ ages }: ChunksState, written: number): string {
  const step = ages.findIndex(({ version }) => written > version);
  const [within, beyond] = [ages[step]?.ticks, (step < 0 ? ages.at(-1) : ages[step - 1])?.ticks];
  if (within === 1) return "Within the last tick";
  if (beyond === undefined) return "Before this world ran a tick";
  if (within === undefined) return `More than ${plural(beyond, "tick")} ago`;
  return `${within > beyond + 1 ? `${formatCount(beyond + 1)} to ` : ""}${formatCount(within)} ticks ago`;
}

function rowHeightOf({ strip }: Heat, height: number): number {
  return Math.min(CHUNK_ROW_HEIGHT, height / Math.max(1, strip.cells));
}

function drawChunk(surface: Surface, heat: Heat, cell: number): void {
  const { context, width, height, tokens } = surface;
  const rowHeight = rowHeightOf(heat, height);
  const top = Math.round(cell * rowHeight);
  const tall = Math.round((cell + 1) * rowHeight) - top - (rowHeight >= 4 ? 1 : 0);
  const middle = top + tall / 2 + 0.5;
  const roomy = rowHeight >= 12;
  const rows = heat.strip.counts[cell] ?? 0;
  const skipped = heat.strip.passes?.[cell] === 0;

  context.fillStyle = tokens.line;
  context.fillRect(LABEL_WIDTH, top, FILL_WIDTH - 4, tall);
  context.fillStyle = roomy ? tokens.lineStrong : tokens.faint;
  context.fillRect(
    LABEL_WIDTH,
    top,
    ((FILL_WIDTH - 4) * rows) / (heat.capacity * rangeOf(heat.strip, cell).count),
    tall,
  );
  if (roomy) {
    fillText(surface, tokens.muted, String(heat.strip.ids[cell]), 0, middle);
    fillText(surface, tokens.text, `${rows}/${heat.capacity}`, LABEL_WIDTH + FILL_WIDTH - 8, middle, "right");
  }
  if (heat.strip.passes?.[cell]) {
    context.fillStyle = tokens.live;
    context.fillRect(LABEL_WIDTH - 7, top, 4, tall);
  }

  const columnWidth = (width - LABEL_WIDTH - FILL_WIDTH) / (heat.columns.length + 1);
  for (let column = 0; column <= heat.columns.length; column++) {
    const version = versionAt(heat, column, cell);
    const step = stepOf(heat, version);
    const left = Math.round(LABEL_WIDTH + FILL_WIDTH + column * columnWidth);
    const wide = Math.round(LABEL_WIDTH + FILL_WIDTH + (column + 1) * columnWidth) - left - 1;
    context.globalAlpha = skipped ? 0.22 : 1;
    context.fillStyle = tokens.heat[step] ?? tokens.line;
    context.fillRect(left, top, wide, tall);
    context.globalAlpha = 1;
    if (heat.stepping && version === heat.state.version) {
      context.fillStyle = tokens.accent;
      context.fillRect(left, top, 4, tall);
    }
    if (!roomy) continue;
    // Where a version does not fit, its last digits are the ones that move.
    const fits = Math.floor((wide - 6) / 6.4);
    const digits = String(version);
    const text = digits.length <= fits ? digits : `…${digits.slice(1 - fits)}`;
    const color = skipped ? tokens.muted : (tokens.heatText[step] ?? tokens.text);
    if (fits >= 3) fillText(surface, color, text, left + wide / 2, middle, "center");
  }
}

export function drawHeat(surface: Surface, heat: Heat): void {
  const { strip } = heat;
  for (let cell = 0; cell < strip.cells; cell++) drawChunk(surface, heat, cell);
  if (rowHeightOf(heat, surface.height) >= 12) return;
  fillText(surface, surface.tokens.faint, `[${strip.first}]`, 0, 6);
  fillText(surface, surface.tokens.faint, `[${strip.first + strip.span - 1}]`, 0, surface.height - 6);
}

/** Outlines the cell that the keyboard is on. */
export function drawHeatCursor({ context, width, height, tokens }: Surface, heat: Heat, cell: number): void {
  const rowHeight = rowHeightOf(heat, height);
  context.strokeStyle = tokens.accent;
  context.lineWidth = 2;
  context.strokeRect(1, cell * rowHeight + 1, width - 2, Math.max(1, rowHeight - 2));
}

/** The cell at a point, and the column; a column below 0 is the chunk's label or fill. */
export function hitHeat(heat: Heat, { x, y, width, height }: Point): { cell: number; column: number } | undefined {
  const cell = Math.floor(y / rowHeightOf(heat, height));
  const column = Math.floor(
    ((x - LABEL_WIDTH - FILL_WIDTH) / (width - LABEL_WIDTH - FILL_WIDTH)) * (heat.columns.length + 1),
  );
  return cell >= 0 && cell < heat.strip.cells ? { cell, column: Math.min(column, heat.columns.length) } : undefined;
}

export function describeCell(heat: Heat, cell: number, column: number): string[] {
  const { strip, state, columns } = heat;
  const { count } = rangeOf(strip, cell);
  const rows = strip.counts[cell] ?? 0;
  const subject = count === 1 ? `chunk ${strip.ids[cell]}` : `${formatCount(count)} chunks`;
  const lines = [`${column < 0 ? "Rows" : (columns[column] ?? "Row order")} in ${subject}`];
  if (column >= 0) {
    const version = versionAt(heat, column, cell);
    const author = column < columns.length && state.authors.get(strip.authors[slotOf(heat, column, cell)] ?? -1);
    lines.push(
      `${count === 1 ? "Version" : "Newest version"} ${formatCount(version)}${author ? `, by ${author}` : ""}`,
    );
    if (heat.stepping && version === state.version) lines.push("The latest write (marked in blue)");
    else if (version > 0) lines.push(describeAge(state, version));
  }
  lines.push(`${plural(rows, "row")}, ${formatPercent(rows / (count * heat.capacity))} full`);
  if (strip.passes) lines.push(`Run now, ${heat.system} would ${strip.passes[cell] ? "enter" : "skip"} it`);
  return [...lines, count === 1 ? "Click to list its rows" : "Click to zoom in"];
}
