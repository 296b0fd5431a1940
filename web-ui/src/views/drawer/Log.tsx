// The server's recent events and log lines, newest first.
import type { WorldEvent } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatClock, formatCount, formatSentence, plural } from "../../lib/format.js";
import { events, standingEvents } from "../../state/live.js";
import { EntityLink, Link, Sentence } from "../../widgets/Links.js";
import { VirtualList } from "../../widgets/VirtualList.js";

function textOf({ message, detail }: WorldEvent): string {
  return formatSentence(detail ? `${message} ${detail}` : message);
}

function LogRow({ event, standing }: { event: WorldEvent; standing: boolean }): JSX.Element {
  const { time, tick, kind, level, client, entity } = event;
  return (
    <div class="row">
      <span class="faint">{formatClock(time)}</span>
      {standing ? (
        <Link to={{ tick }} class="number muted" title="Go to this tick">
          {formatCount(tick)}
        </Link>
      ) : (
        <s class="number faint" title="A resume from the past took this tick back">
          {formatCount(tick)}
        </s>
      )}
      <span class={{ debug: "faint", info: "muted", warn: "warn", error: "danger" }[level]}>
        {kind === "log" ? level : kind.replace("_", " ")}
      </span>
      <Sentence text={textOf(event)} />
      {entity ? <EntityLink entity={entity} /> : <span class="faint clip">{client}</span>}
    </div>
  );
}

export function Log(): JSX.Element {
  const [filter, setFilter] = useState("");
  const { events: all, dropped } = events.value;
  const listed = all
    .filter((event) => `${event.level} ${event.kind} ${textOf(event)}`.toLowerCase().includes(filter))
    .reverse();
  const standing = new Set(standingEvents.value);
  const heading = (
    <>
      <span>Time</span>
      <span class="number">Tick</span>
      <span>Kind</span>
      <span>
        {filter && `${formatCount(listed.length)} of `}
        {plural(all.length, "recent event")}
        {dropped > 0 && `; the server dropped ${formatCount(dropped)}`}
      </span>
      <input
        type="search"
        class="log-filter"
        aria-label="Filter the log"
        placeholder="Filter"
        onInput={({ currentTarget }) => setFilter(currentTarget.value.toLowerCase())}
      />
    </>
  );
  return (
    <VirtualList
      label="Log"
      items={listed}
      keyOf={({ id }) => id}
      columns="54px 56px 100px minmax(0, 1fr) 120px"
      heading={heading}
    >
      {(event) => <LogRow event={event} standing={standing.has(event)} />}
    </VirtualList>
  );
}
