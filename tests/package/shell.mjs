// What the packaging tests share: running the tools that a user would.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../support/server.mjs";

export const PINNED = join(ROOT, "tests/package/pinned");

/** Asserts that a pinned file has just these lines, in order. With UPDATE set, it writes them there first. */
export function checkPinned(file, lines) {
  const sorted = [...lines].sort();
  if (process.env.UPDATE) writeFileSync(join(PINNED, file), `${sorted.join("\n")}\n`);
  assert.deepEqual(sorted, readFileSync(join(PINNED, file), "utf8").trim().split("\n"));
}

/** Runs a program and returns its standard output. A failure throws, with all that it printed. */
export async function sh(program, args, options = {}) {
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Configures and builds a CMake project in `output`, and returns that folder. */
export async function cmake(source, output, ...options) {
  await sh("cmake", ["-S", source, "-B", output, "-G", "Ninja", ...options]);
  await sh("cmake", ["--build", output]);
  return output;
}
