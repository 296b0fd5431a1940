// One websocket's life: JSON-RPC requests, their answers, and notifications.
import { decodeMessage, type Encoding, encodeMessage } from "./codec.js";
import { disconnected, TickwireError } from "./error.js";
import type { ErrorData } from "./protocol.js";

export interface Progress {
  done: number;
  total: number;
}

export interface CallOptions {
  /** Aborting asks the server to end a long request, which then fails with the kind "cancelled". */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface Request extends CallOptions {
  method: string;
  params: object;
  /** Called while the answer is being read, so before any message that came after it. */
  onResult?: (result: unknown) => void;
}

interface Message {
  id?: number | null;
  result?: unknown;
  error?: { code: number; message: string; data?: ErrorData };
  method?: string;
  params?: unknown;
}

interface Waiting {
  request: Request;
  resolve: (result: unknown) => void;
  reject: (error: TickwireError) => void;
}

export interface ConnectionHandlers {
  onOpen: () => void;
  onBytes: (count: number) => void;
  onNotification: (method: string, params: unknown) => void;
  onClose: (error: TickwireError) => void;
}

export class Connection {
  readonly #waiting = new Map<number, Waiting>();
  #lastId = 0;
  #closed: TickwireError | undefined;

  constructor(
    private readonly socket: WebSocket,
    private readonly encoding: Encoding,
    private readonly handlers: ConnectionHandlers,
  ) {
    let opened = false;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      opened = true;
      handlers.onOpen();
    };
    socket.onmessage = (event) => this.#read(event.data);
    socket.onerror = () => {}; // A close always follows; `ws` throws if nothing listens.
    socket.onclose = ({ code, reason }) => {
      const cause = opened ? `lost the connection (${reason || `code ${code}`}) to` : "cannot connect to";
      this.close(disconnected(`${cause} ${socket.url}`));
    };
  }

  request(request: Request): Promise<unknown> {
    return this.#send([request], false)[0] as Promise<unknown>;
  }

  batch(requests: Request[]): Promise<unknown>[] {
    return requests.length > 0 ? this.#send(requests, true) : [];
  }

  /** Fails every request that is still waiting. */
  close(error: TickwireError): void {
    if (this.#closed) return;
    this.#closed = error;
    this.socket.close();
    for (const waiting of this.#waiting.values()) waiting.reject(error);
    this.#waiting.clear();
    this.handlers.onClose(error);
  }

  #send(requests: Request[], inBatch: boolean): Promise<unknown>[] {
    if (this.#closed) return requests.map(() => Promise.reject(this.#closed));
    const firstId = this.#lastId + 1;
    this.#lastId += requests.length;
    const messages = requests.map(({ method, params }, at) => ({ jsonrpc: "2.0", id: firstId + at, method, params }));
    this.socket.send(encodeMessage(inBatch ? messages : messages[0], this.encoding));
    return requests.map((request, at) => this.#await(firstId + at, request));
  }

  async #await(id: number, request: Request): Promise<unknown> {
    const cancel = (): void => void this.request({ method: "rpc.cancel", params: { id } }).catch(() => {});
    if (request.signal?.aborted) cancel();
    request.signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => this.#waiting.set(id, { request, resolve, reject }));
    } finally {
      request.signal?.removeEventListener("abort", cancel);
    }
  }

  #read(frame: string | ArrayBuffer): void {
    if (this.#closed) return;
    this.handlers.onBytes(typeof frame === "string" ? frame.length : frame.byteLength);
    let messages: Message[];
    try {
      messages = [decodeMessage(frame) as Message | Message[]].flat();
    } catch (error) {
      this.close(disconnected(`the server sent a message that cannot be read: ${error}`));
      return;
    }
    for (const message of messages) {
      if (message.method === undefined) this.#settle(message);
      else if (message.method === "rpc.progress") {
        const { id, done, total } = message.params as Progress & { id: number };
        this.#waiting.get(id)?.request.onProgress?.({ done, total });
      } else this.handlers.onNotification(message.method, message.params);
    }
  }

  #settle({ id, result, error }: Message): void {
    const refusal = error && new TickwireError(error.message, error.data ?? { kind: "invalid" }, error.code);
    if (id === null || id === undefined) {
      // The server refused a whole message before reading its ids. Nothing says which one, and its requests would
      // wait for ever, so all fail with that reason and the client starts afresh.
      if (refusal) this.close(refusal);
      return;
    }
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (refusal) waiting?.reject(refusal);
    else {
      waiting?.request.onResult?.(result);
      waiting?.resolve(result);
    }
  }
}
