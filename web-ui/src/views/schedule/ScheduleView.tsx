// The Schedule view: when each job of one tick ran, and what it had to wait for.

import type { Schedule } from "@tickwire/client";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatCount, formatDuration, formatPercent, messageOf, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { useRequest } from "../../state/hooks.js";
import { route } from "../../state/route.js";
import { breakpoints, paused } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { Sentence } from "../../widgets/Links.js";
import { Empty, Refusal, Swatch } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import { Graph } from "./Graph.js";
import { Lanes } from "./Lanes.js";
import { downloadTrace, loadSchedule } from "./trace.js";
import "./schedule.css";

function Waits({ schedule }: { schedule: Schedule }): JSX.Element {
  const selected = route.system.value;
  const waits = useMemo(() => {
    const own = new Set(schedule.jobs.filter(({ system }) => system === selected).map(({ id }) => id));
    const edges = schedule.edges.filter(({ from, to }) => selected === undefined || own.has(from) || own.has(to));
    const syncs = schedule.sync_points.filter(({ system }) => selected === undefined || system === selected);
    // What the selected system waits for comes before what waits for it.
    edges.sort((a, b) => Number(own.has(b.to)) - Number(own.has(a.to)));
    return [
      ...new Set([
        ...edges.map(({ cause }) => cause),
        ...syncs.map(({ system, cause }) => `Sync point in ${system}: ${cause}`),
      ]),
    ];
  }, [schedule, selected]);
  const title =
    waits.length === 0
      ? `${selected ?? "This tick"} has no waits`
      : `Why jobs wait${selected ? `: those of ${selected}` : ""}`;
  return (
    <div class="waits">
      <VirtualList label="Waits" items={waits} columns="minmax(0, 1fr)" heading={<span>{title}</span>}>
        {(cause) => (
          <div class="row">
            <Sentence text={cause} />
          </div>
        )}
      </VirtualList>
    </div>
  );
}

export function ScheduleView(): JSX.Element {
  const [following, setFollowing] = useState(false);
  const [traces, setTraces] = useState(0);
  const fetched = useRequest(loadSchedule, [traces, breakpoints.value.length], { everyMs: following ? 500 : Infinity });
  const { value: schedule, error } = fetched;
  if (!schedule)
    return <Empty title={error ? "No schedule" : "Tracing a tick…"}>{error && <p>{messageOf(error)}</p>}</Empty>;

  const { tick, jobs, spans, workers, duration_us, sync_points, note, serial } = schedule;
  const busy = sum(spans, (span) => span.end_us - span.start_us) / (workers * duration_us);
  return (
    <Dated shows={[fetched]}>
      <div class="toolbar">
        <span class="grow">
          <strong>Tick {formatCount(tick)}</strong>
          <span class="muted">
            {note && ` (${note})`} · {formatDuration(duration_us * 1e3)} · {plural(jobs.length, "job")} ·{" "}
            {plural(workers, "worker")} {formatPercent(busy)} busy
          </span>
        </span>
        <label class="muted" title="Trace a tick twice a second">
          <input
            type="checkbox"
            checked={following}
            disabled={paused.value}
            onChange={() => setFollowing(!following)}
          />
          Follow
        </label>
        <Button disabled={paused.value} onClick={() => setTraces(traces + 1)}>
          Trace again
        </Button>
        <Button icon="download" title="Download a trace that Perfetto opens" onClick={downloadTrace} />
      </div>
      <Refusal>{error && messageOf(error)}</Refusal>
      {serial && (
        <p class="callout">Systems ran one after another here, because {serial}. Otherwise they may overlap.</p>
      )}
      {jobs.length === 0 ? (
        <Empty title="No jobs to show">
          <p>Jobs appear here once a system has run one. Run the world, or step a tick.</p>
        </Empty>
      ) : (
        <>
          <Lanes schedule={schedule} />
          <Graph schedule={schedule} />
          <Waits schedule={schedule} />
          <footer class="legend">
            <span class="critical-key">critical path</span>
            <Swatch color="var(--danger)">{plural(sync_points.length, "sync point")}</Swatch>
            <span class="clip grow number">Lanes: scroll to zoom, drag to pan, double-click to fit</span>
          </footer>
        </>
      )}
    </Dated>
  );
}
