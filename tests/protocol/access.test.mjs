// Who may reach a server: the address that it binds, Origin and Host, tokens, TLS and a path prefix.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { makeCertificate } from "../support/certificate.mjs";
import { HAS_IPV6 } from "../support/raw.mjs";
import { connect, request, run, startServer, tempDir } from "../support/server.mjs";

const INFO = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "world.info" });
const TOKENS = { TICKWIRE_TOKEN: "the-control-token", TICKWIRE_OBSERVE_TOKEN: "the-observe-token" };
const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** The addresses, in the kernel's hex, on which something listens at a port. */
function listeningAt(port) {
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync).map((path) => readFileSync(path, "utf8"));
  const sockets = [...tables.join("").matchAll(/^ *\d+: (\w+):(\w+) \S+ 0A /gm)];
  return sockets.filter((match) => Number.parseInt(match[2], 16) === port).map((match) => match[1]);
}

/** The statuses that a POST and a websocket get with these headers. */
async function statuses(server, headers) {
  const posted = await server.request("rpc", { body: INFO, headers });
  return [
    posted.status,
    await server.connect({ headers }).then(
      () => 101,
      ({ status }) => status,
    ),
  ];
}

test("loopback is all that it binds", async (t) => {
  for (const host of ["127.0.0.1", "localhost"]) {
    const server = await startServer(t, ["--listen", `${host}:0`]);
    assert.equal(server.stdout, `debugger: http://127.0.0.1:${server.port}/\n`);
    const ipv6 = host === "localhost" && HAS_IPV6 ? ["00000000000000000000000001000000"] : [];
    assert.deepEqual(listeningAt(server.port), ["0100007F", ...ipv6]);
  }
});

test("IPv6 loopback needs no token either", async (t) => {
  if (!HAS_IPV6) return t.skip("this machine has no IPv6");
  const server = await startServer(t, ["--listen", "[::1]:0"]);
  assert.deepEqual(listeningAt(server.port), ["00000000000000000000000001000000"]);
  assert.deepEqual(await statuses(server, {}), [200, 101]);
});

test("a foreign Origin or Host gets 403", async (t) => {
  const server = await startServer(t, [
    "--allow-origin",
    "https://tools.example/",
    "--allow-origin=http://b.example:81",
  ]);
  const own = `http://127.0.0.1:${server.port}`;
  for (const origin of [own, "https://tools.example", "http://b.example:81"]) {
    assert.deepEqual(await statuses(server, { origin }), [200, 101], origin);
  }
  const foreign = ["http://evil.example", "null", "http://127.0.0.1:1", `${own}.evil.example`, "http://tools.example"];
  for (const origin of [...foreign, "https://tools.example.evil.example", `http://${"a".repeat(3000)}.example`]) {
    assert.deepEqual(await statuses(server, { origin }), [403, 403], origin);
  }
  for (const host of ["localhost", `LOCALHOST:${server.port}`, "[::1]:5", "127.0.0.2:80"]) {
    assert.deepEqual(await statuses(server, { host }), [200, 101], host);
  }
  for (const host of ["evil.example", "127.0.0.1.evil.example", "localhost.evil.example:80", "a".repeat(3000)]) {
    assert.deepEqual(await statuses(server, { host, origin: `http://${host}` }), [403, 403], host);
    assert.equal((await server.request("", { headers: { host } })).status, 403);
  }

  const preflight = await server.request("rpc", { method: "OPTIONS", headers: { origin: "https://tools.example" } });
  assert.equal(preflight.headers["access-control-allow-origin"], "https://tools.example");
  assert.match(preflight.headers["access-control-allow-headers"], /Authorization/);
  assert.equal((await server.metrics()).tickwire_clients_refused_total, 26);
});

test("with a token, HTTP needs it as a bearer, and any Host will do", async (t) => {
  const server = await startServer(t, [], { env: TOKENS });
  for (const headers of [{}, bearer("wrong"), bearer("the-control-toke"), { authorization: TOKENS.TICKWIRE_TOKEN }]) {
    const refused = await server.request("rpc", { body: INFO, headers });
    assert.deepEqual([refused.status, JSON.parse(refused.text).error.data.kind], [401, "denied"]);
    assert.equal((await server.request("metrics", { headers })).status, 401);
  }
  for (const token of Object.values(TOKENS)) {
    assert.deepEqual(await statuses(server, { ...bearer(token), host: "game.example" }), [200, 101]);
    assert.equal((await server.request("metrics", { headers: bearer(token) })).status, 200);
  }
  assert.deepEqual(
    await statuses(server, { ...bearer(TOKENS.TICKWIRE_TOKEN), origin: "http://evil.example" }),
    [403, 403],
  );
  assert.deepEqual([(await server.request("")).status, (await server.request("healthz")).status], [200, 200]);
  assert.ok(!`${server.stdout}${server.stderr}`.includes(TOKENS.TICKWIRE_TOKEN));
});

test("with a token, a websocket must show it before anything else", async (t) => {
  const server = await startServer(t, [], { env: TOKENS });
  const client = await server.connect();
  for (const method of ["world.info", "rpc.discover", "no.such"])
    assert.equal((await client.fail(method)).kind, "denied");
  assert.equal((await client.fail("session.auth", { token: "" })).kind, "denied");
  assert.deepEqual(await client.call("session.auth", { token: TOKENS.TICKWIRE_OBSERVE_TOKEN }), { role: "observe" });
  assert.equal((await client.fail("frame.step")).kind, "denied");
  assert.deepEqual(await client.call("session.auth", { token: TOKENS.TICKWIRE_TOKEN }), { role: "control" });
  await client.call("frame.step");
  await (await server.connect({ headers: bearer(TOKENS.TICKWIRE_TOKEN) })).call("frame.step");

  const guesser = await server.connect();
  const guesses = await guesser.batch(
    ["a", "b", "c", TOKENS.TICKWIRE_TOKEN].map((token) => ["session.auth", { token }]),
  );
  assert.ok(guesses.every(({ error }) => error.data.kind === "denied"));
  assert.deepEqual(await guesser.closed, { code: 1008, reason: "too many wrong tokens" });
});

