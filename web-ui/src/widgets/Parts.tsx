// Small pieces of presentation with no state of their own.
import type { ComponentChildren, JSX } from "preact";
import { formatPercent } from "../lib/format.js";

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

export function Sparkline({ values, length }: { values: readonly number[]; length: number }): JSX.Element {
  const top = Math.max(1, ...values) * 1.1;
  const start = length - values.length;
  const points = values.map((value, index) => `${start + index},${(13 - (12 * value) / top).toFixed(1)}`).join(" ");
  return (
    <svg class="sparkline" viewBox={`0 0 ${length - 1} 14`} preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`${start},14 ${points} ${length - 1},14`} />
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
