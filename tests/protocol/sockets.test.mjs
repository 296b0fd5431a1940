// Sockets that connect and say nothing, or too little, hold neither port; and the limit for each address.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeCertificate } from "../support/certificate.mjs";
import { join as joinGame } from "../support/player.mjs";
import { rawSocket } from "../support/raw.mjs";
import { inTime, run, startServer, TICKWIRE, tempDir, testModule, until } from "../support/server.mjs";

const INFO = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "world.info" });
const TOKEN = { headers: { authorization: "Bearer secret" } };
const HANDSHAKE = `Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${"A".repeat(22)}==`;
const SILENCES = {
  nothing: "",
  "half a head": "GET /healthz HTTP/1.1\r\nHo",
  "a head without its body": "POST /rpc HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n",
  "one request": "GET /missing HTTP/1.1\r\nHost: localhost\r\n\r\n",
  "a handshake": `GET /ws HTTP/1.1\r\nHost: localhost\r\n${HANDSHAKE}\r\n\r\n`,
};

/** A game with both ports, in a process that may have so many descriptors. No socket times out as a player. */
async function serve(t, descriptors, flags = []) {
  const args = [`ulimit -n ${descriptors} && exec "$@"`, "sh", TICKWIRE, "serve", testModule("meadow"), "--anonymous"];
  const game = ["--play-listen", "127.0.0.1:0", "--play-hello-ms", 600_000, "--play-idle-ms", 600_000];
  const server = await startServer(t, [...args, ...game, ...flags], {
    program: "sh",
    command: "-c",
    env: { TICKWIRE_TOKEN: "secret" },
  });
  server.play = { port: Number(new URL(server.playUrl).port) };
  return server;
}

async function flood(t, port, count, text = "", options = {}) {
  const sockets = [];
  while (sockets.length < count) {
    const socket = await rawSocket(t, port, options);
    socket.write(text);
    sockets.push(socket);
  }
  return sockets;
}

const enter = (t, server, options) => joinGame(t, server.playUrl, options);

/** Both ports serve newcomers, and the server can still open files. */
async function checkServes(t, server, options = {}) {
  assert.equal((await server.request("healthz", options)).status, 200);
  assert.equal((await server.request("rpc", { body: INFO, ...TOKEN, ...options })).status, 200);
  assert.equal((await server.request("recording", { ...TOKEN, ...options })).status, 200);
  await (await server.connect(options)).call("session.auth", { token: "secret" });
  await enter(t, server, options);
}

for (const [name, text] of Object.entries(SILENCES)) {
  test(`sockets that send ${name} are shed, oldest first, and those in use stay`, async (t) => {
    const server = await serve(t, 256, ["--max-clients", 8, "--data", join(tempDir(), "world")]);
    const [byHeader, byCall, player] = [await server.connect(TOKEN), await server.connect(), await enter(t, server)];
    await byCall.call("session.auth", { token: "secret" });
    const floods = [await flood(t, server, 100, text), await flood(t, server.play, 300, text)];
    await checkServes(t, server);

    for (const sockets of floods) await inTime(sockets[0].ended, "the oldest to be shed");
    assert.ok(!floods[0].at(-1).destroyed);
    const metrics = await server.metrics(TOKEN);
    assert.ok(metrics.tickwire_sockets_shed_total > 50 && metrics.tickwire_play_shed_total > 50);
    await byHeader.call("world.save");
    await byCall.call("world.info");
    assert.equal(player.socket.readyState, player.socket.OPEN);
  });
}

test("400 silent sockets on one port and 1,600 on the other, with 1,024 descriptors or with plenty", async (t) => {
  for (const descriptors of [1024, "$(ulimit -Hn)"]) {
    const server = await serve(t, descriptors);
    const sockets = [...(await flood(t, server, 400)), ...(await flood(t, server.play, 1600))];
    await checkServes(t, server);
    assert.ok(!sockets.at(-1).destroyed);
    assert.ok((await server.metrics(TOKEN)).tickwire_play_shed_total > 0);
    if (descriptors === 1024) assert.match(server.stderr, /room for only \d+ clients.*1024 descriptors/);
    for (const socket of sockets) socket.destroy();
  }
});

test("sockets that never start TLS are shed too", async (t) => {
  const { cert, key, ca } = makeCertificate();
  const server = await serve(t, 256, [
    "--tls-cert",
    cert,
    "--tls-key",
    key,
    "--play-tls-cert",
    cert,
    "--play-tls-key",
    key,
  ]);
  await flood(t, server, 100);
  await flood(t, server.play, 300);
  await checkServes(t, server, { ca });
  assert.ok((await server.metrics({ ...TOKEN, ca })).tickwire_play_shed_total > 50);
});

