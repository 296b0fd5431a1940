// The `players` benchmark's peer: tests/modules/herd.c as a Colyseus room, with quantised fields, a grid and a StateView
// for each client. The row copies this file next to the installed packages, and runs it as `server` and as `clients`.
import { once } from "node:events";
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";

const [SIDE, SPEED, RADIUS, LEAVE_RADIUS, HZ] = [1000, 5, 57, 59, 20];
const CELLS = Math.ceil(SIDE / LEAVE_RADIUS) + 2;
const coordinate = () => t.quantized({ min: -8, max: 1015 });
const Mover = schema({ x: coordinate(), y: coordinate() }, "Mover");
const State = schema({ movers: t.map(Mover).view() }, "State");
const cellOf = (value) => Math.floor(value / LEAVE_RADIUS) + 1;
let ticks = 0;
Encoder.BUFFER_SIZE = 4 << 20;

class Herd extends Room {
  bodies = [];
  grid = Array.from({ length: CELLS * CELLS }, () => []);
  survey = 0;

  onCreate({ entities, count }) {
    this.maxClients = count;
    this.state = new State();
    this.patchRate = null;
    this.entities = entities;
  }

  spawn() {
    const [x, y, angle] = [SIDE, SIDE, 2 * Math.PI].map((range) => Math.random() * range);
    const body = { x, y, dx: (SPEED / HZ) * Math.cos(angle), dy: (SPEED / HZ) * Math.sin(angle), mark: 0 };
    body.mover = new Mover({ x, y });
    this.state.movers.set(String(this.bodies.push(body)), body.mover);
    return body;
  }

  onJoin(client) {
    client.view = new StateView();
    client.userData = { avatar: this.spawn(), seen: [] };
    // A join encodes the whole state, so the herd comes after the last.
    if (this.clients.length < this.maxClients) return;
    for (let i = 0; i < this.entities; i++) this.spawn();
    this.setTimestep(() => this.tick(), 1000 / HZ);
  }

  look({ view, userData }) {
    const { avatar, seen } = userData;
    const mark = ++this.survey;
    const within = (body, radius) => (body.x - avatar.x) ** 2 + (body.y - avatar.y) ** 2 <= radius * radius;
    let kept = 0;
    for (const body of seen) {
      body.mark = mark;
      if (within(body, LEAVE_RADIUS)) seen[kept++] = body;
      else view.remove(body.mover);
    }
    seen.length = kept;
    for (let row = cellOf(avatar.y) - 1; row <= cellOf(avatar.y) + 1; row++) {
      for (let column = cellOf(avatar.x) - 1; column <= cellOf(avatar.x) + 1; column++) {
        for (const body of this.grid[row * CELLS + column] ?? []) {
          if (body.mark === mark || !within(body, RADIUS)) continue;
          seen.push(body);
          view.add(body.mover);
        }
      }
    }
  }

  tick() {
    for (const cell of this.grid) cell.length = 0;
    for (const body of this.bodies) {
      body.mover.x = body.x += body.dx;
      body.mover.y = body.y += body.dy;
      if (body.x < 0 || body.x > SIDE) body.dx = -body.dx;
      if (body.y < 0 || body.y > SIDE) body.dy = -body.dy;
      this.grid[cellOf(body.y) * CELLS + cellOf(body.x)].push(body);
    }
    for (const client of this.clients) if (client.view) this.look(client);
    this.broadcastPatch();
    ticks++;
  }
}

async function serve() {
  const transport = new WebSocketTransport({ pingInterval: 0 });
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  server.define("herd", Herd);
  await server.listen(0, "127.0.0.1");
  process.on("message", () => process.send({ ticks }));
  process.send({ port: transport.server.address().port });
}

/** A few clients decode, as a check. The rest only count bytes, so as to leave the server its core. */
async function connect(port, count, entities) {
  const client = new Client(`ws://127.0.0.1:${port}`);
  const first = await client.create("herd", { entities, count });
  const rooms = [first];
  while (rooms.length < count) {
    const batch = Array.from({ length: Math.min(25, count - rooms.length) }, () => client.joinById(first.roomId));
    rooms.push(...(await Promise.all(batch)));
  }
  const decoding = rooms.slice(0, 20);
  const traffic = { bytes: 0, frames: 0 };
  for (const room of rooms.slice(decoding.length)) {
    room.connection.transport.ws.onmessage = ({ data }) => {
      traffic.bytes += data.byteLength;
      traffic.frames++;
    };
  }
  const inView = () => decoding.reduce((sum, room) => sum + room.state.movers.size, 0) / decoding.length;
  process.on("message", () => process.send({ ...traffic, inView: inView() }));
  process.send({});
}

const [role, ...numbers] = process.argv.slice(2);
await (role === "server" ? serve() : connect(...numbers.map(Number)));
await once(process, "disconnect");
process.exit(0);
