// The timeline: the live world's recent ticks, and the cursor that takes every view into the past.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { formatBytes, formatCount, formatDuration, formatPercent, plural } from "../../lib/format.js";
import { clamp, sum } from "../../lib/numbers.js";
import { readOnly } from "../../state/connection.js";
import { downloadRecording, lastStep, scrub } from "../../state/control.js";
import { keptTicks, pastWorld, returnToLive, seek, seeking, wantedTick } from "../../state/cursor.js";
import { events, heartbeat, liveInfo } from "../../state/live.js";
import { openOverlay } from "../../state/overlay.js";
import { info, rate } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Canvas, pointOf } from "../../widgets/Canvas.js";
import { showTooltip } from "../../widgets/Tooltip.js";
import { drawTimeline, type TickRange, tickAt } from "./draw.js";
import "./timeline.css";

const FEWEST_TICKS = 60;

function describeTick(tick: number, near: number): string[] {
  const frame = heartbeat.peek()?.frames.find((candidate) => candidate.tick === tick);
  const marks = events.peek().events.filter((event) => event.kind !== "log" && Math.abs(event.tick - tick) <= near);
  const kept = tick >= (keptTicks.peek()?.oldest ?? Infinity);
  return [
    `Tick ${formatCount(tick)}${frame ? `: ${formatDuration(frame.duration_us * 1e3)}` : ""}`,
    ...(frame
      ? [`${plural(frame.sync_points, "sync point")}, ${plural(frame.structural_changes, "structural change")}`]
      : []),
    ...new Set(marks.slice(-3).map(({ message }) => message)),
    kept ? "Click or drag to go there; scroll to zoom" : "Not in the history",
  ];
}

function Track(): JSX.Element {
  const [zoom, setZoom] = useState<number | undefined>(undefined);
  // The range stands still during a drag, though the live world goes on.
  const dragRange = useRef<TickRange | undefined>(undefined);
  const { frames = [] } = heartbeat.value ?? {};
  const newest = Math.max(liveInfo.value?.tick ?? 0, frames.at(-1)?.tick ?? 0);
  const oldest = keptTicks.value?.oldest;
  const position = wantedTick.value === undefined || info.value?.paused ? wantedTick.value : info.value?.tick;
  // Part of the way through a tick, the cursor is on that tick, as in the top bar.
  const cursor = position !== undefined && !seeking.value && info.value?.next_system ? position + 1 : position;
  const span = zoom ?? clamp(frames.length, 600, 30 * rate.value);
  const first = Math.max(0, Math.min(newest - span, (cursor ?? newest) - span / 10));
  const range = dragRange.current ?? { first, last: Math.max(newest, first + span, cursor ?? 0) };

  const tickUnder = (event: MouseEvent): number => {
    const { x, width } = pointOf(event);
    return Math.min(newest, tickAt(range, x / width));
  };
  const grab = (event: JSX.TargetedPointerEvent<HTMLCanvasElement>): void => {
    if (oldest === undefined || event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    dragRange.current = range;
    lastStep.value = undefined;
    void seek(tickUnder(event));
  };
  const move = (event: PointerEvent): void => {
    if (dragRange.current) void seek(tickUnder(event), "replace");
    showTooltip(
      event,
      dragRange.current ? undefined : describeTick(tickUnder(event), (range.last - range.first) / 200),
    );
  };
  const wheel = (event: WheelEvent): void => {
    event.preventDefault();
    setZoom(Math.round(clamp(span * 1.002 ** event.deltaY, FEWEST_TICKS, Math.max(600, newest - (oldest ?? 0)))));
  };
  const picture = {
    ...range,
    frames,
    events: events.value.events,
    budgetMicroseconds: 1e6 / rate.value,
    oldest,
    cursor,
  };
  return (
    <Canvas
      label="Time cursor"
      role="slider"
      tabIndex={0}
      aria-valuemin={oldest ?? newest}
      aria-valuemax={newest}
      aria-valuenow={cursor ?? newest}
      draw={(surface) => drawTimeline(surface, picture)}
      onPointerDown={grab}
      onPointerMove={move}
      onLostPointerCapture={() => (dragRange.current = undefined)}
      onWheel={wheel}
    />
  );
}

function Load(): JSX.Element {
  const recent = heartbeat.value?.frames.slice(-60) ?? [];
  const mean = sum(recent, (frame) => frame.duration_us) / recent.length;
  const used = (mean * rate.value) / 1e6;
  return (
    <div class="load" title="The mean time of the last 60 ticks, against the step">
      <strong class={used > 1 ? "danger" : ""}>
        {recent.length > 0 ? `${formatDuration(mean * 1e3)} a tick` : "No ticks yet"}
      </strong>
      <span class="faint">
        {formatPercent(used)} of {formatDuration(1e9 / rate.value)}
      </span>
    </div>
  );
}

export function Timeline(): JSX.Element {
  const kept = keptTicks.value;
  const inPast = wantedTick.value !== undefined;
  return (
    <section class="timeline" aria-label="Timeline">
      <Load />
      <Track />
      <div class="inline">
        <Button title="Go back ten seconds" disabled={!kept} onClick={() => scrub(-10 * rate.value)}>
          −10 s
        </Button>
        <Button
          title="Make this past moment the live world"
          disabled={readOnly.value || pastWorld.value === undefined}
          onClick={() => openOverlay("resume")}
        >
          Resume here
        </Button>
        <Button kind="primary" title="Return to the live world (L)" disabled={!inPast} onClick={returnToLive}>
          Live
        </Button>
        <Button
          icon="download"
          title={kept ? `Download a recording (${formatBytes(kept.bytes)} of history)` : "The server keeps no history"}
          disabled={!kept}
          onClick={downloadRecording}
        />
      </div>
    </section>
  );
}
