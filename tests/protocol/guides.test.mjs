// The samples in the guides to remote control, query text and scenes work as they are written.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import { buildSync } from "esbuild";
import { startLab } from "../support/lab.mjs";
import { ROOT, run, startServer, TICKWIRE, tempDir } from "../support/server.mjs";

const page = (name) => readFileSync(join(ROOT, "docs", `${name}.md`), "utf8");
const samples = (name, language) =>
  [...page(name).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map((match) => match[1]);

async function runSample(t, language, program, prepare = (source) => source) {
  const { url } = await startServer(t, ["swarm", "--set", "entities=100", "--paused"]);
  const path = join(tempDir(), "sample.mjs");
  writeFileSync(
    path,
    prepare(samples("remote-control", language).join("\n").replaceAll("http://127.0.0.1:7470/", url)),
  );
  const env = { PATH: `${dirname(TICKWIRE)}:${process.env.PATH}`, no_proxy: "127.0.0.1" };
  const outcome = await run([path], { program, env });
  assert.equal(outcome.status, 0, outcome.stderr);
  return outcome;
}

test("curl", async (t) => {
  const { stdout } = await runSample(t, "sh", "sh");
  const replies = stdout
    .split("\n")
    .filter(Boolean)
    .flatMap((line) => JSON.parse(line));
  assert.deepEqual(
    replies.map(({ error }) => error),
    Array(6).fill(undefined),
  );
  assert.ok(Math.abs(replies[2].result.components.Position.x - 1) < 1e-5);
});

test("TypeScript", async (t) => {
  const bundle = (contents) =>
    buildSync({
      stdin: { contents, loader: "ts", resolveDir: ROOT },
      banner: { js: `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);` },
      bundle: true,
      conditions: ["source"],
      format: "esm",
      platform: "node",
      write: false,
    }).outputFiles[0].text;
  const { stdout } = await runSample(t, "ts", process.execPath, bundle);
  assert.match(stdout, /^Move took Position.y from 2 to 3\n\{ Position: \{ x: 0, y: \d+/);
});

test("Python", async (t) => {
  assert.match((await runSample(t, "python", "python3")).stderr, /Ran 2 tests.*OK/s);
});

test("every term in the tables of query text is taken", async (t) => {
  const lab = await startLab(t);
  await lab.spawn({}, { name: "hero" });
  const tables = page("query-text").split("## Errors")[0];
  const cells = [...tables.matchAll(/^\| (`.*?`) \| /gm)].map((match) => match[1].replaceAll("\\|", "|"));
  const terms = cells.flatMap((cell) => [...cell.matchAll(/`(.*?)`/g)].map((match) => match[1]));
  assert.ok(terms.length > 30);
  for (const query of [...terms, JSON.parse(samples("query-text", "json")[0])]) await lab.call("query.run", { query });
});

test("the scene loads", async (t) => {
  const lab = await startLab(t);
  await lab.call("world.import", { scene: JSON.parse(samples("scenes", "json")[0]) });
  assert.equal((await lab.ids("Cargo.owner == harbour, Cargo.tons == 2.5")).length, 3);
});
