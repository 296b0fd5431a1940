// Commands by the system that recorded them: the last tick's counts, and each one of the last step.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { formatCount } from "../../lib/format.js";
import { lastStep } from "../../state/control.js";
import { systems, systemsLabel } from "../../state/world.js";
import { Dated } from "../../widgets/Dated.js";
import { EntityLink, Sentence, SystemLink, TypeLink } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";

function Recorders(): JSX.Element {
  // Most systems record only now and then. Once seen, they stay listed, so that the list does not jump.
  const seen = useRef(new Set<string>()).current;
  for (const { kind, commands, name } of systems.value) if (kind === "system" && commands > 0) seen.add(name);
  const recorders = systems.value.filter(({ name }) => seen.has(name));
  return (
    <Dated class="drawer-side flush" shows={[systemsLabel]}>
      <VirtualList
        label="Commands by system"
        items={recorders}
        columns="minmax(0, 1fr) auto"
        heading={[<span key="by">Recorded by</span>, <span key="count">Last tick</span>]}
      >
        {({ name, commands }) => (
          <div class="row">
            <SystemLink name={name} />
            <span class="number">{formatCount(commands)}</span>
          </div>
        )}
      </VirtualList>
    </Dated>
  );
}

export function Commands(): JSX.Element {
  const { commands = [], commands_total = 0 } = lastStep.value.value ?? {};
  const extent =
    commands.length < commands_total ? ` (1–${formatCount(commands.length)} of ${formatCount(commands_total)})` : "";
  const heading = ["System", `Command${extent}`, "Entity", "Component", ""].map((label) => (
    <span key={label}>{label}</span>
  ));
  return (
    <div class="panels">
      <Recorders />
      <Dated shows={[lastStep]}>
        {commands.length === 0 ? (
          <Empty title="No commands in the last step">
            <p>Step a system that records commands, or a playback, to list each one.</p>
          </Empty>
        ) : (
          <VirtualList
            label="Commands"
            items={commands}
            columns="repeat(4, minmax(0, 140px)) minmax(0, 1fr)"
            heading={heading}
          >
            {({ system, op, entity, component, error }) => (
              <div class="row">
                <SystemLink name={system} />
                <span>{op}</span>
                {entity ? <EntityLink entity={entity} /> : <span class="faint">new</span>}
                {component ? <TypeLink name={component} /> : <span />}
                <span class="inline danger">{error && <Sentence text={error} />}</span>
              </div>
            )}
          </VirtualList>
        )}
      </Dated>
    </div>
  );
}
