// Edits to entities, each with its undoing. What an undoing restores is read with the edit, never taken from the screen.
import type { Components, Value } from "@tickwire/client";
import { type Path, patchFor, pathText, valueAt } from "../lib/values.js";
import { call, callAll, type Entry } from "./calls.js";
import { type EntityDetails, labelOf, readGroup } from "./entities.js";
import { go, toEntity } from "./route.js";
import { edit } from "./undo.js";

/** Makes an edit, and returns the entity as it was just before. */
async function change(entity: number, entry: Entry): Promise<EntityDetails> {
  return (await callAll([["entity.get", { entity }], entry]))[0];
}

function setAt(entity: number, path: Path, value: Value): Entry {
  return ["entity.set", { entity, components: patchFor(path, value) }];
}

export function setValue(entity: number, path: Path, value: Value): Promise<void> {
  return edit(async () => {
    const before = await change(entity, setAt(entity, path, value));
    return {
      label: `the edit of ${pathText(path)} on ${labelOf(before)}`,
      undo: () => callAll([setAt(entity, path, valueAt(before.components, path) ?? 0)]),
    };
  });
}

/** Like an array's `splice`, on the buffer as it is now. Without `at`, it appends. */
async function splice(entity: number, buffer: string, at: number | undefined, remove: number, ...items: Value[]) {
  const before = await call("entity.get", { entity });
  const elements = [before.components[buffer] ?? []].flat();
  const index = at ?? elements.length;
  if (index + remove > elements.length && remove > 0) throw new Error(`${buffer} has no element ${index} any more`);
  const removed = elements.splice(index, remove, ...items);
  await call("entity.set", { entity, components: { [buffer]: elements } });
  return { index, removed, owner: labelOf(before) };
}

export function appendElement(entity: number, buffer: string): Promise<void> {
  return edit(async () => {
    const { index, owner } = await splice(entity, buffer, undefined, 0, {});
    return { label: `appending to ${buffer} on ${owner}`, undo: () => splice(entity, buffer, index, 1) };
  });
}

export function removeElement(entity: number, buffer: string, index: number): Promise<void> {
  return edit(async () => {
    const { removed, owner } = await splice(entity, buffer, index, 1);
    const label = `removing ${buffer}[${index}] from ${owner}`;
    return { label, undo: () => splice(entity, buffer, index, 0, ...removed) };
  });
}

export function addComponent(entity: number, component: string, empty: Value): Promise<void> {
  return edit(async () => {
    const before = await call("entity.get", { entity });
    if (Object.hasOwn(before.components, component)) throw new Error(`It has ${component} already`);
    await call("entity.add", { entity, components: { [component]: empty } });
    return {
      label: `adding ${component} to ${labelOf(before)}`,
      undo: () => call("entity.remove", { entity, components: [component] }),
    };
  });
}

/** The edits that switch components of an entity off. */
export function switchingOff(entity: number, components: string[]): Entry[] {
  return components.map((component) => ["entity.enable", { entity, component, enabled: false }]);
}

export function removeComponent(entity: number, component: string): Promise<void> {
  return edit(async () => {
    const before = await change(entity, ["entity.remove", { entity, components: [component] }]);
    const value = before.components[component];
    if (value === undefined) return undefined;
    const off = before.disabled.filter((name) => name === component);
    return {
      label: `removing ${component} from ${labelOf(before)}`,
      undo: () =>
        callAll([["entity.add", { entity, components: { [component]: value } }], ...switchingOff(entity, off)]),
    };
  });
}

export function switchComponent(entity: number, component: string, enabled: boolean): Promise<void> {
  return edit(async () => {
    const before = await change(entity, ["entity.enable", { entity, component, enabled }]);
    return {
      label: `switching ${component} ${enabled ? "on" : "off"} on ${labelOf(before)}`,
      undo: () => call("entity.enable", { entity, component, enabled: !before.disabled.includes(component) }),
    };
  });
}

/** Switches an entity with its linked group. The undoing goes by the tag, which touches only those that changed. */
export function switchEntity(entity: number, enabled: boolean): Promise<void> {
  const switchBack = (member: EntityDetails): Promise<unknown> =>
    enabled
      ? call("entity.add", { entity: member.entity, components: { Disabled: {} } })
      : call("entity.remove", { entity: member.entity, components: ["Disabled"] });
  return edit(async () => {
    const group = await readGroup(entity);
    const changed = group.filter(({ components }) => Object.hasOwn(components, "Disabled") === enabled);
    await call("entity.enable", { entity, enabled });
    return {
      label: `switching ${labelOf(group[0])} ${enabled ? "on" : "off"}`,
      undo: () => Promise.all(changed.map(switchBack)),
    };
  });
}

export function rename(entity: number, name: string | null): Promise<void> {
  return edit(async () => {
    const before = await change(entity, ["entity.rename", { entity, name }]);
    return {
      label: `the renaming of ${labelOf(before)}`,
      undo: () => call("entity.rename", { entity, name: before.name }),
    };
  });
}

/** Spawns an entity and selects it. */
export function spawn(params: { prefab?: number; components?: Components }): Promise<void> {
  return edit(async () => {
    const [entity = 0] = (await call("entity.spawn", params)).entities;
    go(toEntity(entity));
    return { label: `the spawn of ${labelOf({ entity })}`, undo: () => call("entity.destroy", { entity }) };
  });
}
