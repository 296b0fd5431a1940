// World files that the first release wrote, opened with a module binary of that release.
import assert from "node:assert/strict";
import { copyFileSync, existsSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { hashOf, inPast, newPath } from "../support/ledger.mjs";
import { join, SECRET, ticket } from "../support/player.mjs";
import { buildReleasedGame, FIXTURES } from "../support/released.mjs";
import { run, startServer } from "../support/server.mjs";

const game = buildReleasedGame();

function copyOf(name) {
  const path = newPath();
  for (const suffix of ["", "-wal"]) {
    const file = joinPath(FIXTURES, `${name}.tickwire${suffix}`);
    if (existsSync(file)) copyFileSync(file, path + suffix);
  }
  return path;
}

// The hashes are those that the live world had, at tick 14 and at its end.
for (const [name, midway, last] of [
  ["format-1-players", "a3870589f93ab4aa", "d1dad106e0616815"],
  ["format-1-killed", "86311fac50292f20", "7db172e196fd4e54"],
]) {
  test(`${name} replays, and its past opens`, async (t) => {
    const { status, stdout, stderr } = await run(["replay", copyOf(name), "--module", game]);
    assert.equal(status, 0, stderr);
    assert.match(stdout, new RegExp(`ticks 0 to 30 match .* ends with ${last}`));
    const server = await startServer(t, [copyOf(name), "--module", game, "--serve"], { command: "replay" });
    const client = await server.connect();
    assert.equal(await inPast(client, 14, (world) => hashOf(client, world)), midway);
  });

  test(`${name} opens whole, and a player plays on`, async (t) => {
    const args = [game, "--paused", "--data", copyOf(name), "--play-listen", "127.0.0.1:0"];
    const server = await startServer(t, args, { env: { TICKWIRE_TICKET_SECRET: SECRET } });
    const client = await server.connect();
    const get = async (entity) => (await client.call("entity.get", { entity })).components;
    assert.equal((await client.call("world.info")).tick, 30);
    assert.deepEqual((await get("well")).Well, { near: 2, visits: 1020 });
    assert.deepEqual((await get("last")).Position, { x: 3, y: 4 });
    const { players } = await client.call("players.list");
    assert.deepEqual(players.map((player) => player.name).sort(), ["ann", "bob", "cid"]);

    const ann = await join(t, server.playUrl, { ticket: ticket("ann", { aud: "well" }) });
    assert.deepEqual([ann.welcome.resumed, ann.self.Position.x, ann.self.Trail.length], [true, 6, 5]);
    await client.call("frame.resume");
    assert.equal(await ann.ask("Earn", { amount: 9 }, 6), null);
    assert.deepEqual((await get(ann.avatar)).Purse, { gold: 90, secret: 7, standing: "Rich" });
  });
}
