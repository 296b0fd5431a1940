// The player port's door: tickets, resuming, limits, bad messages, files, TLS and proxies.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import net from "node:net";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import tls from "node:tls";
import { encode } from "@msgpack/msgpack";
import { hello, join, Player, SECRET, startMeadow, ticket } from "../support/player.mjs";
import { request, run, startServer, tempDir, testModule, until } from "../support/server.mjs";

test("a bad ticket is refused with its reason and counted, and the world never hears of it", async (t) => {
  const game = await startMeadow(t, { args: ["--paused"] });
  const before = await game.tool.call("world.info");
  const now = Date.now() / 1000;
  const [header, , signature] = ticket("ann").split(".");
  const cases = [
    [ticket("ann", { exp: now - 500 }), "expired_ticket", /expired/],
    [ticket("ann", { nbf: now + 500 }), "expired_ticket", /not valid yet/],
    [ticket("ann", { aud: "arena" }), "wrong_world", /aud/],
    [ticket("ann", { aud: undefined }), "wrong_world", /aud/],
    [ticket("ann", {}, { secret: `${SECRET}!` }), "bad_ticket", /signature/],
    [[header, ticket("root").split(".")[1], signature].join("."), "bad_ticket", /signature/],
    [ticket("ann", {}, { header: { alg: "none" } }).replace(/[^.]+$/, ""), "bad_ticket", /signature/],
    [ticket("ann", {}, { header: { alg: "none" } }), "bad_ticket", /HS256/],
    [ticket("ann", {}, { header: { alg: "HS512" }, hash: "sha512" }), "bad_ticket", /signature/],
    [ticket("ann", { exp: undefined }), "bad_ticket", /exp/],
    [ticket("ann", { exp: "Infinity" }), "bad_ticket", /exp/],
    [ticket("a".repeat(64)), "bad_ticket", /sub/],
    [ticket("a\nb"), "bad_ticket", /sub/],
    [ticket("guest-0a1b2c"), "bad_ticket", /guest's name/],
    ["garbage", "bad_ticket", /not a JSON Web Token/],
    [null, "bad_ticket", /needs a ticket/],
  ];
  for (const [given, reason, message] of cases) {
    const bye = await (await hello(t, game.url, { ticket: given })).ended();
    assert.deepEqual([bye.reason, bye.retry], [reason, false]);
    assert.match(bye.message, message);
  }
  await game.counted('closed_total{reason="bad_ticket"}', 12);
  await game.counted('closed_total{reason="expired_ticket"}', 2);
  await game.counted('closed_total{reason="wrong_world"}', 2);
  assert.equal((await game.tool.call("world.info")).version, before.version);
  const player = await join(t, game.url, { ticket: ticket("<b>änn", { aud: ["lobby", "meadow"] }) });
  assert.equal(player.welcome.player, "<b>änn");
});

test("`tickwire ticket` signs a standard token that the server takes", async (t) => {
  const env = { TICKWIRE_TICKET_SECRET: SECRET };
  const game = await startMeadow(t, { args: ["--world", "match-7"] });
  const signed = (await run(["ticket", "ann", "--world", "match-7", "--seconds", "60"], { env })).stdout.trim();
  const claims = JSON.parse(Buffer.from(signed.split(".")[1], "base64url"));
  assert.equal(signed, ticket("ann", claims));
  assert(Math.abs(claims.exp - 60 - Date.now() / 1000) < 30);
  assert.equal((await join(t, game.url, { ticket: signed })).welcome.world, "match-7");

  for (const [args, options, cause] of [
    [["ticket", "ann", "--world", "w"], {}, /TICKWIRE_TICKET_SECRET/],
    [["ticket", "ann"], { env }, /--world/],
    [["ticket", "ann", "--world", "w"], { env: { TICKWIRE_TICKET_SECRET: "short" } }, /32 bytes/],
    [["serve", "--play-listen", "nowhere"], {}, /--play-listen/],
    [["serve", "--anonymous"], {}, /--play-listen/],
  ]) {
    const { status, stderr } = await run(args, options);
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

test("the same player joins twice: the newest wins, and the other is told why", async (t) => {
  const game = await startMeadow(t);
  const first = await game.join("ann");
  const second = await game.join("ann");
  const bye = await first.ended();
  assert.deepEqual([bye.reason, bye.retry], ["replaced", false]);
  assert.deepEqual([second.avatar, second.welcome.resumed], [first.avatar, true]);
  assert.equal(await second.ask("Earn", { amount: 1 }), null);
  assert.deepEqual(await game.visits(), { joins: 1, drops: 0, resumes: 0, leaves: 0 });
});

test("a token resumes within the grace period, and rotates", async (t) => {
  const game = await startMeadow(t, { args: ["--paused", "--anonymous"], set: { grace: 1 } });
  const first = await join(t, game.url);
  assert.match(first.welcome.player, /^guest-/);
  first.socket.terminate();
  await until(async () => (await game.visits()).drops === 1);
  await game.step(59);

  // This client never shows that it got its welcome, so the old token stays good.
  const unsure = await join(t, game.url, { resume: first.welcome.resume, acknowledges: false });
  const second = await join(t, game.url, { resume: first.welcome.resume });
  await game.step(1, second);
  assert.deepEqual([unsure.avatar, second.avatar], [first.avatar, first.avatar]);
  for (const { welcome } of [first, unsure]) {
    const bye = await (await hello(t, game.url, { resume: welcome.resume })).ended();
    assert.deepEqual([bye.reason, bye.retry], ["bad_resume", true]);
  }

  second.socket.terminate();
  await until(async () => (await game.visits()).drops === 2);
  await game.step(61);
  assert.deepEqual(await game.visits(), { joins: 1, drops: 2, resumes: 1, leaves: 1 });
  assert.equal((await game.tool.call("query.run", { query: "Owner" })).total, 0);
  const late = await join(t, game.url, { resume: second.welcome.resume, ticket: ticket("ann") });
  assert.deepEqual([late.welcome.player, late.welcome.resumed], ["ann", false]);
});

test("leaving frees the seat, and a persistent world keeps the entities", async (t) => {
  const game = await startMeadow(t, { args: ["--max-players", "1"], set: { persistent: 1 } });
  const ann = await game.join("ann");
  await ann.ask("Earn", { amount: 5 });
  const full = await (await hello(t, game.url, { ticket: ticket("bob") })).ended();
  assert.deepEqual([full.reason, full.retry], ["full", true]);
  ann.send([5]);
  assert.equal((await ann.ended()).reason, "left");

  const bob = await game.join("bob");
  await game.tool.call("entity.destroy", { entity: "player:bob" });
  assert.equal((await bob.ended()).reason, "removed");
  const again = await game.join("ann");
  assert.deepEqual([again.avatar, again.self.Purse.gold, again.welcome.last_command], [ann.avatar, 5, 1]);
});

test("a persistent world does not fill up with guests, who cannot come back", async (t) => {
  const game = await startMeadow(t, { args: ["--anonymous"], set: { persistent: 1 } });
  const guest = await join(t, game.url);
  guest.send([5]);
  await guest.ended();
  assert.equal((await game.tool.call("query.run", { query: "Owner" })).total, 0);
});

test("garbage, floods and silence are refused and counted, while another player plays on", async (t) => {
  const game = await startMeadow(t, { args: ["--anonymous"] });
  const ann = await game.join("ann");
  const garbage = [
    Buffer.from([0xc1]),
    Buffer.alloc(0),
    Buffer.from([0xdd, 0xff, 0xff, 0xff, 0xff]),
    Buffer.alloc(200, 0x91),
    '{"jsonrpc":"2.0","id":1,"method":"frame.pause"}',
    ...[{ jsonrpc: "2.0", id: 1, method: "frame.pause" }, [], [9], [16, {}], [1, null, null]].map((value) =>
      encode(value),
    ),
    ...[
      [2, -1, Buffer.alloc(1)],
      [2, 1, "text"],
      [3, 1, 5, Buffer.alloc(0)],
      [4, Number.NaN, 0, 0],
    ].map((value) => encode(value)),
  ];
  for (const bytes of garbage) {
    const player = await hello(t, game.url);
    player.socket.send(bytes);
    assert.equal((await player.ended()).reason, "malformed");
  }
  const rude = await Player.open(game.url);
  rude.send([5]);
  assert.match((await rude.ended()).message, /hello comes first/);
  const large = await hello(t, game.url);
  large.socket.send(Buffer.alloc(8193));
  assert.equal((await large.ended()).code, 1009);
  const flood = await game.join("flood");
  await until(() => {
    for (let i = 0; i < 200 && !flood.bye; i++) flood.input({ dx: 1 });
    return flood.bye;
  });
  assert.equal((await flood.ended()).reason, "flood");

  await game.counted('closed_total{reason="malformed"}', garbage.length + 1);
  await game.counted('closed_total{reason="too_large"}', 1);
  await game.counted('closed_total{reason="flood"}', 1);
  await game.counted("players", 1);
  assert.equal(await ann.ask("Earn", { amount: 1 }), null);
  assert.equal(ann.frame.paused, false);

  const hasty = await startMeadow(t, { args: ["--play-hello-ms", "50"] });
  assert.match((await (await Player.open(hasty.url)).ended()).message, /no hello/);
  await hasty.counted('closed_total{reason="silent"}', 1);
  const idle = await startMeadow(t, { args: ["--paused", "--play-idle-ms", "100"] });
  const bye = await (await hello(t, idle.url, { ticket: ticket("ann") })).ended();
  assert.deepEqual([bye.reason, bye.retry], ["silent", true]);
});

test("the port serves the game's files, and nothing else", async (t) => {
  const folder = tempDir();
  mkdirSync(joinPath(folder, "www/art"), { recursive: true });
  const files = { "www/index.html": "<p>play", "www/art/a.js": "1", "www/.env": "private", outside: "private" };
  for (const [name, text] of Object.entries(files)) writeFileSync(joinPath(folder, name), text);
  symlinkSync("../outside", joinPath(folder, "www/link"));
  const game = await startMeadow(t, { args: ["--play-files", joinPath(folder, "www")] });
  const page = await request(game.url);
  assert.equal(page.text, "<p>play");
  assert.match(page.headers["content-type"], /^text\/html/);
  assert.match((await request(`${game.url}art/a.js`)).headers["content-type"], /javascript/);
  for (const path of [
    "/.env",
    "/link",
    "/art",
    "/../outside",
    "/%2e%2e/outside",
    "/metrics",
    "/healthz",
    "/recording",
  ]) {
    const { status, text } = await request(game.url, { path });
    assert(status >= 400 && !text.includes("private"), path);
  }
  assert.equal((await request(`${game.url}rpc`, { body: "{}" })).status, 405);
  await assert.rejects(Player.open(game.url, { origin: "https://elsewhere.example" }), /403/);
});

test("players get in over TLS, and through a TLS proxy with a path prefix", async (t) => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => joinPath(tempDir(), name));
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"];
  const curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
  execFileSync("openssl", ["req", "-x509", ...curve, ...subject, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const ca = readFileSync(cert);
  const direct = await startMeadow(t, { args: ["--play-tls-cert", cert, "--play-tls-key", key] });
  assert.match(direct.url, /^https:/);
  assert.equal(await (await join(t, direct.url, { ticket: ticket("ann"), ca })).ask("Earn", { amount: 1 }), null);

  const game = await startMeadow(t, { args: ["--play-path-prefix", "/match/7", "--anonymous"] });
  const proxy = tls.createServer({ key: readFileSync(key), cert: ca }, (outer) => {
    const inner = net.connect(Number(new URL(game.url).port), "127.0.0.1");
    outer.on("error", () => inner.destroy()).pipe(inner);
    inner.on("error", () => outer.destroy()).pipe(outer);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `https://localhost:${proxy.address().port}`;
  const player = await join(t, `${origin}/match/7/`, { ticket: ticket("ann"), ca, origin, family: 4 });
  assert.equal(await player.ask("Earn", { amount: 1 }), null);
  await assert.rejects(Player.open(`${origin}/match/8/`, { ca, family: 4 }), /404/);

  const bots = ["bots", "--url", `${origin}/match/7/`, "--count", "2", "--seconds", "0.05", "--json"];
  assert.equal(JSON.parse((await run([...bots, "--ca-file", cert])).stdout).playing, 2);
  assert.match((await run(bots)).stderr, /no bot could join/);
});

test("players hear of the match's end, and of a shutdown", async (t) => {
  const game = await startMeadow(t);
  const ann = await game.join("ann");
  assert.equal(await ann.ask("Finish"), null);
  const over = await ann.ended();
  assert.deepEqual([over.reason, over.retry], ["match_over", false]);
  assert.equal((await game.server.exited).status, 0);

  const next = await startMeadow(t);
  const bob = await next.join("bob");
  assert.equal((await next.server.stop()).status, 0);
  const stopping = await bob.ended();
  assert.deepEqual([stopping.reason, stopping.retry], ["stopping", true]);
});

test("without a port or a game, players.list is empty and joining says why not", async (t) => {
  const plain = await (await startServer(t, [testModule("meadow")])).connect();
  const { players, listening, position } = await plain.call("players.list");
  assert.deepEqual([players, listening, position], [[], false, { x: "Position.x", y: "Position.y" }]);
  const empty = await startServer(t, ["--play-listen", "127.0.0.1:0", "--anonymous"]);
  assert.match((await (await hello(t, empty.playUrl)).ended()).message, /takes no players/);
});
