// `./dev soak --rooms`: thousands of short matches on one host, of which one in ten crashes, hangs or leaks. It fails if
// a match does not end as it should, if a sound one has a late frame, or if the host keeps growing.
import { mkdirSync } from "node:fs";
import { join as joinPath } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { findMatch, Player } from "@tickwire/client/play";
import { processesInGroups, startHost } from "../support/host.mjs";
import { inTime, SANITIZER, tempDir, until } from "../support/server.mjs";
import { findGrowth, formatUsage, readUsage } from "./growth.mjs";

const options = { rooms: { type: "boolean" }, matches: { type: "string" }, lanes: { type: "string" } };
const { values } = parseArgs({ options });
const matches = Number(values.matches ?? 5000);
const lanes = Number(values.lanes ?? 12);
if (!(matches >= 1 && lanes >= 1)) {
  console.error("soak: --matches and --lanes take positive numbers");
  process.exit(2);
}
/** Frames are 50 ms apart. */
const LATE_MS = 100;
const FRAMES_A_MATCH = 20;
const FAULTS = { Crash: /SIGABRT/, Hang: /hang|hung/, Leak: /memory/ };
/** By then the list of crashed rooms has been full for a quarter of the run. */
const MATCHES_TO_JUDGE_GROWTH = 4000;

const folder = tempDir();
const temporary = joinPath(folder, "tmp");
mkdirSync(temporary);
const limits = ["--max-tick-seconds", 1, "--room-memory-mb", 64, "--rooms-per-address", 1000];
const files = ["--data", joinPath(folder, "data"), "--log-level", "quiet"];
const host = await startHost(null, ["--anonymous", ...limits, ...files], { env: { TMPDIR: temporary } });

// A gap in which this process did not run is not the host's, so the time that it was away is taken off.
let [away, awake] = [0, performance.now()];
function readAway() {
  const now = performance.now();
  away += Math.max(now - awake - 10, 0);
  awake = now;
  return away;
}
setInterval(readAway, 5).unref();

const failures = [];
const samples = [];
const groups = [];
const tally = { frames: 0, late: 0, longest: 0, faults: 0 };

function timeFrames(player) {
  let last;
  player.on("frame", () => {
    const now = performance.now() - readAway();
    const gap = now - (last ?? now);
    last = now;
    tally.frames++;
    tally.late += gap >= LATE_MS;
    tally.longest = Math.max(tally.longest, gap);
  });
}

/** Resolves when the player has had so many frames, or to the error that ended their game. */
function play(player, frames = Infinity) {
  return new Promise((resolve) => {
    player.on("frame", () => --frames === 0 && resolve());
    player.on("status", (status, error) => status === "closed" && resolve(error));
  });
}

async function playMatch(number) {
  const fault = number % 10 === 9 ? Object.keys(FAULTS)[Math.floor(number / 10) % 3] : undefined;
  const { room, url, ticket, tickets } = await findMatch(host.server.playUrl, { code: `match ${number}`, party: 1 });
  const players = [ticket, ...tickets].map((seat) => new Player(url, { ticket: seat, reconnect: false }));
  try {
    if (!fault) players.forEach(timeFrames);
    const ends = Promise.all(players.map((player) => play(player)));
    const early = await inTime(play(players[0], FRAMES_A_MATCH), "its frames");
    if (early) throw early;
    if (fault) groups.push((await host.room(room)).pid);
    players[0].command(fault ?? "Finish").catch(() => {});
    const reasons = (await inTime(ends, "its end")).map(({ kind }) => kind);
    if (!fault && reasons.some((reason) => reason !== "match_over")) throw new Error(`it ended with ${reasons}`);
    if (!fault) return;
    const { crash } = await host.roomWhere(room, ({ state }) => state === "crashed");
    if (!FAULTS[fault].test(`${crash?.signal} ${crash?.message}`)) throw new Error(`${fault} gave ${crash?.message}`);
    tally.faults++;
  } finally {
    for (const player of players) player.close();
  }
}

let started = 0;
async function runLane(lane) {
  await sleep((1000 * lane) / lanes);
  while (started < matches && !host.server.outcome) {
    const number = started++;
    if (number % 10 === 0) samples.push(readUsage(host.server, folder));
    if (number % 250 === 0) console.log(`${String(number).padStart(5)} matches: ${formatUsage(samples.at(-1))}`);
    await playMatch(number).catch((error) => failures.push(`match ${number}: ${error.message}`));
  }
}

await Promise.all(Array.from({ length: lanes }, (_, lane) => runLane(lane)));
const isOver = async () => (await host.rooms()).every(({ state }) => state === "crashed");
await until(isOver, "every room to end").catch((error) => failures.push(error.message));
const leftOver = processesInGroups(groups.slice(-20));
if (leftOver.length) failures.push(`rooms that failed have left the processes ${leftOver}`);
console.log(
  `${started} matches, of which ${tally.faults} crashed, hung or leaked: ${formatUsage(readUsage(host.server, folder))}`,
);
console.log(
  `${tally.frames} frames in the others: ${tally.late} late, and at most ${tally.longest.toFixed(0)} ms apart`,
);

if (!SANITIZER && tally.late) failures.push(`${tally.late} frames came ${LATE_MS} ms or more after the last`);
if (!SANITIZER && matches >= MATCHES_TO_JUDGE_GROWTH) failures.push(...findGrowth(samples));
await host.server.close().catch((error) => failures.push(error.message));
console.log(failures.length ? `FAILED\n${failures.slice(0, 20).join("\n")}` : "passed");
process.exit(failures.length ? 1 : 0);
