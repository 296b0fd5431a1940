// The siege: a game with a physics library and a backend keeps its past.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { download, hashOf, inPast, newPath } from "../support/ledger.mjs";
import { hello, join, SECRET, ticket } from "../support/player.mjs";
import { inTime, ROOT, run, startServer, until } from "../support/server.mjs";
import { startService } from "../support/service.mjs";

const ticketOf = (name) => ({ ticket: ticket(name, { aud: "siege" }) });

async function startSiege(t, args) {
  const all = ["siege", "--workers", 1, "--play-listen", "127.0.0.1:0", ...args];
  const server = await startServer(t, all, { env: { TICKWIRE_TICKET_SECRET: SECRET } });
  return { server, client: await server.connect(), enter: (name) => join(t, server.playUrl, ticketOf(name)) };
}

/** A player's own entity, as its id and its components. Nobody sees another's cannon. */
const ownOf = (player) => [...player.entities].find(([, { Cannon }]) => Cannon);

async function profileOf(player) {
  await until(() => ownOf(player), "the player's own entity");
  const [, { Team, Profile }] = ownOf(player);
  return [Team.color, Profile.level];
}

/** A match whose result is not taken. It waits 10 s for its outbox, so it runs beside the tests, and the last judges it. */
async function playUnheardMatch() {
  const service = await startService(null, (_, reply) => reply(503));
  const args = ["--set", "seconds=1", "--data", newPath()];
  const others = ["--workers", 1, "--listen", "127.0.0.1:0", "--service", `backend=${service.url}`];
  const began = performance.now();
  const outcome = await run(["serve", "siege", ...args, ...others], { patience: 60_000 }).finally(service.close);
  return { ...outcome, args, requests: service.requests, lasted: performance.now() - began };
}
const unheardMatch = playUnheardMatch();

test("a service that is slow, fails, hangs and changes its answers holds up no frame, and spoils no tick", async (t) => {
  let level = 7;
  let answerBob;
  const service = await startService(t, ({ url }, reply) => {
    if (url === "/players/ann") reply(200, { level });
    else if (url === "/players/bob") answerBob = () => reply(200, { level: 3 });
    else if (url === "/players/c%2Fy") reply(500);
  });
  const { server, client, enter } = await startSiege(t, ["--service", `backend=${service.url}`]);
  const ann = await enter("ann");
  assert.deepEqual(await profileOf(ann), ["Red", 7]);
  level = 99;
  assert.equal(await ann.ask("Fire", { angle: 15, speed: 35 }), null);

  const bob = await hello(t, server.playUrl, ticketOf("bob"));
  await until(() => answerBob, "the call for bob");
  await ann.reach(ann.frame.tick + 6);
  assert.equal(bob.welcome, undefined, "he is held, while she gets frames");
  answerBob();
  await bob.frames.next();
  assert.deepEqual(await profileOf(bob), ["Blue", 3]);
  assert.deepEqual(await profileOf(await enter("c/y")), ["Red", 1]);
  assert.deepEqual(await profileOf(await enter("never answered")), ["Blue", 1]);

  await client.call("frame.pause");
  const { tick } = await client.call("frame.step");
  const [last, asked] = [await hashOf(client), service.requests.length];
  // A copy checks the recorded hash of each tick that it steps through.
  const { world } = await client.call("history.open", { tick: 0 });
  await client.call("frame.step", { world, ticks: tick });
  assert.deepEqual(
    [(await client.call("world.info", { world })).standing, await hashOf(client, world)],
    ["recorded", last],
  );
  for (let at = tick; at > 0; at -= 37) {
    const opened = await client.call("history.open", { tick: at });
    assert.equal(opened.verified, true, `tick ${at}`);
    await client.call("history.close", { world: opened.world });
  }
  assert.match((await run(["replay", await download(server)])).stdout, new RegExp(`ticks 0 to ${tick} match`));

  const blame = async (entity, component) => (await client.call("history.blame", { entity, component })).writes[0];
  const profile = await blame(ownOf(ann)[0], "Profile");
  assert.deepEqual([profile.author_kind, profile.author, profile.after], ["service", "service backend", { level: 7 }]);
  const [block] = [...ann.entities].find(([, { Body, Team }]) => Body?.y > 0 && Team);
  assert.equal((await blame(block, "Body")).author, "Physics");
  assert.equal(service.requests.length, asked, "the past asks nothing");
});

