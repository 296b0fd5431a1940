// The line between two panels, moved by dragging or by the arrow keys.
import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { clamp } from "../lib/numbers.js";

interface SplitterProps {
  label: string;
  size: Signal<number>;
  /** The edge of the window that the sized panel touches. */
  edge: "left" | "right" | "bottom";
}

export function Splitter({ label, size, edge }: SplitterProps): JSX.Element {
  const upright = edge !== "bottom";
  const resize = (pixels: number): void => {
    size.value = Math.round(upright ? clamp(pixels, 220, innerWidth * 0.4) : clamp(pixels, 80, innerHeight * 0.6));
  };
  const drag = (event: PointerEvent): void => {
    if (!(event.currentTarget as Element).hasPointerCapture(event.pointerId)) return;
    resize({ left: event.clientX, right: innerWidth - event.clientX, bottom: innerHeight - event.clientY }[edge]);
  };
  const press = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: -16, ArrowUp: -16, ArrowRight: 16, ArrowDown: 16 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    resize(size.value + (edge === "left" ? step : -step));
  };
  return (
    <hr
      class={`splitter ${edge}`}
      aria-label={label}
      aria-orientation={upright ? "vertical" : "horizontal"}
      aria-valuenow={size.value}
      tabIndex={0}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onKeyDown={press}
    />
  );
}
