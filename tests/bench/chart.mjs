// Draws the rows that have a target as an SVG chart: ./dev bench ecs --json | node tests/bench/chart.mjs > chart.svg
import { text } from "node:stream/consumers";

const rows = (await text(process.stdin))
  .split("\n")
  .filter(Boolean)
  .map((line) => JSON.parse(line))
  .filter((row) => row.target && row.ratio > 0);
if (rows.length === 0) {
  console.error("chart: standard input has no result with a ratio and a target; pipe in ./dev bench --json");
  process.exit(1);
}

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [860, 190, 660, 84, 26];
const bottom = TOP + rows.length * ROW;

// The axis is logarithmic, so that half the cost and twice the cost are bars of one length.
const powers = rows.flatMap((row) => [Math.log2(row.ratio), Math.log2(row.target)]);
const lowest = Math.floor(Math.min(-1, ...powers));
const highest = Math.ceil(Math.max(1, ...powers));
const xOf = (ratio) => Math.round(LEFT + ((Math.log2(ratio) - lowest) / (highest - lowest)) * (RIGHT - LEFT));

const escapeXml = (words) => String(words).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const label = (x, y, words, attributes = "") => `<text x="${x}" y="${y}" ${attributes}>${escapeXml(words)}</text>`;

/** A row that has several sizes is named with each. */
const nameOf = (row) =>
  rows.some((other) => other !== row && other.name === row.name)
    ? `${row.name}, ${row.entities.toLocaleString("en")}`
    : row.name;

function gridLine(power) {
  const x = xOf(2 ** power);
  return [
    `<path d="M${x} ${TOP}V${bottom}" class="${power === 0 ? "mark" : "grid"}"/>`,
    label(x, TOP - 8, power < 0 ? `1/${2 ** -power}` : `${2 ** power}×`, 'class="soft" text-anchor="middle"'),
  ];
}

function bar(row, index) {
  const y = TOP + index * ROW + ROW / 2;
  const [from, to] = [xOf(1), xOf(row.ratio)].sort((a, b) => a - b);
  const kind = row.ratio < 0.85 ? "better" : row.ratio > 1.15 ? "worse" : "tie";
  return [
    label(LEFT - 16, y + 4, nameOf(row), 'text-anchor="end"'),
    `<rect x="${from}" y="${y - 8}" width="${Math.max(to - from, 2)}" height="16" rx="2" class="${kind}"/>`,
    `<path d="M${xOf(row.target)} ${y - 4}l4 4-4 4-4-4z" class="target"/>`,
    label(RIGHT + 60, y + 4, `${row.ratio.toFixed(2)}×`, 'text-anchor="end" font-weight="600"'),
    label(RIGHT + 68, y + 4, row.baseline_name, 'class="soft"'),
  ];
}

console.log(
  [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 16}" role="img">`,
    "<title>Tickwire's cost as a share of each baseline's</title>",
    "<style>text{font-family:system-ui,sans-serif;font-size:13px;fill:#1f2328}.soft{fill:#59636e}",
    ".grid{stroke:#e4e8ec}.mark{stroke:#59636e}.target{fill:#1f2328;stroke:#fff}",
    ".better{fill:#2f81f7}.tie{fill:#9aa4ae}.worse{fill:#e8873a}</style>",
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    label(20, 28, "Tickwire's cost as a share of each baseline's", 'font-weight="600" style="font-size:16px"'),
    label(20, 48, "Left of 1× is better. Grey is a tie, within 15%. A diamond marks the target.", 'class="soft"'),
    ...Array.from({ length: highest - lowest + 1 }, (_, step) => gridLine(lowest + step)).flat(),
    ...rows.flatMap(bar),
    "</svg>",
  ].join("\n"),
);
