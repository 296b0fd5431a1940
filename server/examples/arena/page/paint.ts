// How each thing in the arena looks. All of it is drawn in the world's units, with y up.
import { gold } from "./game.js";
import type { Vector } from "./types.js";

type Context = CanvasRenderingContext2D;

const hull = "#0b1020";
const glows = new Map<string, HTMLCanvasElement>();

/** A soft light. It is painted once for each colour, since a blur for each thing would be slow. */
export function glow(context: Context, at: Vector, radius: number, color: string, strength: number): void {
  let sprite = glows.get(color);
  if (!sprite) {
    sprite = Object.assign(document.createElement("canvas"), { width: 128, height: 128 });
    const brush = sprite.getContext("2d") as Context;
    const gradient = brush.createRadialGradient(64, 64, 0, 64, 64, 64);
    for (const [stop, alpha] of [
      [0, "ff"],
      [0.3, "70"],
      [0.6, "22"],
      [1, "00"],
    ] as const)
      gradient.addColorStop(stop, color + alpha);
    brush.fillStyle = gradient;
    brush.fillRect(0, 0, 128, 128);
    glows.set(color, sprite);
  }
  context.globalAlpha = strength;
  context.drawImage(sprite, at.x - radius, at.y - radius, 2 * radius, 2 * radius);
  context.globalAlpha = 1;
}

function finish(context: Context, stroke: string, width: number, fill?: string): void {
  if (fill) {
    context.fillStyle = fill;
    context.fill();
  }
  context.strokeStyle = stroke;
  context.lineWidth = width;
  context.stroke();
}

export function line(context: Context, from: Vector, to: Vector, color: string, width: number): void {
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.lineTo(to.x, to.y);
  finish(context, color, width);
}

/** `share` of a circle, clockwise from the top. */
export function ring(
  context: Context,
  at: Vector,
  radius: number,
  color: string,
  width: number,
  share = 1,
  fill?: string,
): void {
  context.beginPath();
  context.arc(at.x, at.y, radius, Math.PI / 2 - share * 2 * Math.PI, Math.PI / 2);
  finish(context, color, width, fill);
}

function polygon(context: Context, at: Vector, radius: number, corners: number, angle: number): void {
  context.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const turn = angle + (corner * 2 * Math.PI) / corners;
    context.lineTo(at.x + radius * Math.cos(turn), at.y + radius * Math.sin(turn));
  }
  context.closePath();
}

export function along(from: Vector, way: Vector, distance: number): Vector {
  return { x: from.x + way.x * distance, y: from.y + way.y * distance };
}

export function text(context: Context, at: Vector, words: string, color: string): void {
  context.save();
  context.scale(1, -1);
  context.fillStyle = color;
  context.fillText(words, at.x, -at.y);
  context.restore();
}

export function floor(context: Context, extent: number, center: Vector, reach: number): void {
  const spacing = 95;
  const span = (middle: number): [number, number] => [
    Math.max(Math.floor((middle - reach) / spacing) * spacing, -extent),
    Math.min(middle + reach, extent),
  ];
  const [[left, right], [bottom, top]] = [span(center.x), span(center.y)];
  context.fillStyle = "#0a0f20";
  context.fillRect(left, bottom, right - left, top - bottom);
  context.fillStyle = "#151d38";
  for (let x = left; x < right; x += spacing) context.fillRect(x, bottom, 1.2, top - bottom);
  for (let y = bottom; y < top; y += spacing) context.fillRect(left, y, right - left, 1.2);
  context.beginPath();
  context.rect(-extent, -extent, 2 * extent, 2 * extent);
  finish(context, "#4a63b833", 16);
  finish(context, "#6f8cf0", 3);
}

export interface ShipLook {
  at: Vector;
  facing: Vector;
  color: string;
  health: number;
  golden: boolean;
  shielded: boolean;
  justHit: boolean;
  own: boolean;
}

export function ship(context: Context, { at, facing, color, health, golden, shielded, justHit, own }: ShipLook): void {
  glow(context, at, golden ? 66 : 42, golden ? gold : color, golden ? 0.7 : 0.38);
  context.save();
  context.translate(at.x, at.y);
  context.rotate(Math.atan2(facing.y, facing.x));
  context.beginPath();
  for (const [x, y] of [
    [21, 0],
    [-14, 15],
    [-7, 0],
    [-14, -15],
  ] as const)
    context.lineTo(x, y);
  context.closePath();
  finish(context, own ? "#ffffff" : color, 2.5, justHit ? "#ffffff" : golden ? gold : own ? color : hull);
  context.restore();

  if (shielded) ring(context, at, 29, "#dff1ffcc", 2, 1, "#bfe3ff1f");
  if (health < 1) {
    const start = { x: at.x - 17, y: at.y - 29 };
    line(context, start, { x: start.x + 34, y: start.y }, "#ffffff26", 3.5);
    line(context, start, { x: start.x + 34 * health, y: start.y }, color, 3.5);
  }
}

export function bullet(context: Context, at: Vector, way: Vector, color: string): void {
  line(context, at, along(at, way, -24), `${color}40`, 7);
  line(context, at, along(at, way, -14), color, 3);
}

export function outpost(context: Context, at: Vector, color: string, health: number, seconds: number): void {
  glow(context, at, 210, color, 0.26);
  polygon(context, at, 42, 6, seconds * 0.45);
  finish(context, color, 3, hull);
  polygon(context, at, 17 + 2 * Math.sin(seconds * 3), 6, -seconds * 0.45);
  finish(context, color, 2, `${color}aa`);
  ring(context, at, 53, "#ffffff1a", 4);
  ring(context, at, 53, color, 4, health);
}

export function turret(context: Context, at: Vector, facing: Vector, hub: Vector | undefined, color: string): void {
  if (hub) line(context, at, { x: at.x + (hub.x - at.x) * 0.3, y: at.y + (hub.y - at.y) * 0.3 }, `${color}66`, 3);
  line(context, at, along(at, facing, 19), color, 5);
  ring(context, at, 10, color, 2.5, 1, hull);
}

export function pickup(context: Context, at: Vector, isGold: boolean, seconds: number): void {
  const pulse = 1 + 0.12 * Math.sin(seconds * 4);
  glow(context, at, (isGold ? 70 : 40) * pulse, isGold ? gold : "#ffffff", isGold ? 0.6 : 0.22);
  if (isGold) {
    polygon(context, at, 16 * pulse, 4, seconds);
    finish(context, "#fff6d0", 2.5, gold);
    return;
  }
  ring(context, at, 14, "#ffffffaa", 2, 1, hull);
  line(context, { x: at.x - 6, y: at.y }, { x: at.x + 6, y: at.y }, "#ffffff", 4);
  line(context, { x: at.x, y: at.y - 6 }, { x: at.x, y: at.y + 6 }, "#ffffff", 4);
}
