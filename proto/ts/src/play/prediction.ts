// Runs the player's own entity ahead of the server, by replaying the inputs that the server has not yet answered.
import { shortestWay } from "./blend.js";

/** What is predicted, such as `{ x, y, vx, vy }`. */
export type Numbers<State> = Record<keyof State, number>;

export interface PredictionRules<State extends Numbers<State>, Input> {
  /** The state in the latest frame, or undefined while there is nothing to predict. */
  read: () => State | undefined;
  /** One tick of the game's own rules. It returns a new state, and has no other effect. */
  step: (state: State, input: Input, dt: number) => State;
  /** A correction larger than this in any field is shown at once. Smaller ones are blended in. Default: none is. */
  snap?: number;
  /** For each field that is an angle, how much there is in a turn: `{ heading: 360 }`. It takes the short way. */
  turns?: Partial<Record<keyof State, number>>;
}

export interface Prediction<State> {
  /** After every input sent so far. */
  readonly state: State | undefined;
  /** The same for drawing: smooth between ticks, and across corrections. */
  view(): State | undefined;
}

/** The milliseconds in which half of a correction is blended in. */
const halfLife = 70;

function combine<State extends Numbers<State>>(shape: State, valueAt: (key: keyof State) => number): State {
  const keys = Object.keys(shape) as (keyof State)[];
  return Object.fromEntries(keys.map((key) => [key, valueAt(key)])) as State;
}

export class Predictor<State extends Numbers<State>, Input> {
  state: State | undefined;
  #previous: State | undefined;
  /** What is added to the state so that the last correction made no jump, and when that was. */
  #error: State | undefined;
  #correctedAt = 0;

  constructor(private readonly rules: PredictionRules<State, Input>) {}

  advance(input: Input, dt: number): void {
    this.#previous = this.state;
    this.state &&= this.rules.step(this.state, input, dt);
  }

  reconcile(unanswered: Input[], dt: number, now: number): void {
    const expected = this.state;
    const previous = this.#previous;
    this.state = this.rules.read();
    for (const input of unanswered) this.advance(input, dt);
    const actual = this.state;

    const miss = expected && actual && combine(actual, (key) => this.#change(actual, expected, key));
    const snap = this.rules.snap ?? Infinity;
    if (!miss || !previous || !Object.values<number>(miss).every((amount) => Math.abs(amount) <= snap)) {
      this.#previous = actual;
      this.#error = undefined;
      return;
    }
    this.#previous = combine(miss, (key) => previous[key] - miss[key]);
    this.#error = combine(miss, (key) => miss[key] + this.#errorAt(key, now));
    this.#correctedAt = now;
  }

  /** `fraction` is how much of a tick has passed since the last input. */
  view(fraction: number, now: number): State | undefined {
    const { state } = this;
    const previous = this.#previous;
    if (!state || !previous) return state;
    return combine(
      state,
      (key) => previous[key] + this.#change(previous, state, key) * fraction + this.#errorAt(key, now),
    );
  }

  #change(from: State, to: State, key: keyof State): number {
    return shortestWay(to[key] - from[key], this.rules.turns?.[key]);
  }

  #errorAt(key: keyof State, now: number): number {
    return (this.#error?.[key] ?? 0) * 0.5 ** ((now - this.#correctedAt) / halfLife);
  }
}
