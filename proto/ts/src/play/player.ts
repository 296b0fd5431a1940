// A player in a game: the one object that a game's client talks to.
import { disconnected, TickwireError } from "../error.js";
import { Clock } from "./clock.js";
import { Commands } from "./commands.js";
import type { ComponentName, Entity } from "./entity.js";
import { Inputs } from "./inputs.js";
import { type JoinOptions, Link } from "./link.js";
import { guarded, Listeners } from "./listeners.js";
import { type Numbers, type Prediction, type PredictionRules, Predictor } from "./prediction.js";
import { type AnyGame, type Frame, type Game, kinds, readFrame, type Welcome } from "./protocol.js";
import { type Changes, type Departure, Replica } from "./replica.js";
import { RowCodec, viewOf } from "./rows.js";

/** While "stalled" the socket is open, but nothing comes: a system hangs, the server is stopped, or the network fails. */
export type PlayerStatus = "joining" | "playing" | "paused" | "stalled" | "reconnecting" | "closed";

/** A frame is applied whole, and then announced in this order, with the game's events before `frame`. */
export interface PlayerListeners<G extends Game> {
  /** On joining, on each reconnection, and when the world is reloaded or resumed from its past. */
  welcome: (welcome: Welcome) => void;
  leave: (entity: Entity<G>, why: Departure) => void;
  enter: (entity: Entity<G>) => void;
  /** A component of an entity that was in view already was set, added or removed. */
  change: (entity: Entity<G>, component: ComponentName<G>) => void;
  frame: (tick: number) => void;
  /** `error` says why, for "reconnecting" and "closed". Its `kind` is the server's reason, such as "replaced". */
  status: (status: PlayerStatus, error?: TickwireError) => void;
}

type AnyPredictor<Input> = Pick<Predictor<Record<string, number>, Input>, "advance" | "reconcile">;

export class Player<G extends Game = AnyGame> {
  /** Settles with the first frame, or with the reason why there will be none. */
  readonly ready: Promise<void>;
  readonly #listeners = new Listeners();
  readonly #eventListeners = new Listeners();
  readonly #replica = new Replica<G>();
  readonly #commands = new Commands((message) => this.#link.send(message));
  readonly #predictors: AnyPredictor<G["input"]>[] = [];
  readonly #inputs = new Inputs<G["input"]>({
    send: (message) => this.#link.send(message),
    seenTick: () => (this.#welcome?.rewind ? this.#clock.seenTick(performance.now()) : undefined),
    onSent: (input) => {
      for (const predictor of this.#predictors) predictor.advance(input, this.#dt);
    },
  });
  readonly #link: Link;
  #clock = new Clock(60, 20, 0);
  #events: RowCodec[] = [];
  #dt = 0;
  #paused = false;
  #welcome: Welcome | undefined;
  #status: PlayerStatus = "joining";

