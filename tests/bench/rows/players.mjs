// 500 clients at 20 Hz, 10,000 entities that all move, about 100 in each view: the server's CPU time a tick and its
// bytes a frame, beside Colyseus. Then 2,000 clients: see ../players/thousands.mjs.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { testModule } from "../../support/server.mjs";
import { cpuMs, loadServer } from "../players/load.mjs";
import { installPeer, startPeer } from "../players/peer.mjs";
import { measureThousands } from "../players/thousands.mjs";

const [CLIENTS, ENTITIES, SECONDS, ROUNDS] = [500, 10_000, 3, 3];

async function measurePeer(peer) {
  const server = startPeer(peer, "server");
  const clients = startPeer(peer, "clients", (await server.hear()).port, CLIENTS, ENTITIES - CLIENTS);
  try {
    await clients.hear();
    // Its first ticks fill the views and warm up the compiler.
    while ((await server.ask()).ticks < 30) await sleep(250);
    const sample = async () => ({ ...(await server.ask()), cpu: cpuMs(server.pid), ...(await clients.ask()) });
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
    for (const child of [server, clients]) child.stop();
  }
}

async function measureOurs() {
  const args = [testModule("herd"), "--hz", "20", "--workers", "1", "--set", `entities=${ENTITIES - CLIENTS}`];
  const result = await loadServer(args, CLIENTS, SECONDS);
  assert(result.playing === CLIENTS && result.frames_missed === 0, "every client gets every frame");
  return result;
}

const peer = installPeer(new URL("../players/colyseus.mjs", import.meta.url));
const [ours, theirs] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  ours.push(await measureOurs());
  if (peer) theirs.push(await measurePeer(peer));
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
const print = (row) => console.log(JSON.stringify({ name: "players", entities: ENTITIES, ...row }));
rows.forEach(print);
(await measureThousands()).forEach(print);
