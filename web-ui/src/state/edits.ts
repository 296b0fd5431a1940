// Edits to entities, each with its undoing. A refused edit throws, so that the caller can show why in place.
import { computed, effect, signal } from "@preact/signals";
import type { Components, Value } from "@tickwire/client";
import { call } from "./cursor.js";
import { attempt, notify } from "./notices.js";
import { go, toEntity } from "./route.js";
import { identity } from "./world.js";

const UNDO_DEPTH = 100;

const undoStack = signal<{ label: string; undo: () => Promise<unknown> }[]>([]);
export const nextUndo = computed(() => undoStack.value.at(-1)?.label);

// In another world, or after a restart, the same id can be another entity.
effect(() => {
  void identity.value;
  undoStack.value = [];
});

function remember(label: string, undo: () => Promise<unknown>): void {
  undoStack.value = [...undoStack.value.slice(1 - UNDO_DEPTH), { label, undo }];
}

let undoing = Promise.resolve();

/** Undoings run in turn, since one can take two requests. */
export function undo(): Promise<void> {
  const last = undoStack.value.at(-1);
  undoStack.value = undoStack.value.slice(0, -1);
  undoing = undoing.then(() =>
    attempt(async () => {
      await last?.undo();
      notify(last ? `Undid ${last.label}` : "Nothing to undo");
    }),
  );
  return undoing;
}

export async function setValues(entity: number, label: string, after: Components, before: Components): Promise<void> {
  await call("entity.set", { entity, components: after });
  remember(`the edit of ${label}`, () => call("entity.set", { entity, components: before }));
}

export async function addComponent(entity: number, component: string, empty: Value): Promise<void> {
  await call("entity.add", { entity, components: { [component]: empty } });
  remember(`adding ${component}`, () => call("entity.remove", { entity, components: [component] }));
}

export async function removeComponent(
  entity: number,
  component: string,
  value: Value,
  enabled: boolean,
): Promise<void> {
  await call("entity.remove", { entity, components: [component] });
  remember(`removing ${component}`, async () => {
    await call("entity.add", { entity, components: { [component]: value } });
    if (!enabled) await call("entity.enable", { entity, component, enabled });
  });
}

/** Without a component, switches the whole entity. */
export async function setEnabled(entity: number, component: string | undefined, enabled: boolean): Promise<void> {
  await call("entity.enable", { entity, component, enabled });
  remember(`switching ${component ?? "the entity"} ${enabled ? "on" : "off"}`, () =>
    call("entity.enable", { entity, component, enabled: !enabled }),
  );
}

export async function rename(entity: number, name: string | null, before: string | null): Promise<void> {
  await call("entity.rename", { entity, name });
  remember("the renaming", () => call("entity.rename", { entity, name: before }));
}

/** Spawns an entity and selects it. */
export async function spawn(params: { prefab?: number; components?: Components; name?: string }): Promise<void> {
  const [entity = 0] = (await call("entity.spawn", params)).entities;
  remember("the spawn", () => call("entity.destroy", { entity }));
  go(toEntity(entity));
}

/** An id never comes back, so this has no undo. The tombstone offers a new entity with the same values. */
export async function destroy(entity: number): Promise<void> {
  await call("entity.destroy", { entity });
}
