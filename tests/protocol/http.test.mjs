// What ordinary clients send, and the standards allow: offers of other protocols, kept connections, IPv6, large ids.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { after, before, describe, test } from "node:test";
import { decode, encode } from "@msgpack/msgpack";
import { makeCertificate } from "../support/certificate.mjs";
import { HAS_IPV6, rawSocket } from "../support/raw.mjs";
import { connect, inTime, request, run, startServer, testModule, until } from "../support/server.mjs";

const INFO = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "world.info" });
const head = (first, ...fields) => [`${first} HTTP/1.1`, "Host: localhost", ...fields, "", ""].join("\r\n");
const post = (target, ...fields) => head(`POST ${target}`, `Content-Length: ${INFO.length}`, ...fields) + INFO;
const handshake = (target, version = 13) =>
  head(
    `GET ${target}`,
    "Connection: Upgrade",
    "Upgrade: websocket",
    `Sec-WebSocket-Version: ${version}`,
    `Sec-WebSocket-Key: ${"A".repeat(22)}==`,
  );
const H2C = ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA"];

const statuses = (socket) => [...socket.received.matchAll(/^HTTP\/1.[01] (\d+)/gm)].map((match) => Number(match[1]));

/** Sends a request on a socket that may have had others, and resolves to its status. */
async function exchange(socket, text) {
  const count = statuses(socket).length;
  socket.write(text);
  await until(() => statuses(socket).length > count || socket.destroyed, `an answer to ${JSON.stringify(text)}`);
  return statuses(socket)[count];
}

for (const secure of [false, true]) {
  describe(secure ? "with TLS" : "without TLS", () => {
    let server;
    let ca;
    let flags;
    before(async () => {
      const certificate = secure && makeCertificate();
      ca = certificate.ca;
      flags = ["--paused", ...(secure ? ["--tls-cert", certificate.cert, "--tls-key", certificate.key] : [])];
      server = await startServer(null, flags);
    });
    after(() => server.close());

    test("one socket carries requests of every kind, and then a websocket", async () => {
      const agent = new (secure ? https : http).Agent({ keepAlive: true, maxSockets: 1, ca });
      const sockets = new Set();
      agent.on("free", (socket) => sockets.add(socket));
      const script = (await server.request("app.js", { ca })).text;
      const large = JSON.stringify(Array(40).fill({ jsonrpc: "2.0", id: 1, method: "rpc.discover" }));
      for (let round = 0; round < 20; round++) {
        assert.equal((await server.request("healthz", { agent })).text, "ok\n");
        assert.equal(JSON.parse((await server.request("rpc", { agent, body: INFO })).text).result.tick, 0);
        assert.equal((await server.request("missing", { agent })).status, 404);
        assert.equal((await server.request("rpc", { agent, body: "" })).status, 200);
        assert.equal((await server.request("app.js", { agent, method: "HEAD" })).text, "");
        assert.equal((await server.request("rpc", { agent, method: "OPTIONS" })).status, 204);
        if (round % 10) continue;
        assert.equal((await server.request("app.js", { agent })).text, script);
        assert.equal(JSON.parse((await server.request("rpc", { agent, body: large.padEnd(1 << 20) })).text).length, 40);
      }
      assert.equal((await (await server.connect({ agent })).call("world.info")).tick, 0);
      assert.equal(sockets.size, 1);
      agent.destroy();
    });

    test("it closes when asked to, after HTTP/1.0, and after a body that it did not read", async (t) => {
      for (const text of [
        head("GET /healthz", "Connection: close"),
        post("/rpc", "Connection: Close"),
        "GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n",
        post("/rpc", "Origin: https://other.example"),
      ]) {
        const socket = await rawSocket(t, server, { ca });
        socket.write(text);
        assert.match(await inTime(socket.ended, `the close after ${text}`), /^HTTP\/1.1 .*Connection: close/s);
      }
    });

    test("an offer of another protocol is passed over, on any request of a socket", async (t) => {
      const others = ["TLS/1.2", "TLS/1.0, h2c", "SPDY/3.1"].map((name) => ["Connection: Upgrade", `Upgrade: ${name}`]);
      for (const offer of [H2C, ...others]) {
        const socket = await rawSocket(t, server, { ca });
        for (const text of [
          post("/rpc", ...offer),
          head("GET /healthz", ...offer),
          post("/rpc"),
          post("/rpc", ...offer),
        ]) {
          assert.equal(await exchange(socket, text), 200, text);
        }
        await until(() => socket.received.match(/"tick":0/g).length === 3);
      }
    });

    test("only websocket version 13 is taken", async (t) => {
      for (const version of [99, 8, "13x", ""]) {
        const socket = await rawSocket(t, server, { ca });
        assert.equal(await exchange(socket, handshake("/ws", version)), 426);
        assert.match(socket.received, /^Sec-WebSocket-Version: 13\r$/m);
      }
      assert.equal(await exchange(await rawSocket(t, server, { ca }), handshake("/ws")), 101);
    });

    test("a target may be absolute, and its host is the one that counts", async (t) => {
      const server = await startServer(t, [...flags, "--path-prefix", "/a"]);
      const socket = await rawSocket(t, server, { ca });
      for (const [text, status] of [
        [head(`GET http://localhost:${server.port}/a/healthz?x=1`), 200],
        [post("HTTP://127.0.0.1/a/rpc"), 200],
        [head("GET https://localhost"), 404],
        [head("GET http://other.example/a/healthz"), 403],
        [head("GET /b/..//a/./%68ealthz"), 200],
        [head(`GET /a/${"x".repeat(2000)}`), 414],
        [handshake("http://localhost/a/ws"), 101],
      ]) {
        assert.equal(await exchange(socket, text), status, text);
      }
      await server.stop();
      assert.match(await socket.ended, /the server is stopping$/);
    });

    test("requests are answered in order, sent all at once or a byte at a time", async (t) => {
      const round = `${post("/rpc")}\r\n${head("GET /missing")}${head("OPTIONS /rpc")}`;
      const socket = await rawSocket(t, server, { ca, noDelay: true });
      socket.write(round.repeat(300));
      for (const character of round) await new Promise((done) => socket.write(character, () => setImmediate(done)));
      await until(() => statuses(socket).length === 903);
      assert.deepEqual(statuses(socket), Array(301).fill([200, 404, 204]).flat());
    });
  });
}

