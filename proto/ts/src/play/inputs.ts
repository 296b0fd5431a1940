// Asks the game for one input a tick, sends it, and remembers it until a frame accounts for it.
import { kinds, type Type } from "./protocol.js";
import { RowCodec, viewOf } from "./rows.js";

/** After a stall, such as that of a hidden tab, no more than these are made up for. */
const longestBurst = 6;
/** With this many seconds of inputs unanswered the server is not listening, and prediction stops running ahead. */
const longestWait = 2;

export interface InputHandlers<Input> {
  send: (message: unknown[]) => void;
  /** The tick that the player sees, for a server that asks. */
  seenTick: () => number | undefined;
  /** Gets each input as the server will read it, quantised. */
  onSent: (input: Input) => void;
}

export class Inputs<Input extends object> {
  sample: (() => Partial<Input>) | undefined;
  #codec: RowCodec | undefined;
  #unanswered: { sequence: number; input: Input }[] = [];
  #sequence = 0;
  #hz = 0;
  #sentAt = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly handlers: InputHandlers<Input>) {}

  get unanswered(): Input[] {
    return this.#unanswered.map(({ input }) => input);
  }

  reset(type: Type | null, hz: number): void {
    this.run(false);
    this.#codec = type ? new RowCodec(type) : undefined;
    this.#unanswered = [];
    this.#hz = hz;
  }

  run(running: boolean): void {
    if (!running) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    } else if (this.#timer === undefined && this.#codec) {
      this.#sentAt = performance.now();
      this.#timer = setInterval(() => this.sendDue(performance.now()), 500 / this.#hz);
    }
  }

  answer(sequence: number): void {
    this.#unanswered = this.#unanswered.filter((sent) => sent.sequence > sequence);
  }

  /** Sends the inputs whose time has come. Returns how much of a tick has passed since the last. */
  sendDue(now: number): number {
    const codec = this.#codec;
    if (this.#timer === undefined || !codec) return 1;
    const period = 1000 / this.#hz;
    this.#sentAt = Math.max(this.#sentAt, now - longestBurst * period);
    while (now - this.#sentAt >= period) {
      this.#sentAt += period;
      if (!this.sample || this.#unanswered.length >= longestWait * this.#hz) continue;
      const row = codec.write(this.sample());
      const input = codec.read(viewOf(row)) as Input;
      this.#unanswered.push({ sequence: ++this.#sequence, input });
      const seen = this.handlers.seenTick();
      this.handlers.send([kinds.input, this.#sequence, row, ...(seen === undefined ? [] : [seen])]);
      this.handlers.onSent(input);
    }
    return (now - this.#sentAt) / period;
  }
}
