// Keeps a player connected: one socket after another, each with its hello and its pings.
import { decode, encode } from "@msgpack/msgpack";
import { disconnected, TickwireError } from "../error.js";
import { loadWebSocket } from "../socket.js";
import { socketUrl } from "./address.js";
import { checkTypes, type GameTypes } from "./game-types.js";
import { type Frame, type Game, kinds, readFrame, subprotocol, type Welcome } from "./protocol.js";

export interface JoinOptions<G extends Game = never> {
  /** From the file that `tickwire types` writes. A welcome that differs from them in more than additions is a "mismatch". */
  types?: GameTypes<G>;
  /** From the game's own service. Tickets expire, so give a function to have a new one fetched for each connection. */
  ticket?: string | (() => string | Promise<string>);
  /** The token from an earlier welcome. */
  resume?: string;
  /** Whether to connect again when the connection is lost. Default: true. */
  reconnect?: boolean;
}

export interface LinkHandlers {
  /** A welcome, a frame or a pong. Throwing drops the connection. */
  onMessage: (message: unknown[]) => void;
  onDrop: (error: TickwireError, retrying: boolean) => void;
  /** The frames have stopped, or while paused the pongs. It is said again each second. */
  onStall: () => void;
  /** The last measurement, in milliseconds. */
  roundTrip: () => number;
}

const framesBetweenPings = 16;
const pingInterval = 1000;
/** The pings, or the seconds before a welcome, that may go unanswered. */
const patience = 10;
/** The beats that make a stall. */
const stallBeats = 2;
const firstDelay = 100;
const longestDelay = 5000;

export class Link {
  bytesReceived = 0;
  readonly #url: string;
  #resume: string | undefined;
  #socket: WebSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #welcomed = false;
  #everWelcomed = false;
  #closed = false;
  #frames = 0;
  #silence = 0;
  /** The beats that are left until the next frame is overdue. */
  #beatsForFrame = Infinity;
  #framePeriod = 0;
  #failures = 0;

  constructor(
    url: string | URL,
    private readonly options: JoinOptions<Game>,
    private readonly handlers: LinkHandlers,
  ) {
    this.#url = socketUrl(url);
    this.#resume = options.resume;
    void this.#connect();
  }

  send(message: unknown[]): void {
    if (this.#welcomed) this.#socket?.send(encode(message));
  }

  close(): void {
    this.#closed = true;
    this.#hangUp();
  }

  async #connect(): Promise<void> {
    try {
      const { ticket } = this.options;
      const [Socket, signed] = await Promise.all([loadWebSocket(), typeof ticket === "function" ? ticket() : ticket]);
      if (!this.#closed) this.#adopt(new Socket(this.#url, subprotocol), signed);
    } catch (error) {
      this.#drop(disconnected(`cannot connect to ${this.#url}: ${error}`), true);
    }
  }

  #adopt(socket: WebSocket, ticket: string | undefined): void {
    this.#socket = socket;
    this.#frames = 0;
    this.#silence = 0;
    this.#scheduleBeat();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(encode([kinds.hello, ticket ?? null, this.#resume ?? null]));
    socket.onmessage = ({ data }) => this.#read(data);
    socket.onerror = () => {}; // A close always follows; `ws` throws if nothing listens.
    socket.onclose = () => {
      this.#drop(disconnected(`${this.#welcomed ? "lost the connection" : "cannot connect"} to ${this.#url}`), true);
    };
  }

  #read(data: ArrayBuffer): void {
    this.bytesReceived += data.byteLength;
    this.#silence = 0;
    try {
      const message = decode(data) as unknown[];
      if (message[0] === kinds.bye) {
        this.#hearBye(message as [number, string, string, boolean]);
        return;
      }
      if (message[0] === kinds.welcome) this.#hearWelcome(message[1] as Welcome);
      if (message[0] === kinds.frame) this.#hearFrame(readFrame(message));
      this.handlers.onMessage(message);
    } catch (error) {
      const unreadable = disconnected(`the server sent a message that cannot be read: ${error}`);
      this.#drop(error instanceof TickwireError ? error : unreadable, false);
    }
  }

  #hearWelcome({ resume, schema, frame_hz }: Welcome): void {
    if (this.options.types) checkTypes(this.options.types, schema);
    this.#resume = resume;
    this.#framePeriod = 1000 / frame_hz;
    this.#welcomed = true;
    this.#everWelcomed = true;
    this.#ping();
  }

  #hearFrame({ paused }: Frame): void {
    this.#beatsForFrame = paused ? Infinity : stallBeats + Math.floor(this.#framePeriod / pingInterval);
    if (++this.#frames % framesBetweenPings !== 0) return;
    this.#failures = 0;
    this.#ping();
  }

  #hearBye([, reason, text, retry]: [number, string, string, boolean]): void {
    if (reason === "bad_resume" && this.#resume) {
      this.#resume = undefined;
      this.#hangUp();
      void this.#connect();
    } else {
      this.#drop(new TickwireError(text, { kind: reason }), retry);
    }
  }

  #ping(): void {
    this.send([kinds.ping, performance.now(), this.#frames, Math.round(this.handlers.roundTrip() * 1000)]);
    this.#scheduleBeat();
  }

  /** Counts beats and not time, since a page that was frozen has heard nothing through no fault of the server's. */
  #scheduleBeat(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#beat(), pingInterval);
  }

  #beat(): void {
    if (++this.#silence > patience) {
      this.#drop(disconnected(`${this.#url} does not answer`), true);
      return;
    }
    this.#ping();
    if (--this.#beatsForFrame <= 0 || this.#silence >= stallBeats) this.handlers.onStall();
  }

  #hangUp(): void {
    clearTimeout(this.#timer);
    this.#welcomed = false;
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  /** A first connection that fails is not tried again: whoever joins should hear of a wrong address at once. */
  #drop(error: TickwireError, retry: boolean): void {
    if (this.#closed) return;
    this.#hangUp();
    this.#closed = !(retry && this.#everWelcomed && this.options.reconnect !== false);
    if (!this.#closed) {
      // The jitter keeps the players of a restarted server from all coming back at once.
      const delay = Math.min(firstDelay * 2 ** this.#failures++, longestDelay) * (0.5 + Math.random() / 2);
      this.#timer = setTimeout(() => void this.#connect(), delay);
    }
    this.handlers.onDrop(error, !this.#closed);
  }
}
