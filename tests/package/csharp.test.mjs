// The C# client as users get it: a library with a pinned API, a Unity package, and the samples of its manual.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile, generateTypes, RUNTIME, runMono } from "../support/csharp.mjs";
import { ROOT, run, startServer, tempDir } from "../support/server.mjs";
import { PINNED, sh } from "./shell.mjs";

const PACKAGE = join(ROOT, "proto/csharp");
const ARENA = ["arena", "--play-listen", "127.0.0.1:0", "--anonymous"];
const read = (...path) => readFileSync(join(...path), "utf8");

// With -doc, a public member without a comment is an error.
const folder = tempDir();
const library = await compile(
  [...RUNTIME, `-doc:${join(folder, "Tickwire.Client.xml")}`],
  join(folder, "Tickwire.Client.dll"),
);
const types = await generateTypes("arena");
const build = (name, ...sources) => compile([`-reference:${library}`, ...sources], join(folder, name));

function asFile(text) {
  const file = join(tempDir(), "Sample.cs");
  writeFileSync(file, text);
  return file;
}

test("the pinned program, with types that this release generated, builds and plays", async (t) => {
  const program = await build("pinned.exe", join(PINNED, "Client.cs"));
  const server = await startServer(t, ARENA);
  assert.equal(await runMono(program, [server.playUrl, server.url]), "ok\n");
});

test("every public member is pinned, and none is gone", async () => {
  const members = (await runMono(await compile([join(ROOT, "tests/package/Members.cs")]), [library]))
    .trim()
    .split("\n");
  const list = join(PINNED, "csharp.members");
  const pinned = read(list).split("\n").filter(Boolean);
  assert.deepEqual(
    pinned.filter((member) => !members.includes(member)),
    [],
  );
  if (process.env.UPDATE) writeFileSync(list, `${members.sort().join("\n")}\n`);
  else
    assert.deepEqual(
      members.filter((member) => !pinned.includes(member)),
      [],
      "pin these with UPDATE=1",
    );
});

test("the console sample, built as the manual says, plays the arena", async (t) => {
  const cwd = tempDir();
  symlinkSync(join(ROOT, "proto"), join(cwd, "proto"));
  copyFileSync(types, join(cwd, "ArenaTypes.cs"));
  await sh("sh", ["-c", `${read(ROOT, "docs/csharp-client.md").match(/^mcs .*/m)[0]} -warnaserror`], { cwd });
  const server = await startServer(t, ARENA);
  assert.match(
    await runMono(join(cwd, "arena.exe"), [server.playUrl, 1]),
    /^Playing\n.*Sharp has \d+ kills, and sees [1-9].*Closed the player left\n$/s,
  );
});

test("the manual's scripts compile, the engines' against stand-ins", async () => {
  const samples = [...read(ROOT, "docs/csharp-client.md").matchAll(/^```csharp\n(.*?)^```/gms)].map(
    (match) => match[1],
  );
  const [unity, godot, ...statements] = samples;
  await build("unity.dll", types, asFile(unity), join(ROOT, "tests/package/engines/UnityEngine.cs"));
  await build("godot.dll", types, asFile(godot), join(ROOT, "tests/package/engines/Godot.cs"));
  const method = `static void Run(PlayerClient player) { ${statements.join("")} }`;
  await build(
    "manual.dll",
    types,
    asFile(`using System; using ArenaTypes; using Tickwire; class Manual { ${method} }`),
  );
});

test("Unity will find a .meta for every file, and each manifest has the release's number", async () => {
  await sh(process.execPath, [join(ROOT, "proto/tools/unity-meta.mjs"), "--check"]);
  const release = (await run(["--version"])).stdout.trim().split(" ")[1];
  assert.equal(JSON.parse(read(PACKAGE, "package.json")).version, release);
  assert.ok(read(PACKAGE, "Tickwire.Client.csproj").includes(`<Version>${release}</Version>`));
});

test("the client uses no reflection, which IL2CPP may strip", () => {
  for (const source of RUNTIME)
    assert.doesNotMatch(read(source), /Reflection|Activator|typeof|GetType\(|dynamic |Expressions/, source);
});
