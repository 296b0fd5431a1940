// Who gets in: tickets by public key, their claims, and a game that refuses, holds and removes players.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { makeCertificate } from "../support/certificate.mjs";
import { startHost } from "../support/host.mjs";
import { download, newPath } from "../support/ledger.mjs";
import { hello, join, SECRET, ticket } from "../support/player.mjs";
import { run, startServer, testModule, until } from "../support/server.mjs";

const DOORMAN = testModule("doorman");
const PAIRS = {
  RS256: generateKeyPairSync("rsa", { modulusLength: 2048 }),
  ES256: generateKeyPairSync("ec", { namedCurve: "P-256" }),
  EdDSA: generateKeyPairSync("ed25519"),
};
const pem = ({ publicKey }) => publicKey.export({ type: "spki", format: "pem" });
const jwk = ({ publicKey }, more) => ({ ...publicKey.export({ format: "jwk" }), ...more });
const pass = (sub, claims, options) => ticket(sub, { aud: "doorman", ...claims }, options);

function signed(alg, { claims, header, key = PAIRS[alg].privateKey } = {}) {
  const body = pass("ann", claims, { header: { alg, ...header } }).replace(/\.[^.]*$/, "");
  const signature = sign(alg === "EdDSA" ? null : "sha256", Buffer.from(body), { key, dsaEncoding: "ieee-p1363" });
  return `${body}.${signature.toString("base64url")}`;
}

function keyFile(keys, path = newPath("keys")) {
  writeFileSync(path, typeof keys === "string" ? keys : JSON.stringify(keys));
  return path;
}

async function serve(t, args = [], env = { TICKWIRE_TICKET_SECRET: SECRET }) {
  const server = await startServer(t, [DOORMAN, "--play-listen", "127.0.0.1:0", ...args], { env });
  const client = await server.connect();
  const get = async (entity) => (await client.call("entity.get", { entity })).components;
  return {
    server,
    client,
    get,
    tally: async () => (await get("tally")).Tally,
    count: async (query) => (await client.call("query.run", { query })).total,
    hello: (given) => hello(t, server.playUrl, { ticket: given }),
    join: (given) => join(t, server.playUrl, { ticket: given }),
    async refuses(given, reason, message) {
      const bye = await (await hello(t, server.playUrl, { ticket: given })).ended();
      assert.deepEqual([bye.reason, bye.retry], [reason, false], bye.message);
      assert.match(bye.message, message);
    },
    async replays() {
      const { status, stderr } = await run(["replay", await download(server)]);
      assert.equal(status, 0, stderr);
    },
  };
}

test("RS256, ES256 and EdDSA tickets are taken by PEM or JWKS, and no forgery is", async (t) => {
  const pairs = Object.values(PAIRS);
  for (const keys of [pairs.map(pem).join(""), { keys: pairs.map((pair) => jwk(pair)) }]) {
    const game = await serve(t, ["--ticket-keys", keyFile(keys)], {});
    for (const alg of Object.keys(PAIRS)) {
      assert.equal((await game.join(signed(alg))).welcome.player, "ann");
      const [header, claims, signature] = signed(alg).split(".");
      const other = signed(alg, { claims: { level: 99 } }).split(".")[1];
      for (const forged of [
        [header, other, signature],
        [header, claims, ""],
        [header, claims, signature.slice(4)],
        [header, claims, "A".repeat(86)],
      ]) {
        await game.refuses(forged.join("."), "bad_ticket", /signature is wrong/);
      }
    }
    await game.refuses(signed("RS256", { key: PAIRS.ES256.privateKey }), "bad_ticket", /signature is wrong/);
    await game.refuses(pass("ann", {}, { secret: pem(PAIRS.RS256) }), "bad_ticket", /'HS256'.* RS256, ES256, EdDSA$/);
    await game.refuses(signed("RS256", { header: { alg: "PS256" } }), "bad_ticket", /algorithm is 'PS256'/);
  }
  const { cert, key } = makeCertificate();
  const game = await serve(t, ["--ticket-keys", cert]);
  await game.join(signed("ES256", { key: readFileSync(key) }));
  await game.join(pass("bob"));
});

