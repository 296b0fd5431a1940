// What a crash leaves: one report in the log, and with --crash-dir a recording that runs into it again.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { FRAGILE_SOURCE, fragileWith, startFragile } from "../support/fragile.mjs";
import { join, SECRET, ticket } from "../support/player.mjs";
import { inTime, run, SANITIZER, startServer, tempDir, testModule } from "../support/server.mjs";

const FAULT_LINE =
  1 +
  readFileSync(FRAGILE_SOURCE, "utf8")
    .split("\n")
    .findIndex((line) => line.includes("The fault."));
const reportsIn = (log) => log.match(/^.*(crashed|hung) in tick.*$/gm) ?? [];
const replay = (file, module) => run(["replay", file, "--module", module]);

async function crash(t, mode, args = []) {
  const game = await startFragile(t, args, { mayFail: true });
  await game.client.call("frame.step", { ticks: 70 });
  await game.arm(mode);
  game.step();
  return inTime(game.server.exited, "the crash");
}

const WAYS = [
  [
    "NULL_WRITE",
    "Burn",
    "SIGSEGV",
    new RegExp(`write_to_null at \\S*fragile.c:${FAULT_LINE}\n.* burn at \\S*fragile.c:\\d+`),
  ],
  ["IN_UPDATE", "Inspect", "SIGSEGV", /inspect at \S*fragile.c:\d+/],
  ["OVERFLOW", "Burn", "SIGSEGV", /descend at \S*fragile.c:\d+ \(\d+ times\)\n[\s\S]* burn at \S*\n$/],
  ["ABORT", "Burn", "SIGABRT", /abort[\s\S]* burn(\.cold)? at \S*fragile.c:\d+/],
  ["NULL_CALL", "Burn", "SIGSEGV", /address 0x0\n.* burn at \S*fragile.c:\d+/],
  // These die with a lock of the C library's held. A sanitizer would report them first.
  ...(SANITIZER
    ? []
    : [
        ["DOUBLE_FREE", "Burn", "SIGABRT", /free_twice at/],
        ["BAD_PRINT", "Burn", "SIGSEGV", / burn at/],
      ]),
];

for (const [mode, system, signal, backtrace] of WAYS) {
  test(`${mode} is reported once, with its system, tick, signal, file and line`, async (t) => {
    const outcome = await crash(t, mode, ["--workers", 2]);
    assert.equal(outcome.signal, signal, outcome.stderr);
    assert.equal(reportsIn(outcome.stderr).length, 1, outcome.stderr);
    assert.match(outcome.stderr, new RegExp(`the system ${system} crashed in tick 71 with ${signal}`));
    assert.match(outcome.stderr, backtrace);
  });
}

test("among busy workers, the one that faulted or hangs is named", async (t) => {
  for (const mode of ["NULL_WRITE", "OVERFLOW", "OVERFLOW", "OVERFLOW", "LOOP"]) {
    const limit = mode === "LOOP" ? ["--max-tick-seconds", 1.5] : [];
    const game = await startFragile(t, ["--workers", 8, "--set", "entities=50000", ...limit], { mayFail: true });
    await game.arm(mode);
    game.step();
    const { stderr } = await inTime(game.server.exited, "the crash");
    assert.equal(reportsIn(stderr).length, 1, stderr);
    assert.match(stderr, /the system Burn (crashed|hung) in tick 1[\s\S]* burn at \S*fragile.c:\d+/);
  }
});

test("a crash while the server starts is reported, and ends it whatever --on-crash says", async () => {
  const outcome = await run(["serve", fragileWith("BROKEN_SETUP"), "--listen", "127.0.0.1:0", "--on-crash", "pause"]);
  assert.equal(outcome.signal, "SIGSEGV");
  assert.match(outcome.stderr, /the hook setup crashed in tick \d+ with SIGSEGV/);
});

test("with --log-format json, each line of a report is JSON", async (t) => {
  const { stderr } = await crash(t, "NULL_WRITE", ["--log-format", "json"]);
  const lines = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.ok(lines.length >= 3 && lines.every(({ level }) => level === "error"), stderr);
});

