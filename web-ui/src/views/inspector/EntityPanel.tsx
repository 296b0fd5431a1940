// An entity in the Inspector: where it is stored, its components, and which systems match it.

import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, formatEntities, formatEntity, messageOf } from "../../lib/format.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { call } from "../../state/calls.js";
import { readOnly } from "../../state/connection.js";
import { info, now } from "../../state/cursor.js";
import { addComponent, rename, spawn, switchEntity } from "../../state/edits.js";
import type { EntityDetails } from "../../state/entities.js";
import { useRequest } from "../../state/hooks.js";
import { type Fetched, sameWorld, tickInBar } from "../../state/moment.js";
import { attempt, copy } from "../../state/notices.js";
import { toChunk } from "../../state/route.js";
import type { Selection } from "../../state/selection.js";
import { selection } from "../../state/selection.js";
import { destroy, respawn, type Tombstone } from "../../state/tombstones.js";
import { types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Checkbox } from "../../widgets/Checkbox.js";
import { Dated } from "../../widgets/Dated.js";
import { Icon } from "../../widgets/Icon.js";
import { Link, Sentence, SystemLink } from "../../widgets/Links.js";
import { Empty, Refusal, Section } from "../../widgets/Parts.js";
import { ComponentCard } from "./ComponentCard.js";
import { TextEditor } from "./Editors.js";

const FIRST_SYSTEMS = 12;

function Heading({ details, locked }: { details: EntityDetails; locked: boolean }): JSX.Element {
  const { entity, name, archetype, chunk, row, components } = details;
  const onDestroy = { entity, on: "destroy" } as const;
  const enabled = !Object.hasOwn(components, "Disabled");
  return (
    <div class="section entity-heading">
      <div class="inline">
        <Checkbox
          label="The entity is enabled"
          title="Queries skip a disabled entity"
          checked={enabled}
          disabled={locked}
          onToggle={() => attempt(() => switchEntity(entity, !enabled))}
        />
        <TextEditor
          label="Name"
          text={name ?? ""}
          placeholder="Unnamed"
          locked={locked}
          onCommit={(text) => rename(entity, text || null)}
        />
        <Button icon="link" title="Copy a link" onClick={() => copy("the link", location.href)} />
        <Button
          icon="copy"
          title="Spawn a copy"
          disabled={locked}
          onClick={() => attempt(() => spawn({ prefab: entity }))}
        />
        <Button
          icon="breakpoint"
          title="Break when it is destroyed"
          pressed={findBreakpoint(onDestroy) !== undefined}
          disabled={locked}
          onClick={() => toggleBreakpoint(onDestroy)}
        />
        <Button icon="trash" title="Destroy" disabled={locked} onClick={() => attempt(() => destroy(entity))} />
      </div>
      <p class="muted">
        <span title={`In the protocol: ${entity}`}>{formatEntity(entity)}</span> ·{" "}
        <Link to={{ view: "chunks", archetype }}>archetype {archetype}</Link> ·{" "}
        <Link to={toChunk(chunk, archetype)}>
          chunk {chunk}, row {row}
        </Link>
      </p>
    </div>
  );
}

function Epitaph({ tombstone }: { tombstone: Tombstone }): JSX.Element {
  const { of, members } = tombstone;
  const moment = info.value;
  const destroyed = moment && (sameWorld(of, moment) || of.version < moment.version);
  return (
    <section class="verdict tombstone" aria-label="Tombstone">
      <Icon name="trash" />
      <p class="grow">
        <strong>{destroyed ? "Destroyed" : "Not yet created"}</strong>
        {members.length > 0 && `, with ${formatEntities(members.length)} linked to it`}. These are its values as of tick{" "}
        {formatCount(tickInBar(of))}.
      </p>
      <Button
        title="Spawn a new entity with these values"
        disabled={readOnly.value}
        onClick={() => attempt(() => respawn(tombstone))}
      >
        Respawn
      </Button>
    </section>
  );
}

/** A box with suggestions, not a menu: walking a closed menu by keyboard would add every type on the way. */
function AddComponent({ details, locked }: { details: EntityDetails; locked: boolean }): JSX.Element {
  const missing = [...types.value.keys()].filter((name) => !Object.hasOwn(details.components, name)).sort();
  const add = (name: string): Promise<void> =>
    addComponent(details.entity, name, types.value.get(name)?.kind === "buffer" ? [] : {});
  return (
    <div class="section add-component">
      <TextEditor
        label="Add a component"
        text=""
        placeholder="+ Add a component"
        list="missing-types"
        locked={locked}
        onCommit={add}
      />
      <datalist id="missing-types">
        {missing.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </div>
  );
}

function Systems({ details: { entity, archetype, components } }: { details: EntityDetails }): JSX.Element {
  const [whole, setWhole] = useState(false);
  const load = () => call("entity.explain", { entity, limit: 10_000 });
  const fetched = useRequest(load, [entity, archetype], { everyMs: 1000 });
  const all = fetched.value?.systems ?? [];
  // Being shut out by something that it has says more than lacking something.
  const nearMiss = ({ excluded_by }: (typeof all)[number]): number =>
    Number(Object.hasOwn(components, excluded_by?.component ?? ""));
  const groups = {
    "Systems that match it": all.filter(({ matches }) => matches),
    "Systems that do not": all.filter(({ matches }) => !matches).sort((a, b) => nearMiss(b) - nearMiss(a)),
  };
  return (
    <Dated class="" shows={[fetched]}>
      {Object.entries(groups).map(
        ([title, systems]) =>
          systems.length > 0 && (
            <Section key={title} title={title}>
              <ul class="matches">
                {systems.slice(0, whole ? undefined : FIRST_SYSTEMS).map(({ system, reason, writes, matches }) => (
                  <li key={system}>
                    <SystemLink name={system} />
                    <span class="muted">
                      <Sentence
                        wrap
                        text={
                          matches ? (writes.length > 0 ? `writes ${writes.join(", ")}` : "only reads") : (reason ?? "")
                        }
                      />
                    </span>
                  </li>
                ))}
              </ul>
              {!whole && systems.length > FIRST_SYSTEMS && (
                <Button kind="quiet" onClick={() => setWhole(true)}>
                  Show all {formatCount(systems.length)}
                </Button>
              )}
            </Section>
          ),
      )}
    </Dated>
  );
}

export function EntityPanel({ fetched }: { fetched: Fetched<Selection> }): JSX.Element | null {
  const here = useComputed(() => sameWorld(selection.value.of, now.value)).value;
  if (!fetched.value) return null;
  const { earlier, tombstone, details = tombstone?.details } = fetched.value;
  const refusal = <Refusal>{fetched.error && messageOf(fetched.error)}</Refusal>;
  if (!details) {
    return (
      <Dated shows={[fetched]}>
        <Empty title={fetched.error ? "The entity could not be read" : "No such entity at this moment"}>
          {refusal}
        </Empty>
      </Dated>
    );
  }
  // In another world, the same id may be another entity.
  const locked = readOnly.value || tombstone !== undefined || !here;
  return (
    <Dated shows={[fetched]}>
      {refusal}
      {tombstone && <Epitaph tombstone={tombstone} />}
      <div class={`scroll ${tombstone ? "gone" : ""}`}>
        <Heading details={details} locked={locked} />
        {Object.keys(details.components).map((name) => {
          const type = types.value.get(name);
          return type && <ComponentCard key={name} type={type} subject={{ details, earlier, locked }} />;
        })}
        <AddComponent details={details} locked={locked} />
        {!tombstone && <Systems details={details} />}
      </div>
    </Dated>
  );
}
