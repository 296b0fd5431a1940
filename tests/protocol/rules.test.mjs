// What the first release recorded replays under its rules, and a live world moves on to the latest.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { download, hashOf, inPast, newPath } from "../support/ledger.mjs";
import { buildReleased, FIXTURES } from "../support/released.mjs";
import { run, startServer } from "../support/server.mjs";

const game = buildReleased("rules.c", "-shared", "-fPIC");

// The hashes that the released server gave at ticks 15 and 20.
const [MIDWAY, LAST] = ["702518dfaa7c6988", "1cdbeecf570648f6"];
const OLD = { bounds: 0, links: 1, own_leader: false, hits: 0 };
const NEW = { bounds: 7, links: 0, own_leader: true, hits: 1 };

function copyOfFixture() {
  const path = newPath();
  copyFileSync(join(FIXTURES, "rules-1.tickwire"), path);
  return path;
}

async function reportOf(client, world) {
  const { version: _, ...report } = (await client.call("entity.get", { entity: "report", world })).components.Report;
  return report;
}

async function assertReplays(path, pattern) {
  const { status, stdout, stderr } = await run(["replay", path, "--module", game, "--workers", 1]);
  assert.equal(status, 0, stderr);
  assert.match(stdout, pattern);
}

test("a recording under rules 1 replays", () =>
  assertReplays(copyOfFixture(), new RegExp(`ticks 0 to 20 match .* ends with ${LAST}`)));

test("a world under rules 1 moves to the latest at a checkpoint, and keeps its past", async (t) => {
  const args = [game, "--paused", "--workers", 1, "--data", copyOfFixture()];
  const server = await startServer(t, args);
  const client = await server.connect();
  assert.equal(await hashOf(client), LAST);
  assert.deepEqual(await reportOf(client), OLD);
  await client.call("frame.step", { ticks: 5 });
  assert.deepEqual(await reportOf(client), NEW);
  assert.equal(await inPast(client, 15, (world) => hashOf(client, world)), MIDWAY);
  assert.deepEqual(await inPast(client, 22, (world) => reportOf(client, world)), NEW);
  await assertReplays(await download(server), /ticks 0 to 25 match/);

  await client.call("entity.rename", { entity: "kept", name: "renamed", durable: true });
  const hash = await hashOf(client);
  server.child.kill("SIGKILL");
  assert.match((await server.exited).stderr, /moves from rules 1 to rules \d at tick 20/);
  const reopened = await startServer(t, args);
  assert.equal(await hashOf(await reopened.connect()), hash);
  assert.doesNotMatch(reopened.stderr, /moves from|not deterministic/);
});

test("edits by query relabel whole chunks, and keep chunk components", async (t) => {
  const client = await (await startServer(t, [game, "--paused"])).connect();
  const get = (entity) => client.call("entity.get", { entity });
  const spawn = async (components, count) => (await client.call("entity.spawn", { components, count })).entities;
  const whole = await spawn({ Team: { value: 5 }, Crumb: { value: 1 }, Bounds: { value: 4 } }, 3);
  const [moved, spared] = await spawn({ Team: { value: 6 }, Crumb: { value: 1 }, Bounds: { value: 8 } }, 2);
  await client.call("entity.set", { entity: spared, components: { Crumb: { value: 2 } } });
  const before = await get(whole[2]);

  await client.call("entity.set", { query: "Team, Crumb.value == 1", components: { Team: { value: 9 } } });
  const after = await get(whole[2]);
  const { version } = await client.call("world.info");
  assert.deepEqual([after.chunk, after.row, after.components.Team], [before.chunk, 2, { value: 9 }]);
  assert.deepEqual(after.versions, { ...before.versions, Team: version });
  assert.deepEqual([(await get(moved)).components.Team.value, (await get(spared)).components.Team.value], [9, 6]);

  await client.call("entity.add", { query: "Bounds", components: { Marked: {} } });
  await client.call("entity.remove", { query: "Bounds", components: ["Crumb"] });
  const bounds = await Promise.all([...whole, moved, spared].map(get));
  assert.deepEqual(
    bounds.map(({ components }) => components.Bounds.value),
    [4, 4, 4, 8, 8],
  );
});
