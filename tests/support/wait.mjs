// Waiting for a condition, never for a fixed time.
import { setTimeout as sleep } from "node:timers/promises";

/** How long anything may take before a test fails. Generous, since machines are busy. */
export const PATIENCE_MS = 30_000;

/** Calls `check` until it returns something truthy, and returns that. */
export async function until(check, what = check.toString(), patience = PATIENCE_MS) {
  const deadline = Date.now() + patience;
  for (let pause = 1; ; pause = Math.min(pause * 2, 25)) {
    const found = await check();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(pause);
  }
}

/** `promise`, or a failure that names `what` if it takes too long. */
export function inTime(promise, what, patience = PATIENCE_MS) {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`timed out waiting for ${what}`)), patience);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Things that arrive over time: all of them in `messages`, and each in turn from `next`. */
export class Arrivals {
  messages = [];
  #taken = 0;
  #waiting = [];
  #ended = null;

  add(message) {
    this.messages.push(message);
    for (const wake of this.#waiting.splice(0)) wake();
  }

  end(reason) {
    this.#ended ??= reason;
    for (const wake of this.#waiting.splice(0)) wake();
  }

  /** The next one not yet taken that passes `accept`; those before it are passed over. */
  next(accept = () => true) {
    const search = async () => {
      for (;;) {
        while (this.#taken < this.messages.length) {
          const message = this.messages[this.#taken++];
          if (accept(message)) return message;
        }
        if (this.#ended !== null) throw new Error(`no more messages: ${this.#ended}`);
        await new Promise((wake) => this.#waiting.push(wake));
      }
    };
    return inTime(search(), `a message with ${accept}`);
  }
}
