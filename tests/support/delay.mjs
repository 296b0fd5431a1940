// A relay on loopback that makes a server seem far away, and can cut the line.
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Relays to the server at `link`, holding all bytes for `oneWayMs` in each direction. It closes after the test `t`. */
export async function startRelay(t, link, oneWayMs) {
  const sockets = new Set();
  const forward = (from, to) => {
    sockets.add(from.setNoDelay(true));
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), oneWayMs));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      setTimeout(() => to.end(), oneWayMs);
    });
  };
  const relay = createServer((near) => {
    const far = connect(Number(new URL(link).port), "127.0.0.1");
    forward(near, far);
    forward(far, near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");

  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  t?.after(() => {
    relay.close();
    cut();
  });
  return { url: `http://127.0.0.1:${relay.address().port}/`, cut };
}
