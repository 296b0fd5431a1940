// `./dev soak`: the arena with players coming and going, debuggers attaching, rewinds, reloads and a world file.
// It fails if memory, descriptors or disk keep growing, if a request fails, or if the server does not end cleanly.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { BUILD_DIR, Command, connect, ENCODINGS, startServer, tempDir } from "../support/server.mjs";
import { findGrowth, formatUsage, readUsage } from "./growth.mjs";

const { values } = parseArgs({ options: { minutes: { type: "string" }, players: { type: "string" } } });
const minutes = Number(values.minutes ?? 20);
const players = Number(values.players ?? 200);
if (!(minutes > 0 && players >= 1)) {
  console.error("soak: --minutes and --players take positive numbers");
  process.exit(2);
}
const duration = minutes * 60_000;

const folder = tempDir();
const flags = ["--play-listen", "127.0.0.1:0", "--anonymous", "--workers", 2, "--history-mb", 32];
const server = await startServer(null, ["arena", ...flags, "--data", join(folder, "world.tw")]);
const start = Date.now();
const stay = Math.min(30, minutes * 10);
const crowd = ["bots", "--url", server.playUrl, "--count", players, "--stay-seconds", stay];
const bots = new Command([...crowd, "--seconds", minutes * 60]);
const control = await server.connect();

async function attachDebugger(round) {
  const client = await connect(server.url, { encoding: ENCODINGS[round % ENCODINGS.length] });
  const streams = await Promise.all(
    ["archetypes", "chunks", "systems", "frames", "events"].map((topic) => client.stream(topic)),
  );
  await streams[0].next();
  await client.stream("query", { query: "Health" });
  await sleep(2000);
  client.close(); // With its streams open, as a closed tab leaves them.
}

// Rewinds and reloads take turns, since a reload ends the past worlds.
async function rewindOrReload(round) {
  if (round % 20 === 19) return void (await control.call("world.reload"));
  const { oldest, newest } = await control.call("history.info");
  const { world } = await control.call("history.open", { tick: Math.max(oldest, newest - 1 - ((round * 37) % 200)) });
  await control.call("frame.step", { world });
  if (round % 20 === 9) await control.call("history.resume", { world }).then(() => control.call("frame.resume"));
  else await control.call("history.close", { world });
}

const samples = [];
async function sample(round) {
  const { tick, entities } = await control.call("world.info");
  samples.push(readUsage(server, folder));
  if (round % 10 !== 0) return;
  const seconds = String(Math.round((Date.now() - start) / 1000)).padStart(5);
  console.log(`${seconds} s: tick ${tick}, ${entities} entities, ${formatUsage(samples.at(-1))}`);
}

const failures = [];
async function repeat(activity, period) {
  let round = 0;
  for (; Date.now() - start < duration && !server.outcome; round++) {
    await activity(round).catch((error) => failures.push(`${activity.name}, round ${round}: ${error.message}`));
    await sleep(period);
  }
  console.log(`${activity.name}: ${round} rounds`);
}

await Promise.all([
  repeat(attachDebugger, 1000),
  repeat(rewindOrReload, Math.min(3000, duration / 60)),
  repeat(sample, 2000),
]);

for (const [name, command] of Object.entries({ bots, server })) {
  const { status, signal, stdout, stderr } = await command.stop();
  console.log(`${name}:\n${stdout}${stderr.split("\n").slice(-60).join("\n")}`);
  if (status !== 0 || /Sanitizer|runtime error/.test(stderr)) failures.push(`${name} ended with ${status ?? signal}`);
}

// A sanitizer holds freed memory back, and a short run is still filling its budgets.
const sanitized = /^TICKWIRE_SANITIZE:STRING=./m.test(readFileSync(join(BUILD_DIR, "CMakeCache.txt"), "utf8"));
if (!sanitized && minutes >= 10) failures.push(...findGrowth(samples));
console.log(failures.length ? `FAILED\n${failures.slice(0, 20).join("\n")}` : "passed");
process.exit(failures.length ? 1 : 0);
