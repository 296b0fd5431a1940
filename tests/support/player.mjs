// A player's client for tests, written from docs/player-protocol.md alone. It is strict about what the server sends,
// and lets a test send anything.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { decode, encode } from "@msgpack/msgpack";
import WebSocket from "ws";
import { startServer, testModule } from "./server.mjs";
import { Arrivals, inTime, until } from "./wait.mjs";

export const SECRET = "0123456789abcdef0123456789abcdef";
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** A ticket for the `meadow` module, with any claims and header. */
export function ticket(
  sub,
  claims = {},
  { secret = SECRET, header = { alg: "HS256", typ: "JWT" }, hash = "sha256" } = {},
) {
  const body = `${base64(header)}.${base64({ sub, aud: "meadow", exp: Date.now() / 1000 + 600, ...claims })}`;
  return `${body}.${createHmac(hash, secret).update(body).digest("base64url")}`;
}

function accessor({ type, size, step, values }) {
  if (type[0] === "f" && !step) return size === 4 ? "FloatLE" : "DoubleLE";
  const signedEnum = type === "enum" && Object.values(values).every((value) => value < 2 ** (8 * size - 1));
  const name = type[0] === "i" || signedEnum ? "Int" : "UInt";
  return size === 8 ? `Big${name}64LE` : `${name}${size * 8}${size > 1 ? "LE" : ""}`;
}

function readField(field, bytes) {
  if (field.type === "string") {
    const end = bytes.indexOf(0);
    assert(end >= 0 && bytes.subarray(end).every((byte) => byte === 0), `${field.name} is padded with zeros`);
    return bytes.toString("utf8", 0, end);
  }
  const number = Number(bytes[`read${accessor(field)}`]());
  if (field.type === "enum") return Object.keys(field.values).find((name) => field.values[name] === number);
  return field.type === "bool" ? number === 1 : field.step ? field.low + number * field.step : number;
}

/** A row from flat values; missing ones are 0. Enums go by number. */
export function pack(type, values = {}) {
  const pieces = type.fields.map((field) => {
    const bytes = Buffer.alloc(field.size);
    const value = values[field.name] ?? 0;
    const name = accessor(field);
    if (field.type === "string") Buffer.from(value || "").copy(bytes);
    else if (field.step) bytes[`write${name}`](Math.round((value - field.low) / field.step));
    else bytes[`write${name}`](name.startsWith("Big") ? BigInt(value) : Number(value));
    return bytes;
  });
  return Buffer.concat(pieces);
}

class Reader {
  constructor(bytes) {
    this.rest = Buffer.from(bytes);
  }
  take(size) {
    assert(size <= this.rest.length, "a bin is cut short");
    const bytes = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return bytes;
  }
  u16() {
    return this.take(2).readUInt16LE();
  }
  element(type) {
    return Object.fromEntries(type.fields.map((field) => [field.name, readField(field, this.take(field.size))]));
  }
  row(type) {
    return type.max_items ? Array.from({ length: this.u16() }, () => this.element(type)) : this.element(type);
  }
  static each(bytes, visit) {
    for (const reader = new Reader(bytes); reader.rest.length; ) visit(reader);
  }
}

const namedIds = (type, row) =>
  [row]
    .flat()
    .flatMap((item) => type.fields.filter((field) => field.type === "entity").map((field) => item[field.name]));

export class Player {
  /** By id, each a map from component names to flat rows. */
  entities = new Map();
  welcomes = new Arrivals();
  frames = new Arrivals();
  events = new Arrivals();
  results = new Arrivals();
  pongs = new Arrivals();
  /** Every message, as bytes. */
  received = [];
  /** While false it sends no pings, so the server takes it for slow. */
  acknowledges = true;
  sequence = 0;
  #slots = new Map();
  #fault = null;

  constructor(url, options = {}) {
    this.socket = new WebSocket(new URL("ws", url.replace(/^http/, "ws")), "tickwire.play.v1", options);
    this.socket.on("error", () => {});
    this.socket.on("message", (bytes) => {
      try {
        this.#receive(bytes);
      } catch (error) {
        this.#fault ??= error;
        this.socket.terminate();
      }
    });
    this.closed = new Promise((done) => {
      this.socket.on("close", (code) => {
        const why = this.#fault?.stack ?? `closed with ${JSON.stringify(this.bye ?? code)}`;
        for (const list of [this.welcomes, this.frames, this.events, this.results, this.pongs]) list.end(why);
        done({ code, ...this.bye });
      });
    });
  }

  /** Resolves once the socket is open. */
  static async open(url, options) {
    const player = new Player(url, options);
    await inTime(once(player.socket, "open"), "the socket to open");
    return player;
  }

  /** Resolves to {code, reason, message, retry}. */
  ended() {
    return inTime(this.closed, "the socket to close");
  }

