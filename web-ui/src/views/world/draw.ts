// Draws the World view: the grid, the points, players' areas of interest and the selection.
import type { Plot } from "@tickwire/client";
import { axisTicks, clamp } from "../../lib/numbers.js";

import { fillText, type Surface, strokeLine } from "../../widgets/Canvas.js";
import { type Camera, extentOf, pixelX, pixelY, valueX, valueY } from "./camera.js";

export interface Marker {
  label: string;
  x: number;
  y: number;
}

export interface Area extends Marker {
  radius: number;
  leave_radius: number;
  chosen: boolean;
}

export interface Scene {
  plot: Plot;
  /** The colour series of each archetype. Unused when the plot has a third column to colour by. */
  series: ReadonlyMap<number, number>;
  areas: Area[];
  selected: Marker | undefined;
}

function drawGrid(surface: Surface, camera: Camera): void {
  const { width, height, tokens } = surface;
  for (const value of axisTicks(valueX(camera, 0), valueX(camera, width), width / 90)) {
    const x = pixelX(camera, value);
    strokeLine(surface, value === 0 ? tokens.lineStrong : tokens.line, x, 0, x, height);
    if (x > 40 && x < width - 36) fillText(surface, tokens.faint, String(value), x + 4, height - 8);
  }
  for (const value of axisTicks(valueY(camera, height), valueY(camera, 0), height / 90)) {
    const y = pixelY(camera, value);
    strokeLine(surface, value === 0 ? tokens.lineStrong : tokens.line, 0, y, width, y);
    if (y > 14) fillText(surface, tokens.faint, String(value), 4, y - 7);
  }
}

/** The points' indices by colour, the most numerous first so that rare ones are drawn on top. */
function groupByColor({ tokens }: Surface, { plot, series }: Scene): [string, number[]][] {
  const shades = plot.columns[2];
  const [low, high] = shades ? extentOf(shades) : [0, 0];
  const groups = new Map<string, number[]>();
  plot.archetypes.forEach((archetype, index) => {
    const step = Math.floor((tokens.shades.length * ((shades?.[index] ?? 0) - low)) / (high - low || 1));
    const color = shades
      ? tokens.shades[clamp(step, 0, tokens.shades.length - 1)]
      : tokens.series[series.get(archetype) ?? -1];
    const group = groups.get(color ?? tokens.faint);
    if (group) group.push(index);
    else groups.set(color ?? tokens.faint, [index]);
  });
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

function drawPoints(surface: Surface, camera: Camera, scene: Scene): void {
  const { context } = surface;
  const [xs, ys] = scene.plot.columns;
  for (const [color, indices] of groupByColor(surface, scene)) {
    // Size falls with number, which also tells archetypes apart without their colour.
    const size = clamp(9 - 2 * Math.log10(indices.length), 2, 8);
    context.fillStyle = color;
    for (const index of indices) {
      const [x, y] = [pixelX(camera, xs?.[index] ?? 0), pixelY(camera, ys?.[index] ?? 0)];
      if (size < 3) context.fillRect(x - size / 2, y - size / 2, size, size);
      else {
        context.beginPath();
        context.arc(x, y, size / 2, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }
}

function drawLabel(surface: Surface, color: string, label: string, x: number, y: number): void {
  const { context, tokens } = surface;
  const wide = context.measureText(label).width + 10;
  context.fillStyle = color;
  context.beginPath();
  context.roundRect(x - wide / 2, y - 8, wide, 15, 3);
  context.fill();
  fillText(surface, tokens.panel, label, x, y, "center");
}

/** A solid ring where entities enter the player's view, and a dashed one where they leave it. */
function drawArea(surface: Surface, camera: Camera, area: Area): void {
  const { context, tokens } = surface;
  const [x, y] = [pixelX(camera, area.x), pixelY(camera, area.y)];
  const ring = (radius: number): void => {
    context.beginPath();
    context.ellipse(x, y, radius * camera.scaleX, radius * camera.scaleY, 0, 0, 2 * Math.PI);
    context.stroke();
  };
  context.strokeStyle = context.fillStyle = tokens.live;
  context.globalAlpha = area.chosen ? 1 : 0.3;
  ring(area.radius);
  if (area.chosen) {
    context.globalAlpha = 0.08;
    context.fill();
    context.globalAlpha = 1;
    context.setLineDash([4, 4]);
    ring(area.leave_radius);
    context.setLineDash([]);
    drawLabel(surface, tokens.live, area.label, x, clamp(y - area.radius * camera.scaleY, 10, surface.height - 10));
  }
  context.globalAlpha = 1;
}

export function drawScene(surface: Surface, camera: Camera, scene: Scene): void {
  const { context, tokens } = surface;
  drawGrid(surface, camera);
  drawPoints(surface, camera, scene);
  for (const area of scene.areas) drawArea(surface, camera, area);
  if (!scene.selected) return;
  const [x, y] = [pixelX(camera, scene.selected.x), pixelY(camera, scene.selected.y)];
  context.strokeStyle = tokens.text;
  context.lineWidth = 1.5;
  context.beginPath();
  context.arc(x, y, 8, 0, 2 * Math.PI);
  context.stroke();
  drawLabel(surface, tokens.text, scene.selected.label, x, y - 20);
}

/** The index of the nearest point within reach of a pixel. */
export function nearestPoint(camera: Camera, plot: Plot, x: number, y: number, within = 14): number | undefined {
  const [xs, ys] = plot.columns;
  let [nearest, reach]: [number | undefined, number] = [undefined, within];
  for (let index = 0; index < plot.entities.length; index++) {
    const distance = Math.hypot(pixelX(camera, xs?.[index] ?? 0) - x, pixelY(camera, ys?.[index] ?? 0) - y);
    if (distance < reach) [nearest, reach] = [index, distance];
  }
  return nearest;
}
