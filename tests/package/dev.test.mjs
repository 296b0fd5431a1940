// ./dev says what is too old, before it installs or builds anything.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, run, tempDir } from "../support/server.mjs";

test("the versions of Ubuntu 22.04 are named as too old", async () => {
  const folder = tempDir();
  writeFileSync(join(folder, "node"), "#!/bin/sh\necho v12.22.9\n", { mode: 0o755 });
  writeFileSync(join(folder, "libwebsockets.pc"), "Name: libwebsockets\nDescription: old\nVersion: 4.0.20\n");
  const env = { PATH: `${folder}:${process.env.PATH}`, PKG_CONFIG_PATH: folder };
  const { status, stderr } = await run(["build"], { program: join(ROOT, "dev"), env });
  assert.equal(status, 1);
  assert.deepEqual(stderr.match(/^ {2}.*/gm), [
    "  node is 12.22.9, and must be 18 or later",
    "  libwebsockets is 4.0.20, and must be 4.1 or later",
  ]);
});
