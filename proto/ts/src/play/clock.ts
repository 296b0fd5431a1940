// Relates the local clock to the server's ticks. All times are given to it, in milliseconds.

interface Pong {
  roundTrip: number;
  /** The server's tick at local time 0. */
  offset: number;
}

const keptPongs = 8;
/** The milliseconds for which a render tick counts as what is on the screen. */
const longestPicture = 100;

export class Clock {
  readonly #ticksPerMs: number;
  readonly #frameTicks: number;
  #pongs: Pong[] = [];
  /** The tick of a frame that would have arrived at local time 0, smoothed; and by how much frames miss that. */
  #arrival: number | undefined;
  #jitter = 0;
  #newest: number;
  #rendered = -Infinity;
  #renderedAt = -Infinity;

  constructor(hz: number, frameHz: number, tick: number) {
    this.#ticksPerMs = hz / 1000;
    this.#frameTicks = hz / frameHz;
    this.#newest = tick;
  }

  get roundTrip(): number {
    return this.#pongs.at(-1)?.roundTrip ?? 0;
  }

  hearPong(sent: number, now: number, tick: number): void {
    this.#pongs.push({ roundTrip: now - sent, offset: tick - ((sent + now) / 2) * this.#ticksPerMs });
    if (this.#pongs.length > keptPongs) this.#pongs.shift();
  }

  hearFrame(now: number, tick: number, paused: boolean): void {
    this.#newest = tick;
    const offset = tick - now * this.#ticksPerMs;
    const error = offset - (this.#arrival ?? offset);
    if (paused || this.#arrival === undefined || Math.abs(error) > 500 * this.#ticksPerMs) {
      // The world stood still or jumped, so what was measured before says nothing of it now.
      if (paused || this.#arrival !== undefined)
        this.#pongs = this.#pongs.slice(-1).map((pong) => ({ ...pong, offset: NaN }));
      this.#arrival = paused ? undefined : offset;
      return;
    }
    this.#arrival += error / 16;
    this.#jitter += (Math.abs(error) - this.#jitter) / 16;
  }

  /** By the quickest recent ping, which had the least room to be lopsided. */
  serverTick(now: number): number {
    if (this.#arrival === undefined) return this.#newest;
    const [best] = this.#pongs.filter(({ offset }) => !Number.isNaN(offset)).sort((a, b) => a.roundTrip - b.roundTrip);
    return now * this.#ticksPerMs + (best?.offset ?? this.#arrival + (this.roundTrip / 2) * this.#ticksPerMs);
  }

  /** The tick to draw, which never goes back. */
  renderTick(now: number): number {
    this.#renderedAt = now;
    return this.#advance(now);
  }

  /** The tick that the player sees: the last that was drawn, or for a game that draws none, the one that would be. */
  seenTick(now: number): number {
    return now - this.#renderedAt < longestPicture ? this.#rendered : this.#advance(now);
  }

  /** Far enough behind the arriving frames that there is nearly always a later one to move towards. */
  #advance(now: number): number {
    const delay = 1.25 * this.#frameTicks + 3 * this.#jitter;
    const wanted = this.#arrival === undefined ? this.#newest : now * this.#ticksPerMs + this.#arrival - delay;
    this.#rendered = Math.min(Math.max(wanted, this.#rendered), this.#newest);
    return this.#rendered;
  }
}