test("keys are chosen by kid, and rotate with their file", async (t) => {
  const next = generateKeyPairSync("ed25519");
  const path = keyFile({
    keys: [jwk(PAIRS.EdDSA, { kid: "old" }), jwk(PAIRS.RS256, { use: "enc" }), { kty: "oct", k: "AA" }],
  });
  const game = await serve(t, ["--ticket-keys", path], {});
  const [old, fresh] = [
    signed("EdDSA", { header: { kid: "old" } }),
    signed("EdDSA", { header: { kid: "new" }, key: next.privateKey }),
  ];
  await game.refuses(signed("RS256"), "bad_ticket", /signatures of EdDSA$/);
  await game.refuses(fresh, "bad_ticket", /no EdDSA key with the `kid` 'new'/);
  keyFile('{"keys": [', path);
  await game.join(old);
  await until(() => game.server.stderr.includes("the keys from before stay"));
  keyFile({ keys: [jwk(next, { kid: "new" })] }, path);
  await game.join(fresh);
  await game.refuses(old, "bad_ticket", /`kid` 'old'/);
});

test("a file without a usable public key stops the start", async () => {
  for (const [path, cause] of [
    [newPath("missing"), /cannot read the ticket keys/],
    [keyFile("words"), /neither PEM nor JSON/],
    [keyFile(pem(generateKeyPairSync("rsa", { modulusLength: 1024 }))), /no signing key.*2048 bits/],
    [keyFile(jwk(generateKeyPairSync("ec", { namedCurve: "P-384" }))), /no signing key/],
    [keyFile(PAIRS.EdDSA.privateKey.export({ type: "pkcs8", format: "pem" })), /has a private key/],
    [keyFile(PAIRS.EdDSA.privateKey.export({ format: "jwk" })), /has a private key/],
  ]) {
    const { status, stderr } = await run([
      "serve",
      DOORMAN,
      "--listen",
      "127.0.0.1:0",
      "--play-listen",
      "127.0.0.1:0",
      "--ticket-keys",
      path,
    ]);
    assert.deepEqual([status, cause.test(stderr)], [1, true], stderr);
  }
});

test("clocks may differ by the leeway, and a large ticket is told so", async (t) => {
  const game = await serve(t, ["--ticket-leeway", 200]);
  const now = Date.now() / 1000;
  for (const claims of [{ nbf: now }, { nbf: now + 100 }, { exp: now - 100 }, { padding: "x".repeat(5000) }])
    await game.join(pass("ann", claims));
  await (await serve(t)).join(pass("ann", { nbf: Date.now() / 1000 + 5.5 }));
  await game.refuses(pass("ann", { nbf: now + 400 }), "expired_ticket", /not valid yet/);
  await game.refuses(pass("ann", { exp: now - 300 }), "expired_ticket", /has expired, 3\d\d s ago/);
  for (const size of [6000, 40_000])
    await game.refuses(pass("ann", { padding: "x".repeat(size) }), "bad_ticket", /has \d+ bytes, and may have 8000/);
});

test("the declared claims reach the game and its past", async (t) => {
  const game = await serve(t, ["--anonymous"]);
  const claims = {
    "https://example.com/level": 7,
    title: "sir",
    skins: [4],
    clan: { rank: 2, motto: "?" },
    email: "a@b",
  };
  const ann = await game.join(pass("ann", claims));
  const expected = { level: 7, banned: false, title: "sir", skins: [4, 0, 0], clan: { name: "", rank: 2 } };
  assert.deepEqual((await game.get("player:ann")).Pass, expected);
  await join(t, game.server.playUrl, { resume: ann.welcome.resume });
  assert.deepEqual((await game.get("player:ann")).Pass, expected);
  await game.join(pass("ann", { level: 8, title: null }));
  assert.deepEqual((await game.get("player:ann")).Pass.level, 8);
  assert.equal((await game.get((await game.join(null)).welcome.entity)).Pass.level, 0);
  assert.equal((await game.tally()).levels, 7);

  for (const [wrong, name] of [
    [{ level: "high" }, "level"],
    [{ title: "far too long" }, "title"],
    [{ skins: [1, 2, 3, 4] }, "skins"],
    [{ clan: { rank: 0.5 } }, "clan.rank"],
  ]) {
    await game.refuses(pass("bob", wrong), "bad_ticket", new RegExp(`claim \`${name}\` does not fit`));
  }
  await game.replays();
});

