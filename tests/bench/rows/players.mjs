// 500 clients at 20 Hz, 10,000 entities that all move, about 100 in each view: the server's CPU time a tick and its
// bytes a frame, beside Colyseus. That is installed from npm into the build folder the first time. Then 2,000 clients:
// see ../players/thousands.mjs.
import assert from "node:assert/strict";
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BUILD_DIR, inTime, testModule } from "../../support/server.mjs";
import { cpuMs, loadServer } from "../players/load.mjs";
import { measureThousands } from "../players/thousands.mjs";

const [CLIENTS, ENTITIES, SECONDS, ROUNDS] = [500, 10_000, 3, 3];
const PEER = join(BUILD_DIR, "colyseus");
const PACKAGES = {
  "@colyseus/core": "0.18.17",
  "@colyseus/schema": "5.0.34",
  "@colyseus/sdk": "0.18.4",
  "@colyseus/ws-transport": "0.18.4",
  express: "5",
};

/** Colyseus wants Node.js 22. Returns the program to run it with, or null. */
function installPeer() {
  const quietly = { cwd: PEER, stdio: ["ignore", 2, 2] };
  const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : join(PEER, "node/bin/node");
  try {
    mkdirSync(PEER, { recursive: true });
    writeFileSync(join(PEER, "package.json"), JSON.stringify({ private: true, dependencies: PACKAGES }));
    if (!existsSync(join(PEER, "node_modules"))) execFileSync("npm", ["install", "--silent"], quietly);
    if (!existsSync(node)) {
      execFileSync(
        "micromamba",
        ["create", "-y", "-q", "-p", join(PEER, "node"), "-c", "conda-forge", "nodejs=22"],
        quietly,
      );
    }
    copyFileSync(new URL("../players/colyseus.mjs", import.meta.url), join(PEER, "peer.mjs"));
    return node;
  } catch (error) {
    console.error(
      `players: going on without Colyseus, which needs npm, and Node.js 22 or micromamba: ${error.message}`,
    );
    return null;
  }
}

async function measurePeer(execPath) {
  const start = (...args) =>
    fork(join(PEER, "peer.mjs"), args.map(String), { execPath, stdio: ["ignore", 2, 2, "ipc"] });
  const hear = async (child) => (await inTime(once(child, "message"), "Colyseus", 120_000))[0];
  const ask = (child) => child.send("report") && hear(child);
  const server = start("server");
  const clients = start("clients", (await hear(server)).port, CLIENTS, ENTITIES - CLIENTS);
  try {
    await hear(clients);
    // Its first ticks fill the views and warm up the compiler.
    while ((await ask(server)).ticks < 30) await sleep(250);
    const sample = async () => ({ ...(await ask(server)), cpu: cpuMs(server.pid), ...(await ask(clients)) });
    const before = await sample();
    await sleep(SECONDS * 1000);
    const after = await sample();
    const rise = (key) => after[key] - before[key];
    assert(rise("frames") > 0.8 * CLIENTS * rise("ticks"), "Colyseus sends each client a patch a tick");
    return {
      cpu_ms: rise("cpu") / rise("ticks"),
      bytes_per_frame: rise("bytes") / rise("frames"),
      entities_in_view: after.inView,
    };
  } finally {
    for (const child of [server, clients]) child.kill("SIGKILL");
  }
}

async function measureOurs() {
  const args = [testModule("herd"), "--hz", "20", "--workers", "1", "--set", `entities=${ENTITIES - CLIENTS}`];
  const result = await loadServer(args, CLIENTS, SECONDS);
  assert(result.playing === CLIENTS && result.frames_missed === 0, "every client gets every frame");
  return result;
}

const node = installPeer();
const [ours, theirs] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  ours.push(await measureOurs());
  if (node) theirs.push(await measurePeer(node));
}
for (const { entities_in_view } of [...ours, ...theirs]) assert(entities_in_view > 85 && entities_in_view < 120);

const median = (runs, key) => runs.map((run) => run[key]).sort((a, b) => a - b)[runs.length >> 1] ?? null;
const [cpu, peerCpu, bytes] = [median(ours, "cpu_ms"), median(theirs, "cpu_ms"), median(ours, "bytes_per_frame")];
const rows = [
  {
    ours: cpu,
    unit: "CPU ms a tick",
    baseline: peerCpu,
    baseline_name: "Colyseus 0.18",
    ratio: peerCpu && cpu / peerCpu,
    target: 0.1,
    making_frames_ms: median(ours, "framing_ms"),
  },
  {
    name: "players_bytes",
    ours: bytes,
    unit: "bytes a frame",
    baseline: 700,
    baseline_name: "the budget",
    ratio: bytes / 700,
    target: 1,
    in_view: median(ours, "entities_in_view"),
    colyseus_bytes: median(theirs, "bytes_per_frame"),
    colyseus_in_view: median(theirs, "entities_in_view"),
  },
];
for (const row of [...rows, ...(await measureThousands())])
  console.log(JSON.stringify({ name: "players", entities: ENTITIES, ...row }));
