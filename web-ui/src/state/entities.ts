// Reading entities from the world on screen.
import { type ResultOf, TickwireError, type Value } from "@tickwire/client";
import { formatEntity } from "../lib/format.js";
import { valueAt } from "../lib/values.js";
import { call } from "./calls.js";

export type EntityDetails = ResultOf<"entity.get">;

export function labelOf({ entity, name }: { entity: number; name?: string | null }): string {
  return name || formatEntity(entity);
}

/** The entity, or undefined if there is none. What its cleanup components keep of a destroyed one does not count. */
export async function readAlive(entity: number | string): Promise<EntityDetails | undefined> {
  try {
    const details = await call("entity.get", { entity });
    return details.destroyed ? undefined : details;
  } catch (error) {
    if (error instanceof TickwireError && error.kind === "not_found") return undefined;
    throw error;
  }
}

export function linkedIds(linked: Value | undefined): number[] {
  return Array.isArray(linked) ? linked.map((element) => Number(valueAt(element, ["entity"]))) : [];
}

/** An entity, and then all that are destroyed and switched with it: its linked group, and theirs. */
export async function readGroup(entity: number): Promise<[EntityDetails, ...EntityDetails[]]> {
  const group: [EntityDetails, ...EntityDetails[]] = [await call("entity.get", { entity })];
  const known = new Set([entity]);
  for (const { components } of group) {
    const members = [...new Set(linkedIds(components.Linked))].filter((member) => member && !known.has(member));
    for (const member of members) known.add(member);
    group.push(...(await Promise.all(members.map(readAlive))).filter((details) => details !== undefined));
  }
  return group;
}