test("a refusal has the game's reason, and leaves the world and a present connection alone", async (t) => {
  const game = await serve(t, ["--paused"]);
  const ann = await game.join(pass("ann"));
  const { version } = await game.client.call("world.info");
  await game.refuses(pass("root"), "refused", /^that name is reserved$/);
  await game.refuses(pass("ann", { banned: true }), "refused", /^you are banned$/);
  assert.equal((await game.client.call("world.info")).version, version);
  await ann.flush();
});

for (const persistent of [0, 1]) {
  test(`a dismissed player leaves with the game's reason, ${persistent ? "and their entity stays" : "and is gone"}`, async (t) => {
    const game = await serve(t, ["--set", `persistent=${persistent}`]);
    const ann = await game.join(pass("ann"));
    assert.equal(await ann.ask("Quit", {}), null);
    const { reason, message, retry } = await ann.ended();
    assert.deepEqual([reason, message, retry], ["removed", "quitters never win", false]);
    assert.deepEqual(
      [(await game.tally()).leaves, await game.count("Player"), await game.count("PlayerDismissal")],
      [1, persistent, 0],
    );
    assert.equal((await game.join(pass("ann"))).welcome.resumed, Boolean(persistent));
    await game.replays();
  });
}

test("a held player gets nothing until released, and may be refused, give up or time out", async (t) => {
  const game = await serve(t, ["--paused", "--set", "hold=1", "--set", "persistent=1"]);
  const [ann, bob, cy, dan] = await Promise.all(
    ["ann", "bob", "cy", "dan"].map((name) => game.hello(pass(name, { level: 3 }))),
  );
  await until(async () => (await game.count("PlayerHold")) === 4);
  await game.client.call("frame.step", { ticks: 10 });
  assert.deepEqual([await game.tally(), ann.received], [{ arrivals: 4, joins: 0, leaves: 0, levels: 0 }, []]);

  await game.client.call("entity.remove", { entity: "player:ann", components: ["PlayerHold"] });
  assert.equal((await ann.welcomes.next()).resumed, false);
  await game.client.call("entity.add", {
    entity: "player:bob",
    components: { PlayerDismissal: { reason: "no profile" } },
  });
  const refused = await bob.ended();
  assert.deepEqual([refused.reason, refused.message], ["refused", "no profile"]);
  cy.socket.close();
  await until(async () => (await game.count("Player")) === 2);
  await game.client.call("frame.step", { ticks: 8 * 60 });
  const late = await dan.ended();
  assert.deepEqual([late.reason, late.retry, await game.count("Player")], ["full", true, 1]);

  await game.join(pass("ann"));
  assert.deepEqual(await game.tally(), { arrivals: 4, joins: 1, leaves: 0, levels: 3 });
  await game.replays();

  // In a past from before she came, she arrives anew.
  const again = await game.hello(pass("eve", { level: 5 }));
  await until(async () => (await game.count("PlayerHold")) === 1);
  await game.client.call("history.resume", { world: (await game.client.call("history.open", { tick: 20 })).world });
  await until(() =>
    game.client.call("entity.remove", { entity: "player:eve", components: ["PlayerHold"] }).catch(() => false),
  );
  await again.welcomes.next();
  assert.equal((await game.tally()).levels, 8);
});

test("a host takes tickets by key, and a seat's ticket carries their claims into the room", async (t) => {
  const host = await startHost(t, ["--ticket-keys", keyFile(pem(PAIRS.ES256))], { modules: [DOORMAN] });
  const player = await host.play({ ticket: signed("ES256", { claims: { level: 9, nbf: Date.now() / 1000 + 20 } }) });
  const room = await host.debug(player.match.room);
  assert.equal((await room.call("entity.get", { entity: "player:ann" })).components.Pass.level, 9);
  await join(t, player.match.url, { ticket: signed("ES256") });
  const { url, ticket: seat } = await host.match({ ticket: pass("bob", { banned: true }) });
  assert.equal((await (await hello(t, url, { ticket: seat })).ended()).message, "you are banned");
});
