// An entity in the Inspector: where it is stored, its components, and which systems match it.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, formatEntity } from "../../lib/format.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { readOnly } from "../../state/connection.js";
import { call } from "../../state/cursor.js";
import { addComponent, destroy, rename, setEnabled, spawn } from "../../state/edits.js";
import { useRequest } from "../../state/hooks.js";
import { attempt, copy } from "../../state/notices.js";
import { toChunk } from "../../state/route.js";
import type { EntityDetails, Selection } from "../../state/selection.js";
import { types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Icon } from "../../widgets/Icon.js";
import { Link, Sentence, SystemLink } from "../../widgets/Links.js";
import { Empty, Section } from "../../widgets/Parts.js";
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
        <input
          type="checkbox"
          aria-label="The entity is enabled"
          title="Queries skip a disabled entity"
          checked={enabled}
          disabled={locked}
          onChange={() => attempt(() => setEnabled(entity, undefined, !enabled))}
        />
        <TextEditor
          label="Name"
          text={name ?? ""}
          placeholder="Unnamed"
          locked={locked}
          onCommit={(text) => rename(entity, text || null, name)}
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
        <span title={`Entity ${entity}`}>{formatEntity(entity)}</span> ·{" "}
        <Link to={{ view: "chunks", archetype }}>archetype {archetype}</Link> ·{" "}
        <Link to={toChunk(chunk, archetype)}>
          chunk {chunk}, row {row}
        </Link>
      </p>
    </div>
  );
}

function Tombstone({ details: { components, name } }: { details: EntityDetails }): JSX.Element {
  return (
    <section class="verdict tombstone" aria-label="Tombstone">
      <Icon name="trash" />
      <p class="grow">
        <strong>Destroyed</strong>, or not yet created. These are the values last seen.
      </p>
      <Button
        title="Spawn a new entity with these values"
        disabled={readOnly.value}
        onClick={() => attempt(() => spawn({ components, name: name ?? undefined }))}
      >
        Respawn
      </Button>
    </section>
  );
}

/** A box with suggestions, not a menu: walking a closed menu by keyboard would add every type on the way. */
function AddComponent({ details, locked }: { details: EntityDetails; locked: boolean }): JSX.Element {
  const missing = [...types.value.keys()].filter((name) => !Object.hasOwn(details.components, name)).sort();
  const add = async (name: string): Promise<void> => {
    if (Object.hasOwn(details.components, name)) throw new Error(`It has ${name} already`);
    await addComponent(details.entity, name, types.value.get(name)?.kind === "buffer" ? [] : {});
  };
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
  const { value } = useRequest(() => call("entity.explain", { entity, limit: 10_000 }), [entity, archetype], 1000);
  const all = value?.systems ?? [];
  // Being shut out by something that it has says more than lacking something.
  const nearMiss = ({ excluded_by }: (typeof all)[number]): number =>
    Number(Object.hasOwn(components, excluded_by?.component ?? ""));
  const groups = {
    "Systems that match it": all.filter(({ matches }) => matches),
    "Systems that do not": all.filter(({ matches }) => !matches).sort((a, b) => nearMiss(b) - nearMiss(a)),
  };
  return (
    <>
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
    </>
  );
}

export function EntityPanel({ selection: { details, earlier, gone } }: { selection: Selection }): JSX.Element {
  if (!details) {
    return (
      <Empty title="No such entity at this moment">
        <p>{gone}</p>
      </Empty>
    );
  }
  const locked = readOnly.value || gone !== undefined;
  return (
    <>
      {gone && <Tombstone details={details} />}
      <div class={`scroll ${gone ? "gone" : ""}`}>
        <Heading details={details} locked={locked} />
        {Object.keys(details.components).map((name) => {
          const type = types.value.get(name);
          return type && <ComponentCard key={name} type={type} subject={{ details, earlier, locked }} />;
        })}
        <AddComponent details={details} locked={locked} />
        {!gone && <Systems details={details} />}
      </div>
    </>
  );
}
