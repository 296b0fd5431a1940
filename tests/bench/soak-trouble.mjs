// `./dev soak --trouble`: a world with players, whose copies are made to crash and to hang while observers ask the worst
// that they may. It fails if the live world drops a tick or a player, or if an answer is not one that the docs promise.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Command, connect, ENCODINGS, RpcError, SANITIZER, startServer, testModule } from "../support/server.mjs";

const { values } = parseArgs({
  options: { trouble: { type: "boolean" }, minutes: { type: "string" }, players: { type: "string" } },
});
const minutes = Number(values.minutes ?? 20);
const players = Number(values.players ?? 200);
if (!(minutes > 0 && players >= 1)) {
  console.error("soak: --minutes and --players take positive numbers");
  process.exit(2);
}
const MIB = 1 << 20;
const CLIENT_MEMORY = 64 * MIB;
/** Small messages pass a full budget. */
const CLIENT_MEMORY_MARGIN = 8 * MIB;

const env = { TICKWIRE_TOKEN: "control-token-of-the-soak", TICKWIRE_OBSERVE_TOKEN: "observe-token-of-the-soak" };
const game = [testModule("fragile"), "--set", "entities=50000", "--set", "replicated=1", "--workers", 1];
const limits = ["--max-total-bytes", CLIENT_MEMORY, "--history-mb", 64, "--copy-step-seconds", 1];
const server = await startServer(null, [...game, ...limits, "--play-listen", "127.0.0.1:0", "--anonymous"], { env });
const bots = new Command(["bots", "--url", server.playUrl, "--count", players, "--seconds", minutes * 60, "--json"]);
const control = await server.connect({ token: env.TICKWIRE_TOKEN });
const observe = (round) =>
  connect(server.url, { token: env.TICKWIRE_OBSERVE_TOKEN, encoding: ENCODINGS[round % ENCODINGS.length] });
const readMetrics = () => server.metrics({ headers: { authorization: `Bearer ${env.TICKWIRE_TOKEN}` } });
const end = Date.now() + minutes * 60_000;

// ---- Copies ----

const FAULTS = ["NULL_WRITE", "LOOP", "OVERFLOW", "ABORT", "NULL_CALL", "DOUBLE_FREE", "IN_UPDATE"];

async function breakCopy(round) {
  const mode = FAULTS[round % FAULTS.length];
  const { world } = await control.call("history.open", { tick: (await control.call("history.info")).newest });
  await control.call("entity.set", { world, entity: "bomb", components: { Fuse: { mode } } });
  const { message } = await control.fail("frame.step", { world });
  await control.exchange(control.request("history.close", { world })); // It may have gone by itself.
  if (!message.includes(mode === "IN_UPDATE" ? "Inspect" : "Burn")) throw new Error(`${mode} gave: ${message}`);
}

// ---- Observers ----

const SLOW_QUERY = Array(32).fill("entity > 0").join(", ");
const SORTED = { query: "Stone", sort: "-Stone.heat", offset: 20_000, limit: 10 };

/** Makes an activity of an observer who connects, does something, and vanishes. A `limit` error is a fair answer. */
const asObserver = (act) => async (round) => {
  const client = await observe(round);
  try {
    await act(client, round);
  } catch (error) {
    if (!(error instanceof RpcError && error.kind === "limit")) throw error;
  } finally {
    client.close();
  }
};

/** Takes a client's messages without decoding them, so that this script is not what fills the machine. */
const discard = (client) => client.socket.removeAllListeners("message");

async function sortInBatches(client) {
  const failed = (await client.batch(Array(256).fill(["query.run", SORTED]))).find(({ error }) => error);
  if (failed) throw new RpcError(failed.error);
}

async function floodWithReads(client) {
  const reads = [
    ["query.run", SORTED],
    ["query.run", { query: SLOW_QUERY, sort: "name" }],
    ["query.run", { select: ["*"], limit: 100_000 }],
    ["chunk.list", { limit: 100_000 }],
    ["world.hash"],
    ["entity.get", { entity: "x".repeat(127) }],
  ];
  discard(client);
  for (let i = 0; i < 120; i++) client.send(client.request(...reads[i % reads.length]));
  await sleep(3000);
}

