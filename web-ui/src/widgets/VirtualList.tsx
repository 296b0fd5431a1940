// A scrolling list that draws only the rows in sight. With `onPick` it is a list box that the keyboard can walk.

import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import { paced } from "../lib/frames.js";
import { clamp } from "../lib/numbers.js";

const ROW_HEIGHT = 22;

interface VirtualListProps<T> {
  label: string;
  items: readonly T[];
  children: (item: T, index: number) => ComponentChildren;
  /** Keeps a row's elements, and so its focus and state, when it changes place. */
  keyOf?: (item: T) => string | number;
  heightOf?: (item: T) => number;
  /** The value of `grid-template-columns` for the heading and every `.row`. */
  columns?: string;
  heading?: ComponentChildren;
  /** The list scrolls sideways when it is narrower than this. */
  minWidth?: number;
  /** By default, the row that was last picked. */
  selected?: number;
  /** A row to keep in sight; the selected one by default. */
  reveal?: number;
  onPick?: (item: T, byKey: boolean) => void;
  /** Other keys, pressed on the selected row. Returns whether it took the key. */
  onKey?: (key: string, item: T) => boolean;
  onRange?: (first: number, last: number) => void;
}

function useVirtualizer(
  scroller: { current: HTMLDivElement | null },
  heights: number[],
  headingHeight: number,
): Virtualizer<HTMLDivElement, HTMLElement> {
  const [, redraw] = useReducer((count: number, _: unknown) => count + 1, 0);
  // Drawn within the frame that scrolled, new rows would add to its layout and painting.
  const redrawSoon = useMemo(() => paced(() => redraw(undefined)), []);
  const options = {
    count: heights.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index: number) => heights[index] ?? ROW_HEIGHT,
    overscan: (heights[0] ?? 0) > ROW_HEIGHT ? 1 : 4,
    scrollMargin: headingHeight,
    scrollPaddingStart: headingHeight,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: (_: unknown, scrolling: boolean) => (scrolling ? redrawSoon() : redraw(undefined)),
  };
  const virtualizer = useMemo(() => new Virtualizer<HTMLDivElement, HTMLElement>(options), []);
  virtualizer.setOptions(options);
  const measured = useRef(heights);
  if (measured.current !== heights && heights.some((height, index) => height !== measured.current[index])) {
    virtualizer.measure();
  }
  measured.current = heights;
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}

export function VirtualList<T>(props: VirtualListProps<T>): JSX.Element {
  const [picked, setPicked] = useState(-1);
  const { items, heading, heightOf, selected = picked, reveal = selected } = props;
  const onPick =
    props.onPick &&
    ((item: T, byKey: boolean): void => {
      setPicked(items.indexOf(item));
      props.onPick?.(item, byKey);
    });
  const scroller = useRef<HTMLDivElement>(null);
  const headingHeight = heading ? ROW_HEIGHT : 0;
  const heights = useMemo(() => items.map((item) => heightOf?.(item) ?? ROW_HEIGHT), [items, heightOf]);
  const virtualizer = useVirtualizer(scroller, heights, headingHeight);
  const rows = virtualizer.getVirtualItems();
  const { startIndex = 0, endIndex = -1 } = virtualizer.range ?? {};

  useEffect(() => props.onRange?.(startIndex, endIndex), [startIndex, endIndex]);
  // A row that only changes place must not drag the view along with it.
  const revealed = items[reveal];
  useEffect(() => {
    if (reveal >= 0) virtualizer.scrollToIndex(reveal);
  }, [revealed && props.keyOf ? props.keyOf(revealed) : reveal]);

  const press = (event: KeyboardEvent): void => {
    if (!onPick || event.target !== scroller.current || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.max(1, endIndex - startIndex);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = (steps as Record<string, number>)[event.key];
    const item = items[step === undefined ? selected : clamp(selected + step, 0, items.length - 1)];
    if (item === undefined) return;
    if (step !== undefined) onPick(item, true);
    else if (!props.onKey?.(event.key, item)) return;
    event.preventDefault();
  };
  const click = (event: MouseEvent, item: T): void => {
    if (!(event.target as Element).closest("a, button, input, select, canvas")) onPick?.(item, false);
  };
  const listRole = onPick
    ? ({ role: "listbox", "aria-label": props.label, tabIndex: 0, onKeyDown: press } as const)
    : ({ role: "list", "aria-label": props.label } as const);

  return (
    <div ref={scroller} class="list" style={{ "--columns": props.columns }} {...listRole}>
      <div style={{ height: virtualizer.getTotalSize() + headingHeight, minWidth: props.minWidth }}>
        {heading && <div class="row heading">{heading}</div>}
        {rows.map(({ index, start, size }) => {
          const item = items[index] as T;
          const itemRole = onPick
            ? ({
                role: "option",
                "aria-selected": index === selected,
                onClick: (event: MouseEvent) => click(event, item),
              } as const)
            : ({ role: "listitem" } as const);
          return (
            <div
              key={props.keyOf?.(item) ?? index}
              class="list-item"
              style={{ top: start, height: size }}
              {...itemRole}
            >
              {props.children(item, index)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
