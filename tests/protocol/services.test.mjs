// Calls to HTTP services, and the outbox. Every service here is a mock on loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { download } from "../support/ledger.mjs";
import { buildModule, inTime, ROOT, run, startServer, tempDir, testModule, until } from "../support/server.mjs";
import { patronMatch, playKilledMatch, seededRandom, startService } from "../support/service.mjs";

const PATRON = testModule("patron");

async function startPatron(t, url, args = [], options = {}) {
  const server = await startServer(t, [PATRON, ...(url ? ["--service", `backend=${url}`] : []), ...args], options);
  const client = await server.connect();
  const place = async (Order) => (await client.call("entity.spawn", { components: { Order } })).entities[0];
  const collect = async (entity) => {
    const { Receipt, Profile } = await until(async () => {
      const { components } = await client.call("entity.get", { entity });
      return components.Receipt && components;
    });
    return {
      ...Receipt.answer,
      outcome: Receipt.answer.outcome.replace("TW_SERVICE_", ""),
      body: Receipt.body,
      Profile,
    };
  };
  const calls = async () => (await client.call("service.list")).calls;
  return { server, client, place, collect, calls, ask: async (order) => collect(await place(order)) };
}

test("bodies go to and from structs as JSON, or as bytes, and the call's entity goes after one tick", async (t) => {
  const profile = { level: 7, title: null, friends: [1, 2] };
  const service = await startService(t, ({ url }, reply) =>
    reply(200, url.includes("players") ? profile : "\u0001raw"),
  );
  const { ask, client } = await startPatron(t, `${service.url}/v1/`);
  const typed = await ask({ path: "/players/{}?full=1", argument: "ann", typed: true });
  assert.deepEqual(typed, {
    outcome: "OK",
    status: 200,
    attempts: 1,
    message: "",
    body: "",
    Profile: { level: 7, title: "" },
  });
  assert.equal((await ask({ path: "/results", posts_result: true })).body, "\u0001raw");
  await ask({ path: "/blob", method: "PUT", bytes: "a\tb" });
  await ask({ path: "/blob", method: "DELETE" });
  assert.deepEqual(
    service.requests.map(({ method, url, headers, body }) => [method, url, headers["content-type"], body]),
    [
      ["GET", "/v1/players/ann?full=1", undefined, ""],
      ["POST", "/v1/results", "application/json", '{"number":7,"winner":"a \\"team\\""}'],
      ["PUT", "/v1/blob", "application/octet-stream", "a\tb"],
      ["DELETE", "/v1/blob", undefined, ""],
    ],
  );
  assert.equal((await client.call("query.run", { query: "ServiceCall" })).total, 0);
});

test("a player's text stays text, and a call reaches no other host", async (t) => {
  const other = await startService(t, (_, reply) => reply(200));
  const service = await startService(t, ({ url }, reply) =>
    reply(url === "/moved" ? 302 : 200, "", { location: other.url }),
  );
  const { ask, client, server, place } = await startPatron(t, service.url, [], { env: { http_proxy: other.url } });
  for (const argument of ["../admin", "a b?c=d#e", "x\r\nHost: y", "%2e%2e", "@", "ünï/😀"]) {
    assert.equal((await ask({ path: "/players/{}", argument })).outcome, "OK");
    const [, first, second, ...rest] = service.requests.at(-1).url.split("/");
    assert.deepEqual([first, decodeURIComponent(second), rest], ["players", argument, []]);
  }
  const sent = service.requests.length;
  for (const argument of [".", "..", "x".repeat(1050)])
    assert.equal((await ask({ path: "/players/{}/rank", argument })).outcome, "INVALID");

  // Neither the game's own mistake nor an edit can make a call that leaves the service.
  const authority = new URL(other.url).host;
  await place({ path: `@${authority}/` });
  await until(() => /`path` must start with a slash/.test(server.stderr));
  for (const forged of [
    { path: `@${authority}/` },
    { path: "/", method: "GET /x" },
    { path: "/", content_type: "a\r\nb: c" },
  ]) {
    const ServiceCall = { service: "backend", method: "GET", timeout: 1, ...forged };
    const [entity] = (await client.call("entity.spawn", { components: { ServiceCall } })).entities;
    await until(async () =>
      (await client.call("service.list")).calls.some((each) => each.entity === entity && each.outcome === "invalid"),
    );
  }
  assert.equal(service.requests.length, sent);
  assert.equal((await ask({ path: "/moved" })).status, 302);
  assert.equal(other.requests.length, 0);
});

