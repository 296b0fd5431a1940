// A canvas that fills its box, stays sharp on dense screens, and redraws whenever its parent does.
import type { JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Tokens, tokens } from "../state/preferences.js";
import { hideTooltip } from "./Tooltip.js";

export interface Size {
  width: number;
  height: number;
}

/** A place in a canvas, in CSS pixels, with the canvas's size. */
export interface Point extends Size {
  x: number;
  y: number;
}

export interface Surface extends Size {
  context: CanvasRenderingContext2D;
  tokens: Tokens;
}

export function useSize(element: RefObject<Element>): Size {
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}

export function pointOf(event: MouseEvent): Point {
  const { left, top, width, height } = (event.currentTarget as Element).getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top, width, height };
}

interface CanvasProps extends JSX.HTMLAttributes<HTMLCanvasElement> {
  label: string;
  draw: (surface: Surface) => void;
}

export function Canvas({ label, draw, ...attributes }: CanvasProps): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(canvas);
  const theme = tokens.value;
  useEffect(() => hideTooltip, []);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || width === 0 || height === 0) return;
    const [columns, rows] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (context.canvas.width !== columns) context.canvas.width = columns;
    if (context.canvas.height !== rows) context.canvas.height = rows;
    context.save();
    context.clearRect(0, 0, columns, rows);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = theme.font;
    context.textBaseline = "middle";
    draw({ context, width, height, tokens: theme });
    context.restore();
  });
  return (
    <div class="canvas">
      <canvas ref={canvas} aria-label={label} onPointerLeave={hideTooltip} {...attributes} />
    </div>
  );
}

export function strokeLine({ context }: Surface, color: string, x0: number, y0: number, x1: number, y1: number): void {
  context.strokeStyle = color;
  context.beginPath();
  context.moveTo(Math.round(x0) + 0.5, Math.round(y0) + 0.5);
  context.lineTo(Math.round(x1) + 0.5, Math.round(y1) + 0.5);
  context.stroke();
}

export function fillText(
  { context }: Surface,
  color: string,
  text: string,
  x: number,
  y: number,
  align: CanvasTextAlign = "left",
): void {
  context.fillStyle = color;
  context.textAlign = align;
  context.fillText(text, x, y);
}
