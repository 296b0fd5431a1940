// An entity in a replica: its components now, and their recent past for interpolation.
import type { Game } from "./protocol.js";
import type { RowCodec } from "./rows.js";

export type ComponentName<G extends Game> = keyof G["components"] & string;

export interface Entity<G extends Game> {
  readonly id: number;
  /** As of the latest frame. A value is replaced when it changes, never altered. */
  readonly components: Readonly<Partial<G["components"]>>;
  /** A component as it was at a recent tick, such as `renderTick()`. Between two frames, its floats are interpolated. */
  at<Name extends ComponentName<G>>(tick: number, name: Name): G["components"][Name] | undefined;
}

interface Sample {
  tick: number;
  value: object | undefined;
}

const keptSamples = 32;

export class ReplicaEntity<G extends Game> implements Entity<G> {
  readonly components: Partial<G["components"]> = {};
  leftAt = Infinity;
  readonly #past = new Map<string, { codec: RowCodec; samples: Sample[] }>();

  constructor(
    readonly id: number,
    readonly enteredAt: number,
  ) {}

  /** Sets a component, or with no value removes it, in the frame at `tick`. */
  set(codec: RowCodec, value: object | undefined, tick: number, previousTick: number): void {
    const components = this.components as Record<string, object>;
    if (value) components[codec.name] = value;
    else delete components[codec.name];

    const samples = this.#past.get(codec.name)?.samples ?? [];
    if (samples.length === 0) this.#past.set(codec.name, { codec, samples });
    const last = samples.at(-1);
    if (last?.tick === tick) {
      last.value = value;
      return;
    }
    // A row that was not sent kept its value, so the change began only after the previous frame.
    if (tick > this.enteredAt && (!last || last.tick < previousTick)) {
      samples.push({ tick: previousTick, value: last?.value });
    }
    samples.push({ tick, value });
    if (samples.length > keptSamples) samples.splice(0, samples.length - keptSamples);
  }

  at<Name extends ComponentName<G>>(tick: number, name: Name): G["components"][Name] | undefined {
    const past = this.#past.get(name);
    if (!past) return undefined;
    const { codec, samples } = past;
    let index = samples.length - 1;
    while (index > 0 && (samples[index] as Sample).tick > tick) index--;
    const from = samples[index] as Sample;
    const to = samples[index + 1];
    const between = from.value && to?.value && tick > from.tick;
    const value = between
      ? codec.mix(from.value as object, to.value as object, (tick - from.tick) / (to.tick - from.tick))
      : from.value;
    return value as G["components"][Name] | undefined;
  }
}
