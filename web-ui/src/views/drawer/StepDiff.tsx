// What the last stepped system changed, field by field.

import type { Change } from "@tickwire/client";
import type { JSX } from "preact";
import { formatCount, plural } from "../../lib/format.js";
import { parsePath } from "../../lib/values.js";
import { lastStep, type Step } from "../../state/control.js";
import { tickInBar } from "../../state/moment.js";
import { go, toEntity } from "../../state/route.js";
import { Dated } from "../../widgets/Dated.js";
import { EntityLink, SystemLink, TypeLink } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { ValueText } from "../../widgets/ValueText.js";
import { VirtualList } from "../../widgets/VirtualList.js";

const verbs: Record<Change["kind"], string> = {
  set: "",
  add: "added",
  remove: "removed",
  create: "created",
  destroy: "destroyed",
  enable: "enabled",
  disable: "disabled",
};

function fieldOf({ component, field }: Change): string {
  return [component, field].filter(Boolean).join(field?.startsWith("[") ? "" : ".");
}

function Summary({ step }: { step: Step }): JSX.Element {
  const { system, changes = [], changes_total = 0, commands_total = 0, stamped = [] } = step;
  return (
    <div class="drawer-side">
      <strong>
        <SystemLink name={system ?? "No system"} /> in tick {formatCount(tickInBar(step))}
      </strong>
      <p>
        {changes.length < changes_total && `1–${formatCount(changes.length)} of `}
        {plural(changes_total, "change")}, {plural(commands_total, "command")}
      </p>
      {stamped.map(({ component, chunks, unchanged }) => (
        <p key={component} class="muted">
          Stamped <TypeLink name={component} /> in {plural(chunks, "chunk")}
          {unchanged > 0 && (
            <span class="warn">, {unchanged === chunks ? "all" : formatCount(unchanged)} without a change</span>
          )}
        </p>
      ))}
    </div>
  );
}

export function StepDiff(): JSX.Element {
  const step = lastStep.value.value;
  if (!step) {
    return (
      <Empty title="No step in this world">
        <p>
          Press <kbd>,</kbd> to run the next system alone. Every value that it changes is listed here.
        </p>
      </Empty>
    );
  }
  const changes = step.changes ?? [];
  const played = changes.some(({ system }) => system !== step.system);
  const heading = ["Entity", "Field", "Before", "After", ...(played ? ["Recorded by"] : [])].map((label) => (
    <span key={label}>{label}</span>
  ));
  return (
    <Dated class="panels" shows={[lastStep]}>
      <Summary step={step} />
      {changes.length === 0 ? (
        <Empty title="It changed nothing" />
      ) : (
        <VirtualList
          key={step.version}
          label="Changes"
          items={changes}
          columns={`repeat(${heading.length}, minmax(0, 200px))`}
          heading={heading}
          onPick={(change, byKey) => go(toEntity(change.entity, fieldOf(change)), byKey ? "replace" : "push")}
        >
          {(change) => (
            <div class="row">
              <EntityLink entity={change.entity} name={change.name} />
              <span class="clip">
                {fieldOf(change)} <span class="muted">{verbs[change.kind]}</span>
              </span>
              <span class="muted inline">
                {change.before !== null && <ValueText value={change.before} path={parsePath(fieldOf(change))} />}
              </span>
              <span class="inline">
                {change.after !== null && <ValueText value={change.after} path={parsePath(fieldOf(change))} />}
              </span>
              {played && <SystemLink name={change.system} />}
            </div>
          )}
        </VirtualList>
      )}
    </Dated>
  );
}
