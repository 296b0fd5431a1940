// `tickwire host`: finding a match, seats, and the ways into a room.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { makeCertificate } from "../support/certificate.mjs";
import { startHost } from "../support/host.mjs";
import { hello, join, ticket } from "../support/player.mjs";
import { request, startServer, testModule, until } from "../support/server.mjs";

const ticketFor = (name, aud = "lounge") => ticket(name, { aud });
const refusalOf = async (t, url, options) => (await (await hello(t, url, options)).ended()).reason;

test("two players share a room, a third gets another, and frames do not pass through the host", async (t) => {
  const host = await startHost(t, ["--anonymous", "--room-players", 2]);
  const [first, second, third] = [await host.play({ kind: "lounge" }), await host.play(), await host.play()];
  assert.equal(first.match.room, second.match.room);
  assert.notEqual(first.match.room, third.match.room);
  assert.equal(first.match.url, `${host.server.playUrl}rooms/${first.match.room}/`);
  await host.roomWhere(third.match.room, ({ state }) => state === "playing");
  const listed = (await host.publicRooms()).map(({ kind, players, seats, free_seats }) => [
    kind,
    players,
    seats,
    free_seats,
  ]);
  assert.deepEqual(listed, [
    ["lounge", 2, 2, 0],
    ["lounge", 1, 2, 1],
  ]);

  host.server.child.kill("SIGSTOP");
  const answer = await first.ask("Begin", {}).finally(() => host.server.child.kill("SIGCONT"));
  assert.equal(answer, null);
});

test("seats are never oversold, whoever asks at once", async (t) => {
  const host = await startHost(t, ["--anonymous", "--room-players", 4, "--seat-seconds", 60]);
  const parties = Array.from({ length: 40 }, (_, index) => index % 3);
  const matches = await Promise.all(parties.map((party) => host.match({ party })));
  const seats = new Map();
  for (const [index, { status, room, tickets = [] }] of matches.entries()) {
    assert.deepEqual([status, tickets.length], [200, parties[index]]);
    seats.set(room, (seats.get(room) ?? 0) + 1 + tickets.length);
  }
  assert.ok(Math.max(...seats.values()) === 4 && seats.size <= 27, `${[...seats.values()]}`);

  const full = matches.find(({ room }) => seats.get(room) === 4);
  assert.equal(await refusalOf(t, full.url), "full");
  for (const { url, ticket: first, tickets = [] } of matches) {
    for (const seat of [first, ...tickets]) await join(t, url, { ticket: seat });
  }
});

test("a seat that is not taken is given up, and a ticket is for its room alone", async (t) => {
  const host = await startHost(t, ["--anonymous", "--room-players", 1, "--seat-seconds", 0.5]);
  const other = await host.client.call("room.create", { kind: "lounge", private: true });
  const match = await host.match();
  assert.equal(await refusalOf(t, other.play, { ticket: match.ticket }), "bad_ticket");
  await host.roomWhere(match.room, ({ free_seats }) => free_seats === 1);
  assert.equal((await host.match()).room, match.room);
});

test("with tickets, a party gets seats together under its own names", async (t) => {
  const host = await startHost(t, ["--room-players", 3]);
  const ann = await host.play({ ticket: ticketFor("ann") });
  const dan = await host.match({}, { headers: { authorization: `Bearer ${ticketFor("dan")}` } });
  const party = await host.match({ ticket: ticketFor("bob"), party: [ticketFor("cid")] });
  assert.deepEqual(
    [ann.welcome.player, dan.room === ann.match.room, party.room === ann.match.room],
    ["ann", true, false],
  );
  assert.equal((await join(t, party.url, { ticket: party.tickets[0] })).welcome.player, "cid");

  // A room's link is an ordinary play link.
  assert.equal((await join(t, party.url, { ticket: ticketFor("eve") })).welcome.player, "eve");
  assert.equal(await refusalOf(t, ann.match.url), "bad_ticket");
  assert.equal((await join(t, ann.match.url, { ticket: ticketFor("fay", ann.match.room) })).welcome.player, "fay");
  assert.equal((await join(t, ann.match.url, { resume: ann.welcome.resume })).welcome.resumed, true);
});

