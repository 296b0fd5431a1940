// The jobs' dependency graph. A large schedule shows the part around the selected system or the critical path.
import type Dagre from "@dagrejs/dagre";
import type { Job, Schedule } from "@tickwire/client";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { formatCount, plural } from "../../lib/format.js";
import { clamp } from "../../lib/numbers.js";
import { route, toSystem } from "../../state/route.js";
import { useSize } from "../../widgets/Canvas.js";
import { Link } from "../../widgets/Links.js";
import { hideTooltip, showTooltip } from "../../widgets/Tooltip.js";
import { jobLabel, seriesOf } from "./Lanes.js";

// Laying out more than this takes long enough to be felt, and could not be read anyway.
const MOST_JOBS = 32;
const MOST_EDGES = 48;
const NODE_HEIGHT = 22;
/** A wide graph shrinks this far, and then scrolls. */
const SMALLEST_ZOOM = 0.85;

type Edge = Schedule["edges"][number];
type Place = { x: number; y: number };

interface Layout {
  width: number;
  height: number;
  nodes: (Place & { width: number })[];
  routes: Place[][];
}

/** Drops the edges that a longer path implies. The list under the graph has them all. */
function withoutShortcuts(edges: Edge[]): Edge[] {
  const unique = [...new Map(edges.map((edge) => [`${edge.from} ${edge.to}`, edge])).values()];
  const after = (job: number): number[] => unique.filter(({ from }) => from === job).map(({ to }) => to);
  const known = new Map<number, Set<number>>();
  const reachedFrom = (job: number): Set<number> => {
    const reached = known.get(job) ?? new Set(after(job).flatMap((next) => [next, ...reachedFrom(next)]));
    known.set(job, reached);
    return reached;
  };
  return unique.filter(({ from, to }) => !after(from).some((next) => reachedFrom(next).has(to)));
}

function choose({ jobs, edges }: Schedule, system: string | undefined): { jobs: Job[]; edges: Edge[] } {
  const own = new Set(jobs.filter((job) => job.system === system).map(({ id }) => id));
  const near = new Set(edges.flatMap(({ from, to }) => (own.has(from) ? [to] : own.has(to) ? [from] : [])));
  const distance = (job: Job): number => (own.has(job.id) ? 0 : near.has(job.id) ? 1 : job.critical ? 2 : 3);
  const linked = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const chosen = jobs
    .filter(({ id }) => linked.has(id) || own.has(id))
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, MOST_JOBS)
    .sort((a, b) => a.id - b.id);
  const ids = new Set(chosen.map(({ id }) => id));
  const among = edges.filter(({ from, to }) => ids.has(from) && ids.has(to));
  return { jobs: chosen, edges: withoutShortcuts(among).slice(0, MOST_EDGES) };
}

function layOut(dagre: typeof Dagre, jobs: Job[], edges: Edge[]): Layout {
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: "LR",
    nodesep: 8,
    edgesep: 6,
    ranksep: 22,
    marginx: 10,
    marginy: 10,
  });
  for (const job of jobs)
    graph.setNode(String(job.id), { width: Math.min(170, 20 + 6.4 * jobLabel(job).length), height: NODE_HEIGHT });
  for (const { from, to } of edges) graph.setEdge(String(from), String(to), {});
  dagre.layout(graph);
  const { width = 0, height = 0 } = jobs.length > 0 ? graph.graph() : {};
  const nodes = jobs.map(({ id }) => graph.node(String(id)));
  const side = (id: number, sign: number): Place => {
    const node = graph.node(String(id));
    return { x: node.x + (sign * node.width) / 2, y: node.y };
  };
  const routes = edges.map(({ from, to }) => {
    const bends = graph.edge(String(from), String(to)).points.slice(2, -2);
    return [side(from, 1), ...bends, side(to, -1)];
  });
  return { width, height, nodes, routes };
}

/** A curve that leaves and arrives level, with an arrowhead. */
function pathOf(points: Place[]): string {
  const steps = points.map(({ x, y }, at) => {
    const last = points[at - 1];
    return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  });
  return `${steps.join("")}m-5 -3l5 3l-5 3`;
}

export function Graph({ schedule }: { schedule: Schedule }): JSX.Element {
  const [dagre, setLibrary] = useState<typeof Dagre | undefined>(undefined);
  // The library takes a while to start, which the first view should not wait for.
  useEffect(() => void import("@dagrejs/dagre").then((module) => setLibrary(module.default)), []);
  return dagre ? <LaidOut dagre={dagre} schedule={schedule} /> : <div class="scroll graph" />;
}

function LaidOut({ dagre, schedule }: { dagre: typeof Dagre; schedule: Schedule }): JSX.Element {
  const selected = route.system.value;
  const { jobs, edges } = useMemo(() => choose(schedule, selected), [schedule, selected]);
  const shape = JSON.stringify([jobs.map((job) => [job.id, jobLabel(job)]), edges.map(({ from, to }) => [from, to])]);
  const layout = useMemo(() => layOut(dagre, jobs, edges), [shape]);
  const scroller = useRef<HTMLDivElement>(null);
  const { width } = useSize(scroller);
  useEffect(
    () => scroller.current?.querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    [selected, layout],
  );
  useEffect(() => hideTooltip, []);

  const toneOf = ({ from, to }: Edge): string => {
    const ends = jobs.filter(({ id }) => id === from || id === to);
    return ends.some(({ system }) => system === selected)
      ? "lit"
      : ends.every(({ critical }) => critical)
        ? "critical"
        : "";
  };
  return (
    <div ref={scroller} class="scroll graph">
      {jobs.length < schedule.jobs.length && (
        <p class="faint">
          {jobs.length === MOST_JOBS
            ? `${MOST_JOBS} of ${formatCount(schedule.jobs.length)} jobs. Select a system to see those around it.`
            : `Not drawn: ${plural(schedule.jobs.length - jobs.length, "job")} with no dependency.`}
        </p>
      )}
      {edges.length === MOST_EDGES && (
        <p class="faint">Only the first {MOST_EDGES} edges are drawn. The list has all.</p>
      )}
      <div
        style={{
          width: layout.width,
          height: layout.height,
          zoom: clamp(width / (layout.width || 1), SMALLEST_ZOOM, 1),
        }}
      >
        <svg width={layout.width} height={layout.height} role="img" aria-label="Dependencies between jobs">
          {edges.map((edge, at) => (
            <g
              key={`${edge.from} ${edge.to}`}
              class={toneOf(edge)}
              onPointerMove={(event) => showTooltip(event, [edge.cause])}
              onPointerLeave={hideTooltip}
            >
              <path class="reach" d={pathOf(layout.routes[at] ?? [])} />
              <path d={pathOf(layout.routes[at] ?? [])} />
            </g>
          ))}
        </svg>
        {jobs.map((job, at) => {
          const { x = 0, y = 0, width = 0 } = layout.nodes[at] ?? {};
          const style = {
            left: x - width / 2,
            top: y - NODE_HEIGHT / 2,
            width,
            "--color": `var(--series-${seriesOf(job.system)})`,
          };
          return (
            <div
              key={job.id}
              class={`job ${job.critical ? "critical" : ""} ${job.system === selected ? "selected" : ""}`}
              style={style}
            >
              <Link to={toSystem(job.system)} class="clip" title={jobLabel(job)}>
                {jobLabel(job)}
              </Link>
            </div>
          );
        })}
      </div>
    </div>
  );
}