test("each failure has its outcome, and only what is safe to repeat is tried again", async (t) => {
  let flaky = 0;
  const answers = {
    "/flaky": (reply) => (++flaky < 3 ? reply(500) : reply(200, { level: 2 })),
    "/broken": (reply) => reply(500, "oops"),
    "/busy": (reply) => reply(503),
    "/missing": (reply) => reply(404, "no such player"),
    "/huge": (reply) => reply(200, "x".repeat(300_000)),
    "/html": (reply) => reply(200, "<html>"),
    "/misfit": (reply) => reply(200, { level: "high" }),
    "/hangs": () => {},
    "/drops": (_, socket) => socket.destroy(),
  };
  const service = await startService(t, ({ url, socket }, reply) => answers[url](reply, socket));
  const { ask, server, calls } = await startPatron(t, service.url);
  const cases = [
    [{ path: "/flaky", typed: true }, "OK", 200, 3, /^$/],
    [{ path: "/broken", attempts: 2 }, "REFUSED", 500, 2, /status 500/],
    [{ path: "/broken", posts_result: true }, "REFUSED", 500, 1, /status 500/],
    [{ path: "/busy", posts_result: true, attempts: 2 }, "REFUSED", 503, 2, /status 503/],
    [{ path: "/missing", typed: true }, "REFUSED", 404, 1, /status 404/],
    [{ path: "/huge" }, "TOO_LARGE", 200, 1, /over 262144 bytes/],
    [{ path: "/html", typed: true }, "MALFORMED", 200, 1, /not JSON/],
    [{ path: "/misfit", typed: true }, "MALFORMED", 200, 1, /Profile.level: expected an integer/],
    [{ path: "/hangs", timeout: 0.2, attempts: 2 }, "TIMED_OUT", 0, 2, /timed out/],
    [{ path: "/drops", posts_result: true }, "UNREACHABLE", 0, 1, /./],
  ];
  const receipts = await Promise.all(cases.map(([order]) => ask(order)));
  for (const [i, [order, outcome, status, attempts, message]] of cases.entries()) {
    const got = receipts[i];
    assert.deepEqual([got.outcome, got.status, got.attempts], [outcome, status, attempts], order.path);
    assert.match(got.message, message);
    assert.equal(got.Profile !== undefined, outcome === "OK");
  }
  assert.equal(receipts[4].body, "no such player");
  const listed = (await calls()).find(({ path }) => path === "/flaky");
  assert.deepEqual([listed.state, listed.outcome, listed.status, listed.attempts], ["answered", "ok", 200, 3]);
  const metrics = (await server.request("metrics")).text;
  for (const line of [
    'calls_total{service="backend"} 10',
    'failures_total{service="backend"} 9',
    'retries_total{service="backend"} 5',
  ])
    assert.ok(metrics.includes(`tickwire_service_${line}\n`), line);

  service.close();
  assert.equal((await ask({ path: "/gone", posts_result: true, attempts: 2 })).outcome, "UNREACHABLE");
  const alone = await startPatron(t, null);
  assert.equal((await alone.ask({ path: "/x", durable: true })).outcome, "ABSENT");
});

test("the world ticks on while a service hangs, with a bound on calls in flight and on those that wait", async (t) => {
  const service = await startService(t, () => {});
  const { client, calls } = await startPatron(t, service.url);
  await client.call("entity.spawn", { count: 600, components: { Order: { path: "/hangs", timeout: 600 } } });
  const count = async (query) => (await client.call("query.run", { query, limit: 0 })).total;
  await until(async () => (await count("Receipt.answer.outcome == TW_SERVICE_BUSY")) === 600 - 512);
  await until(() => service.requests.length >= 32);
  const { tick } = await client.call("world.info");
  await until(async () => (await client.call("world.info")).tick > tick + 10);
  assert.equal(service.requests.length, 32);

  await client.call("entity.destroy", { query: "ServiceCall" });
  await until(async () => (await calls()).every(({ state }) => state === "cancelled"));
  await until(() => service.requests.every(({ socket }) => socket.destroyed));
});

