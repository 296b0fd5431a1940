// The `rooms` benchmark's peer: many Colyseus rooms in one process, each tests/modules/herd.c with everything in view.
// The row copies this file next to the installed packages, and runs it as `server` and as `clients`.
import { once } from "node:events";
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";

const [SIDE, SPEED, HZ] = [1000, 5, 20];
const coordinate = () => t.quantized({ min: -8, max: 1015 });
const Mover = schema({ x: coordinate(), y: coordinate() }, "Mover");
const State = schema({ movers: t.map(Mover) }, "State");

class Herd extends Room {
  bodies = [];

  onCreate({ entities, seats }) {
    this.maxClients = seats;
    this.state = new State();
    this.patchRate = null;
    for (let i = 0; i < entities; i++) {
      const [x, y, angle] = [SIDE, SIDE, 2 * Math.PI].map((range) => Math.random() * range);
      const body = { x, y, dx: (SPEED / HZ) * Math.cos(angle), dy: (SPEED / HZ) * Math.sin(angle) };
      body.mover = new Mover({ x, y });
      this.state.movers.set(String(this.bodies.push(body)), body.mover);
    }
    this.setTimestep(() => this.tick(), 1000 / HZ);
  }

  tick() {
    for (const body of this.bodies) {
      body.mover.x = body.x += body.dx;
      body.mover.y = body.y += body.dy;
      if (body.x < 0 || body.x > SIDE) body.dx = -body.dx;
      if (body.y < 0 || body.y > SIDE) body.dy = -body.dy;
    }
    this.broadcastPatch();
  }
}

async function serve() {
  const transport = new WebSocketTransport({ pingInterval: 0 });
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  server.define("herd", Herd);
  await server.listen(0, "127.0.0.1");
  process.send({ port: transport.server.address().port });
}

/** One client decodes, as a check. The rest only count, so as to leave the server its core. */
async function connect(port, rooms, seats, entities) {
  const client = new Client(`ws://127.0.0.1:${port}`);
  const traffic = { frames: 0, late: 0 };
  let decoding;
  for (let room = 0; room < rooms; room++) {
    const first = await client.create("herd", { entities, seats });
    const others = await Promise.all(Array.from({ length: seats - 1 }, () => client.joinById(first.roomId)));
    decoding ??= first;
    for (const { connection } of [first, ...others].filter((member) => member !== decoding)) {
      let last = performance.now();
      connection.transport.ws.onmessage = () => {
        const now = performance.now();
        traffic.frames++;
        traffic.late += now - last >= 100;
        last = now;
      };
    }
  }
  process.on("message", () => process.send({ ...traffic, inView: decoding.state.movers.size }));
  process.send({});
}

const [role, ...numbers] = process.argv.slice(2);
await (role === "server" ? serve() : connect(...numbers.map(Number)));
await once(process, "disconnect");
process.exit(0);
