// `./dev bench`: builds what the chosen benchmarks need, runs them one after another and prints their results.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const here = fileURLToPath(new URL(".", import.meta.url));
const build = process.env.TICKWIRE_BUILD_DIR ?? join(here, "../../build");
const MILLION = 1_000_000;

const ECS_ROWS = `game game_main_thread game_memory game_churn iterate systems7 fragmented create_destroy create_bulk
  add_remove add_remove_deferred add_remove_in_order add_remove_query toggle get_random get_many changed_contiguous
  changed_scattered schedule memory parallel churned`.split(/\s+/);

/** The rows that have sizes of their own. */
const SIZES = {
  game: [1000, 10_000, 100_000],
  game_main_thread: [1000, 10_000, 100_000],
  game_memory: [100_000],
  game_churn: [10_000],
  schedule: [1],
};

/** How a row's cost grows. Each step is [entities, variety], and is held against the first. */
const GROWTH = {
  growth_archetypes: { row: "fragmented", of: "archetypes", steps: [10, 100, 1000, 10_000].map((n) => [MILLION, n]) },
  growth_systems: { row: "schedule", of: "systems", steps: [1, 10, 100, 1000].map((n) => [1, n]) },
  growth_shared_assign: { row: "shared_assign", of: "values", steps: [1000, 10_000, 100_000].map((n) => [MILLION, n]) },
  growth_shared_filter: { row: "shared_filter", of: "values", steps: [1000, 10_000, 100_000].map((n) => [n, n]) },
  growth_idle: { row: "idle", of: "entities", steps: [10_000, MILLION, 10 * MILLION].map((n) => [n, n]) },
};

const SERVER_ROWS = readdirSync(join(here, "rows"))
  .filter((file) => file.endsWith(".mjs"))
  .map((file) => file.slice(0, -".mjs".length));
const GROUPS = { ecs: ECS_ROWS, growth: Object.keys(GROWTH), server: SERVER_ROWS };
const ALL = Object.values(GROUPS).flat();

const USAGE = `usage: ./dev bench [NAME...] [--json] [--entities N]

Without names it runs everything. ECS rows run at 1,000,000, 10,000 and 10,000,000 entities, or at --entities;
the game rows and schedule have sizes of their own.
A name is a group or one of its benchmarks:
${Object.entries(GROUPS)
  .map(([group, names]) => `  ${group}: ${names.join(" ")}`)
  .join("\n")}`;

function refuse(message) {
  console.error(`bench: ${message} (see ./dev bench --help)`);
  process.exit(2);
}

function readArguments() {
  const options = { json: { type: "boolean" }, help: { type: "boolean" }, entities: { type: "string" } };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    refuse(error.message);
  }
}

/** The lines of JSON that a program prints. A failure sets our exit status, and the other benchmarks still run. */
function measure(program, ...args) {
  const env = { ...process.env, TICKWIRE_BUILD_DIR: build };
  const child = spawnSync(program, args.map(String), { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  if (child.status !== 0) {
    console.error(`bench: ${args.join(" ")} failed (${child.error?.message ?? child.signal ?? child.status})`);
    process.exitCode = 1;
  }
  return (child.stdout ?? "").split("\n").flatMap((line) => (line.startsWith("{") ? [JSON.parse(line)] : []));
}

const measureEcs = (...args) => measure(join(build, "tests/bin/bench_ecs"), ...args);

function* measureGrowth(name) {
  const { row, of, steps } = GROWTH[name];
  let first;
  for (const [entities, variety] of steps) {
    for (const { ours, unit } of measureEcs(row, entities, variety)) {
      first ??= { baseline: ours, baseline_name: `ours with ${variety} ${of}` };
      yield { name, entities, ours, ...first, ratio: ours / first.baseline, unit, case: `${variety} ${of}` };
    }
  }
}

function* results(name, sizes) {
  if (SERVER_ROWS.includes(name)) yield* measure(process.execPath, join(here, "rows", `${name}.mjs`), "--json");
  else if (name in GROWTH) yield* measureGrowth(name);
  else for (const entities of SIZES[name] ?? sizes) yield* measureEcs(name, entities);
}

const figure = (value) => (value == null ? "-" : String(Number(value.toPrecision(3))));

function printLine(name, entities, ours, unit, baseline, baselineName, ratio, verdict) {
  const left = `${name.padEnd(38)} ${entities.padStart(10)} ${ours.padStart(8)} ${unit.padEnd(13)}`;
  console.log(`${left} ${baseline.padStart(8)} ${baselineName.padEnd(28)} ${ratio.padStart(6)}  ${verdict}`.trimEnd());
}

function printResult(row) {
  const judged = row.target != null && row.ratio != null;
  printLine(
    row.case ? `${row.name}, ${row.case}` : row.name,
    row.entities?.toLocaleString("en") ?? "",
    figure(row.ours),
    row.unit ?? "",
    figure(row.baseline),
    row.baseline_name ?? "",
    figure(row.ratio),
    judged ? `${row.ratio <= row.target ? "meets" : "MISSES"} ${row.target}` : "",
  );
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}
const names = positionals.length
  ? positionals.flatMap((name) => (Object.hasOwn(GROUPS, name) ? GROUPS[name] : name))
  : ALL;
for (const name of names) if (!ALL.includes(name)) refuse(`no benchmark is named ${name}`);
if (values.entities && !/^[1-9]\d{2,7}$/.test(values.entities)) refuse("--entities takes 100 to 99999999");
const sizes = values.entities ? [Number(values.entities)] : [MILLION, 10_000, 10 * MILLION];

const target = names.some((name) => SERVER_ROWS.includes(name)) ? "all" : "bench_ecs";
if (spawnSync("cmake", ["--build", build, "--target", target], { stdio: ["ignore", 2, 2] }).status !== 0)
  process.exit(1);

console.error(`${cpus()[0].model}, ${cpus().length} cores, load ${loadavg()[0].toFixed(1)}`);
if (!values.json) printLine("benchmark", "entities", "ours", "", "baseline", "", "ratio", "target");
for (const name of names) {
  for (const row of results(name, sizes)) values.json ? console.log(JSON.stringify(row)) : printResult(row);
}