test("a stopped process does not count as a hang", async (t) => {
  const game = await startFragile(t, ["--max-tick-seconds", 2, "--set", "entities=50000"]);
  game.step(1e6);
  game.server.child.kill("SIGSTOP");
  await new Promise((done) => setTimeout(done, 2500));
  game.server.child.kill("SIGCONT");
  assert.equal((await game.client.call("frame.pause")).crash, null);
  assert.equal((await game.server.stop()).status, 0);
});

for (const [mode, data] of [
  ["NULL_WRITE", false],
  ["NULL_WRITE", true],
  ["LOOP", false],
]) {
  test(`the recording of ${mode}${data ? " with --data" : ""} replays into it, and passes with mended code`, async (t) => {
    const folder = joinPath(tempDir(), "crashes");
    const world = joinPath(tempDir(), "world.tw");
    const args = [
      "--crash-dir",
      folder,
      ...(mode === "LOOP" ? ["--max-tick-seconds", 1] : []),
      ...(data ? ["--data", world] : []),
    ];
    const { stderr } = await crash(t, mode, args);
    const files = readdirSync(folder).map((name) => joinPath(folder, name));
    assert.equal(files.length, 1);
    assert.ok(stderr.includes(`tickwire replay ${files[0]}`), stderr);

    for (const file of data ? [...files, world] : files) {
      const again = await replay(file, testModule("fragile"));
      assert.deepEqual([again.status, again.stdout], [1, ""]);
      assert.match(again.stderr, /the system Burn (crashed|hung) in tick 71[\s\S]*fragile.c:\d+/);
      const mended = await replay(file, fragileWith("MENDED"));
      assert.equal(mended.status, 0, mended.stderr);
      assert.match(mended.stdout, /tick 71, in which the recorded run crashed, now runs/);
    }
    const served = await startServer(t, [files[0], "--serve", "--module", testModule("fragile")], {
      command: "replay",
    });
    const info = await (await served.connect()).call("world.info");
    assert.deepEqual([info.tick, info.crash.system], [70, "Burn"]);
  });
}

test("a player's command that crashes is named and kept", async (t) => {
  const folder = tempDir();
  const args = ["--crash-dir", folder, "--play-listen", "127.0.0.1:0"];
  const game = await startFragile(t, args, { mayFail: true, env: { TICKWIRE_TICKET_SECRET: SECRET } });
  const ann = await join(t, game.server.playUrl, { ticket: ticket("ann", { aud: "fragile" }) });
  await game.client.call("frame.resume");
  ann.command("Boom", {});
  assert.match((await inTime(game.server.exited, "the crash")).stderr, /the hook command Boom crashed/);

  const file = joinPath(folder, readdirSync(folder)[0]);
  const again = await replay(file, testModule("fragile"));
  assert.deepEqual([again.status, /the hook command Boom crashed[\s\S]* boom at/.test(again.stderr)], [1, true]);
  assert.equal((await replay(file, fragileWith("MENDED"))).status, 0);
});

test("--crash-dir keeps within its bound, by deleting its own oldest files alone", async (t) => {
  const folder = tempDir();
  const old = [1, 2, 3].map((day) => `crash-2020010${day}T000000.000Z-tick-5.tickwire`);
  for (const name of [...old, "notes.tickwire"]) writeFileSync(joinPath(folder, name), Buffer.alloc(400_000));
  await crash(t, "ABORT", ["--crash-dir", folder, "--crash-dir-mb", 1]);
  const left = readdirSync(folder).sort();
  assert.deepEqual([left.length, left[0], left[1], left[3]], [4, old[1], old[2], "notes.tickwire"]);
  assert.match(left[2], /tick-71\.tickwire$/);
  assert.equal(statSync(joinPath(folder, left[2])).mode & 0o077, 0);
});

test("flags that cannot work are refused at the start", async () => {
  const serve = (...args) => run(["serve", "--listen", "127.0.0.1:0", ...args]);
  for (const [args, status, message] of [
    [["--on-crash", "pause", "--history-mb", 0], 2, /--on-crash needs history or --data/],
    [["--crash-dir", tempDir(), "--history-mb", 0], 2, /--crash-dir needs history/],
    [["--on-crash", "retry"], 2, /exit.*pause.*restart/],
    [["--crash-dir", FRAGILE_SOURCE], 1, /is not a folder/],
  ]) {
    const outcome = await serve(...args);
    assert.deepEqual([outcome.status, message.test(outcome.stderr)], [status, true], outcome.stderr);
  }
});
