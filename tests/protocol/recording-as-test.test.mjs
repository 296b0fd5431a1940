// A recording against code that has changed: what differs first, and whether its inputs still lead to the right end.
import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { download } from "../support/ledger.mjs";
import { join, SECRET, ticket } from "../support/player.mjs";
import { buildModule, ROOT, run, startServer, tempDir, testModule } from "../support/server.mjs";

const ROVERS = testModule("rovers");
const roversWith = (defines) => buildModule(joinPath(ROOT, "tests/modules/rovers.c"), { defines });
const FASTER = roversWith({ SPEED: 3 });
const [WALK, RUN] = [0, 1];

/** Ann walks for 3 ticks and runs for 5, to 13. Bob earns 9 before tick 6, and backs away to -1.5. */
async function record(module) {
  const cleanups = [];
  const t = { after: (cleanup) => cleanups.push(cleanup) };
  const args = [module, "--paused", "--play-listen", "127.0.0.1:0"];
  const server = await startServer(t, args, { env: { TICKWIRE_TICKET_SECRET: SECRET } });
  const client = await server.connect();
  const enter = (name) => join(t, server.playUrl, { ticket: ticket(name, { aud: "rovers" }) });
  const [ann, bob] = [await enter("ann"), await enter("bob")];
  for (let tick = 1; tick <= 8; tick++) {
    ann.input({ dx: 1, gait: tick > 3 ? RUN : WALK });
    if (tick === 6) bob.command("Earn", { amount: 9 });
    if (tick >= 6) bob.input({ dx: -0.5, gait: WALK });
    await Promise.all([ann.flush(), bob.flush()]);
    await client.call("frame.step");
  }
  const path = await download(server);
  for (const cleanup of cleanups.reverse()) await cleanup();
  return path;
}

const path = await record(ROVERS);
const replay = (module, ...args) => run(["replay", path, "--module", module, "--old-module", ROVERS, ...args]);
const END = ["--expect", "name == ann, Position.x == 13, Arrived", "--expect", "Purse.gold == 9, Position.x == -1.5"];

test("a difference is named by its first tick, system, entity and field, with both values", async () => {
  for (const [defines, message] of [
    [{ SPEED: 3 }, /diverged at tick 4, in Drive: Position.x of .*ann.* is 9.0, and was 5.0\n/],
    [{ SPEED: 3, GROWN: 1 }, /diverged at tick 4, in Drive: Position.x of .*ann.* is 9.0, and was 5.0\n/],
    [
      { BONUS: 1 },
      /tick 6, before its first system, by a write from outside: Purse.gold of .*bob.* is 10, and was 9\n/,
    ],
    [{ GOAL: 7 }, /tick 5, in EndSimulation, by a command of Arrive: Arrived of .*ann.* is there, and was absent/],
    [{ PETS: 1 }, /tick 1, before its first system, by a write from outside: .* exists, and did not/],
  ]) {
    const { status, stderr } = await replay(roversWith(defines));
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
});

test("what only one build has is no difference", async () => {
  const { status, stdout, stderr } = await replay(roversWith({ GROWN: 1 }), ...END);
  assert.equal(status, 0, stderr);
  assert.match(
    stdout,
    /ticks 0 to 8 match the recording in every field that both builds have.*\nits end is as expected/,
  );
});

test("the module that a file names is run unasked only beside the new one, and any can be given", async () => {
  const folder = tempDir();
  const [old, beside] = ["old.so", "new.so"].map((name) => joinPath(folder, name));
  copyFileSync(ROVERS, old);
  copyFileSync(FASTER, beside);
  const file = await record(old);
  const against = async (...args) => (await run(["replay", file, "--module", ...args])).stderr;
  assert.match(await against(beside), /at tick 4, in Drive/);
  assert.match(await against(beside, "--old-module", "none"), /its hash is \w+, but \w+ was recorded\n/);
  assert.match(await against(FASTER, "--old-module", old), /at tick 4, in Drive/);
  assert.match(await against(FASTER, "--old-module", FASTER), /under the old module too/);

  const loud = joinPath(folder, "loud.c");
  writeFileSync(loud, '#include <stdio.h>\n__attribute__((constructor)) void run(void) { fputs("it ran", stderr); }');
  buildModule(loud, { output: old });
  assert.match(await against(beside), /it ran/);
  const apart = await against(FASTER);
  assert.match(apart, /diverged at tick 4: its hash .* --old-module PATH\n/);
  assert.doesNotMatch(apart, /it ran/);
});

test("its inputs reach players who have other ids, as inputs and commands that have other fields", async () => {
  const module = roversWith({ PETS: 1, GROWN: 1 });
  const { status, stdout, stderr } = await replay(module, "--inputs-only", ...END, "--expect-none", "isnan(*)");
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stderr, /left out/);
  assert.match(stdout, /ticks 0 to 8 ran on the recorded inputs/);
});

test("each expectation that fails is named, and so is one that is no query", async () => {
  const wrong = ["--expect-none", "Position.x > 20", "--expect", "Purse.gld > 0"];
  const { status, stdout, stderr } = await replay(FASTER, "--inputs-only", ...END, ...wrong);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /--expect 'name == ann, .*': no entity matches at the end/);
  assert.match(stderr, /--expect 'Purse.gld > 0': .*did you mean 'gold'/);
  assert.match(stderr, /--expect-none 'Position.x > 20': .*ann.* matches at the end, of 1 in all/);
  assert.doesNotMatch(stderr, /gold == 9/);
  assert.equal((await run(["replay", path, "--serve", "--inputs-only"])).status, 2);
});
