// JSON-RPC over both encodings and both transports, and what malformed messages get.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { decode, encode } from "@msgpack/msgpack";
import { rawSocket } from "../support/raw.mjs";
import { ENCODINGS, inTime, startServer, until } from "../support/server.mjs";

const INFO = { jsonrpc: "2.0", id: 1, method: "world.info" };

describe("transport", () => {
  let server;
  before(async () => {
    server = await startServer(null, ["--paused"]);
  });
  after(() => server.close());

  const post = async (message) => JSON.parse((await server.request("rpc", { body: JSON.stringify(message) })).text);

  test("a reply has its request's encoding and id, on one socket", async () => {
    const { socket } = await server.connect();
    const exchange = (bytes) =>
      new Promise((resolve) => socket.once("message", (...reply) => resolve(reply)).send(bytes));
    for (const id of [7, -1, 1.5, "seven", "", null]) {
      const [text, textIsBinary] = await exchange(JSON.stringify({ ...INFO, id }));
      const [packed, packedIsBinary] = await exchange(encode({ ...INFO, id }));
      assert.deepEqual([textIsBinary, packedIsBinary], [false, true]);
      assert.equal(JSON.parse(text).id, id);
      assert.deepEqual(decode(packed), JSON.parse(text));
    }
  });

  test("the subprotocol may be tickwire.v1 or none", async () => {
    assert.equal((await server.connect({ protocols: ["other", "tickwire.v1"] })).socket.protocol, "tickwire.v1");
    assert.equal((await (await server.connect({ protocols: [] })).call("world.info")).tick, 0);
    await assert.rejects(server.connect({ protocols: ["tickwire.v9"] }), { status: 400, body: /tickwire\.v1/ });
  });

  test("a message in fragments is one message", async () => {
    const client = await server.connect();
    const text = `${" ".repeat(100_000)}${JSON.stringify({ ...INFO, id: "pieces" })}`;
    client.socket.send(text.slice(0, 50_000), { fin: false });
    client.socket.ping();
    client.socket.send(text.slice(50_000), { fin: false });
    client.socket.send("", { fin: true });
    assert.equal((await client.others.next()).result.tick, 0);
  });

  for (const encoding of ENCODINGS) {
    test(`a wrong envelope is an invalid request, in ${encoding}`, async () => {
      const client = await server.connect({ encoding });
      for (const [message, cause] of [
        [5, /must be a map, not an integer/],
        [[], /batch is empty/],
        [{ id: "a", method: "world.info" }, /"jsonrpc": "2.0"/],
        [{ jsonrpc: "2.0", method: 4 }, /'method'/],
        [{ ...INFO, id: {} }, /'id'/],
        [{ ...INFO, id: "a", param: {} }, /did you mean 'params'/],
      ]) {
        client.send(message);
        const { error, id } = await client.others.next();
        assert.deepEqual([error.code, error.data.kind, id], [-32600, "invalid", message.id === "a" ? "a" : null]);
        assert.match(error.message, cause);
      }
    });

    test(`wrong names and parameters are named, in ${encoding}`, async () => {
      const client = await server.connect({ encoding });
      for (const [method, params, code, cause] of [
        ["wrold.info", {}, -32601, /unknown method 'wrold.info'; did you mean 'world.info'/],
        ["frame.step", { tikcs: 1 }, -32602, /unknown parameter 'tikcs'; did you mean 'ticks'/],
        ["frame.step", { ticks: "many" }, -32602, /'ticks' must be an integer from 0, not "many"/],
        ["frame.step", { ticks: 1.5 }, -32602, /'ticks' must be an integer from 0, not 1.5/],
        ["frame.step", [1], -32602, /map of named parameters/],
        ["session.auth", {}, -32602, /missing parameter 'token'/],
        ["stream.open", { topic: "frame" }, -32001, /did you mean 'frames'/],
        ["stream.open", { topic: "frames", hz: 0 }, -32602, /'hz' must be from 0.01 to 1000, not 0/],
        ["stream.open", { topic: "frames", hz: "NaN" }, -32602, /'hz' must be from/],
        ["stream.open", { topic: "frames", query: "" }, -32602, /unknown parameter 'query'/],
        ["stream.close", { stream: 99 }, -32001, /no stream 99/],
        ["world.info", { world: 99 }, -32001, /no world 99/],
        ["query.run", { query: { all: ["A", 2] } }, -32602, /'query.all\[1\]' must be a string, not 2/],
        ["query.run", { query: { options: ["prefab"] } }, -32602, /did you mean 'prefabs'/],
      ]) {
        const error = await client.fail(method, params);
        assert.match(error.message, cause);
        assert.equal(error.code, code, error.message);
      }
      assert.equal((await client.call("world.info")).tick, 0);
    });
  }

  test("undecodable bytes get a parse error, and disturb neither the world nor any client", async () => {
    const [client, bystander] = [await server.connect(), await server.connect()];
    const hash = await bystander.call("world.hash");
    const whole = Buffer.from(encode(INFO));
    const hex = (text) => Buffer.from(text, "hex");
    const cases = [
      ...Array.from({ length: whole.length - 1 }, (_, i) => [whole.subarray(0, i + 1), true, /truncated/]),
      [Buffer.alloc(0), true, /empty/],
      [Buffer.alloc(0), false, /empty/],
      [hex("ddffffffff"), true, /claims 4294967295 elements/],
      [hex("dbffffffff"), true, /claims 4294967295 bytes/],
      [Buffer.alloc(100_000, 0x91), true, /limit of 32 levels/, "limit"],
      [Buffer.alloc(100_000, "["), false, /limit of 32 levels/, "limit"],
      [Buffer.concat([whole, hex("c0")]), true, /follow the value/],
      [hex("a2c328"), true, /UTF-8/],
      [hex("22c32822"), false, /UTF-8/],
      [hex("810102"), true, /key is not a string/],
      [hex("82a16101a16102"), true, /duplicate key 'a'/],
      [Buffer.from('{"a":1,"a":2}'), false, /duplicate/],
      [Buffer.from('{\n"a": tru}'), false, /line 2, column 8/],
    ];
    for (const [bytes, binary, cause, kind = "invalid"] of cases) {
      client.socket.send(bytes, { binary });
      const { error, id } = await client.others.next();
      assert.match(error.message, cause);
      assert.deepEqual([error.code, error.data.kind, id], [-32700, kind, null]);
    }
    assert.deepEqual(await client.call("world.hash"), hash);
    assert.deepEqual(await bystander.call("world.hash"), hash);
    assert.deepEqual(bystander.others.messages, []);
  });

  test("each request of a batch succeeds or fails alone, and none may step", async () => {
    const responses = await post([
      INFO,
      { ...INFO, id: 2, method: "frame.step" },
      { jsonrpc: "2.0", method: "world.info" },
      "nonsense",
      { ...INFO, id: 3, params: { world: 99 } },
      { ...INFO, id: 4 },
    ]);
    const outcomes = responses.map(({ id, result, error }) => [id, result?.tick ?? error.data.kind]);
    assert.deepEqual(outcomes, [
      [1, 0],
      [2, "invalid"],
      [null, "invalid"],
      [3, "not_found"],
      [4, 0],
    ]);
    assert.match(responses[1].error.message, /cannot be in a batch/);
  });

  test("a batch sees one tick of a running world", async (t) => {
    const client = await (await startServer(t, ["--hz", "10000"])).connect();
    const ticks = new Set();
    await until(async () => {
      const responses = await client.batch(Array.from({ length: 200 }, () => ["world.info"]));
      assert.equal(new Set(responses.map(({ result }) => result.tick)).size, 1);
      return ticks.add(responses[0].result.tick).size === 5;
    });
  });

  test("a notification runs, and is not answered even if it fails", async (t) => {
    const own = await startServer(t, ["--paused"]);
    const step = { jsonrpc: "2.0", method: "frame.step" };
    assert.equal((await own.request("rpc", { body: JSON.stringify(step) })).status, 204);
    const client = await own.connect();
    client.send({ jsonrpc: "2.0", method: "no.such" });
    client.send(step);
    await until(async () => (await client.call("world.info")).tick === 2);
    assert.deepEqual(client.others.messages, []);
  });

  test("a long request can be cancelled", async (t) => {
    const client = await (await startServer(t, ["swarm", "--set", "entities=20000", "--paused"])).connect();
    const step = client.request("frame.step", { ticks: 1_000_000 });
    const stepped = client.exchange(step);
    await until(async () => (await client.call("world.info")).tick > 0);
    assert.deepEqual(await client.call("rpc.cancel", { id: step.id }), { cancelled: true });
    assert.equal((await stepped).error.data.kind, "cancelled");
    assert.deepEqual(await client.call("rpc.cancel", { id: step.id }), { cancelled: false });
  });

  test("a stream starts after its reply, counts from 0, and stops at its close", async () => {
    const client = await server.connect();
    const arrived = [];
    client.socket.on("message", (text) => arrived.push(JSON.parse(text)));
    const [closed, open] = [await client.stream("frames"), await client.stream("frames")];
    await closed.next(({ seq }) => seq === 1);
    assert.deepEqual(arrived[0].result, { stream: closed.id });
    assert.deepEqual(
      closed.messages.slice(0, 2).map(({ seq, reset }) => [seq, reset]),
      [
        [0, true],
        [1, false],
      ],
    );

    await closed.close();
    const [count, seen] = [closed.messages.length, open.messages.length];
    await open.next(({ seq }) => seq > seen);
    assert.equal(closed.messages.length, count);
    assert.match(
      (await post({ ...INFO, method: "stream.open", params: { topic: "frames" } })).error.message,
      /websocket/,
    );
  });

  test("the debugger's files are served, and nothing else", async () => {
    const page = await server.request("");
    assert.match(page.headers["content-type"], /^text\/html/);
    assert.match(page.headers["content-security-policy"], /default-src 'self'/);
    const script = await server.request("app.js?v=1", { headers: { cookie: `a=${"x".repeat(8000)}` } });
    assert.match(script.headers["content-type"], /^text\/javascript/);
    const head = await server.request("app.js", { method: "HEAD" });
    assert.deepEqual([Number(head.headers["content-length"]), head.body.length], [script.body.length, 0]);

    for (const path of ["/missing", "/../CMakeLists.txt", "/%2e%2e/app.js/x"]) {
      assert.equal((await server.request("", { path })).status, 404, path);
    }
    assert.equal((await server.request("rpc")).status, 405);
    assert.equal((await server.request("", { body: "{}" })).status, 405);
    assert.equal((await server.request("rpc", { method: "PUT", body: "{}" })).status, 405);
    assert.equal((await server.request("ws")).status, 400);
  });

  test("odd HTTP gets an answer", async (t) => {
    const body = JSON.stringify(INFO);
    const head = (...lines) => ["POST /rpc HTTP/1.1", "Host: localhost", ...lines, "", ""].join("\r\n");
    const plain = head(`Content-Length: ${body.length}`) + body;
    for (const [text, answer] of [
      [head("Content-Length: 0"), /^HTTP\/1.1 200.*the input is empty/s],
      [`${head("Transfer-Encoding: chunked")}2\r\n{}\r\n0\r\n\r\n`, /^HTTP\/1.1 411/],
      [head("Content-Length: -5"), /^HTTP\/1.1 411/],
      [plain + plain, /^HTTP\/1.1 200.*"tick":0/s],
      ["GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(2), /^HTTP\/1.1 200/],
    ]) {
      const socket = await rawSocket(t, server);
      socket.write(text);
      await until(() => answer.test(socket.received), `${answer} to ${JSON.stringify(text)}`);
    }

    const socket = await rawSocket(t, server);
    socket.write(head(`Content-Length: ${body.length}`, "Expect: 100-continue", "Connection: close"));
    await until(() => socket.received.startsWith("HTTP/1.1 100"));
    socket.write(body);
    assert.match(await inTime(socket.ended, "the answer"), /"tick":0/);
  });

  test("stopping tells clients why, and waits for none that is stuck", async (t) => {
    const own = await startServer(t);
    const [polite, deaf] = [await own.connect(), await own.connect()];
    for (let i = 0; i < 300; i++) deaf.send({ ...INFO, id: "unread", method: "rpc.discover" });
    deaf.socket.pause();
    await rawSocket(t, own);
    (await rawSocket(t, own)).write("GET / HTT");
    (await rawSocket(t, own)).write("POST /rpc HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{");
    await polite.stream("frames");
    const { status, stderr } = await own.stop();
    assert.equal(status, 0, stderr);
    assert.deepEqual(await polite.closed, { code: 1001, reason: "the server is stopping" });
  });
});
