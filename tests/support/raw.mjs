// A bare TCP socket to a test's server, for requests that no library would send.
import { once } from "node:events";
import net from "node:net";
import { networkInterfaces } from "node:os";
import tls from "node:tls";

export const HAS_IPV6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

/** Connects, by TLS if the options have a `ca`, and gathers what comes back in `received`. `ended` resolves to that when the socket closes. */
export async function rawSocket(t, { port }, options = {}) {
  const socket = (options.ca ? tls : net).connect({ port, host: "127.0.0.1", ...options });
  t.after(() => socket.destroy());
  socket.received = "";
  socket.on("error", () => {});
  socket.on("data", (bytes) => {
    socket.received += bytes.toString("latin1");
  });
  socket.ended = new Promise((resolve) => socket.on("close", () => resolve(socket.received)));
  await once(socket, options.ca ? "secureConnect" : "connect");
  return socket;
}
