// What the page remembers of destroyed entities. An id never comes back, but a new entity can have the same values.
import { computed, signal } from "@preact/signals";
import type { Components, Field, Value } from "@tickwire/client";
import { call, callAll } from "./calls.js";
import { info } from "./cursor.js";
import { switchingOff } from "./edits.js";
import { type EntityDetails, labelOf, linkedIds, readAlive, readGroup } from "./entities.js";
import { type Moment, sameHistory, sameWorld } from "./moment.js";
import { go, toEntity } from "./route.js";
import { edit } from "./undo.js";
import { types } from "./world.js";

const MOST_TOMBSTONES = 100;

export interface Tombstone {
  details: EntityDetails;
  /** Its linked group, where that was seen to go with it. */
  members: EntityDetails[];
  /** When it had those values. */
  of: Moment;
}

const all = signal<Tombstone[]>([]);
const worldKey = computed(() => [info.value?.session, info.value?.epoch, info.value?.world].join());

/** Those of the world on screen, newest first. */
export const tombstones = computed(() => {
  void worldKey.value;
  return all.value.filter(({ of }) => sameWorld(of, info.peek()));
});

/** By id or by name. One from another world of this history will do, since it says when it is of. */
export function findTombstone(entity: number | string): Tombstone | undefined {
  return [...tombstones.peek(), ...all.peek()].find(
    ({ details, of }) => sameHistory(of, info.peek()) && (details.entity === entity || details.name === entity),
  );
}

export function bury(tombstone: Tombstone): Tombstone {
  const others = all.peek().filter(({ of }) => sameHistory(of, tombstone.of));
  all.value = [tombstone, ...others.slice(0, MOST_TOMBSTONES - 1)];
  return tombstone;
}

export function destroy(entity: number): Promise<void> {
  return edit(async () => {
    const [details, ...members] = await readGroup(entity);
    const of = info.peek();
    // Buried first, since the Inspector looks for it as soon as the entity has gone.
    const tombstone = of && bury({ details, members, of });
    try {
      await call("entity.destroy", { entity });
    } catch (error) {
      forget(tombstone);
      throw error;
    }
    return undefined;
  });
}

function forget(tombstone: Tombstone | undefined): void {
  all.value = all.peek().filter((other) => other !== tombstone);
}

/** A value in which each entity field that named an old entity names its successor. */
function relink(value: Value, fields: readonly Field[], successors: ReadonlyMap<number, number>): Value {
  if (Array.isArray(value)) return value.map((element) => relink(element, fields, successors));
  const follow = (id: Value): Value => (Array.isArray(id) ? id.map(follow) : (successors.get(Number(id)) ?? id));
  const entries = Object.entries(value).map(([name, inner]) => {
    const field = fields.find((candidate) => candidate.name === name);
    if (field?.fields) return [name, relink(inner, field.fields, successors)];
    return [name, field?.type === "entity" ? follow(inner) : inner];
  });
  return Object.fromEntries(entries);
}

/** A cleanup component stands for what a system made for the old entity. That system makes the new one's. */
function inherited({ components }: EntityDetails): Components {
  return Object.fromEntries(Object.entries(components).filter(([name]) => !types.peek().get(name)?.cleanup));
}

async function restore(old: EntityDetails, successors: ReadonlyMap<number, number>): Promise<void> {
  const entity = successors.get(old.entity) ?? 0;
  const components = inherited(old);
  for (const [name, value] of Object.entries(components)) {
    components[name] = relink(value, types.peek().get(name)?.fields ?? [], successors);
  }
  if (components.Linked) {
    const linked = await Promise.all(linkedIds(components.Linked).map(readAlive));
    components.Linked = linked.flatMap((member) => (member ? [{ entity: member.entity }] : []));
  }
  const off = old.disabled.filter((name) => Object.hasOwn(components, name));
  const name = old.name !== null && !(await readAlive(old.name)) ? old.name : null;
  await callAll([
    ["entity.add", { entity, components }],
    ...switchingOff(entity, off),
    ["entity.rename", { entity, name }],
  ]);
}

/** Spawns successors for an entity and its linked group, and selects the entity's. */
export function respawn(tombstone: Tombstone): Promise<void> {
  return edit(async () => {
    const group = [tombstone.details, ...tombstone.members];
    const { entities } = await call("entity.spawn", { count: group.length });
    const successors = new Map(group.map((old, at) => [old.entity, entities[at] ?? 0]));
    const [entity = 0] = entities;
    await Promise.all(group.map((old) => restore(old, successors)));
    go(toEntity(entity));
    return { label: `the respawn of ${labelOf(tombstone.details)}`, undo: () => call("entity.destroy", { entity }) };
  });
}
