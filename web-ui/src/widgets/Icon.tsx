// The icon set: strokes on a 16-unit grid, in the colour of the text around them.
import type { JSX } from "preact";

const outlines = {
  back: "M3.5 3v10M12.5 3.5v9L6 8z",
  check: "M3 8.5l3.2 3.2L13 4.8",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM10 3.5V2.5H2.5V10h1",
  down: "M4 6l4 4 4-4",
  download: "M8 2.5v8M4.5 7.2L8 10.7l3.5-3.5M3 13.5h10",
  first: "M4 4v8M11.5 4l-4 4 4 4",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  help: "M5.7 6a2.3 2.3 0 1 1 3.5 2c-.8.5-1.2.9-1.2 1.9M8 12.7v.1",
  history: "M2.5 8a5.5 5.5 0 1 0 1.7-4M2.5 2.2v2.6h2.6M8 5v3.2l2 1.3",
  inputs: "M2.5 4H6l3 4M2.5 12H6l3-4M2.5 8h11M11 5.5L13.5 8 11 10.5",
  last: "M12 4v8M4.5 4l4 4-4 4",
  left: "M10 4L6 8l4 4",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3.1 3.1 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.1 3.1 0 0 1 3.5 8l1-1",
  pause: "M4.5 3.5h1.5v9H4.5zM10 3.5h1.5v9H10z",
  play: "M4.5 3v10l8.5-5z",
  playback: "M3 4h10M3 8h6M3 12h4M10.5 9.5l3 2.3-3 2.3z",
  plot: "M2 11l3.5-5 3 4L14 3.5",
  plus: "M8 3v10M3 8h10",
  right: "M6 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3L14 14",
  stepSystem: "M8 2v7M4.8 6L8 9.2 11.2 6M7.2 13a.8.8 0 1 0 1.6 0 .8.8 0 0 0-1.6 0",
  stepTick: "M12.5 3v10M3.5 3.5v9L10 8z",
  breakpoint: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 6.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4zM8 7.5v1",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M10 4v8M12 5.5v5",
  trash: "M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6",
  up: "M4 10l4-4 4 4",
  warning: "M8 2.3l6.2 11H1.8zM8 6.5v3M8 11.4v.1",
} as const;

export type IconName = keyof typeof outlines;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={outlines[name]} />
    </svg>
  );
}
