// A mock HTTP service on loopback, and matches of tests/modules/patron.c that are killed while they post to one.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, inTime, tempDir, testModule, until } from "./server.mjs";

/**
 * Starts a service whose `answer(request, reply)` gets each {method, url, headers, body}, and may call
 * `reply(status, body, headers)` when it likes. It has `url`, `requests` and `close`. `tls` is {key, cert}.
 */
export async function startService(t, answer, tls) {
  const requests = [];
  const handle = async (incoming, response) => {
    const { method, url, headers } = incoming;
    const pieces = await incoming.toArray().catch(() => null);
    if (!pieces) return;
    const request = { method, url, headers, body: Buffer.concat(pieces).toString(), socket: incoming.socket };
    requests.push(request);
    answer(request, (status, body = "", more = {}) =>
      response.writeHead(status, more).end(typeof body === "string" ? body : JSON.stringify(body)),
    );
  };
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  t?.after(close);
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`, requests, close };
}

/**
 * Plays one match of `results` results to its end, against a service that is slow, fails and hangs up, and kills the
 * server up to `kills` times on the way. Asserts that each result was taken, under one key of its own. Returns the kills
 * and the requests that there were. `random(n)` gives a whole number below n.
 */
export async function playKilledMatch({ results, kills, random }) {
  const taken = new Set();
  const service = await startService(null, async ({ body, socket }, reply) => {
    const luck = random(10);
    await sleep(random(20));
    if (luck === 0) return reply(500);
    taken.add(JSON.parse(body).number);
    if (luck === 1) socket.destroy();
    else reply(204);
  });
  const args = ["serve", testModule("patron"), "--set", `results=${results}`, "--hz", 120, "--listen", "127.0.0.1:0"];
  args.push("--workers", 1, "--data", join(tempDir(), "match.tw"), "--service", `backend=${service.url}`);
  let killed = 0;
  try {
    for (let ended = false; !ended; ) {
      const server = new Command(args);
      await server.printed("debugger");
      if (killed < kills) {
        await Promise.race([sleep(random(120)), server.exited]);
        ended = server.outcome !== null;
        if (!ended) killed++;
        await server.kill();
      } else {
        // A match that had ended before the last kill opens paused, and only empties its outbox.
        await until(
          () => server.outcome || (/has ended/.test(server.stderr) && taken.size === results),
          "the match's end",
          120_000,
        );
        await inTime(server.stop(), "the server to stop");
        ended = true;
      }
    }
  } finally {
    service.close();
  }
  const keys = new Map();
  for (const { body, headers } of service.requests) {
    const { number } = JSON.parse(body);
    keys.set(number, (keys.get(number) ?? new Set()).add(headers["idempotency-key"]));
  }
  assert.equal(taken.size, results, "every result is taken");
  for (const [number, used] of keys) assert.equal(used.size, 1, `result ${number} came under ${[...used]}`);
  assert.equal(new Set([...keys.values()].flatMap((used) => [...used])).size, results, "no two results share a key");
  return { killed, requests: service.requests.length };
}

/** A seeded source for `playKilledMatch`. */
export function seededRandom(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}
