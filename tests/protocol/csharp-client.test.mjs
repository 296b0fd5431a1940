// The C# client on Mono. The tests themselves are in tests/csharp; this file builds them and gives them their servers.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { encode } from "@msgpack/msgpack";
import { compile, generateTypes, MONO_FOLDER, MONO_PATIENCE, RUNTIME, runMono, sourcesIn } from "../support/csharp.mjs";
import { checkMatching } from "../support/matching.mjs";
import { join as joinGame } from "../support/player.mjs";
import { buildModule, Command, inTime, ROOT, startServer, tempDir, testModule } from "../support/server.mjs";

const PLAY = ["--play-listen", "127.0.0.1:0", "--anonymous"];
const types = await Promise.all(["walkers", "meadow"].map((name) => generateTypes(testModule(name))));
const program = await compile([...RUNTIME, ...types, ...sourcesIn("tests/csharp")]);
const pass = async (...args) => assert.equal(await runMono(program, args), "ok\n");

/** The C# side has no reader of JSON. */
function asMessagePack(value) {
  const file = join(tempDir(), "value.msgpack");
  writeFileSync(file, encode(value));
  return file;
}

const vectors = asMessagePack(JSON.parse(readFileSync(join(ROOT, "tests/vectors/play.json"), "utf8")));

test("it passes the vectors that every client shares", () => pass("vectors", vectors));

test("a damaged message gives an error, and no exception", () =>
  pass("fuzz", vectors, process.env.SEED ?? 1, process.env.ROUNDS ?? 5000));

test("allocation, handles, prediction, clocks and reconnection, under a scripted clock", async (t) => {
  const server = await startServer(t, [testModule("walkers"), ...PLAY]);
  await pass("scripted", asMessagePack((await joinGame(t, server.playUrl)).welcome.schema));
});

test("every kind of field goes there and back, and the inspection client steps the world", async (t) => {
  const token = "a token for the test, of 32 bytes or more";
  const server = await startServer(t, [testModule("walkers"), ...PLAY], { env: { TICKWIRE_TOKEN: token } });
  await pass("fields", server.playUrl, server.url, token);
});

test("it finds a match", (t) =>
  checkMatching(t, async (link, request) =>
    JSON.parse(await runMono(program, ["match", link, asMessagePack(request)])),
  ));

test("a player predicts, survives kill -9 and a reload, and ends with the server's view", async (t) => {
  const folder = tempDir();
  const source = join(ROOT, "tests/modules/meadow.c");
  const module = buildModule(source, { output: join(folder, "meadow.so") });
  const args = [module, "--anonymous", "--data", join(folder, "world.tw"), "--set", "critters=300", "--set", "churn=8"];
  const first = await startServer(t, [...args, "--play-listen", "127.0.0.1:0"]);
  const client = new Command(["--debug", program, "survival", first.playUrl, first.url], {
    program: "mono",
    cwd: MONO_FOLDER,
  });

  await client.printed("waiting");
  await first.kill();
  const ports = ["--listen", new URL(first.url).host, "--play-listen", new URL(first.playUrl).host];
  const second = await startServer(t, [...args, ...ports]);

  await client.printed("next");
  buildModule(source, { output: module, defines: { SHOW_VELOCITY: 1, DX_STEP: 0.25 } });
  await (await second.connect()).call("world.reload");
  const { status, stderr } = await inTime(client.exited, "the client to end", MONO_PATIENCE);
  assert.equal(status, 0, stderr);
});
