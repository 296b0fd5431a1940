// Builds sources against the headers of ABI 1, as a user of that release did.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, tempDir } from "./server.mjs";

export const FIXTURES = join(ROOT, "tests/fixtures");
export const RELEASED_HEADERS = join(FIXTURES, "abi-1/include");

/** Compiles a file of tests/fixtures/abi-1, and returns the path of the result. */
export function buildReleased(source, ...flags) {
  const output = join(tempDir(), source.replace(/\.c$/, ""));
  const common = ["-std=c11", "-ffp-contract=off", `-I${RELEASED_HEADERS}`, "-o", output];
  execFileSync(process.env.CC ?? "cc", [...common, join(FIXTURES, "abi-1", source), ...flags]);
  return output;
}

export const buildReleasedGame = () => buildReleased("game.c", "-shared", "-fPIC");
