// A relay on loopback that makes a server seem far away, and can cut the line.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Relays to the server at `link`, holding all bytes for `oneWayMs` in each direction, and up to `jitterMs` more, in
 * order. It closes after the test `t`.
 */
export async function startRelay(t, link, oneWayMs, jitterMs = 0) {
  let state = 1;
  const jitter = () => {
    state = (state * 48271) % 2147483647;
    return (jitterMs * state) / 2147483647;
  };
  const sockets = new Set();
  const forward = (from, to) => {
    sockets.add(from.setNoDelay(true));
    let earlier = Promise.resolve();
    const later = (act) => {
      earlier = Promise.all([earlier, sleep(oneWayMs + jitter())]).then(act);
    };
    from.on("data", (bytes) => later(() => to.write(bytes)));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      later(() => to.end());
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
