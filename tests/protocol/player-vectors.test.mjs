// The TypeScript player client against the vectors that every client shares. tests/vectors/README.md describes them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { parsePath, valueAt } from "@tickwire/client";
import { Player } from "@tickwire/client/play";
import { placeAt } from "../../proto/ts/dist/path.js";
import { RowCodec, viewOf } from "../../proto/ts/dist/play/rows.js";
import { until } from "../support/wait.mjs";

const vectors = JSON.parse(readFileSync(new URL("../vectors/play.json", import.meta.url), "utf8"));
const fromHex = (hex) => new Uint8Array(Buffer.from(hex, "hex"));
const toHex = (bytes) => Buffer.from(bytes).toString("hex");

function nest(flat) {
  const root = {};
  for (const [name, value] of Object.entries(flat)) placeAt(root, parsePath(name), value);
  return root;
}

function flatten(type, value) {
  if (Array.isArray(value)) return value.map((item) => flatten(type, item));
  const plain = (leaf) => (typeof leaf === "bigint" ? Number(leaf) : leaf);
  return Object.fromEntries(type.fields.map(({ name }) => [name, plain(valueAt(value, parsePath(name)))]));
}

for (const { about, type, cases } of vectors.rows) {
  test(about, () => {
    const codec = new RowCodec(type);
    for (const { write, bytes, read } of cases) {
      if (write) assert.equal(toHex(codec.write(nest(write))), bytes);
      assert.deepEqual(flatten(type, codec.read(viewOf(fromHex(bytes)))), read);
    }
  });
}

/** A socket whose other end is the test, so that each step is over when its call returns. */
let socket;
globalThis.WebSocket = class {
  sent = [];
  constructor() {
    socket = this;
  }
  send(bytes) {
    this.sent.push(bytes);
  }
  close() {}
};

class Session {
  player = new Player("http://127.0.0.1/");
  calls = [];
  events = [];

  constructor() {
    const { player } = this;
    player.on("enter", ({ id }) => this.calls.push(`enter ${id}`));
    player.on("change", ({ id }, component) => this.calls.push(`change ${id} ${component}`));
    player.on("leave", ({ id }, why) => this.calls.push(`${why === "reset" ? "hidden" : why} ${id}`));
    player.on("welcome", ({ schema, last_command, resumed }) => {
      this.calls.push("welcome");
      if (resumed) return;
      this.lastCommand = last_command;
      for (const type of schema.events) {
        const { name } = type;
        player.onEvent(name, (values, tick) => this.events.push({ name, tick, values: flatten(type, values) }));
      }
    });
  }

  #act({ receive, command, values }) {
    if (receive) return socket.onmessage({ data: fromHex(receive).buffer });
    const id = ++this.lastCommand;
    this.player.command(command, nest(values)).then(
      () => this.calls.push(`result ${id}`),
      ({ message }) => this.calls.push(`result ${id} ${message}`),
    );
  }

  #replica() {
    const types = this.player.welcome.schema.components;
    const rowsOf = ({ components }) =>
      types.filter(({ name }) => name in components).map((type) => [type.name, flatten(type, components[type.name])]);
    return Object.fromEntries(
      [...this.player.entities].map(([id, entity]) => [id, Object.fromEntries(rowsOf(entity))]),
    );
  }

  async take(step) {
    const { player } = this;
    this.calls = [];
    this.events = [];
    socket.sent = [];
    this.#act(step);
    await settle();
    assert.equal(player.status === "closed", step.malformed ?? false);
    const seen = {
      calls: this.calls.sort(),
      events: this.events,
      sends: socket.sent.filter((message) => message[1] === 3).map(toHex),
      replica: this.#replica(),
      tick: player.tick,
      avatar: player.avatar?.id ?? 0,
      paused: player.status === "paused",
    };
    for (const key of Object.keys(seen)) if (key in step) assert.deepEqual(seen[key], step[key]);
    for (const { entity, component, field, tick, value } of step.samples ?? []) {
      const sampled = valueAt(player.entities.get(entity).at(tick, component), parsePath(field));
      assert(Math.abs(sampled - value) < 1e-6, `${component}.${field} is ${sampled} at ${tick}, not ${value}`);
    }
  }
}

const prelude = vectors.frames.prelude.map((receive) => ({ receive }));
const frames = vectors.frames.cases.map((step) => ({ about: step.about, steps: [...prelude, step] }));
for (const { about, steps } of [...frames, ...vectors.sessions]) {
  test(about, async (t) => {
    socket = undefined;
    const session = new Session();
    t.after(() => session.player.close());
    await until(() => socket);
    for (const step of steps) await session.take(step);
  });
}