  /** Throws if the server has broken the protocol. */
  verify() {
    if (this.#fault) throw this.#fault;
  }

  send(message) {
    this.socket.send(encode(message));
  }

  input(values, sequence = ++this.sequence, ...seen) {
    this.send([2, sequence, values instanceof Uint8Array ? values : pack(this.schema.input, values), ...seen]);
  }

  command(name, values, id = ++this.lastCommand) {
    const type = this.schema.commands.find((command) => command.name === name);
    this.send([3, id, name, values instanceof Uint8Array ? values : pack(type, values)]);
    return id;
  }

  /** Sends a command to a running world, and resolves to its error or null. */
  async ask(...command) {
    const id = this.command(...command);
    return (await this.results.next((result) => result.id === id)).error;
  }

  ping(time = 0) {
    this.send([4, time, this.frames.messages.length, 1234]);
  }

  /** Resolves once the server's network thread has read all that was sent. */
  flush() {
    const time = this.pongs.messages.length + 0.5;
    this.ping(time);
    return this.pongs.next((pong) => pong.time === time);
  }

  /** Resolves once the replica is at that tick. */
  reach(tick) {
    return until(() => this.verify() ?? this.frame?.tick >= tick, `a frame of tick ${tick}`);
  }

  get self() {
    return this.entities.get(this.avatar);
  }

  #receive(bytes) {
    this.received.push(bytes);
    const [kind, ...rest] = decode(bytes);
    if (kind === 16) this.#welcome(rest[0]);
    else if (kind === 17) this.#frame(rest, bytes.length);
    else if (kind === 18) this.pongs.add({ time: rest[0], tick: rest[1] });
    else if (kind === 19) this.bye = { reason: rest[0], message: rest[1], retry: rest[2] };
    else assert.fail(`a message of kind ${kind}`);
    if (this.bye && this.acknowledges) this.socket.close();
  }

  #welcome(welcome) {
    Object.assign(this, { welcome, schema: welcome.schema, lastCommand: welcome.last_command, frame: null, avatar: 0 });
    this.entities.clear();
    this.#slots.clear();
    if (this.acknowledges) this.ping();
    this.welcomes.add(welcome);
  }

  #leave(slots) {
    const ids = [];
    Reader.each(slots, (reader) => {
      const slot = reader.u16();
      ids.push(this.#slots.get(slot));
      assert(this.entities.delete(ids.at(-1)) && this.#slots.delete(slot), "what leaves was in view");
    });
    return ids;
  }

  #columns(columns, visit) {
    for (let i = 0; i < columns.length; i += 2) {
      const type = this.schema.components[columns[i]];
      Reader.each(columns[i + 1], (reader) => visit(type, this.#slots.get(reader.u16()), reader));
    }
  }

  #frame([tick, input, paused, avatar, hidden, destroyed, entered, removed, updates, events, results], size) {
    const frame = { tick, input, paused, size, entered: [], updated: [] };
    frame.hidden = this.#leave(hidden);
    frame.destroyed = this.#leave(destroyed);
    Reader.each(entered, (reader) => {
      const [slot, id] = [reader.u16(), Number(reader.take(8).readBigUInt64LE())];
      assert(!this.#slots.has(slot) && !this.entities.has(id), "what enters is new");
      this.#slots.set(slot, id);
      this.entities.set(id, {});
      frame.entered.push(id);
    });
    this.#columns(removed, (type, id) => {
      assert(type.name in this.entities.get(id), "what is removed was there");
      delete this.entities.get(id)[type.name];
    });
    this.#columns(updates, (type, id, reader) => {
      this.entities.get(id)[type.name] = reader.row(type);
      frame.updated.push([id, type.name]);
      for (const named of namedIds(type, this.entities.get(id)[type.name])) {
        assert(named === 0 || this.entities.has(named), `${type.name} names the hidden entity ${named}`);
      }
    });
    this.avatar = avatar ?? this.avatar;
    for (const [index, eventTick, row] of events) {
      const type = this.schema.events[index];
      const values = new Reader(row).row(type);
      for (const named of namedIds(type, values)) {
        const known = named === 0 || this.entities.has(named) || frame.destroyed.includes(named);
        assert(known, `${type.name} names the hidden entity ${named}`);
      }
      this.events.add({ name: type.name, tick: eventTick, ...values });
    }
    for (const [id, error] of results) this.results.add({ id, error });
    this.frame = frame;
    this.frames.add(frame);
    if (this.acknowledges && this.frames.messages.length % 16 === 0) this.ping();
  }
}

/** Says hello with a `ticket` or a `resume` token or neither, and resolves to the player without waiting for more. */
export async function hello(t, url, { ticket = null, resume = null, acknowledges = true, ...options } = {}) {
  const player = await Player.open(url, options);
  t.after(() => {
    player.socket.terminate();
    player.verify();
  });
  player.acknowledges = acknowledges;
  player.send([1, ticket, resume]);
  return player;
}

/** The same, but it resolves after the first frame. */
export async function join(t, url, options) {
  const player = await hello(t, url, options);
  await player.welcomes.next();
  await player.frames.next();
  return player;
}

/** Serves `meadow`, or another `module`, with a player port. `set` holds the module's parameters. */
export async function startMeadow(t, { module = "meadow", set = {}, args = [], env = {}, ...options } = {}) {
  const parameters = Object.entries(set).flatMap(([key, value]) => ["--set", `${key}=${value}`]);
  const all = [testModule(module), "--play-listen", "127.0.0.1:0", ...parameters, ...args];
  const server = await startServer(t, all, { env: { TICKWIRE_TICKET_SECRET: SECRET, ...env }, ...options });
  const tool = await server.connect();
  const get = async (entity, component) => (await tool.call("entity.get", { entity })).components[component];
  return {
    server,
    tool,
    get,
    url: server.playUrl,
    join: (name) => join(t, server.playUrl, { ticket: ticket(name, { aud: module }) }),
    visits: () => get("visits", "Visits"),
    listed: async (name) => (await tool.call("players.list")).players.find((player) => player.name === name),
    spawn: async (components) => (await tool.call("entity.spawn", { components })).entities[0],
    /** Steps a paused world, once the server has what these players sent, and waits for their frames. */
    async step(ticks, ...players) {
      for (const player of players) await player.flush();
      const { tick } = await tool.call("frame.step", { ticks });
      for (const player of players) await player.reach(tick);
    },
    /** Waits for a metric of the player port to have a value. */
    counted: (name, value) =>
      until(async () => (await server.metrics())[`tickwire_play_${name}`] === value, `${name} to be ${value}`),
  };
}
