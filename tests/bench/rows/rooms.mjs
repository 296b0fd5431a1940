// `tickwire host` with 250 rooms (or ROOMS=N) of 4 players and 50 moving entities at 20 Hz, beside Colyseus; what a room
// costs while it waits; and the time from asking for a match to the first frame of a new room.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { processesInGroups, startHost } from "../../support/host.mjs";
import { Command, testModule, until } from "../../support/server.mjs";
import { cpuMs } from "../players/load.mjs";
import { installPeer, startPeer } from "../players/peer.mjs";

const ROOMS = Number(process.env.ROOMS ?? 250);
const [SEATS, ENTITIES, HZ, SECONDS, LATE_MS, FEW_ROOMS] = [4, 50, 20, 5, 100, 21];
const MIB = 1 << 20;

/** Runs `measure` on a new host of the herd, in which each player is one of the moving entities and sees them all. */
async function withHost(flags, measure) {
  const cleanups = [];
  const game = ["--set", `entities=${ENTITIES - SEATS}`, "--set", "see_all=1", "--room-players", SEATS];
  const limits = ["--max-rooms", Math.max(ROOMS, FEW_ROOMS), "--rooms-per-address", 1000, "--log-level", "error"];
  const scope = { after: (cleanup) => cleanups.unshift(cleanup) };
  try {
    const modules = [testModule("herd")];
    return await measure(await startHost(scope, ["--anonymous", ...game, ...limits, ...flags], { modules }));
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const median = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];

/** The rooms' processes, with any that they have started. */
async function processesOfRooms(host) {
  const ids = (await host.rooms()).map(({ pid }) => pid);
  return [...new Set([...ids, ...processesInGroups(ids).map(Number)])];
}

async function measureCores(processes) {
  const read = () => ({ cpu: sum(processes.map(cpuMs)), time: performance.now() });
  const before = read();
  await sleep(SECONDS * 1000);
  const after = read();
  return (after.cpu - before.cpu) / (after.time - before.time);
}

function measureOurs(rooms) {
  return withHost(["--hz", HZ], async (host) => {
    const count = rooms * SEATS;
    const load = ["--match", "herd", "--count", count, "--seconds", SECONDS + 4, "--json"];
    const bots = new Command(["bots", "--url", host.server.playUrl, ...load]);
    const players = async () => sum((await host.rooms()).map((room) => room.players));
    await until(async () => bots.outcome || (await sleep(250, await players())) === count, "the bots to join", 180_000);
    const processes = [host.server.pid, ...(await processesOfRooms(host))];
    assert.equal((await host.rooms()).length, rooms, bots.stderr);
    await sleep(1000);
    const cores = await measureCores(processes);
    const { status, stdout, stderr } = await bots.exited;
    assert.equal(status, 0, stderr);
    const report = JSON.parse(stdout);
    assert(report.playing === count && report.entities_in_view >= ENTITIES, stdout);
    return { ...report, cores };
  });
}

async function measurePeer(peer, rooms) {
  const server = startPeer(peer, "server");
  const clients = startPeer(peer, "clients", (await server.hear()).port, rooms, SEATS, ENTITIES);
  try {
    await clients.hear();
    await sleep(3000); // For the compiler to warm up.
    const before = await clients.ask();
    const cores = await measureCores([server.pid]);
    const after = await clients.ask();
    assert.equal(after.inView, ENTITIES);
    const [frames, late] = [after.frames - before.frames, after.late - before.late];
    return { rooms, cores, holds: frames > 0.95 * (rooms * SEATS - 1) * HZ * SECONDS && late < 0.01 * frames };
  } finally {
    for (const child of [server, clients]) child.stop();
  }
}

/** Halves the load until Colyseus holds it. Null if it cannot be installed, or holds none. */
async function findPeerLoad() {
  const peer = installPeer(new URL("../rooms/colyseus.mjs", import.meta.url));
  for (let rooms = ROOMS; peer && rooms >= 1; rooms >>= 1) {
    const result = await measurePeer(peer, rooms);
    if (result.holds) return result;
  }
  return null;
}

function privateBytes(pid) {
  const lines = readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").matchAll(/^Private_\w+: +(\d+)/gm);
  return 1024 * sum([...lines].map((line) => Number(line[1])));
}

/** At the default 60 Hz. The host's own time is shared out among its rooms. */
function measureWaiting() {
  return withHost(["--empty-seconds", 0], async (host) => {
    for (let room = 0; room < FEW_ROOMS; room++) await host.client.call("room.create", { kind: "herd" });
    await sleep(2000);
    const processes = await processesOfRooms(host);
    const cores = await measureCores([host.server.pid, ...processes]);
    return { mib: sum(processes.map(privateBytes)) / FEW_ROOMS / MIB, percent: (100 * cores) / FEW_ROOMS };
  });
}

function measureStart() {
  return withHost(["--hz", HZ], async (host) => {
    const times = [];
    for (let room = 0; room < FEW_ROOMS; room++) {
      const start = performance.now();
      await host.play({ code: `match ${room}` });
      times.push(performance.now() - start);
    }
    return { median: median(times), most: Math.max(...times) };
  });
}

function print(name, ours, unit, baseline, more = {}) {
  const against = { baseline, baseline_name: "the budget", ratio: baseline && ours / baseline, target: 1 };
  console.log(JSON.stringify({ name: "rooms", case: name, ours, unit, ...against, ...more }));
}

const full = await measureOurs(ROOMS);
const { frame_gap_ms, bots_busy, frames_missed, cores } = full;
print(`${ROOMS} rooms, p99 gap`, frame_gap_ms.p99, "ms", LATE_MS, { cores, bots_busy, frames_missed });

const theirs = await findPeerLoad();
const same = theirs && theirs.rooms < ROOMS ? await measureOurs(theirs.rooms) : full;
const versus = { baseline_name: "Colyseus 0.18", target: 0.5 };
print(`${theirs?.rooms ?? ROOMS} rooms, CPU`, same.cores, "cores", theirs?.cores ?? null, versus);

const waiting = await measureWaiting();
print("waiting, own memory", waiting.mib, "MiB", 3);
print("waiting, CPU", waiting.percent, "% of a core", 0.1);

const start = await measureStart();
print("match to first frame", start.median, "ms", 100, { most: start.most });
