// Binaries that were built against released headers keep working. See "Growing a public struct" in docs/architecture.md.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { buildReleased, buildReleasedGame, RELEASED_HEADERS } from "../support/released.mjs";
import { BUILD_DIR, ROOT, tempDir } from "../support/server.mjs";
import { sh } from "./shell.mjs";

const PARTS = ["ecs", "proto", "server"];
const HEADERS = PARTS.map((part) => join(ROOT, part, "include"));
const STRUCT = /^((?:typedef )?struct (?:__attribute__\S* \S* )?(tw_\w+) \{\n)([^}]*)\}/gm;

const read = (...path) => readFileSync(join(...path), "utf8");
const listedIn = (file) => [...read(ROOT, file).matchAll(/^TW_RELEASED\((\w+)/gm)].map((match) => match[1]);

/** The structs that calls convert; those that say their own ABI; and those that only the library allocates. */
const CONVERTED = PARTS.flatMap((part) => listedIn(`${part}/src/abi.c`));
const MARKED = listedIn("ecs/src/base/extended.c");
const LENT = ["tw_batch", "tw_chunk", "tw_command_info", "tw_log_entry", "tw_replica_entity", "tw_update"];
const GROWING = [...CONVERTED, ...MARKED, ...LENT];

/** A map from the name of each header in those folders to its text, without comments. */
function readHeaders(folders) {
  const entries = folders.flatMap((folder) =>
    readdirSync(join(folder, "tickwire")).map((name) => [name, read(folder, "tickwire", name)]),
  );
  return new Map(entries.map(([name, text]) => [name, text.replace(/\/\*.*?\*\//gs, "")]));
}

/** Writes today's headers to a new folder, with `members(name)` added to each struct. */
function writeGrownHeaders(members) {
  const folder = tempDir();
  mkdirSync(join(folder, "tickwire"));
  for (const [name, text] of readHeaders(HEADERS)) {
    const grown = text.replace(STRUCT, (_, head, struct, body) => `${head}${body}${members(struct)}}`);
    writeFileSync(join(folder, "tickwire", name), grown);
  }
  return folder;
}

function membersOf(body) {
  const declarators = body.replace(/\(\*(\w+)\)\([^)]*\)/g, "$1").replace(/\[[^\]]*\]/g, "");
  return [...declarators.matchAll(/(\w+)\s*[,;]/g)].map((match) => match[1]);
}

function structsIn(folders) {
  const text = [...readHeaders(folders).values()].join("\n");
  return new Map([...text.matchAll(STRUCT)].map(([, , name, body]) => [name, membersOf(body)]));
}

const releasedText = [...readHeaders([RELEASED_HEADERS]).values()].join("\n");
const released = structsIn([RELEASED_HEADERS]);

/** The values of some constant expressions of C, under those headers. */
async function evaluate(folders, expressions) {
  const program = join(tempDir(), "evaluate");
  const includes = [...readHeaders([RELEASED_HEADERS]).keys()].map((name) => `#include <tickwire/${name}>\n`);
  const prints = expressions.map((expression) => `printf("%lld\\n", (long long)(${expression}));\n`);
  writeFileSync(`${program}.c`, `#include <stdio.h>\n${includes.join("")}int main(void) {\n${prints.join("")}}\n`);
  await sh("cc", [...folders.map((folder) => `-I${folder}`), `${program}.c`, "-o", program]);
  return (await sh(program, [])).split("\n");
}

/** What a released binary counts on: constants, and all of a struct's layout that no call converts. */
function listPromises() {
  const constants = [...releasedText.matchAll(/^typedef enum \w+ \{([^}]*)\}/gm)].flatMap(([, body]) =>
    body.includes("#define") ? [] : body.match(/TW_\w+/g),
  );
  const listed = [...releasedText.matchAll(/^ +X\((TW_\w+),/gm)].map((match) => match[1]);
  const layouts = [...released].flatMap(([name, members]) => {
    // The client takes back the row types that it lent, and does not convert those.
    if (CONVERTED.includes(name) && name !== "tw_row_type") return [];
    const places = members.flatMap((member) => [`offsetof(${name}, ${member})`, `sizeof(((${name} *)0)->${member})`]);
    return GROWING.includes(name) ? places : [`sizeof(${name})`, ...places];
  });
  return [...constants, ...listed, ...layouts];
}

/** Says how the headers in those folders break with the released ones. */
async function findBreaks(folders) {
  const today = structsIn(folders);
  const breaks = [];
  for (const [name, members] of released) {
    const kept = GROWING.includes(name) ? today.get(name)?.slice(0, members.length) : today.get(name);
    if (String(kept) === String(members)) continue;
    breaks.push(GROWING.includes(name) ? `${name} may grow only at its end` : `${name} cannot grow`);
  }
  if (breaks.length > 0) return breaks;
  const promises = listPromises();
  const [before, after] = await Promise.all([evaluate([RELEASED_HEADERS], promises), evaluate(folders, promises)]);
  return promises.flatMap((promise, i) => (before[i] === after[i] ? [] : `${promise} was ${before[i]}`));
}

test("the headers keep all that a released binary counts on", async () => {
  const breaks = await findBreaks(HEADERS);
  assert.deepEqual(breaks, [], `${breaks.join("; ")}: see "Growing a public struct" in docs/architecture.md`);
});

test("a member that is added against the rules is found, even within padding", async () => {
  const grown = writeGrownHeaders((name) => (["tw_field", "tw_system_desc"].includes(name) ? "char added;" : ""));
  assert.deepEqual(await findBreaks([grown]), ["tw_field cannot grow"]);
});

test("each released call on a converted struct has a symbol for each ABI", () => {
  const today = [...readHeaders(HEADERS).values()].join("\n");
  const converted = new RegExp(`\\b(${CONVERTED.filter((name) => name !== "tw_row_type").join("|")})\\b`);
  const calls = [...releasedText.matchAll(/^TW_API[^(;]*?(tw_\w+)\([^;]*;/gm)];
  const single = calls.filter(([text, name]) => converted.test(text) && !today.includes(`redefine_extname ${name} `));
  assert.deepEqual(
    single.map(([, name]) => name),
    [],
  );
});

/** Compiles the three libraries into one, as the build did but against other headers. */
async function buildLibraries(headers) {
  const folder = tempDir();
  const units = JSON.parse(read(BUILD_DIR, "compile_commands.json")).filter(({ command }) =>
    /CMakeFiles\/tickwire_(ecs|proto|server)\.dir/.test(command),
  );
  const objects = [];
  const work = async () => {
    for (let unit = units.pop(); unit; unit = units.pop()) {
      objects.push(join(folder, `${objects.length}.o`));
      const command = unit.command.replace(" ", ` -I${headers} `).replace(/ -o \S+/, ` -O0 -w -o ${objects.at(-1)}`);
      await sh("sh", ["-c", command.replace(/ -I\S+\/(ecs|proto|server)\/include\b/g, "")], { cwd: unit.directory });
    }
  };
  await Promise.all(cpus().map(work));
  await sh("cc", ["-shared", ...objects, "-o", join(folder, "grown.so")]);
  return join(folder, "grown.so");
}

const libraries = [`-L${BUILD_DIR}/lib`, `-Wl,-rpath,${BUILD_DIR}/lib,--no-as-needed`, "-pthread"];
const buildHost = (...flags) =>
  buildReleased("host.c", ...flags, ...libraries, ...PARTS.map((part) => `-ltickwire-${part}`));
const [host, game] = [buildHost(), buildReleasedGame()];

test("a released program and a released module run on today's shared libraries", async () => {
  assert.equal(await sh(host, [game]), "ok\n");
});

test("they still run when every struct that may grow has grown", async () => {
  const headers = writeGrownHeaders((name) => (GROWING.includes(name) ? "void *grown[32];" : ""));
  const env = { ...process.env, LD_PRELOAD: await buildLibraries(headers) };
  assert.equal(await sh(host, [game], { env }), "ok\n");

  // The growth is real: the program crashes if it bypasses one conversion.
  const careless = buildHost("-Dtw_system_add=tw_system_add_abi2");
  const script = 'ulimit -c 0; LD_PRELOAD="$2" "$0" "$1"; kill -l $?';
  assert.equal(await sh("sh", ["-c", script, careless, game, env.LD_PRELOAD]), "SEGV\n");
});