test("a wrong request says what is wrong, and starts nothing", async (t) => {
  const host = await startHost(t, ["--room-players", 2], { modules: [testModule("lounge"), testModule("fragile")] });
  const good = { kind: "lounge", ticket: ticketFor("ann") };
  for (const [body, status, message] of [
    [[], 400, /JSON object/],
    [{ ticket: good.ticket }, 400, /give `kind`/],
    [{ ...good, kind: "longe" }, 404, /no kind 'longe'.*lounge/],
    [{ ...good, parameters: { banner: 1 } }, 400, /no 'parameters'/],
    [{ kind: "lounge" }, 401, /needs a ticket/],
    [{ ...good, kind: "fragile" }, 401, /`aud`/],
    [{ ...good, ticket: `${good.ticket}x` }, 401, /signature/],
    [{ ...good, party: 1 }, 401, /needs a ticket/],
    [{ ...good, party: [good.ticket] }, 400, /twice/],
    [{ ...good, party: [ticketFor("bob"), ticketFor("cid")] }, 400, /at most 2/],
    [{ ...good, party: "many" }, 400, /`party`/],
    [{ ...good, code: "" }, 400, /`code`/],
    [{ ...good, code: "a\0b" }, 400, /`code`|JSON/],
    [{ ...good, properties: { mode: 3 } }, 400, /'mode'/],
    [{ ...good, properties: { mode: "x".repeat(200) } }, 400, /up to 127/],
  ]) {
    const answer = await host.match(body);
    assert.deepEqual(
      [answer.status, message.test(answer.message), answer.retry],
      [status, true, false],
      answer.message,
    );
  }
  const at = (path, options) => request(new URL(path, host.server.playUrl), options);
  assert.equal((await at("match", { method: "POST", body: "{" })).status, 400);
  assert.deepEqual(
    [(await at("match")).status, (await at("rooms/none/")).status, (await at("rooms/%2e%2e%2fx/ws")).status],
    [405, 404, 404],
  );
  assert.deepEqual(await host.rooms(), []);
});

test("properties and codes choose the room, and a game publishes and locks", async (t) => {
  const host = await startHost(t, ["--anonymous", "--room-players", 2]);
  const mode = 'a "duel" <b>\n/..';
  const duel = await host.play({ properties: { mode } });
  const race = await host.match({ properties: { mode: "race" } });
  assert.notEqual(race.room, duel.match.room);
  await duel.ask("Begin", {});
  const { properties } = await host.roomWhere(duel.match.room, (room) => room.properties.phase);
  assert.deepEqual(properties, { mode, phase: "begun" });

  await duel.ask("Lock", {});
  await host.roomWhere(duel.match.room, ({ locked }) => locked);
  assert.notEqual((await host.match({ properties: { mode } })).room, duel.match.room);
  assert.equal(await refusalOf(t, duel.match.url), "full");
  assert.equal((await join(t, duel.match.url, { resume: duel.welcome.resume })).welcome.resumed, true);

  const [first, second, third] = [
    await host.match({ code: "../ü" }),
    await host.match({ code: "../ü" }),
    await host.match({ code: "../ü" }),
  ];
  assert.deepEqual([second.room, third.status, third.error], [first.room, 409, "full"]);
  assert.ok(!(await host.publicRooms()).some(({ room }) => room === first.room));
});

test("creating rooms is limited for each player, each address and the host", async (t) => {
  const limits = [
    "--rooms-per-player",
    1,
    "--rooms-per-address",
    2,
    "--max-rooms",
    3,
    "--play-trusted-proxy",
    "127.0.0.1",
  ];
  const host = await startHost(t, limits);
  const create = async (name, code, address) =>
    (await host.match({ ticket: ticketFor(name), code }, { headers: { "x-forwarded-for": address } })).status;
  assert.deepEqual([await create("ann", "1", "192.0.2.1"), await create("ann", "2", "192.0.2.2")], [200, 429]);
  assert.deepEqual([await create("bob", "3", "192.0.2.1"), await create("cid", "4", "192.0.2.1")], [200, 429]);
  assert.deepEqual([await create("cid", "1", "192.0.2.1"), await create("cid", "5", "192.0.2.3")], [200, 200]);
  assert.equal(await create("dan", "6", "192.0.2.4"), 503);
  assert.equal((await host.client.fail("room.create", { kind: "lounge" })).kind, "limit");
});

