// With a system and an entity both selected: whether the one visits the other, and if not, why.

import type { ResultOf } from "@tickwire/client";
import type { JSX } from "preact";
import { holds } from "../../state/age.js";
import { call } from "../../state/calls.js";
import { lastStep } from "../../state/control.js";
import { useRequest } from "../../state/hooks.js";
import { stop } from "../../state/world.js";
import { Dated } from "../../widgets/Dated.js";
import { Icon } from "../../widgets/Icon.js";
import { Sentence } from "../../widgets/Links.js";

type Explanation = ResultOf<"system.explain">;

/** The server judges the system's next update, which says nothing of the one that it has just had. */
function describe({ system, matches, queries }: Explanation, entity: number, name: string): string {
  const stopped = stop.value?.system === system && stop.value.entity === entity;
  const step = holds(lastStep.value) ? lastStep.value.value : undefined;
  const changed = step?.changes?.some((change) => change.system === system && change.entity === entity);
  if (stopped || changed)
    return `${system} has just changed ${name}${matches ? "" : ". Run again now, it would not visit it"}`;
  if (matches) return `${system} matches ${name}`;
  const filtered = queries.some(({ excluded_by }) => excluded_by?.clause === "changed");
  return filtered ? `Run now, ${system} would skip ${name}` : `${system} ignores ${name}`;
}

export function Verdict({
  system,
  entity,
  name,
}: {
  system: string;
  entity: number;
  name: string;
}): JSX.Element | null {
  const fetched = useRequest(() => call("system.explain", { system, entity }), [system, entity], { everyMs: 500 });
  const { value } = fetched;
  if (!value || value.queries.length === 0) return null;
  const reasons = value.matches ? [] : [...new Set(value.queries.flatMap(({ reason }) => reason ?? []))];
  return (
    <Dated class="unlabelled" shows={[fetched]}>
      <section class={`verdict ${value.matches ? "matches" : ""}`} aria-label="Verdict">
        <Icon name={value.matches ? "check" : "close"} />
        <p>
          {describe(value, entity, name)}
          {reasons.length > 0 && ": "}
          <strong>
            <Sentence wrap text={reasons.join("; ")} />
          </strong>
          {!value.ran && <span class="muted"> ({value.reason})</span>}
        </p>
      </section>
    </Dated>
  );
}
