// Draws the timeline: tick times against the budget, marks, and the cursor.
import type { Frame, WorldEvent } from "@tickwire/client";
import { formatCount } from "../../lib/format.js";
import { axisTicks, clamp } from "../../lib/numbers.js";
import { fillText, type Surface, strokeLine } from "../../widgets/Canvas.js";

const AXIS_HEIGHT = 13;
const BAR_WIDTH = 3;
/** The top of the chart, in budgets. */
const CEILING = 1.6;

export interface TickRange {
  first: number;
  last: number;
}

export interface TimelinePicture extends TickRange {
  frames: Frame[];
  events: WorldEvent[];
  /** The ticks at which the query that was searched for came to match. */
  found: number[];
  budgetMicroseconds: number;
  /** The oldest tick that can be opened. */
  oldest: number | undefined;
  cursor: number | undefined;
}

export function tickAt({ first, last }: TickRange, fraction: number): number {
  return Math.round(first + clamp(fraction, 0, 1) * (last - first));
}

function xOf({ first, last }: TickRange, width: number, tick: number): number {
  return ((tick - first) / (last - first)) * width;
}

/** Heights follow a root of the time, so that a light world still shows its shape under the budget's line. */
function heightOf(budgets: number, chartHeight: number): number {
  return Math.max(1, Math.min(1, budgets / CEILING) ** 0.4 * chartHeight);
}

/** Where ticks share a bar, it shows the slowest. Bars are tied to ticks, so they slide instead of flickering. */
function drawBars({ context, width, height, tokens }: Surface, picture: TimelinePicture): void {
  const floor = height - AXIS_HEIGHT;
  const pixelsPerTick = width / (picture.last - picture.first);
  const ticksPerBar = Math.ceil(BAR_WIDTH / pixelsPerTick);
  const slowest = new Map<number, number>();
  for (const { tick, duration_us } of picture.frames) {
    const bar = Math.floor((tick - 1) / ticksPerBar);
    if (tick > picture.first) slowest.set(bar, Math.max(slowest.get(bar) ?? 0, duration_us));
  }
  for (const [bar, microseconds] of slowest) {
    const budgets = microseconds / picture.budgetMicroseconds;
    const barHeight = heightOf(budgets, floor);
    const x = xOf(picture, width, bar * ticksPerBar);
    context.fillStyle = budgets > 1 ? tokens.danger : tokens.accent;
    context.globalAlpha = picture.cursor !== undefined && bar * ticksPerBar >= picture.cursor ? 0.3 : 0.75;
    context.fillRect(x, floor - barHeight, ticksPerBar * pixelsPerTick - 1, barHeight);
  }
  context.globalAlpha = 1;
}

/** A diamond for an edit, a downward triangle for a stop. */
function drawMarks({ context, width, tokens }: Surface, picture: TimelinePicture): void {
  const mark = (tick: number, color: string, diamond: boolean): void => {
    const x = clamp(xOf(picture, width, tick), -9, width - 4);
    context.fillStyle = color;
    context.beginPath();
    context.moveTo(x - 4, diamond ? 5 : 1);
    if (diamond) context.lineTo(x, 1);
    context.lineTo(x + 4, diamond ? 5 : 1);
    context.lineTo(x, 9);
    context.fill();
  };
  for (const { kind, tick } of picture.events) {
    if (kind === "edit") mark(tick, tokens.paused, true);
    else if (kind === "break" || kind === "divergence") mark(tick, tokens.danger, false);
  }
}

/** A pin for each time that a query came to match. */
function drawFound({ context, width, height, tokens }: Surface, picture: TimelinePicture): void {
  context.fillStyle = tokens.live;
  for (const x of new Set(picture.found.map((tick) => Math.round(xOf(picture, width - 4, tick))))) {
    context.fillRect(x - 0.5, 4, 1, height - AXIS_HEIGHT - 4);
    context.beginPath();
    context.arc(x, 4, 3.5, 0, 2 * Math.PI);
    context.fill();
  }
}

export function drawTimeline(surface: Surface, picture: TimelinePicture): void {
  const { context, width, height, tokens } = surface;
  const floor = height - AXIS_HEIGHT;
  if (picture.oldest !== undefined) {
    const left = Math.max(0, xOf(picture, width, picture.oldest));
    context.fillStyle = tokens.panel;
    context.fillRect(left, 0, width - left, floor);
  }
  strokeLine(surface, tokens.lineStrong, 0, floor, width, floor);
  const cursorX = picture.cursor === undefined ? -Infinity : xOf(picture, width, picture.cursor);
  for (const tick of axisTicks(Math.max(0, picture.first), picture.last, width / 110, 1)) {
    const x = xOf(picture, width, tick);
    strokeLine(surface, tokens.lineStrong, x, floor, x, floor + 8);
    // The cursor's label is about as wide, and is centred on it.
    const labelWidth = context.measureText(formatCount(tick)).width;
    const covered = Math.abs(x + 4 + labelWidth / 2 - cursorX) < labelWidth + 12;
    if (x < width - 50 && !covered) fillText(surface, tokens.faint, formatCount(tick), x + 4, floor + 7);
  }
  drawBars(surface, picture);
  const budgetY = floor - heightOf(1, floor);
  context.setLineDash([2, 4]);
  strokeLine(surface, tokens.faint, 40, budgetY, width, budgetY);
  context.setLineDash([]);
  context.fillStyle = tokens.panel;
  context.fillRect(0, 0, 40, budgetY + 7);
  fillText(surface, tokens.faint, "budget", 3, budgetY + 1);
  drawMarks(surface, picture);
  drawFound(surface, picture);
  if (picture.cursor === undefined) return;

  const x = clamp(xOf(picture, width, picture.cursor), 1, width - 1);
  const label = formatCount(picture.cursor);
  const labelWidth = context.measureText(label).width + 10;
  const left = clamp(x - labelWidth / 2, 0, width - labelWidth);
  context.fillStyle = tokens.past;
  context.fillRect(x - 1, 0, 2, floor);
  context.fillRect(left, floor, labelWidth, AXIS_HEIGHT);
  fillText(surface, tokens.onColor, label, left + 5, floor + 7);
}