test("room.create names a room, gives it parameters, and holds seats for named players alone", async (t) => {
  const host = await startHost(t, ["--anonymous", "--set", "banner=1"]);
  const room = await host.client.call("room.create", {
    kind: "lounge",
    name: "Final_7",
    parameters: { banner: 7 },
    seats: ["ann", "bob"],
  });
  assert.deepEqual([room.room, room.debugger], ["Final_7", `${host.server.url}rooms/Final_7/`]);
  assert.equal(
    (await (await host.debug("Final_7")).call("entity.get", { entity: "banner" })).components.Banner.number,
    7,
  );
  assert.equal((await join(t, room.play, { ticket: room.tickets[1] })).welcome.player, "bob");
  assert.deepEqual(
    [await refusalOf(t, room.play), await refusalOf(t, room.play, { ticket: ticketFor("eve") })],
    ["bad_ticket", "wrong_world"],
  );

  for (const [params, kind, message] of [
    [{ name: "Final_7" }, "conflict", /already/],
    ...["../etc", "..", "", "a\nb", "é".repeat(33)].map((name) => [{ name }, "invalid", /a room's name/]),
    [{ name: "lounge", seats: ["ann"] }, "invalid", /another name/],
    [{ seats: 17 }, "invalid", /1 to 16/],
    [{ seats: ["ann", "ann"] }, "invalid", /twice/],
    [{ seats: ["a\nb"] }, "invalid", /control characters/],
    [{ parameters: { baner: 1 } }, "unavailable", /could not start.*baner/],
  ]) {
    const error = await host.client.fail("room.create", { kind: "lounge", ...params });
    assert.deepEqual([error.kind, message.test(error.message)], [kind, true], error.message);
  }
  assert.deepEqual(
    (await host.rooms()).map(({ room: name }) => name),
    ["Final_7"],
  );

  await host.client.call("room.close", { room: "Final_7" });
  await until(async () => !(await host.room("Final_7")));
  await host.client.call("room.create", { kind: "lounge", name: "Final_7", seats: ["cat"] });
  assert.equal(await refusalOf(t, room.play, { ticket: room.tickets[0] }), "bad_ticket", "it is for the earlier room");
});

test("both ports work with TLS, a prefix and a token", async (t) => {
  const { cert, key } = makeCertificate();
  const ca = readFileSync(cert);
  const args = [
    "--anonymous",
    "--tls-cert",
    cert,
    "--tls-key",
    key,
    "--play-tls-cert",
    cert,
    "--play-tls-key",
    key,
    "--path-prefix",
    "/admin",
    "--play-path-prefix",
    "/a/game",
  ];
  const host = await startHost(t, args, {
    env: { TICKWIRE_TOKEN: "secret" },
    http: { ca },
    connect: { ca, token: "secret" },
  });
  const player = await host.play();
  assert.match(player.match.url, /^https:.*\/a\/game\/rooms\/\w+\/$/);
  assert.equal(await player.ask("Begin", {}), null);

  // Large in both directions, so that the tunnel has to wait for room.
  const room = await host.debug(player.match.room);
  await room.call("world.import", {
    scene: {
      ...(await room.call("world.export", { query: "Crash" })),
      entities: Array.from({ length: 40000 }, (_, number) => ({ components: { Banner: { number } } })),
    },
  });
  assert.equal((await room.call("world.export", { query: "Banner" })).entities.length, 40001);
  const at = (path, headers) => host.server.request(`rooms/${player.match.room}/${path}`, { ca, headers });
  assert.deepEqual([(await at("")).status, (await at("metrics")).status], [200, 401]);
  assert.equal((await at("recording", { authorization: "Bearer secret" })).body.subarray(0, 6).toString(), "SQLite");

  await host.client.call("room.close", { room: player.match.room });
  assert.equal((await player.ended()).reason, "stopping");
  await until(async () => (await host.rooms()).length === 0);
});

test("a plain server answers a match with itself", async (t) => {
  const server = await startServer(t, [testModule("lounge"), "--play-listen", "127.0.0.1:0", "--anonymous"]);
  const answer = await request(new URL("match", server.playUrl), { method: "POST", body: "{}" });
  assert.deepEqual(JSON.parse(answer.text), { room: null, url: server.playUrl, ticket: null });
});
