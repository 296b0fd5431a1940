// `./dev kills --outbox`: matches that post durable results are killed at random moments, and each result must reach
// the service under exactly one key.
import { parseArgs } from "node:util";
import { patronMatch, playKilledMatch, SIEGE_MATCH, seededRandom } from "../support/service.mjs";

const { values } = parseArgs({
  options: { outbox: { type: "boolean" }, rounds: { type: "string" }, seed: { type: "string" } },
});
const [rounds, seed] = [Number(values.rounds ?? 200), Number(values.seed ?? Date.now() % 1e6)];
if (![rounds, seed].every((number) => Number.isInteger(number) && number > 0)) {
  console.error("kills: --rounds and --seed take whole numbers from 1");
  process.exit(2);
}

console.log(`${rounds} kills of each game, with the seed ${seed}`);
const random = seededRandom(seed);
for (const [name, match] of Object.entries({ siege: SIEGE_MATCH, patron: patronMatch(20) })) {
  const totals = { matches: 0, killed: 0, requests: 0 };
  while (totals.killed < rounds) {
    const { killed, requests } = await playKilledMatch(match, { kills: Math.min(rounds - totals.killed, 20), random });
    totals.matches++;
    totals.killed += killed;
    totals.requests += requests;
  }
  const results = `${totals.matches * match.results} results in ${totals.matches} matches`;
  console.log(`${name}: each of ${results} came under one key, in ${totals.requests} requests`);
}
