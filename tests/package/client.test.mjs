// The TypeScript client as `npm pack` ships it, under the pinned program.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, startServer, tempDir } from "../support/server.mjs";
import { PINNED, sh } from "./shell.mjs";

test("the pinned program type-checks against the packed client, and runs", async (t) => {
  const cwd = tempDir();
  const installed = join(cwd, "node_modules/@tickwire/client");
  mkdirSync(installed, { recursive: true });
  // The build has compiled the client, and other tests are reading that, so it is not compiled again.
  const packed = await sh("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", cwd], {
    cwd: join(ROOT, "proto/ts"),
  });
  await sh("tar", ["-xzf", packed.trim(), "-C", installed, "--strip-components=1"], { cwd });
  for (const name of ["@msgpack", "@types", "ws"])
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));

  copyFileSync(join(PINNED, "client.ts"), join(cwd, "client.mts"));
  copyFileSync(join(PINNED, "player.ts"), join(cwd, "player.mts"));
  const options = "--strict --skipLibCheck --module nodenext --target es2022 --types node".split(" ");
  await sh(join(ROOT, "node_modules/.bin/tsc"), [...options, "client.mts", "player.mts"], { cwd });

  const server = await startServer(t, ["versions", "--paused"]);
  assert.equal(await sh(process.execPath, ["client.mjs", server.url], { cwd }), "ok\n");
  const arena = await startServer(t, ["arena", "--play-listen", "127.0.0.1:0", "--anonymous"]);
  assert.equal(await sh(process.execPath, ["player.mjs", arena.playUrl], { cwd }), "ok\n");
});
