// The Types view: each component's fields and layout, and the systems that use it.

import type { Component, Field } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { rank } from "../../lib/completion.js";
import { formatCount, formatEntities, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { queryForHolders } from "../../lib/queries.js";
import { typeText } from "../../lib/values.js";
import { go, route, toQuery } from "../../state/route.js";
import { archetypes, archetypesLabel, systems, types, typesLabel } from "../../state/world.js";
import { Dated } from "../../widgets/Dated.js";
import { accessOf, Link, SystemLink, TypeLink } from "../../widgets/Links.js";
import { ByteLayout, Empty, Fact, Names, Section, type Segment } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import "./types.css";

const kinds: Partial<Record<Component["kind"], string>> = {
  data: "A value for each entity",
  tag: "A tag, with no data",
  buffer: "A growable array for each entity",
  shared: "Shared: one value a chunk, so each distinct value needs chunks of its own",
  chunk: "One value a chunk, which stays when entities move",
};

/** A field, or (without one) the padding between two. */
interface Slot {
  field?: Field;
  offset: number;
  size: number;
  depth: number;
}

const firstBitOf = (field: Field): number => 8 * field.offset + (field.first_bit ?? 0);

function slotsOf(fields: readonly Field[], size: number, depth: number): Slot[] {
  const slots: Slot[] = [];
  let end = 0;
  for (const field of [...fields].sort((a, b) => firstBitOf(a) - firstBitOf(b))) {
    if (field.offset > end) slots.push({ offset: end, size: field.offset - end, depth });
    // Bit-fields share bytes, each of which counts for the first that has it.
    const fieldEnd = Math.max(end, field.offset + field.size);
    slots.push({ field, offset: field.offset, size: fieldEnd - Math.max(end, field.offset), depth });
    if (field.fields) slots.push(...slotsOf(field.fields, field.size / field.count, depth + 1));
    end = fieldEnd;
  }
  return size > end ? [...slots, { offset: end, size: size - end, depth }] : slots;
}

function Fields({ type }: { type: Component }): JSX.Element {
  const slots = slotsOf(type.fields, type.size, 0);
  const segments = slots
    .filter(({ depth, size }) => depth === 0 && size > 0)
    .map(
      ({ field, offset, size }): Segment => ({
        label: field?.name ?? "",
        bytes: size,
        color: field && "var(--series-5)",
        title: `${field?.name ?? "Padding"}: ${size} B at offset ${offset}`,
      }),
    );
  return (
    <Section
      title={`${type.kind === "buffer" ? "Element" : "Layout"}: ${type.size} B, ${type.padding} B of it padding`}
    >
      <ByteLayout segments={segments} />
      <table class="slots">
        <thead>
          <tr>
            <th>Field</th>
            <th>Type</th>
            <th class="number">Offset</th>
            <th class="number">Bytes</th>
          </tr>
        </thead>
        <tbody>
          {slots.map(({ field, offset, size, depth }, at) => (
            <tr key={`${at} ${offset}`} class={field ? "" : "faint"}>
              <td style={{ paddingLeft: 12 * depth }}>{field?.name ?? "padding"}</td>
              <td class="mono muted">
                {field && typeText(field)}
                {field?.values && <div class="faint">{field.values.map(({ name }) => name).join(" | ")}</div>}
              </td>
              <td class="number muted">{depth > 0 ? `+${offset}` : offset}</td>
              <td class="number muted">{field?.bits ? plural(field.bits, "bit") : size}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

function Usage({ type: { name, write_groups } }: { type: Component }): JSX.Element {
  const users = systems.value.filter(({ kind }) => kind === "system");
  const writers = users.filter(({ writes }) => writes.includes(name));
  const readers = users.filter(({ reads, writes }) => reads.includes(name) && !writes.includes(name));
  const members = [...types.value.values()].filter((other) => other.write_groups.includes(name));
  const holders = [...archetypes.value.values()].filter(
    ({ components, entities }) => entities > 0 && components.includes(name),
  );
  const systemLink = (system: string): JSX.Element => <SystemLink name={system} />;
  const typeLink = (other: string): JSX.Element => <TypeLink name={other} />;
  return (
    <Section title="Use">
      <dl class="facts">
        <Fact label="On">
          <Link to={toQuery(queryForHolders([name]))} class="named">
            {formatEntities(sum(holders, ({ entities }) => entities))}
          </Link>{" "}
          in {plural(holders.length, "archetype")}
        </Fact>
        <Fact label="Written by">
          <Names names={writers.map((system) => system.name)} link={systemLink} />
        </Fact>
        <Fact label="Read by">
          <Names names={readers.map((system) => system.name)} link={systemLink} />
        </Fact>
        <Fact label="In write groups of">
          <Names names={write_groups} link={typeLink} />
        </Fact>
        <Fact label="Its write group">
          <Names names={members.map((member) => member.name)} link={typeLink} />
        </Fact>
      </dl>
    </Section>
  );
}

function TypeDetails({ type }: { type: Component }): JSX.Element {
  const traits = [
    type.enableable && "enableable",
    type.cleanup && "cleanup",
    type.track_rows && "tracks rows",
    type.runtime && "defined at run time",
    type.kind === "buffer" && `${formatCount(type.inline_capacity)} inline`,
  ].filter((trait) => trait !== false);
  return (
    <article class="scroll" aria-label={type.name}>
      <div class="section">
        <div class="wrap">
          <h2 class="title">{type.name}</h2>
          {traits.map((trait) => (
            <span key={trait} class="chip muted">
              {trait}
            </span>
          ))}
        </div>
        <p class="muted">{kinds[type.kind]}</p>
      </div>
      {type.kind !== "tag" && <Fields type={type} />}
      <Usage type={type} />
    </article>
  );
}

export function TypesView(): JSX.Element {
  const [filter, setFilter] = useState("");
  const all = [...types.value.values()].sort((a, b) => (a.name.toLowerCase() < b.name.toLowerCase() ? -1 : 1));
  const listed = rank(all, filter.trim(), ({ name }) => name);
  const shown = types.value.get(route.type.value ?? "") ?? listed.find(({ kind }) => kind === "data") ?? listed[0];
  return (
    <Dated class="panels" shows={[typesLabel, archetypesLabel]}>
      <div class="stack type-list">
        <div class="toolbar">
          <input
            type="search"
            class="grow"
            aria-label="Filter types"
            placeholder={`Filter ${plural(all.length, "type")}`}
            onInput={({ currentTarget }) => setFilter(currentTarget.value)}
          />
        </div>
        <VirtualList
          label="Types"
          items={listed}
          columns="minmax(0, 1fr) auto"
          selected={shown && listed.indexOf(shown)}
          onPick={({ name }, byKey) => go({ type: name }, byKey ? "replace" : "push")}
        >
          {({ name, kind, size }) => (
            <div class="row">
              <span class={`clip ${accessOf(name)}`}>{name}</span>
              <span class="faint">{kind === "data" ? `${size} B` : kind}</span>
            </div>
          )}
        </VirtualList>
      </div>
      {shown ? <TypeDetails type={shown} /> : <Empty title="No types to show" />}
    </Dated>
  );
}