/** With a request about history in it, a batch cannot leave the tick. */
const pinBatch = (client) => client.batch([["history.info"], ...Array(255).fill(["query.run", { query: SLOW_QUERY }])]);

async function openStreams(client) {
  discard(client);
  const topics = [
    { topic: "query" },
    { topic: "query", query: SLOW_QUERY, fields: ["Stone.heat"] },
    { topic: "chunks" },
  ];
  for (let i = 0; i < 12; i++) client.send(client.request("stream.open", { ...topics[i % topics.length], hz: 1000 }));
  await sleep(5000);
}

async function probeTicks(client) {
  const probes = [["schedule.get"], ["world.problems", { ticks: 30 }], ["schedule.trace", { ticks: 30 }]];
  await Promise.all(Array.from({ length: 15 }, (_, i) => client.call(...probes[i % probes.length])));
}

async function askAboutThePast(client) {
  const { oldest, newest } = await client.call("history.info");
  await client.call("history.open", { tick: Math.ceil((oldest + 3 * newest) / 4) });
  await client.call("history.blame", { entity: "bomb", component: "Fuse", limit: 1 });
}

async function exportAndStall(round) {
  const clients = await Promise.all(Array.from({ length: 16 }, () => observe(round)));
  for (const client of clients) {
    client.socket.pause();
    client.send(client.request("world.export"));
  }
  await sleep(8000);
  for (const client of clients) client.close();
}

// ---- Judging ----

const peaks = { clientMemory: 0, answerMs: 0 };
async function sample() {
  const start = performance.now();
  await control.call("world.info");
  peaks.answerMs = Math.max(peaks.answerMs, performance.now() - start);
  peaks.clientMemory = Math.max(peaks.clientMemory, (await readMetrics()).tickwire_client_memory_bytes);
}

const failures = [];
async function repeat([name, activity]) {
  let round = 0;
  for (; Date.now() < end && !server.outcome; round++) {
    await activity(round).catch((error) => failures.push(`${name}, round ${round}: ${error.message}`));
    await sleep(100);
  }
  console.log(`${name}: ${round} rounds`);
}

const observers = [sortInBatches, floodWithReads, pinBatch, openStreams, probeTicks, askAboutThePast];
const activities = [
  ...Object.entries({ breakCopy, exportAndStall, sample }),
  ...observers.map((act) => [act.name, asObserver(act)]),
];
await Promise.all(activities.map(repeat));

if (!server.outcome) {
  const metrics = await readMetrics();
  const peakResident = readFileSync(`/proc/${server.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1] / 1024;
  console.log(`${metrics.tickwire_tick} ticks, of which ${metrics.tickwire_ticks_dropped_total} dropped`);
  console.log(
    `${metrics.tickwire_long_reads_total} long reads; world.info took ${peaks.answerMs.toFixed(0)} ms at most`,
  );
  console.log(
    `at most ${(peaks.clientMemory / MIB).toFixed(0)} MiB for clients, ${peakResident.toFixed(0)} MiB resident`,
  );
  if (metrics.tickwire_ticks_dropped_total && !SANITIZER) failures.push("the live world dropped ticks");
  if (peaks.clientMemory > CLIENT_MEMORY + CLIENT_MEMORY_MARGIN) failures.push("the clients passed their memory limit");
}

for (const [name, ended] of [
  ["bots", () => bots.exited],
  ["server", () => server.stop()],
]) {
  const { status, signal, stdout, stderr } = await ended();
  console.log(`${name}:\n${stdout}${stderr.split("\n").slice(-10).join("\n")}`);
  if (status !== 0) failures.push(`${name} ended with ${status ?? signal}`);
}
const report = JSON.parse(bots.stdout || "{}");
if (report.playing !== players || report.disconnects) failures.push("players were lost");
console.log(failures.length ? `FAILED\n${failures.slice(0, 20).join("\n")}` : "passed");
process.exit(failures.length ? 1 : 0);
