// Colyseus, for the rows that compare with it. It is installed from npm into the build folder the first time.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILD_DIR, inTime } from "../../support/server.mjs";

const FOLDER = join(BUILD_DIR, "colyseus");
const PACKAGES = {
  "@colyseus/core": "0.18.17",
  "@colyseus/schema": "5.0.34",
  "@colyseus/sdk": "0.18.4",
  "@colyseus/ws-transport": "0.18.4",
  express: "5",
};

/** Copies a script next to the packages. Colyseus wants Node.js 22. Returns what `startPeer` takes, or null. */
export function installPeer(source) {
  const quietly = { cwd: FOLDER, stdio: ["ignore", 2, 2] };
  const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : join(FOLDER, "node/bin/node");
  const script = join(FOLDER, "peer.mjs");
  try {
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(join(FOLDER, "package.json"), JSON.stringify({ private: true, dependencies: PACKAGES }));
    if (!existsSync(join(FOLDER, "node_modules"))) execFileSync("npm", ["install", "--silent"], quietly);
    if (!existsSync(node)) {
      execFileSync(
        "micromamba",
        ["create", "-y", "-q", "-p", join(FOLDER, "node"), "-c", "conda-forge", "nodejs=22"],
        quietly,
      );
    }
    copyFileSync(source, script);
    return { node, script };
  } catch (error) {
    console.error(`bench: going on without Colyseus, which needs npm, and Node.js 22 or micromamba: ${error.message}`);
    return null;
  }
}

/** Runs the script. `hear` resolves to its next message, and `ask` to its report. */
export function startPeer({ node, script }, ...args) {
  const child = fork(script, args.map(String), { execPath: node, stdio: ["ignore", 2, 2, "ipc"] });
  const hear = async () => (await inTime(once(child, "message"), "Colyseus", 120_000))[0];
  return { pid: child.pid, hear, ask: () => child.send("report") && hear(), stop: () => child.kill("SIGKILL") };
}
