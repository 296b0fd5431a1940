// What a user gets from `cmake --install`, tried after moving it elsewhere.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BUILD_DIR, Command, connect, ROOT, run, startServer, tempDir, until } from "../support/server.mjs";
import { startService } from "../support/service.mjs";
import { play } from "./pinned/game.mjs";
import { cmake, PINNED, sh } from "./shell.mjs";

const home = tempDir();
const prefix = join(home, "moved here");
await sh("cmake", ["--install", BUILD_DIR, "--prefix", join(home, "installed")]);
renameSync(join(home, "installed"), prefix);
const program = join(prefix, "bin/tickwire");

test("the command finds its examples, and the package names no path of the build", async (t) => {
  const server = await startServer(t, ["arena", "--play-listen", "127.0.0.1:0", "--anonymous"], { program });
  assert.equal((await (await server.connect()).call("world.info")).name, "arena");
  assert.match(await (await fetch(server.playUrl)).text(), /<canvas/);
  for (const folder of ["lib/cmake/tickwire", "lib/pkgconfig"]) {
    for (const file of readdirSync(join(prefix, folder))) {
      assert.ok(!readFileSync(join(prefix, folder, file), "utf8").includes(ROOT), file);
    }
  }
  assert.ok(existsSync(join(prefix, "share/doc/tickwire/NOTICES.md")));
  assert.ok(existsSync(join(prefix, "share/tickwire/csharp/Runtime/Play/PlayerClient.cs.meta")));
});

test("a new game builds, runs, and takes an edit while it runs", async (t) => {
  const game = join(home, "games/first one");
  const made = await run(["new", game], { program });
  assert.equal(made.status, 0, made.stderr);
  assert.match(made.stdout, /cd '.*first one'\n.*cmake --build build\n.*tickwire serve build\/game.so --watch/);
  const output = await cmake(game, join(game, "build"), "-DCMAKE_C_FLAGS=-Wall -Wpedantic -Werror");

  // The page's dependencies come from here and not from npm, which needs the network.
  const { dependencies, scripts } = JSON.parse(readFileSync(join(game, "package.json"), "utf8"));
  const unpacked = join(game, "node_modules/@tickwire/client");
  mkdirSync(unpacked, { recursive: true });
  await sh("tar", [
    "-xzf",
    dependencies["@tickwire/client"].slice("file:".length),
    "-C",
    unpacked,
    "--strip-components=1",
  ]);
  symlinkSync(join(ROOT, "node_modules/@msgpack"), join(game, "node_modules/@msgpack"));
  await sh("sh", ["-c", `PATH="$0/node_modules/.bin:$PATH" ${scripts.build}`, ROOT], { cwd: game });
  assert.match(readFileSync(join(output, "game-www/main.js"), "utf8"), /name: "Position", fields: \[\["x", "f32"\]/);

  const server = await startServer(t, [join(output, "game.so"), "--watch", "--paused"], { program });
  const client = await server.connect();
  const before = await client.call("frame.step", { ticks: 600 });
  assert.equal(before.entities, 500);

  const source = join(game, "game.c");
  writeFileSync(source, readFileSync(source, "utf8").replace("GRAVITY = 9.8f", "GRAVITY = -60000.0f"));
  await sh("cmake", ["--build", output]);
  await until(async () => (await client.call("world.info")).epoch !== before.epoch);
  assert.equal((await client.call("frame.step")).tick, 601);
  assert.equal((await client.call("query.run", { query: "Velocity.y > 900" })).total, 500);
});

test("new refuses a folder that has files, or that cannot be made, and changes nothing", async () => {
  const taken = join(home, "taken");
  mkdirSync(taken);
  writeFileSync(join(taken, "game.c"), "mine");
  for (const [args, status, message] of [
    [[taken], 1, /is not empty/],
    [[join(taken, "game.c")], 1, /Not a directory/],
    [[""], 2, /empty/],
    [[], 2, /DIR/],
  ]) {
    const refused = await run(["new", ...args], { program });
    assert.equal(refused.status, status);
    assert.match(refused.stderr, message);
  }
  assert.deepEqual(readdirSync(taken), ["game.c"]);
  assert.equal(readFileSync(join(taken, "game.c"), "utf8"), "mine");
});

for (const linking of ["shared", "static"]) {
  const options = [`-DCMAKE_PREFIX_PATH=${prefix}`, `-DTICKWIRE_STATIC=${linking === "static"}`];

  test(`the embedding example links ${linking}, and obeys the debugger`, async () => {
    const output = await cmake(join(prefix, "share/tickwire/examples/embed"), tempDir(), ...options);
    const needs = await sh("readelf", ["--dynamic", join(output, "embed")]);
    assert.equal(needs.includes("libtickwire-server"), linking === "shared");

    const host = new Command(["127.0.0.1:0"], { program: join(output, "embed") });
    const client = await connect(await host.printed("debugger"));
    await until(async () => (await client.call("world.info")).tick > 2);
    const { tick } = await client.call("frame.pause");
    assert.equal((await client.call("frame.step", { ticks: 3 })).tick, tick + 3);
    client.close();
    assert.equal((await host.stop()).status, 0);
  });
}

test("the pinned program builds with pkg-config's flags, and runs", async () => {
  const env = { ...process.env, PKG_CONFIG_PATH: join(prefix, "lib/pkgconfig") };
  const flags = await sh("pkg-config", ["--cflags", "--libs", "tickwire-ecs"], { env });
  await sh(
    "sh",
    ["-c", `cc -std=c11 -Wall -Wpedantic -Werror "$0" ${flags.trim()} -o world`, join(PINNED, "world.c")],
    { cwd: home },
  );
  assert.equal(await sh(join(home, "world"), [], { env }), "ok\n");
  assert.match(
    await sh("pkg-config", ["--static", "--libs", "tickwire-server"], { env }),
    /-ltickwire-proto.*-lwebsockets/,
  );
});

test("the pinned game builds against the installed headers, and its script passes", async (t) => {
  const game = join(home, "game.so");
  const flags = ["-std=c11", "-Wall", "-Wpedantic", "-Werror", "-shared", "-fPIC", `-I${prefix}/include`];
  await sh("cc", [...flags, join(PINNED, "game.c"), "-o", game]);
  const service = await startService(t, (_, reply) => reply(200, { level: 7 }));
  const server = await startServer(t, [game, "--paused", "--service", `backend=${service.url}`], { program });
  const client = await server.connect();
  await play((method, params) => client.call(method, params), until);
  assert.match((await server.stop()).stdout, /live: 1\n.*live: 0\n/s);
});
