// `tickwire types`, and a client in each language that was built from its output and then meets other builds.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile, generateTypes, MONO_FOLDER, MONO_PATIENCE, RUNTIME } from "../support/csharp.mjs";
import { BUILD_DIR, buildModule, ROOT, run, startServer, tempDir, testModule } from "../support/server.mjs";

const LANGUAGES = ["typescript", "csharp", "c"];
const MODULE = testModule("thesaurus");
/** Matrices, flags, unions and bit-fields. Its types are only compiled here. */
const FORMS = testModule("forms");

async function buildTypeScript() {
  const cwd = tempDir();
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  copyFileSync(join(ROOT, "tests/types/client.ts"), join(cwd, "client.mts"));
  await generateTypes(MODULE, "typescript", join(cwd, "thesaurus.mts"));
  await generateTypes(FORMS, "typescript", join(cwd, "forms.mts"));
  const flags = "--strict --skipLibCheck --module nodenext --target es2022 --types node".split(" ");
  const program = join(ROOT, "node_modules/.bin/tsc");
  const { status, stdout } = await run([...flags, "client.mts", "forms.mts"], { program, cwd, patience: 120_000 });
  assert.equal(status, 0, stdout);
  return [process.execPath, join(cwd, "client.mjs")];
}

async function buildCSharp() {
  const types = [await generateTypes(MODULE), await generateTypes(FORMS)];
  return ["mono", await compile([...RUNTIME, ...types, join(ROOT, "tests/types/Client.cs")])];
}

test("a client takes what the server has added, and names what has really changed", async (t) => {
  const clients = [await buildTypeScript(), await buildCSharp(), [join(BUILD_DIR, "tests/bin/thesaurus_client")]];
  const builds = [
    [{}, /^-7 true né -1 2.5 0\n$/],
    [{ GROWN: 1 }, /^-7 true né -1 2.5 0\n$/],
    [{ SCORE: "float" }, /^mismatch: string.score is f32 on the server and i32 here; generate/],
    [{ SHRUNK: 1 }, /^mismatch: the server has no field string.class;/],
    [{ LAST_MODE: "other" }, /^mismatch: string.event has no value base on the server;/],
    [{ NO_EVENT: 1 }, /^mismatch: the game has no event delete;/],
  ];
  for (const [defines, expected] of builds) {
    const module = buildModule(join(ROOT, "tests/types/thesaurus.c"), { defines });
    const server = await startServer(t, [module, "--play-listen", "127.0.0.1:0", "--anonymous"]);
    const outcomes = await Promise.all(
      clients.map(([program, ...args]) =>
        run([...args, server.playUrl], { program, cwd: MONO_FOLDER, patience: MONO_PATIENCE }),
      ),
    );
    for (const { stdout, stderr } of outcomes) assert.match(stdout, expected, stdout + stderr);
    await server.stop();
  }
});

test("nothing that is secret or server-only is printed, nor what the module prints", async () => {
  for (const language of LANGUAGES) {
    const { stdout, stderr } = await run(["types", MODULE, "--language", language]);
    assert.match(stdout, /score/);
    assert.doesNotMatch(stdout, /hidden|PlayerState|may print/i);
    assert.equal(stderr, "a module may print\n");
  }
});

test("the header compiles as C++, also beside another game's", async () => {
  const headers = await Promise.all(
    [MODULE, FORMS, "arena"].map((module) => generateTypes(module, "c", join(tempDir(), "t.h"))),
  );
  const flags = ["-std=gnu++20", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", `-I${join(ROOT, "proto/include")}`];
  const input = `${headers.map((header) => `#include "${header}"\n`).join("")}
    static_assert(sizeof thesaurus_string{}.namespace_ == 6 && arena_Color_Mint == 2);`;
  execFileSync("c++", [...flags, "-x", "c++", "-"], { input });
});

test("a file that is up to date is left alone, and flags choose its names", async () => {
  const file = await generateTypes("arena");
  utimesSync(file, 1, 1);
  await generateTypes("arena", "csharp", file);
  assert.equal(statSync(file).mtimeMs, 1000);
  await run(["types", "arena", "--language", "csharp", "--namespace", "My.Game", "--set", "bots=5", "--output", file]);
  assert.match(readFileSync(file, "utf8"), /^namespace My.Game$/m);
});

test("a mistake is named, and prints no types", async () => {
  for (const [args, status, message] of [
    [["arena"], 2, /give --language/],
    [["arena", "--language", "rust"], 2, /typescript/],
    [["arena", "--language", "c", "--namespace", "a.b"], 2, /identifier/],
    [["arena", "--language", "c", "--set", "bots=many"], 1, /setup failed.*bots/],
    [["arena", "--language", "c", "--output", tempDir()], 1, /cannot write.*directory/],
    [["arina", "--language", "c"], 1, /did you mean 'arena'/],
    [["swarm", "--language", "c"], 1, /does not call tw_play_setup/],
  ]) {
    const outcome = await run(["types", ...args]);
    assert.deepEqual([outcome.status, outcome.stdout], [status, ""]);
    assert.match(outcome.stderr, message);
  }
});
