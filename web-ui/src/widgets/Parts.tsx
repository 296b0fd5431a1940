// Small pieces of presentation that know nothing of the world.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, formatPercent } from "../lib/format.js";
import { Button } from "./Button.js";

/** What a panel shows when it has nothing: why, and what to do next. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, actions, children }: SectionProps): JSX.Element {
  return (
    <section class="section" aria-label={title}>
      <header class="inline">
        <h3 class="caption grow">{title}</h3>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** A labelled value, inside `<dl class="facts">`. */
export function Fact({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </>
  );
}

export function Meter({ fraction, color }: { fraction: number; color?: string }): JSX.Element {
  return (
    <span class="meter">
      <span style={{ width: formatPercent(Math.min(1, fraction)), background: color }} />
    </span>
  );
}

export function Swatch({ color, children }: { color: string; children?: ComponentChildren }): JSX.Element {
  return (
    <span class="swatch">
      <i style={{ background: color }} />
      {children}
    </span>
  );
}

export function Refusal({ children }: { children: string | undefined }): JSX.Element | null {
  return children ? (
    <p class="refusal" role="alert">
      {children}
    </p>
  ) : null;
}

export function Sparkline({ values }: { values: readonly number[] }): JSX.Element {
  const top = Math.max(1, ...values) * 1.1;
  const end = Math.max(1, values.length - 1);
  const points = values.map((value, index) => `${index},${(13 - (12 * value) / top).toFixed(1)}`).join(" ");
  return (
    <svg class="sparkline" viewBox={`0 0 ${end} 14`} preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`0,14 ${points} ${values.length - 1},14`} />
      <polyline points={points} />
    </svg>
  );
}

export interface Segment {
  label: string;
  bytes: number;
  /** Without one, the bytes are padding. */
  color?: string;
  title: string;
}

/** Bytes laid end to end, to scale. */
export function ByteLayout({ segments }: { segments: Segment[] }): JSX.Element {
  return (
    <div class="byte-layout">
      {segments.map(({ label, bytes, color, title }) => (
        <span key={title} class={color ? "" : "padding"} style={{ flexGrow: bytes, "--color": color }} title={title}>
          {label}
        </span>
      ))}
    </div>
  );
}

const MOST_NAMES = 40;

interface NamesProps {
  names: readonly string[];
  link: (name: string) => JSX.Element;
  most?: number;
}

/** Names as links with commas between them. A long list opens on request. */
export function Names({ names, link, most = MOST_NAMES }: NamesProps): JSX.Element {
  const [whole, setWhole] = useState(false);
  if (names.length === 0) return <span class="faint">none</span>;
  const shown = whole ? names : names.slice(0, most);
  return (
    <>
      {shown.flatMap((name, index) => (index === 0 ? [link(name)] : [", ", link(name)]))}
      {shown.length < names.length && (
        <Button kind="quiet" onClick={() => setWhole(true)}>
          and {formatCount(names.length - shown.length)} more
        </Button>
      )}
    </>
  );
}