test("the player port with TLS keeps a socket, passes over h2c, and closes when asked to", async (t) => {
  const { cert, key, ca } = makeCertificate();
  const play = ["--play-listen", "127.0.0.1:0", "--play-tls-cert", cert, "--play-tls-key", key];
  const server = await startServer(t, [testModule("meadow"), "--anonymous", ...play]);
  const open = () => rawSocket(t, { port: Number(new URL(server.playUrl).port) }, { ca });
  const socket = await open();
  for (const [text, status] of [
    [head("GET /missing", ...H2C), 404],
    [post("/missing", ...H2C), 405],
    [head("OPTIONS /match"), 204],
    [post("/missing"), 405],
    [handshake("/ws"), 101],
  ]) {
    assert.equal(await exchange(socket, text), status, text);
  }
  assert.equal(await exchange(await open(), handshake("/ws", 99)), 426);
  const closing = await open();
  closing.write(post("/missing", "Connection: close"));
  assert.match(await inTime(closing.ended, "the close"), /^HTTP\/1.1 405.*Connection: close/s);
});

test("a head that is malformed, or could be read in two ways, is refused and ends its socket", async (t) => {
  const server = await startServer(t, ["--paused"]);
  const cases = [
    ["GET /\r\n\r\n", 400],
    ["\x16\x03\x01", 400],
    [head("GET healthz"), 400],
    [head("GET /%00"), 400],
    [head("GET /%f"), 400],
    [head("GET /", "No colon"), 400],
    [head("GET /", "A: b", " folded"), 400],
    [head("GET /", "A: b\rOrigin: x"), 400],
    [head("POST /rpc", "Content-Length : 2"), 400],
    [post("/rpc", "Content-Length: 2"), 411],
    [post("/rpc", "Transfer-Encoding: chunked"), 411],
    [post("/rpc", "Host: localhost"), 403],
    [head("GET /", `Cookie: ${"x".repeat(20000)}`), 431],
  ];
  await Promise.all(
    cases.map(async ([text, status]) => {
      const socket = await rawSocket(t, server);
      socket.write(text + head("GET /healthz"));
      await inTime(socket.ended, `the close after ${text}`);
      assert.deepEqual(statuses(socket), [status], text);
    }),
  );
});

