// The tree of systems in update order, with what each did in the last tick.

import type { System } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, formatDuration, formatEntities, formatShort, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { readOnly } from "../../state/connection.js";
import { toggleSystem } from "../../state/control.js";
import { go, route, toSystem } from "../../state/route.js";
import {
  crash,
  nextSystem,
  paused,
  stop,
  systems,
  systemsLabel,
  systemsLoaded,
  timeSamples,
} from "../../state/world.js";
import { Checkbox } from "../../widgets/Checkbox.js";
import { Dated } from "../../widgets/Dated.js";
import { Icon } from "../../widgets/Icon.js";
import { Empty, Sparkline } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import "./systems.css";

/** Without a filter, all that no closed group hides. With one, the matches and the groups that lead to them. */
function visibleSystems(all: System[], closed: ReadonlySet<string>, filter: string): System[] {
  const shown: System[] = [];
  const ancestors: System[] = [];
  for (const system of all) {
    ancestors.length = system.depth;
    if (filter === "") {
      if (!ancestors.some(({ name }) => closed.has(name))) shown.push(system);
    } else if (system.name.toLowerCase().includes(filter)) {
      shown.push(...ancestors.filter((ancestor) => !shown.includes(ancestor)), system);
    }
    ancestors.push(system);
  }
  return shown;
}

function Gutter({ system }: { system: System }): JSX.Element {
  const set = findBreakpoint({ system: system.name }) !== undefined;
  return (
    <button
      type="button"
      class="gutter"
      tabIndex={-1}
      aria-label={`Break before ${system.name}`}
      title="Break before this system (B)"
      aria-pressed={set}
      disabled={readOnly.value || system.kind === "group"}
      onClick={() => toggleBreakpoint({ system: system.name })}
    />
  );
}

function whyIdle({ enabled, skipped, every }: System): string | null {
  if (!enabled) return "switched off";
  return skipped && (every > 1 ? skipped.replace(/^runs /, "") : `skipped: ${skipped}`);
}

function Figures({ system }: { system: System }): JSX.Element {
  const { kind, entities, chunks, chunks_filtered, commands } = system;
  const idle = whyIdle(system);
  if (crash.value?.system === system.name)
    return <span class="idle danger">crashed in tick {formatCount(crash.value.tick)}</span>;
  if (idle) {
    return (
      <span class="idle clip" title={idle}>
        {idle}
      </span>
    );
  }
  const samples = timeSamples.value.get(system.name) ?? [];
  // A running world shows the last second's mean, which can be read; a paused one, the last tick's time.
  const recent = paused.value ? [system.time_us] : samples.slice(-4);
  const time = <span class="number">{formatDuration((1e3 * sum(recent, Number)) / Math.max(1, recent.length))}</span>;
  return (
    <>
      {kind === "playback" ? <span /> : <Sparkline values={samples} />}
      {time}
      {kind === "system" ? (
        <>
          <span class="number muted" title={formatEntities(entities)}>
            {formatShort(entities)}
          </span>
          <span
            class="number muted chunks"
            title={`${plural(chunks, "chunk")} entered, ${formatCount(chunks_filtered)} filtered out`}
          >
            {formatShort(chunks)}
            {chunks_filtered > 0 && <span class="filtered"> of {formatShort(chunks + chunks_filtered)}</span>}
          </span>
        </>
      ) : (
        <span class="number wide faint">
          {kind === "playback" ? plural(commands, "command") : system.every > 1 && `every ${system.every} ticks`}
        </span>
      )}
    </>
  );
}

function SystemRow({ system, open, onFold }: { system: System; open: boolean; onFold: () => void }): JSX.Element {
  const { name, kind, enabled } = system;
  const marks = [
    kind,
    nextSystem.value === name && "next",
    ((stop.value?.entity && stop.value.system === name) || crash.value?.system === name) && "guilty",
  ];
  return (
    <div class={`row system ${marks.filter(Boolean).join(" ")} ${enabled && !system.skipped ? "" : "resting"}`}>
      <Gutter system={system} />
      <span class="name" style={{ paddingLeft: system.depth * 9 }}>
        {kind === "group" && (
          <button
            type="button"
            class="fold"
            tabIndex={-1}
            aria-label={`Fold ${name}`}
            aria-expanded={open}
            onClick={onFold}
          >
            <Icon name={open ? "down" : "right"} />
          </button>
        )}
        {kind === "playback" && <Icon name="playback" />}
        {kind === "system" && (
          <Checkbox
            tabIndex={-1}
            label={`${name} is on`}
            title="Switch off or on (E)"
            checked={enabled}
            disabled={readOnly.value}
            onToggle={() => toggleSystem(name)}
          />
        )}
        <span class="clip" title={name}>
          {name}
        </span>
      </span>
      <Figures system={system} />
    </div>
  );
}

const heading = (
  <>
    <span />
    <span>In update order</span>
    <span />
    <span class="number">Time</span>
    <span class="number">Entities</span>
    <span class="number chunks" title="Chunks entered, of those that its filters looked at">
      Chunks
    </span>
  </>
);

export function SystemsPanel(): JSX.Element {
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [filter, setFilter] = useState("");
  const rows = visibleSystems(systems.value, closed, filter.trim().toLowerCase());
  const count = systems.value.filter(({ kind }) => kind === "system").length;
  const indexOf = (name: string | null | undefined): number => rows.findIndex((system) => system.name === name);

  const fold = (name: string, close: boolean): void =>
    setClosed(new Set(close ? [...closed, name] : [...closed].filter((other) => other !== name)));
  const press = (key: string, { name, kind }: System): boolean => {
    const folds = kind === "group" && (key === "ArrowLeft" || key === "ArrowRight");
    if (folds) fold(name, key === "ArrowLeft");
    return folds;
  };
  const selected = indexOf(route.system.value);
  const next = indexOf(nextSystem.value);
  const [revealed, setRevealed] = useState({ selected, next, index: selected });
  if (revealed.selected !== selected || revealed.next !== next) {
    setRevealed({ selected, next, index: revealed.selected === selected ? next : selected });
  }

  return (
    <>
      <header class="tabs systems-header">
        <h2>Systems</h2>
        <span class="count">{formatCount(count)}</span>
        <span class="grow" />
        <input
          type="search"
          aria-label="Filter systems"
          placeholder="Filter"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </header>
      {systemsLoaded.value && count === 0 ? (
        <Empty title="No systems">
          <p>A module registers them in its setup function. They are listed here in the order in which they update.</p>
        </Empty>
      ) : (
        <Dated shows={[systemsLabel]}>
          <VirtualList
            label="Systems in update order"
            items={rows}
            keyOf={({ id }) => id}
            columns="14px minmax(0, 1fr) var(--figures)"
            heading={heading}
            selected={selected}
            reveal={revealed.index}
            onPick={({ name }, byKey) => go(toSystem(name), byKey ? "replace" : "push")}
            onKey={press}
          >
            {(system) => (
              <SystemRow
                system={system}
                open={!closed.has(system.name)}
                onFold={() => fold(system.name, !closed.has(system.name))}
              />
            )}
          </VirtualList>
        </Dated>
      )}
    </>
  );
}
