// Finding a match from TypeScript and C. csharp-client has the same for C#.
import { join } from "node:path";
import { test } from "node:test";
import { findMatch } from "@tickwire/client/play";
import { checkMatching } from "../support/matching.mjs";
import { BUILD_DIR, run } from "../support/server.mjs";

test("TypeScript", (t) =>
  checkMatching(t, (link, request) => findMatch(link, request).catch(({ kind, message }) => ({ kind, message }))));

test("C", (t) =>
  checkMatching(t, async (link, request) => {
    const program = join(BUILD_DIR, "tests/bin/find_match");
    return JSON.parse((await run([link, JSON.stringify(request)], { program })).stdout);
  }));
