// Problems: writes that change nothing, ambiguous order, failed commands, overruns and divergence.

import type { JSX } from "preact";
import { formatCount, messageOf } from "../../lib/format.js";
import { describeProblem, eventProblems, useWorldProblems } from "../../state/problems.js";
import { Dated } from "../../widgets/Dated.js";

import { Icon } from "../../widgets/Icon.js";
import { Sentence } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";

/** By kind, the most serious first. */
const titles = new Map([
  ["divergence", "Divergence"],
  ["log", "Error"],
  ["reload", "Failed reload"],
  ["command_failed", "Failed command"],
  ["idle_write", "Idle write"],
  ["overrun", "Overrun"],
  ["ambiguous_order", "Ambiguous order"],
]);
const order = [...titles.keys()];

const UNCHECKED = "Writes that change nothing show only over a whole tick. Finish this one to have them checked.";

export function Problems(): JSX.Element {
  const findings = useWorldProblems();
  const { value: found, error } = findings;
  const problems = [
    ...[...(found?.problems ?? [])]
      .sort((a, b) => (b.affects?.length ?? 0) - (a.affects?.length ?? 0))
      .map((problem) => ({ kind: problem.kind, message: describeProblem(problem), when: "" })),
    ...eventProblems.value.map(({ event: { kind, message, tick }, count }) => ({
      kind,
      message,
      when: `${count > 1 ? `${formatCount(count)} times, last at ` : ""}tick ${formatCount(tick)}`,
    })),
  ].sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
  const unchecked = error ? messageOf(error) : found?.ticks === 0 && UNCHECKED;
  if (problems.length === 0) {
    return (
      <Dated shows={[findings]}>
        <Empty title={unchecked ? "Not checked" : found ? "No problems found" : "Checking a tick…"}>
          <p>
            {unchecked || "While this tab is open, a tick is checked every few seconds for writes that change nothing."}
          </p>
        </Empty>
      </Dated>
    );
  }
  return (
    <Dated shows={[findings]}>
      {unchecked && <p class="drawer-note">Not checked now. {unchecked}</p>}
      <VirtualList label="Problems" items={problems} columns="14px 104px minmax(0, 1fr) auto">
        {({ kind, message, when }) => (
          <div class={`row problem ${order.indexOf(kind) < order.indexOf("idle_write") ? "error" : ""}`}>
            <Icon name="warning" />
            <span class="muted">{titles.get(kind) ?? kind}</span>
            <Sentence text={message} />
            <span class="faint">{when}</span>
          </div>
        )}
      </VirtualList>
    </Dated>
  );
}
