// The processes below a server, from /proc.
import { readdirSync, readFileSync } from "node:fs";

function statusOf(pid) {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, parent] = text.slice(text.lastIndexOf(")") + 2).split(" ");
    return { state, parent: Number(parent) };
  } catch {
    return null;
  }
}

export const isRunning = (pid) => (statusOf(pid)?.state ?? "Z") !== "Z";

export const childrenOf = (parent) =>
  readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid && statusOf(pid)?.parent === parent && isRunning(pid));

/** Those that run a copy of its world. */
export const copiesOf = (server) => childrenOf(server.pid).flatMap(childrenOf);
