// Listeners by name.

type Listener = (...values: never[]) => void;

/** Runs a game's own code. What it throws is reported as uncaught, and does not break off the frame. */
export function guarded(run: () => void): void {
  try {
    run();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

export class Listeners {
  readonly #byName = new Map<string, Set<Listener>>();

  /** Returns a function that removes it again. */
  add(name: string, listener: Listener): () => void {
    const listeners = this.#byName.get(name) ?? new Set();
    this.#byName.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  call(name: string, ...values: unknown[]): void {
    for (const listener of this.#byName.get(name) ?? []) guarded(() => listener(...(values as never[])));
  }
}
