// The C API reference is what the headers say today, and leaves nothing out.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FOLDER, generate, listPages } from "../../docs/api/generate.mjs";
import { PINNED } from "./shell.mjs";

const pages = generate();

test("docs/api is up to date", () => {
  const written = Object.fromEntries(listPages().map((name) => [name, readFileSync(join(FOLDER, name), "utf8")]));
  const stale = Object.keys({ ...pages, ...written }).filter((name) => pages[name] !== written[name]);
  assert.deepEqual(stale, [], `run ./dev docs to rewrite ${stale.join(", ")}`);
});

test("every exported function has a heading in it", () => {
  const headings = Object.values(pages).flatMap((page) => page.match(/^##+ .*/gm) ?? []);
  const named = new Set(headings.join(" ").match(/\w+/g));
  for (const part of ["ecs", "proto", "server"]) {
    const symbols = readFileSync(join(PINNED, `${part}.symbols`), "utf8")
      .trim()
      .split("\n");
    assert.deepEqual(
      symbols.filter((name) => !named.has(name.replace(/_abi\d+$/, ""))),
      [],
    );
  }
});
