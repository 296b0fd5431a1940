// The timeline: the live world's recent ticks, and the cursor that takes every view into the past.

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { formatBytes, formatCount, formatDuration, formatPercent, formatSentence, plural } from "../../lib/format.js";
import { clamp, sum } from "../../lib/numbers.js";
import { readOnly } from "../../state/connection.js";
import { info, keptTicks, returnToLive, seek, seeking, wantedTick } from "../../state/cursor.js";
import { heartbeat, liveInfo, standingEvents } from "../../state/live.js";
import { tickInBar } from "../../state/moment.js";
import { openOverlay } from "../../state/overlay.js";
import { foundTicks } from "../../state/search.js";
import { downloadRecording, scrub } from "../../state/travel.js";
import { inCopy, rate } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Canvas, pointOf } from "../../widgets/Canvas.js";
import { showTooltip } from "../../widgets/Tooltip.js";
import { drawTimeline, type TickRange, tickAt } from "./draw.js";
import "./timeline.css";

const FEWEST_TICKS = 60;

function describeTick(tick: number, near: number): string[] {
  const frame = heartbeat.peek()?.frames.find((candidate) => candidate.tick === tick);
  const marks = standingEvents.peek().filter((event) => event.kind !== "log" && Math.abs(event.tick - tick) <= near);
  const kept = tick >= (keptTicks.peek()?.oldest ?? Infinity);
  return [
    `Tick ${formatCount(tick)}${frame ? `: ${formatDuration(frame.duration_us * 1e3)}` : ""}`,
    ...(frame
      ? [`${plural(frame.sync_points, "sync point")}, ${plural(frame.structural_changes, "structural change")}`]
      : []),
    ...(frame?.cpu_us ? [`${formatDuration(frame.cpu_us * 1e3)} of CPU, with requests and streams`] : []),
    ...(foundTicks.peek().some((found) => Math.abs(found - tick) <= near) ? ["The query came to match"] : []),
    ...new Set(marks.slice(-3).map(({ message }) => formatSentence(message))),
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
  const past = info.value?.world ? tickInBar(info.value) : undefined;
  const cursor = seeking.value ? wantedTick.value : past;
  const found = foundTicks.value;
  // Without times to show, as in a recording, the whole history is in sight. So are a search's marks.
  const timed = frames.length > 0 ? clamp(frames.length, 600, 30 * rate.value) : Math.max(600, newest - (oldest ?? 0));
  const span = zoom ?? Math.max(timed, 1.05 * (newest - (found[0] ?? newest)));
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
    events: standingEvents.value,
    found,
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
  const cpuTimes = recent.flatMap(({ cpu_us }) => cpu_us ?? []);
  if (recent.length === 0) {
    const ticks = liveInfo.value?.tick ?? 0;
    return (
      <div class="load" title="A tick is timed when it runs in this server">
        <strong>{ticks > 0 ? plural(ticks, "tick") : "No ticks yet"}</strong>
        {ticks > 0 && <span class="faint">not timed here</span>}
      </div>
    );
  }
  return (
    <div class="load" title="The mean time of the last 60 ticks, against the step">
      <strong class={used > 1 ? "danger" : ""}>{formatDuration(mean * 1e3)} a tick</strong>
      <span class="faint">
        {formatPercent(used)} of {formatDuration(1e9 / rate.value)}
      </span>
      {cpuTimes.length > 0 && (
        <span class="faint" title="The simulation thread's processor time for each tick, with requests and streams">
          {formatDuration((1e3 * sum(cpuTimes, Number)) / cpuTimes.length)} of CPU
        </span>
      )}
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
        <Button title="Go back ten seconds" repeats disabled={!kept} onClick={() => scrub(-10 * rate.value)}>
          −10 s
        </Button>
        <Button
          title="Make this past moment the live world"
          disabled={readOnly.value || !inCopy.value}
          onClick={() => openOverlay("resume")}
        >
          Resume here
        </Button>
        <Button kind="primary" title="Return to the live world (L)" disabled={!inPast} onClick={() => returnToLive()}>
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