test("the past keeps the answer that came, never calls out, and holds no secret", async (t) => {
  let level = 6;
  const service = await startService(t, (_, reply) => reply(200, { level: ++level }));
  const folder = tempDir();
  const secret = "Bearer not-for-recordings";
  const env = { TICKWIRE_SERVICE_BACKEND_HEADER: `Authorization: ${secret}` };
  const { server, client, place, collect } = await startPatron(t, service.url, ["--data", join(folder, "w.tw")], {
    env,
  });
  const entity = await place({ path: "/players/ann", typed: true });
  assert.equal((await collect(entity)).Profile.level, 7);
  assert.equal(service.requests[0].headers.authorization, secret);
  const { tick } = await client.call("frame.pause");
  const { hash } = await client.call("world.hash");

  const { world } = await client.call("history.open", { tick: 0 });
  await client.call("frame.step", { world, ticks: tick });
  assert.equal((await client.call("world.hash", { world })).hash, hash);
  await client.call("entity.spawn", { world, components: { Order: { path: "/from-the-past" } } });
  await client.call("frame.step", { world, ticks: 5 });
  assert.equal((await client.call("query.run", { world, query: "ServiceCall" })).total, 1);
  const { writes } = await client.call("history.blame", { entity, component: "Profile" });
  assert.deepEqual([writes[0].author, writes[0].author_kind], ["service backend", "service"]);
  assert.ok(!JSON.stringify(await client.call("service.list")).includes(secret));

  await client.call("entity.spawn", { durable: true });
  await server.kill();
  const again = await startPatron(t, service.url, ["--data", join(folder, "w.tw")], { env });
  assert.equal((await again.collect(entity)).Profile.level, 7);
  await again.server.stop();
  assert.equal((await run(["replay", join(folder, "w.tw"), "--module", PATRON])).status, 0);
  assert.equal(service.requests.length, 1);
  for (const file of readdirSync(folder)) assert.ok(!readFileSync(join(folder, file)).includes(secret));
});

test("a call goes on through a reload, and a recording that is served sends nothing", async (t) => {
  const replies = [];
  const service = await startService(t, (_, reply) => replies.push(reply));
  const file = join(tempDir(), "w.tw");
  const { server, client, place, collect } = await startPatron(t, service.url, ["--data", file]);
  const entity = await place({ path: "/slow", posts_result: true, typed: true, timeout: 600 });
  await until(() => replies.length);
  await client.call("world.reload");
  replies[0](200, { level: 3 });
  assert.equal((await collect(entity)).Profile.level, 3);
  await place({ path: "/pending", durable: true, timeout: 600 });
  await until(() => replies.length === 2);
  await server.stop();

  const env = { TICKWIRE_SERVICE: `backend=${service.url}` };
  const viewer = await (
    await startServer(t, [file, "--serve", "--module", PATRON], { command: "replay", env })
  ).connect();
  await viewer.call("frame.step", { ticks: 20 });
  assert.equal((await viewer.call("query.run", { query: "ServiceCall, !ServiceAnswer" })).total, 1);
  assert.equal(service.requests.length, 2);
});

test("a recording's answers reach the same requests under code that gives them other ids", async (t) => {
  const service = await startService(t, ({ url }, reply) => reply(200, { level: Number(url.at(-1)) }));
  const { server, client, calls } = await startPatron(t, service.url, ["--paused"]);
  for (const level of [1, 2]) {
    await client.call("entity.spawn", { components: { Order: { path: `/${level}`, attempts: level, typed: true } } });
  }
  await client.call("frame.step");
  await until(async () => (await calls()).filter(({ state }) => state === "answered").length === 2);
  await client.call("frame.step");
  const module = buildModule(join(ROOT, "tests/modules/patron.c"), { defines: { RESTLESS: 1 } });
  const expected = [1, 2].flatMap((level) => ["--expect", `Order.attempts == ${level}, Profile.level == ${level}`]);
  const { status, stderr } = await run([
    "replay",
    await download(server),
    "--module",
    module,
    "--inputs-only",
    ...expected,
  ]);
  assert.deepEqual([status, stderr], [0, ""]);
});

test("TLS is verified, and a header may come from a file", async (t) => {
  const folder = tempDir();
  const [key, cert, header] = ["key.pem", "cert.pem", "header"].map((name) => join(folder, name));
  const subject = ["-subj", "/CN=mock", "-addext", "subjectAltName=IP:127.0.0.1", "-days", "1"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", cert, ...subject], {
    stdio: "ignore",
  });
  writeFileSync(header, "\uFEFFX-Api-Key: hush\r\n");
  const service = await startService(t, (_, reply) => reply(200), { key: readFileSync(key), cert: readFileSync(cert) });
  const wary = await startPatron(t, service.url);
  assert.match((await wary.ask({ path: "/", attempts: 1 })).message, /certificate/);
  const trusting = await startPatron(t, service.url, [
    "--service-ca-file",
    cert,
    "--service-header-file",
    `backend=${header}`,
  ]);
  assert.equal((await trusting.ask({ path: "/" })).outcome, "OK");
  assert.deepEqual(
    service.requests.map(({ headers }) => headers["x-api-key"]),
    ["hush"],
  );
});