  /** Starts to join the game at a server's play link. Add listeners now to hear of the first entities. */
  constructor(url: string | URL, options: JoinOptions<G> = {}) {
    this.#link = new Link(url, options, {
      onMessage: (message) => this.#hear(message),
      onDrop: (error, retrying) => this.#goOffline(retrying ? "reconnecting" : "closed", error),
      onStall: () => {
        if (this.#status === "playing" || this.#status === "paused") this.#setStatus("stalled");
      },
      roundTrip: () => this.roundTrip,
    });
    this.ready = new Promise((resolve, reject) => {
      this.on("status", (status, error) => {
        if (status === "closed") reject(error);
        else if (status !== "reconnecting") resolve();
      });
    });
    this.ready.catch(() => {}); // A game may listen to the status instead.
  }

  get status(): PlayerStatus {
    return this.#status;
  }

  /** The latest: the player's name, the rates, the schema and the token to resume with. */
  get welcome(): Welcome | undefined {
    return this.#welcome;
  }

  /** Those in view, by id, as of the latest frame. */
  get entities(): ReadonlyMap<number, Entity<G>> {
    return this.#replica.entities;
  }

  /** The entity at the centre of the view. */
  get avatar(): Entity<G> | undefined {
    return this.#replica.entities.get(this.#replica.avatar);
  }

  /** That of the latest frame. */
  get tick(): number {
    return this.#replica.tick;
  }

  /** In milliseconds; 0 until it is measured. */
  get roundTrip(): number {
    return this.#clock.roundTrip;
  }

  get bytesReceived(): number {
    return this.#link.bytesReceived;
  }

  /** An estimate of the server's tick at this moment, with its fraction. */
  serverTick(): number {
    return this.#clock.serverTick(performance.now());
  }

  /** The tick to draw now: a little behind the latest frame, and further when frames come unevenly. */
  renderTick(): number {
    return this.#clock.renderTick(performance.now());
  }

  /** Those that were in view at a tick of the last second. */
  entitiesAt(tick: number): Entity<G>[] {
    return this.#replica.entitiesAt(tick);
  }

  /** Returns a function that removes the listener. */
  on<Name extends keyof PlayerListeners<G>>(name: Name, listener: PlayerListeners<G>[Name]): () => void {
    return this.#listeners.add(name, listener);
  }

  /** Listens to one of the game's own events. Returns a function that removes the listener. */
  onEvent<Name extends keyof G["events"] & string>(
    name: Name,
    listener: (event: G["events"][Name], tick: number) => void,
  ): () => void {
    return this.#eventListeners.add(name, listener);
  }

  /** From now on `sample` is asked for an input once a tick, while the world runs. Fields that it leaves out are zero. */
  drive(sample: (() => Partial<G["input"]>) | undefined): void {
    this.#inputs.sample = sample;
  }

  /** Keeps a state ahead of the server by the inputs that are on their way. */
  predict<State extends Numbers<State>>(rules: PredictionRules<State, G["input"]>): Prediction<State> {
    const predictor = new Predictor(rules);
    this.#predictors.push(predictor);
    predictor.reconcile(this.#inputs.unanswered, this.#dt, performance.now());
    return {
      get state() {
        return predictor.state;
      },
      view: () => {
        const now = performance.now();
        return predictor.view(this.#inputs.sendDue(now), now);
      },
    };
  }

  /** Resolves once the command has run, which it does once at most. A refusal by the game has the kind "refused". */
  command<Name extends keyof G["commands"] & string>(
    name: Name,
    values: Partial<G["commands"][Name]> = {},
  ): Promise<void> {
    if (this.#status === "closed") return Promise.reject(disconnected("the player is no longer in the game"));
    return this.#commands.run(name, values);
  }

  /** Ends the player's game. */
  leave(): void {
    this.#link.send([kinds.leave]);
    this.#end(new TickwireError("the player left", { kind: "left" }));
  }

  /** Only hangs up: the server keeps the player for its grace period. */
  close(): void {
    this.#end(disconnected("the connection was closed"));
  }

  #end(error: TickwireError): void {
    this.#link.close();
    this.#goOffline("closed", error);
  }

  #goOffline(status: PlayerStatus, error: TickwireError): void {
    this.#commands.suspend();
    if (status === "closed") this.#commands.failAll(error);
    this.#setStatus(status, error);
  }

  #setStatus(status: PlayerStatus, error?: TickwireError): void {
    if (this.#status === "closed") return;
    this.#inputs.run(status === "playing" || (status === "stalled" && !this.#paused));
    if (status === this.#status) return;
    this.#status = status;
    this.#listeners.call("status", status, error);
  }

  #hear(message: unknown[]): void {
    if (message[0] === kinds.welcome) this.#hearWelcome(message[1] as Welcome);
    else if (message[0] === kinds.frame) this.#hearFrame(readFrame(message));
    else if (message[0] === kinds.pong) this.#hearPong(message[1] as number, message[2] as number);
  }

  #hearPong(sent: number, tick: number): void {
    this.#clock.hearPong(sent, performance.now(), tick);
    if (this.#status === "stalled" && this.#paused) this.#setStatus("paused");
  }

  #hearWelcome(welcome: Welcome): void {
    this.#welcome = welcome;
    this.#dt = 1 / welcome.hz;
    this.#clock = new Clock(welcome.hz, welcome.frame_hz, welcome.tick);
    this.#events = welcome.schema.events.map((type) => new RowCodec(type));
    this.#inputs.reset(welcome.schema.input, welcome.hz);
    this.#commands.resume(welcome);
    const changes = this.#replica.reset(welcome);
    this.#listeners.call("welcome", welcome);
    this.#announce(changes);
  }

  #hearFrame(frame: Frame): void {
    const now = performance.now();
    const events = frame.events.map(([index, tick, row]) => {
      const codec = this.#events[index];
      if (row.length !== codec?.sizeAt(viewOf(row), 0)) throw new Error(`event ${index} does not fit the schema`);
      return { name: codec.name, values: codec.read(viewOf(row)), tick };
    });
    const changes = this.#replica.apply(frame);
    this.#clock.hearFrame(now, frame.tick, frame.paused);
    this.#paused = frame.paused;
    this.#inputs.answer(frame.input);
    for (const predictor of this.#predictors)
      guarded(() => predictor.reconcile(this.#inputs.unanswered, this.#dt, now));

    this.#announce(changes);
    for (const { name, values, tick } of events) this.#eventListeners.call(name, values, tick);
    for (const [id, error] of frame.results) this.#commands.settle(id, error);
    this.#listeners.call("frame", frame.tick);
    this.#setStatus(frame.paused ? "paused" : "playing");
  }

  #announce({ left, entered, changed }: Changes<G>): void {
    for (const [entity, why] of left) this.#listeners.call("leave", entity, why);
    for (const entity of entered) this.#listeners.call("enter", entity);
    for (const [entity, component] of changed) this.#listeners.call("change", entity, component);
  }
}

/** Joins the game at a server's play link, and resolves once the first frame is in. */
export async function join<G extends Game = AnyGame>(url: string | URL, options?: JoinOptions<G>): Promise<Player<G>> {
  const player = new Player<G>(url, options);
  await player.ready;
  return player;
}