test("without a service it plays on defaults, and blocks fall", async (t) => {
  const { client, enter } = await startSiege(t, []);
  const ann = await enter("ann");
  assert.deepEqual(await profileOf(ann), ["Red", 1]);
  assert.match(await ann.ask("Fire", { angle: 100, speed: 30 }), /angle/);
  await client.call("frame.pause");
  await client.call("frame.step", { ticks: 1800 });
  const { Score } = (await client.call("entity.get", { entity: "match" })).components;
  assert.ok(Score.red > 0 && Score.blue > 0, JSON.stringify(Score));
});

test("the physics carries on after a kill, and follows a body that is moved or destroyed", async (t) => {
  const args = ["--paused", "--data", newPath(), "--set", "blocks=2"];
  const first = await startSiege(t, args);
  await first.client.call("frame.step", { ticks: 20 });
  const lower = (await first.client.call("query.run", { query: "Body, Team", limit: 1 })).rows[0].entity;
  await first.client.call("entity.set", { entity: lower, components: { Body: { x: 0, y: 50 } }, durable: true });
  const hash = await hashOf(first.client);
  await first.server.kill();

  const { client } = await startSiege(t, args);
  assert.equal(await hashOf(client), hash);
  const heightAfter = async (ticks) => {
    await client.call("frame.step", { ticks });
    return Math.round((await client.call("entity.get", { entity: lower })).components.Body.y);
  };
  assert.equal(await heightAfter(60), 45);
  await client.call("entity.set", { entity: lower, components: { Body: { y: 80, vy: 0 } } });
  assert.equal(await heightAfter(60), 75);
  const before = await hashOf(client);
  await client.call("entity.destroy", { entity: lower });
  await client.call("frame.step", { ticks: 10 });
  assert.equal(await inPast(client, 140, (world) => hashOf(client, world)), before);
});

test("the bundled backend gives levels, and gets the result as the match ends", async (t) => {
  const backend = spawn(process.execPath, [`${ROOT}/server/examples/siege/backend.mjs`, "0"]);
  t.after(() => backend.kill());
  const [url] = `${await inTime(once(backend.stdout, "data"), "the backend")}`.match(/http\S+/);
  assert.deepEqual(await (await fetch(`${url}/players/ann`)).json(), { level: 1 });
  const { server, client, enter } = await startSiege(t, ["--service", `backend=${url}`]);
  assert.deepEqual(await profileOf(await enter("ann")), ["Red", 2]);
  const components = { Match: { seconds: 0.01 }, Score: { red: 100, blue: 200 } };
  await client.call("frame.pause");
  await client.call("entity.set", { entity: "match", components });
  client.call("frame.step").catch(() => {});
  await inTime(server.exited, "the match to end");
  assert.deepEqual(await (await fetch(`${url}/results`)).json(), [components.Score]);
});

test("a match waits 10 s for a result that is not taken, and leaves it for the next start", async (t) => {
  const { status, stderr, args, requests, lasted } = await unheardMatch;
  assert.equal(status, 0, stderr);
  assert.match(stderr, /1 durable call has not been taken, and the world file keeps the outbox/);
  assert.ok(lasted >= 10_000 && requests.length > 1);

  const service = await startService(t, (_, reply) => reply(200));
  const { client } = await startSiege(t, [...args, "--service", `backend=${service.url}`]);
  await until(async () => (await client.call("service.list")).calls[0]?.outcome === "ok");
  const forms = [...requests, ...service.requests].map(({ headers, body }) => headers["idempotency-key"] + body);
  assert.equal(new Set(forms).size, 1);
});
