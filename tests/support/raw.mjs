// A bare TCP socket to a test's server, for requests that no library would send.
import { once } from "node:events";
import net from "node:net";

/** Connects, and gathers what comes back in `received`. `ended` resolves to that when the socket closes. */
export async function rawSocket(t, server) {
  const socket = net.connect(server.port, "127.0.0.1");
  t.after(() => socket.destroy());
  socket.received = "";
  socket.on("error", () => {});
  socket.on("data", (bytes) => {
    socket.received += bytes.toString("latin1");
  });
  socket.ended = new Promise((resolve) => socket.on("close", () => resolve(socket.received)));
  await once(socket, "connect");
  return socket;
}
