// The player's view of the world, which frames keep up to date. It touches no socket and no clock.
import { type ComponentName, type Entity, ReplicaEntity } from "./entity.js";
import type { Frame, Game, Welcome } from "./protocol.js";
import { RowCodec, readEntity, viewOf } from "./rows.js";

/** Why an entity left the view. "reset" means that the replica starts afresh, after a reconnection or a reload. */
export type Departure = "hidden" | "destroyed" | "reset";

/** What one frame did, to be announced once all of it is applied. */
export interface Changes<G extends Game> {
  left: [Entity<G>, Departure][];
  entered: Entity<G>[];
  changed: [Entity<G>, ComponentName<G>][];
}

function* slotsIn(bytes: Uint8Array): Generator<number> {
  const view = viewOf(bytes);
  for (let at = 0; at < bytes.length; at += 2) yield view.getUint16(at, true);
}

export class Replica<G extends Game> {
  readonly entities = new Map<number, ReplicaEntity<G>>();
  tick = 0;
  avatar = 0;
  #codecs: RowCodec[] = [];
  #slots: (ReplicaEntity<G> | undefined)[] = [];
  /** Those that left within the last second, oldest first: a view that runs behind still shows them. */
  #departed: ReplicaEntity<G>[] = [];
  #hz = 0;

  reset(welcome: Welcome): Changes<G> {
    const left = [...this.entities.values()].map((entity): [Entity<G>, Departure] => [entity, "reset"]);
    this.entities.clear();
    this.#slots = [];
    this.#departed = [];
    this.#codecs = welcome.schema.components.map((type) => new RowCodec(type));
    this.#hz = welcome.hz;
    this.tick = welcome.tick;
    this.avatar = 0;
    return { left, entered: [], changed: [] };
  }

  /** Throws if the frame makes no sense. */
  apply(frame: Frame): Changes<G> {
    const changes: Changes<G> = { left: [], entered: [], changed: [] };
    for (const slot of slotsIn(frame.hidden)) changes.left.push([this.#leave(slot, frame.tick), "hidden"]);
    for (const slot of slotsIn(frame.destroyed)) changes.left.push([this.#leave(slot, frame.tick), "destroyed"]);

    const entered = viewOf(frame.entered);
    for (let at = 0; at < entered.byteLength; at += 10) {
      const entity = new ReplicaEntity<G>(readEntity(entered, at + 2), frame.tick);
      const slot = entered.getUint16(at, true);
      if (this.#slots[slot]) throw new Error(`slot ${slot} is taken`);
      this.#slots[slot] = entity;
      this.entities.set(entity.id, entity);
      changes.entered.push(entity);
    }

    const fresh = new Set(changes.entered);
    const set = (slot: number, codec: RowCodec, value: object | undefined): void => {
      const entity = this.#inSlot(slot);
      entity.set(codec, value, frame.tick, this.tick);
      if (!fresh.has(entity)) changes.changed.push([entity, codec.name as ComponentName<G>]);
    };
    for (const [codec, bytes] of this.#byComponent(frame.removed)) {
      for (const slot of slotsIn(bytes)) set(slot, codec, undefined);
    }
    for (const [codec, bytes] of this.#byComponent(frame.updates)) {
      const view = viewOf(bytes);
      for (let at = 0; at < bytes.length; at += 2 + codec.sizeAt(view, at + 2)) {
        set(view.getUint16(at, true), codec, codec.read(view, at + 2));
      }
    }

    this.tick = frame.tick;
    this.avatar = frame.avatar ?? this.avatar;
    this.#departed = this.#departed.filter(({ leftAt }) => leftAt > frame.tick - this.#hz);
    return changes;
  }

  entitiesAt(tick: number): Entity<G>[] {
    return [...this.#departed, ...this.entities.values()].filter(
      ({ enteredAt, leftAt }) => enteredAt <= tick && tick < leftAt,
    );
  }

  #inSlot(slot: number): ReplicaEntity<G> {
    const entity = this.#slots[slot];
    if (!entity) throw new Error(`slot ${slot} is empty`);
    return entity;
  }

  #leave(slot: number, tick: number): Entity<G> {
    const entity = this.#inSlot(slot);
    this.#slots[slot] = undefined;
    this.entities.delete(entity.id);
    entity.leftAt = tick;
    if (tick > this.tick) this.#departed.push(entity);
    return entity;
  }

  *#byComponent(list: (number | Uint8Array)[]): Generator<[RowCodec, Uint8Array]> {
    for (let at = 0; at < list.length; at += 2) {
      const codec = this.#codecs[list[at] as number];
      if (!codec) throw new Error(`there is no component ${list[at]}`);
      yield [codec, list[at + 1] as Uint8Array];
    }
  }
}
