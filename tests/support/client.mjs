// A plain client of the inspection protocol. It shares no code with the TypeScript client, so that tests see the wire.
import { decode, encode } from "@msgpack/msgpack";
import WebSocket from "ws";
import { Arrivals, inTime } from "./wait.mjs";

export const ENCODINGS = ["json", "msgpack"];

export class RpcError extends Error {
  constructor({ code, message, data }) {
    super(message);
    Object.assign(this, { code, data, kind: data?.kind });
  }
}

/** A stream's `stream.data` parameters as they arrive. `ended` is the reason, if the server ends it. */
class Stream extends Arrivals {
  ended = null;

  constructor(client, id) {
    super();
    this.id = id;
    this.close = () => client.call("stream.close", { stream: id });
  }
}

export class Client {
  /** Whatever is neither an awaited reply nor a stream's: progress, and errors with a null id. */
  others = new Arrivals();
  #lastId = 0;
  #pending = new Map();
  #streams = new Map();

  constructor(socket, encoding) {
    this.socket = socket;
    this.encoding = encoding;
    socket.on("message", (bytes, binary) => this.#receive(binary ? decode(bytes) : JSON.parse(bytes.toString())));
    /** Resolves to the close frame's code and reason. */
    this.closed = new Promise((resolve) =>
      socket.on("close", (code, reason) => resolve({ code, reason: `${reason}` })),
    );
    this.closed.then(({ code, reason }) => {
      const why = `the socket closed with ${code} ${reason}`;
      for (const { reject } of this.#pending.values()) reject(new Error(why));
      for (const arrivals of [this.others, ...this.#streams.values()]) arrivals.end(why);
    });
  }

  #receive(message) {
    const id = Array.isArray(message) ? message[0].id : message.id;
    if (this.#pending.has(id)) {
      this.#pending.get(id).resolve(message);
      this.#pending.delete(id);
    } else if (message.method === "stream.data") {
      this.#streamOf(message.params.stream).add(message.params);
    } else if (message.method === "stream.end") {
      const stream = this.#streamOf(message.params.stream);
      stream.ended = message.params.reason;
      stream.end(stream.ended);
    } else {
      this.others.add(message);
    }
  }

  #streamOf(id) {
    if (!this.#streams.has(id)) this.#streams.set(id, new Stream(this, id));
    return this.#streams.get(id);
  }

  /** A request with a fresh id, for `exchange`. */
  request(method, params) {
    return { jsonrpc: "2.0", id: ++this.#lastId, method, ...(params === undefined ? {} : { params }) };
  }

  /** Sends any value in this client's encoding. */
  send(message) {
    this.socket.send(this.encoding === "json" ? JSON.stringify(message) : encode(message, { ignoreUndefined: true }));
  }

  /** Sends a request or a batch, and resolves to the whole response. */
  exchange(message) {
    const first = Array.isArray(message) ? message[0] : message;
    if (this.socket.readyState !== WebSocket.OPEN) return Promise.reject(new Error("the socket is closed"));
    const response = new Promise((resolve, reject) => this.#pending.set(first.id, { resolve, reject }));
    this.send(message);
    return inTime(response, `the reply to ${first.method}`);
  }

  /** The result; an error is thrown as an RpcError. */
  async call(method, params) {
    const response = await this.exchange(this.request(method, params));
    if (response.error) throw new RpcError(response.error);
    return response.result;
  }

  /** The RpcError of a call that must fail. */
  async fail(method, params) {
    const response = await this.exchange(this.request(method, params));
    if (!response.error) throw new Error(`${method} should have failed, but gave ${JSON.stringify(response.result)}`);
    return new RpcError(response.error);
  }

  /** Sends [method, params] pairs as one batch, and resolves to the responses, each with `result` or `error`. */
  batch(calls) {
    return this.exchange(calls.map(([method, params]) => this.request(method, params)));
  }

  async stream(topic, params = {}) {
    return this.#streamOf((await this.call("stream.open", { topic, ...params })).stream);
  }

  close() {
    this.socket.terminate();
    return this.closed;
  }
}

/**
 * Connects to the link that a server printed. A refused handshake is thrown with its `status` and `body`.
 * Options besides those named go to the `ws` package: `headers`, `origin`, `ca`.
 */
export async function connect(url, { encoding = "json", token, protocols = ["tickwire.v1"], ...options } = {}) {
  const socket = new WebSocket(new URL("ws", url).href.replace(/^http/, "ws"), protocols, options);
  const client = new Client(socket, encoding);
  const opened = new Promise((resolve, reject) => {
    socket.on("open", resolve).on("error", reject);
    socket.on("unexpected-response", async (_, response) => {
      const body = Buffer.concat(await response.toArray()).toString();
      reject(Object.assign(new Error(`HTTP ${response.statusCode}: ${body}`), { status: response.statusCode, body }));
      socket.terminate();
    });
  });
  await inTime(opened, `a websocket to ${url}`);
  try {
    if (token !== undefined) await client.call("session.auth", { token });
  } catch (error) {
    client.close();
    throw error;
  }
  return client;
}
