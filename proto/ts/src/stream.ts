// A stream and its mirror. It outlives connections: the client opens it again on each new one.
import type { Connection } from "./connection.js";
import type { TickwireError } from "./error.js";
import { applyMessage, type StateOf } from "./mirrors.js";
import type { StreamData } from "./protocol.js";
import type { DataOf, Topic, TopicParamsOf } from "./signatures.js";

export interface StreamHandlers<T extends Topic> {
  /** Called after each whole update. `reset` says that it replaced the state, as after a reconnection. */
  onUpdate?: (state: StateOf<T>, update: { tick: number; reset: boolean }) => void;
  /** For a `dated` stream: called after each update, and when the world has moved on and the state still holds. */
  onMoment?: (moment: { epoch: number; tick: number; version: number; edits: number }) => void;
  /** Called once if the server refuses or ends the stream, or the client closes for good. */
  onEnd?: (error: TickwireError) => void;
}

export interface Stream<T extends Topic> {
  /** The mirror: what the matching request would return. Undefined until the first update. */
  readonly state: StateOf<T> | undefined;
  /** The tick of the last update. */
  readonly tick: number;
  /** Resolves with the state as soon as there is one that passes the test. Rejects if the stream ends first. */
  until(test?: (state: StateOf<T>) => boolean): Promise<StateOf<T>>;
  close(): void;
}

/** What the client needs of a stream, whatever its topic. */
export interface Subscriber {
  /** The server's id for it on the present connection. */
  readonly id: number | undefined;
  open(connection: Connection): void;
  detach(error: TickwireError): void;
  receive(message: StreamData<unknown>): void;
  end(error: TickwireError): void;
}

export class Subscription<T extends Topic> implements Stream<T>, Subscriber {
  state: StateOf<T> | undefined;
  tick = 0;
  id: number | undefined;
  #connection: Connection | undefined;
  #parts: StreamData<unknown>[] = [];
  #ended: Error | undefined;
  readonly #waiters = new Set<() => void>();

  constructor(
    private readonly topic: T,
    private readonly params: TopicParamsOf<T>,
    private readonly handlers: StreamHandlers<T>,
    private readonly forget: () => void,
  ) {}

  until(test: (state: StateOf<T>) => boolean = () => true): Promise<StateOf<T>> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        try {
          if (this.state !== undefined && test(this.state)) resolve(this.state);
          else if (this.#ended) reject(this.#ended);
          else return;
        } catch (error) {
          reject(error);
        }
        this.#waiters.delete(check);
      };
      this.#waiters.add(check);
      check();
    });
  }

  close(): void {
    if (this.#ended) return;
    this.#closeOnServer();
    this.#finish(new Error(`the ${this.topic} stream was closed`));
  }

  open(connection: Connection): void {
    this.#connection = connection;
    const onResult = (result: unknown): void => {
      this.id = (result as { stream: number }).stream;
      if (this.#ended) this.#closeOnServer();
    };
    connection
      .request({ method: "stream.open", params: { ...this.params, topic: this.topic }, onResult })
      .catch((error: TickwireError) => {
        if (this.#connection === connection) this.end(error);
      });
  }

  detach(error: TickwireError): void {
    this.#connection = undefined;
    this.id = undefined;
    this.#parts = [];
    // On another connection, the same number could name another past world.
    if (this.params.world) this.end(error);
  }

  receive(message: StreamData<unknown>): void {
    if (!message.same) this.#gather(message);
    const { epoch, tick, version = 0, edits = 0, more } = message;
    if (epoch !== undefined && !more) this.handlers.onMoment?.({ epoch, tick, version, edits });
  }

  #gather(message: StreamData<unknown>): void {
    if (message.reset) this.#parts = [];
    this.#parts.push(message);
    if (message.more) return;
    const parts = this.#parts.splice(0);
    const reset = parts[0]?.reset === true;
    let state = reset ? undefined : this.state;
    for (const part of parts) state = applyMessage(this.topic, state, part.data as DataOf<T>);
    this.state = state;
    this.tick = message.tick;
    for (const check of this.#waiters) check();
    this.handlers.onUpdate?.(state as StateOf<T>, { tick: message.tick, reset });
  }

  end(error: TickwireError): void {
    if (this.#ended) return;
    this.#finish(error);
    this.handlers.onEnd?.(error);
  }

  #closeOnServer(): void {
    if (this.id === undefined) return;
    // It fails only if the stream or the connection is gone already.
    this.#connection?.request({ method: "stream.close", params: { stream: this.id } }).catch(() => {});
  }

  #finish(reason: Error): void {
    this.#ended = reason;
    this.forget();
    for (const check of this.#waiters) check();
  }
}
