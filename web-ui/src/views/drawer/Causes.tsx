// A write as a tree: under each value, what the system that wrote it could read.

import type { JSX } from "preact";
import { formatCount, formatPercent, messageOf } from "../../lib/format.js";
import { parsePath } from "../../lib/values.js";
import { type Cause, closeCause, hasInputs, openCause, tracedCause } from "../../state/causes.js";
import { goToWrite } from "../../state/travel.js";
import { Author, MomentButton } from "../../widgets/History.js";
import { Icon } from "../../widgets/Icon.js";
import { EntityLink } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { ValueText } from "../../widgets/ValueText.js";
import { VirtualList } from "../../widgets/VirtualList.js";

const ways: Record<string, string> = { lookup: "by lookup", singleton: "singleton", chunk: "of its chunk" };

type Line = { depth: number } & ({ cause: Cause } | { note: string; failed?: boolean });

function linesOf(cause: Cause, depth: number): Line[] {
  const opening = cause.opening.value;
  if (!opening) return [{ depth, cause }];
  const { inputs = [], total = 0, progress, error } = opening;
  const notes = [
    progress && `Replaying… ${formatPercent(progress.done / progress.total)}`,
    error && messageOf(error),
    opening.inputs && total === 0 && "It could read no component",
    total > inputs.length && `and ${formatCount(total - inputs.length)} more`,
  ];
  return [
    { depth, cause },
    ...inputs.flatMap((input) => linesOf(input, depth + 1)),
    ...notes.flatMap((note) => (note ? [{ depth: depth + 1, note, failed: Boolean(error) }] : [])),
  ];
}

function toggle(cause: Cause, open: boolean): void {
  if (!open) closeCause(cause);
  else if (hasInputs(cause) && !cause.opening.peek()) void openCause(cause);
}

function CauseRow({ cause, depth }: { cause: Cause; depth: number }): JSX.Element {
  const { entity, name, component, field, value, via = "", write } = cause;
  const subject = [component, field].filter(Boolean).join(".");
  const open = cause.opening.value !== undefined;
  return (
    <div class="row">
      <span class="inline" style={{ paddingLeft: 14 * depth }}>
        <button
          type="button"
          class="fold"
          tabIndex={-1}
          aria-label={`Inputs of ${subject}`}
          aria-expanded={open}
          disabled={!hasInputs(cause)}
          onClick={() => toggle(cause, !open)}
        >
          <Icon name={open ? "down" : "right"} />
        </button>
        <strong>{subject}</strong>
        <EntityLink entity={entity} name={name} />
        <span class="faint clip">{ways[via]}</span>
      </span>
      <ValueText value={value} path={parsePath(subject)} />
      {write ? (
        <>
          <Author {...write} />
          <MomentButton tick={write.tick} onClick={() => goToWrite(write, cause)} />
        </>
      ) : (
        <span class="faint clip">before the history</span>
      )}
    </div>
  );
}

export function Causes(): JSX.Element {
  const root = tracedCause.value;
  if (!root) {
    return (
      <Empty title="No write is being traced">
        <p>Click a field's name in the Inspector, then “From what?” beside one of its writes.</p>
      </Empty>
    );
  }
  const press = (key: string, line: Line): boolean => {
    const open = { ArrowRight: true, ArrowLeft: false }[key];
    if (open !== undefined && "cause" in line) toggle(line.cause, open);
    return open !== undefined;
  };
  const heading = ["Input", "Value then", "Set by", "Tick"].map((label) => (
    <span key={label} class={label === "Tick" ? "number" : ""}>
      {label}
    </span>
  ));
  return (
    <div class="stack causes">
      <p class="drawer-note clip">These are candidates: all that the system could read, whether or not it used it.</p>
      <VirtualList
        label="Causes"
        items={linesOf(root, 0)}
        columns="minmax(0, 5fr) minmax(0, 5fr) minmax(0, 3fr) 48px"
        heading={heading}
        onPick={() => {}}
        onKey={press}
      >
        {(line) =>
          "cause" in line ? (
            <CauseRow {...line} />
          ) : (
            <p
              class={`tree-line clip ${line.failed ? "danger" : "faint"}`}
              style={{ paddingLeft: 28 + 14 * line.depth }}
            >
              {line.note}
            </p>
          )
        }
      </VirtualList>
    </div>
  );
}