test("a wrong setting stops the start with its cause, and quotes no secret", async () => {
  const url = "backend=http://127.0.0.1:1";
  for (const [args, env, cause] of [
    [["--service", "http://127.0.0.1:1"], {}, /NAME=URL/],
    [["--service", "backend=file:///tmp"], {}, /must start with http/],
    [["--service", "backend=http://me:hush@127.0.0.1:1"], {}, /no password/],
    [["--service", `${url}/?key=hush`], {}, /no query/],
    [["--service", url, "--service", url], {}, /twice/],
    [["--service", url], { TICKWIRE_SERVICE_BACKEND_HEADER: "hush" }, /must hold one header/],
    [["--service", url, "--service-header-file", "other=x"], {}, /a service that is given/],
    [["--service", url, "--service-header-file", `backend=${tempDir()}/none`], {}, /cannot read/],
  ]) {
    const { status, stderr } = await run(["serve", PATRON, "--listen", "127.0.0.1:0", ...args], { env });
    assert.ok(status !== 0 && cause.test(stderr) && !stderr.includes("hush"), stderr);
  }
});

test("a match ends only once its outbox is taken, under one key through every retry", async (t) => {
  const statuses = [500, 404, 201];
  const service = await startService(t, (_, reply) => reply(statuses.shift()));
  const args = [
    "serve",
    PATRON,
    "--set",
    "results=1",
    "--listen",
    "127.0.0.1:0",
    "--service",
    `backend=${service.url}`,
  ];
  assert.equal((await run(args)).status, 0);
  const keys = () => service.requests.map(({ headers }) => headers["idempotency-key"]);
  assert.deepEqual(keys(), Array(3).fill(keys()[0]));
  assert.match(keys()[0], /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);

  statuses.push(200);
  await run(args);
  assert.notEqual(keys()[3], keys()[0], "another match with the same seed has another key");
});

test("a durable call is on disk before it is sent, and waits there for a server that has its service", async (t) => {
  let first;
  const service = await startService(t, (_, reply) => (first.outcome ? reply(200) : first.kill()));
  const args = [PATRON, "--set", "results=1", "--data", join(tempDir(), "w.tw")];
  const given = [...args, "--service", `backend=${service.url}`];
  first = await startServer(t, [...given, "--paused"], { mayFail: true });
  (await first.connect()).call("frame.resume").catch(() => {});
  await inTime(first.exited, "the kill");

  const without = await startServer(t, args);
  await until(() => /1 of the outbox's calls wait for a service that is not given/.test(without.stderr));
  await without.stop();
  const client = await (await startServer(t, given)).connect();
  await until(async () => (await client.call("service.list")).calls[0]?.state === "answered");
  assert.equal(new Set(service.requests.map(({ headers }) => headers["idempotency-key"])).size, 1);
});

for (const place of ["before a crash", "within a tick"]) {
  test(`a server without a world file that is stopped ${place} still delivers its outbox`, async (t) => {
    let status = 500;
    const service = await startService(t, (_, reply) => reply(status));
    const patron = await startPatron(t, service.url, ["--paused", "--on-crash", "pause"]);
    await patron.place({ path: "/results", posts_result: true, durable: true });
    await patron.client.call("frame.step");
    await until(() => service.requests.length);
    if (place === "within a tick") {
      await patron.client.call("frame.step_system");
    } else {
      process.kill(patron.server.pid, "SIGABRT");
      await until(() => patron.server.stderr.includes("came back at"));
      assert.ok((await (await patron.server.connect()).call("world.info")).crash);
    }
    status = 200;
    assert.equal((await patron.server.stop()).status, 0);
    assert.equal(new Set(service.requests.map(({ headers }) => headers["idempotency-key"])).size, 1);
  });
}

test("through kills at random moments, each result arrives under exactly one key", async () => {
  const { killed } = await playKilledMatch(patronMatch(15), { kills: 6, random: seededRandom(1) });
  assert.ok(killed > 0);
});
