// A mock HTTP service on loopback, and matches that are killed while they post to one.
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

/** Matches for `playKilledMatch`. `identify` tells one result's body from another's, and `life` is in milliseconds. */
export const patronMatch = (results) => ({
  args: [testModule("patron"), "--set", `results=${results}`, "--hz", 120],
  results,
  identify: (body) => JSON.parse(body).number,
  life: 120,
});
export const SIEGE_MATCH = {
  args: ["siege", "--set", "seconds=1"],
  results: 1,
  identify: () => "the score",
  life: 600,
};

/**
 * Plays a match to its end, against a service that is slow, fails, hangs and hangs up, and kills the server up to `kills`
 * times on the way: within its `life`, or as a request arrives. Asserts that each result was taken, under one key of its
 * own and with one body. Returns the kills and the requests that there were. `random(n)` gives a whole number below n.
 */
export async function playKilledMatch({ args: game, results, identify, life }, { kills, random }) {
  const taken = new Set();
  let killed = 0;
  let killSoon;
  const service = await startService(null, async ({ body, socket }, reply) => {
    const luck = random(10);
    if (random(results) === 0) killSoon?.();
    await sleep(random(20));
    if (luck === 0) return reply(500);
    if (luck === 1 && killed < kills - 1) return;
    taken.add(identify(body));
    if (luck === 2) socket.destroy();
    else reply(204);
  });
  const args = ["serve", ...game, "--listen", "127.0.0.1:0", "--workers", 1];
  args.push("--data", join(tempDir(), "match.tw"), "--service", `backend=${service.url}`);
  try {
    for (let ended = false; !ended; ) {
      const server = new Command(args);
      await server.printed("debugger");
      if (killed < kills) {
        const asked = new Promise((resolve) => {
          killSoon = resolve;
        });
        await Promise.race([sleep(random(life)), asked.then(() => sleep(random(30))), server.exited]);
        const { signal, status, stderr } = await server.kill();
        assert.ok(signal === "SIGKILL" || status === 0, stderr);
        if (signal) killed++;
        ended = !signal || (taken.size === results && /has ended/.test(server.stderr));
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
  const forms = new Map();
  for (const { body, headers } of service.requests) {
    const result = identify(body);
    forms.set(result, (forms.get(result) ?? new Set()).add(`${headers["idempotency-key"]} ${body}`));
  }
  assert.equal(taken.size, results, "every result is taken");
  for (const [result, seen] of forms) assert.equal(seen.size, 1, `${result} came as ${[...seen]}`);
  const keys = new Set(service.requests.map(({ headers }) => headers["idempotency-key"]));
  assert.equal(keys.size, results, "no two results share a key");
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
