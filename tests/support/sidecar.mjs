// A strict stand-in for Agones' SDK sidecar. It takes only what the SDK's HTTP API defines, and can misbehave on demand.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const isEmpty = (body) => body === "{}";
const isCount = (body) => /^\{"count":"(0|[1-9]\d*)"\}$/.test(body);
const routes = {
  "POST /ready": isEmpty,
  "POST /health": isEmpty,
  "POST /allocate": isEmpty,
  "POST /shutdown": isEmpty,
  "PATCH /v1beta1/counters/players": isCount,
  "PATCH /v1beta1/counters/rooms": isCount,
  "GET /gameserver": (body) => body === "",
  "GET /watch/gameserver": (body) => body === "",
};

export class Sidecar {
  /** The requests that it accepted, as "METHOD /path". */
  accepted = [];
  /** Requests that the real sidecar would refuse, or that come in a wrong state. */
  violations = [];
  /** For a route, what to do with its next requests: a status to answer with, "hang" or "reset". */
  faults = {};
  state = "Scheduled";
  annotations = { "agones.dev/sdk-version": "1.56.0" };
  /** As the Fleet declares them. A count is null until the server has set it. */
  counters = { players: { count: null, capacity: 1000 } };
  /** The changes of a counter that it refused. */
  refusals = 0;
  lastHealth = 0;
  watchers = new Set();
  /** Until it is set, every connection is reset, as if the sidecar had not started. The port stays ours meanwhile. */
  started = true;
  #allocations = 0;
  #server = createServer((request, response) => this.#answer(request, response));

  static async start(t) {
    const sidecar = new Sidecar();
    sidecar.#server.on("connection", (socket) => sidecar.started || socket.resetAndDestroy());
    await once(sidecar.#server.listen(0, "127.0.0.1"), "listening");
    t.after(() => {
      sidecar.#server.closeAllConnections();
      sidecar.#server.close();
    });
    return sidecar;
  }

  get env() {
    return { AGONES_SDK_HTTP_PORT: String(this.#server.address().port) };
  }

  get players() {
    return this.counters.players.count;
  }

  count(route) {
    return this.accepted.filter((accepted) => accepted === route).length;
  }

  /** As Agones' controller does. `increment` names a counter to add one to. */
  allocate(annotations, increment) {
    this.state = "Allocated";
    Object.assign(this.annotations, annotations, {
      "agones.dev/last-allocated": `${new Date().toISOString()} ${++this.#allocations}`,
    });
    if (increment) this.counters[increment].count++;
    this.announce();
  }

  /** Sends the GameServer to every watcher twice, the first time split across two chunks. */
  announce(watchers = this.watchers) {
    const line = `${JSON.stringify({ result: this.#gameServer() })}\n`;
    for (const watcher of watchers) {
      watcher.write(line.slice(0, 20));
      watcher.write(line.slice(20) + line);
    }
  }

  #gameServer() {
    const counters = Object.entries(this.counters).map(([name, { count, capacity }]) => [
      name,
      { count: `${count ?? 0}`, capacity: `${capacity}` },
    ]);
    return {
      object_meta: { name: "arena-x7k2p", namespace: "default", generation: "1", annotations: this.annotations },
      status: { state: this.state, counters: Object.fromEntries(counters) },
    };
  }

  #violation(route, request, body) {
    if (!routes[route]) return "no such route";
    if (!routes[route](body)) return `a wrong body: ${body}`;
    if (body && request.headers["content-type"] !== "application/json") return "not marked as JSON";
    // The sidecar would take these, and offer a server that is in use or gone for allocation.
    const isFree =
      ["Scheduled", "Ready"].includes(this.state) || (this.state === "Allocated" && this.counters.rooms?.count === 0);
    if (route === "POST /ready" && !isFree) return `while ${this.state}`;
  }

  /** Sets a count, or returns the sidecar's words for why not. */
  #update(name, count) {
    const counter = this.counters[name];
    if (!counter) return `counter not found: ${name}`;
    const range = `out of range. Count must be within range [0,Capacity]. Found Count: ${count}, Capacity: ${counter.capacity}`;
    if (count > counter.capacity) return range;
    counter.count = count;
  }

  async #answer(request, response) {
    const route = `${request.method} ${request.url}`;
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const violation = this.#violation(route, request, body);
    if (violation) this.violations.push(`${route}: ${violation}`);
    const fault = violation ? 400 : this.faults[route]?.shift();
    if (fault === "hang") return;
    if (fault === "reset") return request.socket.resetAndDestroy();
    // The sidecar's own errors have no gRPC code, so its gateway makes each a 500.
    const refusal =
      !fault &&
      request.method === "PATCH" &&
      this.#update(request.url.split("/").at(-1), Number(JSON.parse(body).count));
    response.writeHead(fault ?? (refusal ? 500 : 200), { "content-type": "application/json" });
    if (refusal) this.refusals++;
    if (refusal) return response.end(JSON.stringify({ code: 2, message: refusal, details: [] }));
    if (fault) return response.end('{"code":14,"message":"unavailable","details":[]}');

    this.accepted.push(route);
    if (route === "GET /watch/gameserver") {
      this.watchers.add(response.on("close", () => this.watchers.delete(response)));
      return this.announce([response]);
    }
    if (route === "POST /ready") this.state = "Ready";
    if (route === "POST /health") this.lastHealth = Date.now();
    if (route === "POST /shutdown") this.state = "Shutdown";
    if (route === "POST /allocate") this.allocate();
    response.end(JSON.stringify(route === "GET /gameserver" ? this.#gameServer() : {}));
    if (request.method !== "GET" && route !== "POST /health") this.announce();
  }
}
