// The client: typed calls and streams over a connection that it replaces whenever it is lost.
import type { Encoding } from "./codec.js";
import { type CallOptions, Connection } from "./connection.js";
import { disconnected, TickwireError } from "./error.js";
import type { StreamData } from "./protocol.js";
import type { Method, ParamsOf, ResultOf, Topic, TopicParamsOf } from "./signatures.js";
import { loadWebSocket } from "./socket.js";
import { type Stream, type StreamHandlers, type Subscriber, Subscription } from "./stream.js";

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

/** "denied" waits for `authenticate`; "closed" is for good. */
export type Status = "connecting" | "open" | "reconnecting" | "denied" | "closed";

export interface ClientOptions {
  token?: string;
  /** "msgpack" by default. */
  encoding?: Encoding;
  /** Whether to connect again after losing the connection. True by default. */
  reconnect?: boolean;
  onStatus?: (status: Status, error?: TickwireError) => void;
}

/** The parameters may be left out when none is required. */
type CallArguments<M extends Method> =
  object extends ParamsOf<M>
    ? [params?: ParamsOf<M>, options?: CallOptions]
    : [params: ParamsOf<M>, options?: CallOptions];
type BatchEntry = { [M in Method]: readonly [M, ParamsOf<M>] }[Method];
type BatchResults<Entries extends readonly BatchEntry[]> = {
  -readonly [Index in keyof Entries]: ResultOf<Entries[Index][0]> | TickwireError;
};

/** Forms write a space as "+", but a token in base64 has real ones. */
function tokenIn(fragment: string): string | undefined {
  return new URLSearchParams(fragment.slice(1).replaceAll("+", "%2B")).get("token") ?? undefined;
}

export class Client {
  status: Status = "connecting";
  /** What the token allows. */
  role: "control" | "observe" = "control";
  /** Bytes received over all connections. */
  bytesReceived = 0;

  readonly #base: URL;
  readonly #streams = new Set<Subscriber>();
  #token: string | undefined;
  #connection: Connection | undefined;
  #retryMs = FIRST_RETRY_MS;
  #retryTimer: ReturnType<typeof setTimeout> | undefined;

  /** Starts to connect to the link that the server printed, and keeps trying. `connect` waits for the outcome. */
  constructor(
    url: string | URL,
    private readonly options: ClientOptions = {},
  ) {
    const link = new URL(String(url).replace(/^ws/, "http"));
    const folder = link.pathname.replace(/\/(ws|index\.html)?$/, "");
    this.#base = new URL(`${link.origin}${folder}/`);
    this.#token = options.token ?? tokenIn(link.hash);
    void this.#dial();
  }

