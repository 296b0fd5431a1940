// The Inspector: the selected entity or system, and with both, what the one makes of the other.

import type { JSX } from "preact";
import { formatBytes, formatCount, formatEntity, parseEntity } from "../../lib/format.js";
import { readOnly } from "../../state/connection.js";
import { info } from "../../state/cursor.js";
import { labelOf } from "../../state/entities.js";
import { go, route } from "../../state/route.js";
import { selection, useSelectionLoader } from "../../state/selection.js";
import { tombstones } from "../../state/tombstones.js";
import { nextUndo, undo } from "../../state/undo.js";
import { selectedSystem, types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { EntityLink } from "../../widgets/Links.js";
import { Empty, Fact, Section } from "../../widgets/Parts.js";
import { Tabs } from "../../widgets/Tabs.js";
import { EntityPanel } from "./EntityPanel.js";
import { SystemPanel } from "./SystemPanel.js";
import { Verdict } from "./Verdict.js";
import "./inspector.css";

/** With nothing selected: the world in figures, and where to start. */
function Overview(): JSX.Element | null {
  if (!info.value) return null;
  const { entities, archetypes, chunks, memory, workers, version, epoch } = info.value;
  const counts = {
    Entities: entities,
    Archetypes: archetypes,
    Chunks: chunks,
    Components: types.value.size,
    Workers: workers,
    Version: version,
    Epoch: epoch,
  };
  return (
    <div class="scroll">
      <Section title="World">
        <dl class="facts">
          {Object.entries(counts).map(([label, count]) => (
            <Fact key={label} label={label}>
              {formatCount(count)}
            </Fact>
          ))}
          <Fact label="Memory">{formatBytes(memory)}</Fact>
        </dl>
      </Section>
      {tombstones.value.length > 0 && (
        <Section title="Destroyed">
          <div class="wrap">
            {tombstones.value.map(({ details: { entity, name } }) => (
              <EntityLink key={entity} entity={entity} name={name} />
            ))}
          </div>
        </Section>
      )}
      <Section title="Asking why">
        <dl class="questions">
          <Fact label="Who wrote this value?">
            Find the entity with <kbd>Ctrl K</kbd>, and click the field.
          </Fact>
          <Fact label="Why does a system ignore an entity?">Select both.</Fact>
          <Fact label="What does a system do?">Select it, step it, and read the diff below.</Fact>
          <Fact label="Where does a NaN come from?">Tick “Break on NaN” above.</Fact>
          <Fact label="When did it begin?">Write a query in Entities, and press “When?”.</Fact>
          <Fact label="What happened a moment ago?">Drag along the timeline. The live world keeps running.</Fact>
        </dl>
      </Section>
    </div>
  );
}

export function Inspector(): JSX.Element {
  useSelectionLoader();
  const [entity, system] = [route.entity.value, route.system.value];
  const { details, tombstone } = selection.value.value ?? {};
  const known = details ?? tombstone?.details;
  const named = parseEntity(entity ?? "");
  const name = known ? labelOf(known) : typeof named === "number" ? formatEntity(named) : named;
  const tabs = [...(name ? [{ id: "entity", label: name }] : []), ...(system ? [{ id: "system", label: system }] : [])];
  const shown = tabs.find(({ id }) => id === route.inspect.value)?.id ?? tabs[0]?.id;
  const deselect = (): void => go(shown === "entity" ? { entity: undefined, field: undefined } : { system: undefined });
  return (
    <>
      <Tabs
        label="Selection"
        tabs={shown ? tabs : [{ id: "", label: "Inspector" }]}
        current={shown}
        onPick={(inspect) => go({ inspect }, "replace")}
      >
        <Button
          icon="undo"
          repeats
          title={`Undo ${nextUndo.value ?? ""} (Ctrl+Z)`}
          disabled={readOnly.value || !nextUndo.value}
          onClick={undo}
        />
        <Button icon="close" title="Deselect" disabled={!shown} onClick={deselect} />
      </Tabs>
      {details && selectedSystem.value?.kind === "system" && (
        <Verdict
          key={`${system} ${details.entity}`}
          system={selectedSystem.value.name}
          entity={details.entity}
          name={name}
        />
      )}
      {shown === undefined && <Overview />}
      {shown === "entity" && <EntityPanel key={known?.entity} fetched={selection.value} />}
      {shown === "system" &&
        (selectedSystem.value ? (
          <SystemPanel key={system} system={selectedSystem.value} />
        ) : (
          <Empty title="No such system" />
        ))}
    </>
  );
}
