// `./dev kills`: many rounds of kill -9 and crashes, on several world files at a time, which must lose no durable write.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { ENDINGS, Lane } from "../support/kills.mjs";

const defaults = { rounds: 2000, lanes: 2 * availableParallelism(), seed: Date.now() % 1e6 };
const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }]));
const given = parseArgs({ options }).values;
const [rounds, laneCount, seed] = Object.keys(defaults).map((name) => {
  const number = Number(given[name] ?? defaults[name]);
  if (!Number.isInteger(number) || number < 1) throw new Error(`--${name} takes a whole number from 1`);
  return number;
});

console.log(`${rounds} rounds in ${laneCount} lanes, with the seed ${seed}`);
const names = Object.keys(ENDINGS);
const lanes = Array.from({ length: laneCount }, (_, i) => new Lane(seed + i));
let begun = 0;
await Promise.all(
  lanes.map(async (lane) => {
    while (begun < rounds) {
      if (++begun % 100 === 0) console.log(`round ${begun}`);
      await lane.play(names[lane.random(names.length)]);
    }
    await lane.finish();
  }),
);

const sum = (count) => lanes.reduce((total, lane) => total + (count(lane) ?? 0), 0);
for (const name of names) console.log(`${`${sum((lane) => lane.endings[name])}`.padStart(6)}  ${name}`);
console.log(`none of ${sum((lane) => lane.writes)} durable writes was lost, in ${Math.round(process.uptime())} s`);