test("clients with TLS keep within their port's descriptors, also those that ask and never read", async (t) => {
  const { cert, key, ca } = makeCertificate();
  const server = await serve(t, 128, ["--tls-cert", cert, "--tls-key", key]);
  const places = Number(await until(() => server.stderr.match(/https:.* room for only (\d+) clients/)?.[1]));
  for (let i = 0; i < places; i++) await (await server.connect({ ca })).call("session.auth", { token: "secret" });
  await assert.rejects(server.connect({ ca }), /503/);

  const descriptorsAfterStalling = async (count) => {
    for (let i = 0; i < count; i++) {
      const socket = await inTime(rawSocket(t, server, { ca }), "a place");
      socket.write("GET /app.js HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(100));
      await once(socket, "data");
      socket.pause();
    }
    return readdirSync(`/proc/${server.pid}/fd`).length;
  };
  const whenFull = await descriptorsAfterStalling(2);
  // The tunnel of the one that was shed last may still be there.
  assert.ok((await descriptorsAfterStalling(3)) <= whenFull + 2);
  assert.equal((await server.request("recording", { ...TOKEN, ca })).status, 200);
  await enter(t, server);
});

test("players who fill their port leave descriptors for the other", async (t) => {
  const server = await serve(t, 256);
  let joined = 0;
  await assert.rejects(async () => {
    for (; joined < 256; joined++) await enter(t, server);
  }, /503/);
  assert.ok(joined > 100, `${joined} joined`);
  assert.equal((await server.request("recording", TOKEN)).status, 200);
});

test("an address has only so many sockets, and loses its own silent ones first", async (t) => {
  const server = await serve(t, 1024, ["--play-max-per-address", 2, "--max-per-address", 1]);
  const [crowded, other] = [{ localAddress: "127.0.0.2" }, { localAddress: "127.0.0.3" }];
  const [bystander] = await flood(t, server.play, 1, "", other);
  const silent = await flood(t, server.play, 20, "", crowded);
  const first = await enter(t, server, crowded);
  await enter(t, server, crowded);
  await until(() => silent.every((socket) => socket.destroyed));
  assert.ok(!bystander.destroyed);

  // Nobody is a trusted proxy here, so the header changes nothing.
  await assert.rejects(enter(t, server, { ...crowded, headers: { "x-forwarded-for": "192.0.2.1" } }), /429/);
  await enter(t, server, other);
  first.socket.terminate();
  await until(() => enter(t, server, crowded).catch(() => false));

  await server.connect({ ...TOKEN, ...crowded });
  const refused = await server.request("healthz", crowded);
  assert.deepEqual([refused.status, refused.text], [429, "this address has reached its limit of 1 sockets\n"]);
  assert.equal((await server.request("healthz", other)).status, 200);
});

test("behind trusted proxies, the limit is for the address that they name", async (t) => {
  const proxies = ["--play-trusted-proxy", "127.0.0.2/31", "--play-trusted-proxy", "fd00::/8"];
  const server = await serve(t, 1024, ["--play-max-per-address", 1, ...proxies]);
  for (const [forwarded, admitted] of [
    ["192.0.2.1", true],
    ["192.0.2.2", true],
    ["192.0.2.1", false],
    ["192.0.2.1:5000", false],
    ["::ffff:192.0.2.1", false],
    ["192.0.2.9, 192.0.2.1", false],
    [["192.0.2.9", "192.0.2.1"], false],
    [`${"192.0.2.9, ".repeat(200)}192.0.2.1`, false],
    ["192.0.2.1, fd00::7, 127.0.0.2", false],
    ["192.0.2.1, 192.0.2.3", true],
    ["2001:db8:0:1::1", true],
    ["[2001:db8:0:1::2]:80", false],
    ["2001:db8:0:2::1", true],
    ["unknown", true],
    ["unknown", true],
  ]) {
    const entered = enter(t, server, { localAddress: "127.0.0.3", headers: { "x-forwarded-for": forwarded } });
    await (admitted ? entered : assert.rejects(entered, /429/, `${forwarded}`));
  }
  for (const wrong of ["10.0.0.0/33", "10.0.0/8", "::/", "proxy.example"]) {
    const { status, stderr } = await run(["serve", "--trusted-proxy", wrong]);
    assert.equal(status, 2);
    assert.ok(stderr.includes(`--trusted-proxy: '${wrong}' is not an address`), stderr);
  }
});
