// Players join a siege while its service is slow, fails, hangs and changes its answers, and no frame may be late for it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { hello, join, SECRET, ticket } from "../support/player.mjs";
import { startServer } from "../support/server.mjs";
import { startService } from "../support/service.mjs";

const JOINS = 40;
const JOIN_PERIOD_MS = 250;

const cleanups = [];
const t = { after: (cleanup) => cleanups.push(cleanup) };
const ticketOf = (name) => ({ ticket: ticket(name, { aud: "siege" }) });

let calls = 0;
const service = await startService(t, async (_, reply) => {
  const call = calls++;
  if (call % 3 === 2) return;
  await sleep(1000);
  reply(call % 3 ? 500 : 200, { level: call + 1 });
});
const args = ["siege", "--play-listen", "127.0.0.1:0", "--service", `backend=${service.url}`];
const server = await startServer(t, args, { env: { TICKWIRE_TICKET_SECRET: SECRET } });
const watcher = await join(t, server.playUrl, ticketOf("watcher"));
const arrivals = [];
watcher.socket.on("message", () => arrivals.push(performance.now()));

for (let i = 0; i < JOINS; i++) {
  await hello(t, server.playUrl, ticketOf(`player ${i}`));
  await sleep(JOIN_PERIOD_MS);
}
const longestGap = Math.max(...arrivals.slice(1).map((time, i) => time - arrivals[i]));
const { tickwire_tick_overruns_total: overruns, tickwire_ticks_dropped_total: dropped } = await server.metrics();
console.log(`${calls} calls; ${arrivals.length} frames, at most ${longestGap.toFixed(1)} ms apart`);
console.log(`${overruns} ticks overran, and ${dropped} were dropped`);
for (const cleanup of cleanups.reverse()) await cleanup();
assert.deepEqual([overruns, dropped], [0, 0]);