test("beyond loopback it makes a token and prints it", async (t) => {
  const server = await startServer(t, ["--listen", "0.0.0.0:0"]);
  const token = await server.printed("token");
  assert.match(token, /^[0-9a-f]{32}$/);
  assert.equal(await server.printed("with the token"), `${server.url}#token=${token}`);
  const url = `http://127.0.0.1:${server.port}/`;
  assert.equal((await request(`${url}rpc`, { body: INFO })).status, 401);
  assert.equal((await run(["call", "world.info", "--url", `${url}#token=${token}`])).status, 0);
  assert.match((await run(["call", "world.info", "--url", url])).stderr, /needs a token: set TICKWIRE_TOKEN/);
});

test("a token comes from a variable or a file, never from a flag", async (t) => {
  const file = join(tempDir(), "token");
  writeFileSync(file, "\ufeffas saved by an editor\r\n");
  const server = await startServer(t, ["--token-file", file]);
  await server.connect({ token: "as saved by an editor" });
  assert.equal(
    (await run(["call", "world.info", "--url", server.url], { env: { TICKWIRE_TOKEN_FILE: file } })).status,
    0,
  );

  const flagged = await run(["serve", "--token=hunter2"]);
  assert.deepEqual(
    [flagged.status, /TICKWIRE_TOKEN/.test(flagged.stderr), /hunter2/.test(flagged.stderr)],
    [2, true, false],
  );
  writeFileSync(file, "\n");
  assert.match((await run(["serve", "--token-file", file])).stderr, /must hold one line/);
  const same = await run(["serve", "--listen=127.0.0.1:0"], {
    env: { TICKWIRE_TOKEN: "a", TICKWIRE_OBSERVE_TOKEN: "a" },
  });
  assert.match(same.stderr, /must differ/);
});

test("TLS serves HTTP/1.1 and websockets, and the client checks the certificate", async (t) => {
  const [{ cert, key }, other] = [makeCertificate(), makeCertificate()];
  const server = await startServer(t, ["--tls-cert", cert, "--tls-key", key]);
  assert.match(server.url, /^https:/);
  const ca = readFileSync(cert);
  assert.equal((await server.request("app.js", { ca, ALPNProtocols: ["h2", "http/1.1"] })).status, 200);
  const client = await server.connect({ ca, origin: server.url.slice(0, -1) });
  const large = await client.batch(Array.from({ length: 100 }, () => ["rpc.discover"]));
  assert.ok(large.every(({ result }) => result.openrpc));
  await assert.rejects(request(server.url.replace("https", "http")));

  const call = (url, ...flags) => run(["call", "world.info", "--url", url, ...flags]);
  assert.equal((await call(server.url, "--ca-file", cert)).status, 0);
  assert.match((await call(server.url, "--ca-file", other.cert)).stderr, /TLS failed/);
  assert.match((await call(server.url.replace("127.0.0.1", "localhost"), "--ca-file", cert)).stderr, /TLS failed/);

  for (const [files, cause] of [
    [[`${cert}.gone`, key], /cannot read the TLS certificate/],
    [[key, key], /not a usable PEM certificate/],
    [[cert, other.key], /not the unencrypted PEM key of/],
  ]) {
    const refused = await run(["serve", "--listen=127.0.0.1:0", "--tls-cert", files[0], "--tls-key", files[1]]);
    assert.equal(refused.status, 1);
    assert.match(refused.stderr, cause);
  }
});

test("a path prefix moves everything", async (t) => {
  const server = await startServer(t, ["--path-prefix", "worlds/7/"]);
  assert.equal(server.url, `http://127.0.0.1:${server.port}/worlds/7/`);
  assert.deepEqual(await statuses(server, {}), [200, 101]);
  assert.equal((await run(["call", "world.info", "--url", server.url])).status, 0);
  const bare = server.url.slice(0, -1);
  assert.equal(new URL((await request(bare)).headers.location, bare).href, server.url);
  for (const path of ["/", "/metrics", "/worlds/77/"]) assert.equal((await server.request(path)).status, 404);
  await assert.rejects(connect(new URL("/", server.url)), { status: 404 });
});

test("it works behind a proxy that strips a prefix of its own", async (t) => {
  const server = await startServer(t, [], { env: TOKENS });
  const proxy = net.createServer(async (outer) => {
    const [first] = await once(
      outer.on("error", () => {}),
      "data",
    );
    const inner = net.connect(server.port, "127.0.0.1").on("error", () => {});
    inner.write(first.toString("latin1").replace(" /games/7/", " /"), "latin1");
    outer.pipe(inner).pipe(outer);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());

  const url = `http://127.0.0.1:${proxy.address().port}/games/7/`;
  for (const [, link] of (await request(url)).text.matchAll(/(?:src|href)="([^"]+)"/g)) {
    assert.ok(new URL(link, url).href.startsWith(url), link);
    assert.equal((await request(new URL(link, url))).status, 200);
  }
  const headers = { host: "game.example", origin: "https://game.example" };
  const client = await connect(url, { headers, token: TOKENS.TICKWIRE_TOKEN });
  assert.equal((await client.call("world.info")).entities, 0);
  await client.close();
});