  /** Rejects with a TickwireError. A call is never sent twice: one that loses its connection fails as "disconnected". */
  async call<M extends Method>(method: M, ...[params, options]: CallArguments<M>): Promise<ResultOf<M>> {
    return (await this.#ready().request({ method, params: params ?? {}, ...options })) as ResultOf<M>;
  }

  /** Runs requests with no tick in between. Each gives its result, or its error in that place. */
  async batch<const Entries extends readonly BatchEntry[]>(entries: Entries): Promise<BatchResults<Entries>> {
    const answers = this.#ready().batch(entries.map(([method, params]) => ({ method, params })));
    return (await Promise.all(answers.map((answer) => answer.catch((error) => error)))) as BatchResults<Entries>;
  }

  /** Opens a stream, now or once connected, and again after every reconnection. */
  stream<T extends Topic>(topic: T, params: TopicParamsOf<T>, handlers: StreamHandlers<T> = {}): Stream<T> {
    const stream: Subscription<T> = new Subscription(topic, params, handlers, () => this.#streams.delete(stream));
    this.#streams.add(stream);
    if (this.status === "open") stream.open(this.#ready());
    else if (this.status === "closed") stream.end(disconnected("the client is closed"));
    return stream;
  }

  /** Downloads the kept history as a world file. */
  async recording(): Promise<Blob> {
    const headers = this.#token === undefined ? undefined : { Authorization: `Bearer ${this.#token}` };
    const response = await fetch(new URL("recording", this.#base), { headers });
    if (response.ok) return response.blob();
    throw new TickwireError(`no recording (${response.status}): ${await response.text()}`, { kind: "unavailable" });
  }

  /** Connects again with another token. */
  authenticate(token: string): void {
    if (this.status === "closed") return;
    this.#token = token;
    this.#drop("connecting", disconnected("connecting again with another token"));
    void this.#dial();
  }

  /** Gives up on a connection that has gone silent, as if it had been lost. */
  abandonConnection(): void {
    this.#connection?.close(disconnected("the server went silent"));
  }

  close(): void {
    if (this.status !== "closed") this.#drop("closed", disconnected("the client is closed"));
  }

  #ready(): Connection {
    if (this.status === "open" && this.#connection) return this.#connection;
    throw disconnected(`not connected to ${this.#base} (${this.status})`);
  }

  async #dial(): Promise<void> {
    const Socket = await loadWebSocket();
    if (this.status === "closed" || this.#connection) return;
    const socket = new Socket(`${this.#base.href.replace(/^http/, "ws")}ws`, "tickwire.v1");
    const connection: Connection = new Connection(socket, this.options.encoding ?? "msgpack", {
      onOpen: () => void this.#greet(connection),
      onBytes: (count) => {
        this.bytesReceived += count;
      },
      onNotification: (method, params) => this.#route(method, params),
      onClose: (error) => {
        if (this.#connection === connection) this.#lose(error);
      },
    });
    this.#connection = connection;
  }

  async #greet(connection: Connection): Promise<void> {
    const token = this.#token;
    try {
      if (token === undefined) {
        // Finds out whether a token is needed. The network thread answers this one, even while a system hangs.
        await connection.request({ method: "rpc.cancel", params: { id: 0 } });
      } else {
        const answer = await connection.request({ method: "session.auth", params: { token } });
        this.role = (answer as ResultOf<"session.auth">).role;
      }
    } catch (error) {
      connection.close(error as TickwireError);
    }
    if (this.#connection !== connection) return;
    this.#retryMs = FIRST_RETRY_MS;
    this.status = "open";
    for (const stream of this.#streams) stream.open(connection);
    this.options.onStatus?.("open");
  }

  #route(method: string, params: unknown): void {
    const { stream: id, reason } = params as { stream: number; reason: string };
    const stream = [...this.#streams].find((candidate) => candidate.id === id);
    if (method === "stream.data") stream?.receive(params as StreamData<unknown>);
    else if (method === "stream.end") stream?.end(new TickwireError(reason, { kind: "ended" }));
  }

  #lose(error: TickwireError): void {
    const retry = this.options.reconnect === false ? "closed" : "reconnecting";
    this.#drop(error.kind === "denied" ? "denied" : retry, error);
    if (this.status !== "reconnecting") return;
    this.#retryTimer = setTimeout(() => void this.#dial(), this.#retryMs * (1 + Math.random() / 4));
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }

  /** Leaves the present connection, if there is one, for a status other than "open". */
  #drop(status: Status, error: TickwireError): void {
    const connection = this.#connection;
    this.#connection = undefined;
    this.status = status;
    clearTimeout(this.#retryTimer);
    connection?.close(error);
    for (const stream of [...this.#streams]) {
      stream.detach(error);
      if (status === "closed") stream.end(error);
    }
    this.options.onStatus?.(status, error);
  }
}

/** Connects to the link that the server printed. Rejects if that first attempt fails or the token is refused. */
export function connect(url: string | URL, options: ClientOptions = {}): Promise<Client> {
  return new Promise((resolve, reject) => {
    let settled = false;
    const client: Client = new Client(url, {
      ...options,
      onStatus: (status, error) => {
        options.onStatus?.(status, error);
        if (settled) return;
        settled = true;
        if (status === "open") return resolve(client);
        client.close();
        reject(error);
      },
    });
  });
}
