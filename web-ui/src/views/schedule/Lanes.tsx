// What each worker did during one tick, with the sync points and the critical path.
import type { Job, Schedule } from "@tickwire/client";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatDuration } from "../../lib/format.js";
import { axisTicks, clamp } from "../../lib/numbers.js";
import { go, route, toSystem } from "../../state/route.js";
import { systemsByName } from "../../state/world.js";
import { Canvas, fillText, type Point, pointOf, type Surface, strokeLine } from "../../widgets/Canvas.js";
import { showTooltip } from "../../widgets/Tooltip.js";

const LEFT = 62;
const RIGHT = 10;
const AXIS = 18;
const SYNC_LANE = 14;

interface Picture {
  schedule: Schedule;
  jobs: Map<number, Job>;
  /** The microseconds in sight. */
  start: number;
  length: number;
  selected: string | undefined;
}

export function jobLabel({ system, name }: Job): string {
  return name === "" || name === system ? system : `${system}: ${name}`;
}

/** A system keeps its colour in the lanes and the graph. */
export function seriesOf(system: string): number {
  return (systemsByName.peek().get(system)?.id ?? 0) % 8;
}

function laneHeightOf(workers: number): number {
  return clamp(Math.floor(160 / workers), 6, 26);
}

function xOf({ start, length }: Picture, width: number, microseconds: number): number {
  return LEFT + ((microseconds - start) / length) * (width - LEFT - RIGHT);
}

function drawSpans(surface: Surface, picture: Picture): void {
  const { context, width, tokens } = surface;
  const lane = laneHeightOf(picture.schedule.workers);
  for (const span of picture.schedule.spans) {
    const job = picture.jobs.get(span.job);
    const left = Math.max(LEFT, xOf(picture, width, span.start_us));
    const right = xOf(picture, width, span.end_us);
    if (!job || right < LEFT || left > width) continue;
    const [top, wide] = [AXIS + span.worker * lane, Math.max(1, right - left - 0.5)];
    const selected = picture.selected === job.system;
    context.globalAlpha = selected ? 1 : 0.55;
    context.fillStyle = tokens.series[seriesOf(job.system)] ?? tokens.accent;
    context.fillRect(left, top + 1, wide, lane - 6);
    context.globalAlpha = 1;
    if (job.critical) {
      context.fillStyle = tokens.text;
      context.fillRect(left, top + lane - 4, wide, 2);
    }
    const label = jobLabel(job);
    const fits = Math.floor((wide - 6) / 5.8);
    if (lane >= 16 && fits >= 3) {
      fillText(
        surface,
        selected ? tokens.onColor : tokens.text,
        label.length > fits ? `${label.slice(0, fits - 1)}…` : label,
        left + 3,
        top + lane / 2 - 1.5,
      );
    }
  }
}

function drawLanes(surface: Surface, picture: Picture): void {
  const { context, width, height, tokens } = surface;
  const { workers, sync_points } = picture.schedule;
  const lane = laneHeightOf(workers);
  for (const time of axisTicks(picture.start, picture.start + picture.length, width / 110)) {
    const x = xOf(picture, width, time);
    strokeLine(surface, tokens.line, x, 4, x, height);
    if (x < width - 50) fillText(surface, tokens.faint, time === 0 ? "0" : formatDuration(time * 1e3), x + 4, 9);
  }
  for (let worker = 0; worker < workers; worker += Math.ceil(12 / lane)) {
    fillText(surface, tokens.muted, worker === 0 ? "Main" : `Worker ${worker}`, 10, AXIS + (worker + 0.5) * lane - 1);
  }
  fillText(surface, tokens.muted, "Sync", 10, height - SYNC_LANE / 2 - 1);
  drawSpans(surface, picture);
  context.fillStyle = tokens.danger;
  for (const { start_us, end_us } of sync_points) {
    const [left, right] = [Math.max(LEFT, xOf(picture, width, start_us)), xOf(picture, width, end_us)];
    if (right < LEFT) continue;
    context.fillRect(left - 1, height - SYNC_LANE + 2, Math.max(3, right - left + 2), 8);
    context.fillRect(right, AXIS, 1, height - AXIS - SYNC_LANE + 2);
  }
}

function timeAt(picture: Picture, { x, width }: Point): number {
  return picture.start + ((x - LEFT) / (width - LEFT - RIGHT)) * picture.length;
}

function hit(picture: Picture, point: Point): { system: string; lines: string[] } | undefined {
  const { spans, sync_points, workers } = picture.schedule;
  const time = timeAt(picture, point);
  const worker = Math.floor((point.y - AXIS) / laneHeightOf(workers));
  const under = <T extends { start_us: number; end_us: number }>(items: T[]): T | undefined => {
    const within = (slack: number): T | undefined =>
      items.find((item) => time >= item.start_us - slack && time <= item.end_us + slack);
    return within(0) ?? within((3 * picture.length) / point.width);
  };
  const took = (item: { start_us: number; end_us: number }): string =>
    `${formatDuration((item.end_us - item.start_us) * 1e3)}, from ${formatDuration(item.start_us * 1e3)}`;

  const sync = worker >= workers ? under(sync_points) : undefined;
  if (sync) return { system: sync.system, lines: [`Sync point in ${sync.system}`, sync.cause, took(sync)] };
  const span = under(spans.filter((candidate) => candidate.worker === worker));
  const job = span && picture.jobs.get(span.job);
  if (!span || !job) return undefined;
  return { system: job.system, lines: [jobLabel(job), took(span), ...(job.critical ? ["On the critical path"] : [])] };
}

export function Lanes({ schedule }: { schedule: Schedule }): JSX.Element {
  // As fractions of the tick, so that a zoom carries over to the next trace.
  const [sight, setSight] = useState({ start: 0, length: 1 });
  const jobs = useMemo(() => new Map(schedule.jobs.map((job) => [job.id, job])), [schedule]);
  const duration = Math.max(schedule.duration_us, 0.001);
  const picture = {
    schedule,
    jobs,
    start: sight.start * duration,
    length: sight.length * duration,
    selected: route.system.value,
  };

  const look = (start: number, length: number): void => setSight({ start: clamp(start, 0, 1 - length), length });
  const wheel = (event: WheelEvent): void => {
    event.preventDefault();
    const anchor = timeAt(picture, pointOf(event)) / duration;
    const length = clamp(sight.length * 1.003 ** event.deltaY, 1e-4, 1);
    look(anchor - ((anchor - sight.start) * length) / sight.length, length);
  };
  const move = (event: PointerEvent): void => {
    const point = pointOf(event);
    if (event.buttons === 1) look(sight.start - (event.movementX / (point.width - LEFT)) * sight.length, sight.length);
    showTooltip(event, hit(picture, point)?.lines);
  };
  const click = (event: MouseEvent): void => {
    const system = hit(picture, pointOf(event))?.system;
    if (system) go(toSystem(system));
  };
  return (
    <div class="lanes" style={{ height: AXIS + schedule.workers * laneHeightOf(schedule.workers) + SYNC_LANE }}>
      <Canvas
        label="Worker lanes"
        draw={(surface) => drawLanes(surface, picture)}
        onWheel={wheel}
        onPointerMove={move}
        onClick={click}
        onDblClick={() => look(0, 1)}
      />
    </div>
  );
}
