// The one tooltip, for marks on a canvas. Its first line is the heading.
import { signal } from "@preact/signals";
import type { JSX } from "preact";

const shown = signal<{ x: number; y: number; lines: string[] } | undefined>(undefined);

export function showTooltip(event: MouseEvent, lines: string[] | undefined): void {
  shown.value = lines && { x: event.clientX, y: event.clientY, lines };
}

export function hideTooltip(): void {
  shown.value = undefined;
}

export function Tooltip(): JSX.Element | null {
  if (!shown.value) return null;
  const { x, y, lines } = shown.value;
  const across = x > innerWidth - 320 ? { right: innerWidth - x + 12 } : { left: x + 12 };
  const down = y > innerHeight - 140 ? { bottom: innerHeight - y + 12 } : { top: y + 16 };
  return (
    <div class="tooltip" role="tooltip" style={{ ...across, ...down }}>
      <strong>{lines[0]}</strong>
      {lines.slice(1).map((line) => (
        <div key={line}>{line}</div>
      ))}
    </div>
  );
}