test("localhost is both loopbacks, on one port", { skip: !HAS_IPV6 }, async (t) => {
  const server = await startServer(t, ["--listen", "localhost:0"]);
  for (const host of ["127.0.0.1", "[::1]", "localhost"]) {
    const url = `http://${host}:${server.port}/`;
    assert.equal((await request(`${url}healthz`)).status, 200);
    assert.equal((await run(["call", "world.info", "--url", url])).status, 0);
  }
  const other = net.createServer().listen(0, "::1");
  t.after(() => other.close());
  await once(other, "listening");
  const { stderr } = await run(["serve", "--listen", `localhost:${other.address().port}`]);
  assert.match(stderr, /cannot listen on .*: the port is already in use/);
});

test("the C client checks a certificate against an IPv6 address", { skip: !HAS_IPV6 }, async (t) => {
  const [right, wrong] = [makeCertificate("IP:::1"), makeCertificate("IP:::2,IP:127.0.0.1")];
  const call = async ({ cert, key }, trusted) => {
    const server = await startServer(t, ["--listen", "[::1]:0", "--tls-cert", cert, "--tls-key", key]);
    return run(["call", "world.info", "--url", server.url, "--ca-file", trusted.cert]);
  };
  assert.equal((await call(right, right)).status, 0);
  assert.match((await call(wrong, wrong)).stderr, /TLS failed.*for another address/);
  assert.match((await call(right, wrong)).stderr, /TLS failed/);
});

test("an idle websocket is pinged, and kept though it never answers", async (t) => {
  const server = await startServer(t, ["--paused", "--ping-seconds", 1]);
  const client = await connect(server.url, { autoPong: false });
  t.after(() => client.close());
  for (let pings = 0; pings < 3; pings++) await inTime(once(client.socket, "ping"), "a ping");
  assert.equal((await client.call("world.info")).tick, 0);
});

test("an id comes back as it was sent, however large", async (t) => {
  const server = await startServer(t, ["--paused"]);
  const numbers = ["9007199254740992", "5577006791947779410", "-9223372036854775808", "18446744073709551615"];
  const ids = numbers.flatMap((number) => [number, `"${number}"`]);
  const body = `[${ids.map((id) => `{"jsonrpc":"2.0","id":${id},"method":"world.hash"}`)}]`;
  const { text } = await server.request("rpc", { body });
  assert.deepEqual(
    [...text.matchAll(/"id":([^,]+),/g)].map((match) => match[1]),
    ids,
  );
  assert.match((await server.request("rpc", { body: "{18446744073709551615 :1}" })).text, /-32700/);

  const { socket } = await server.connect();
  socket.removeAllListeners("message");
  const exchangePacked = async (message) => {
    socket.send(encode({ jsonrpc: "2.0", ...message }, { useBigInt64: true }));
    // The step's progress comes in between, as text.
    for await (const [data, isBinary] of on(socket, "message"))
      if (isBinary) return decode(data, { useBigInt64: true });
  };
  for (const id of numbers.map(BigInt)) assert.equal((await exchangePacked({ id, method: "world.hash" })).id, id);

  const id = 5577006791947779410n;
  socket.send(`{"jsonrpc":"2.0","id":${id},"method":"frame.step","params":{"ticks":1000000000}}`);
  const cancel = async (other) => (await exchangePacked({ id: 1, method: "rpc.cancel", params: { id: other } })).result;
  assert.deepEqual([await cancel(id + 1n), await cancel(id)], [{ cancelled: false }, { cancelled: true }]);
});

test("rpc.discover lists required parameters before optional ones", async (t) => {
  const { methods } = await (await (await startServer(t)).connect()).call("rpc.discover");
  const wrong = methods.filter(({ params }) =>
    params.some(({ required }, i) => required && i && !params[i - 1].required),
  );
  assert.deepEqual(
    wrong.map(({ name }) => name),
    [],
  );
});
