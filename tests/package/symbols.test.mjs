// The exported symbols are a promise. After adding one on purpose: UPDATE=1 node tests/package/symbols.test.mjs
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BUILD_DIR, ROOT } from "../support/server.mjs";
import { checkPinned, sh } from "./shell.mjs";

async function symbols(file, ...options) {
  const table = await sh("nm", ["--defined-only", "--format=posix", ...options, join(BUILD_DIR, file)]);
  return [...table.matchAll(/^(\S+) [A-Za-z] /gm)].map((match) => match[1]).sort();
}

function declared(part) {
  const folder = join(ROOT, part, "include/tickwire");
  const text = readdirSync(folder).map((header) => readFileSync(join(folder, header), "utf8"));
  const names = (pattern) => [...text.join("\n").matchAll(pattern)].map((match) => match[1]);
  return [...names(/^TW_API[^(;]*?(tw_\w+)[(;]/gm), ...names(/^#pragma redefine_extname \w+ (\w+)/gm)].sort();
}

for (const part of ["ecs", "proto", "server"]) {
  test(`${part} exports the listed symbols, which are those of its headers`, async () => {
    const exported = await symbols(`lib/libtickwire-${part}.so`, "--dynamic");
    checkPinned(`${part}.symbols`, exported);
    assert.deepEqual(exported, declared(part));
  });

  test(`${part}'s static library keeps to the prefix tw_`, async () => {
    const names = await symbols(`lib/libtickwire-${part}.a`, "--extern-only");
    assert.ok(names.length > 0);
    assert.deepEqual(
      names.filter((name) => !name.startsWith("tw_")),
      [],
    );
  });
}

test("the command offers modules every function of ecs and the server", async () => {
  const offered = new Set(await symbols("bin/tickwire", "--dynamic"));
  assert.deepEqual(
    [...declared("ecs"), ...declared("server")].filter((name) => !offered.has(name)),
    [],
  );
});
