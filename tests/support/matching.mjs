// What every client's call to find a match must do, against a host that the test plays.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** `find(link, request)` resolves to {room, url, ticket, tickets}, or to the error's {kind, message}. */
export async function checkMatching(t, find) {
  let answer;
  let asked;
  const host = createServer(async (request, response) => {
    asked = [request.method, request.url, JSON.parse(await text(request))];
    const body = typeof answer[1] === "string" ? answer[1] : JSON.stringify(answer[1]);
    response.writeHead(answer[0], { "content-length": Buffer.byteLength(body), connection: "close" }).end(body);
  }).listen(0, "127.0.0.1");
  await once(host, "listening");
  t.after(() => host.close());
  const link = `http://127.0.0.1:${host.address().port}/behind/proxy/`;
  const ask = (reply, request = {}, url = link) => {
    answer = reply;
    return find(url, request);
  };

  const request = {
    kind: "duel",
    ticket: "own",
    code: 'né "1"\n',
    properties: { map: "ice" },
    party: ["x".repeat(9000)],
  };
  const seat = { room: "r7 é?#%", ticket: "seat", tickets: ["y".repeat(90_000)] };
  const found = await ask([200, { ...seat, url: "http://0.0.0.0/" }], request, `${link.replace("http", "ws")}ws`);
  assert.deepEqual(found, { ...seat, url: `${link}rooms/r7%20%C3%A9%3F%23%25/` });
  assert.deepEqual(asked, ["POST", "/behind/proxy/match", request]);

  const plain = { room: null, url: link, ticket: "own", tickets: [] };
  assert.deepEqual(await ask([200, { room: null, ticket: null }], { ticket: "own", party: 2 }), plain);
  assert.equal(asked[2].party, 2);
  assert.deepEqual(await ask([405, "a released server takes no POST"], { ticket: "own" }), plain);

  const full = { kind: "full", message: "the room is “full”" };
  assert.deepEqual(await ask([409, { error: full.kind, message: full.message, retry: false }]), full);
  assert.equal((await ask([401, { error: "bad_ticket", message: "forged" }])).kind, "bad_ticket");
  assert.match((await ask([502, "<h1>Bad gateway</h1>"])).message, /HTTP 502/);
  assert.equal((await ask([200, "[1, 2]"])).kind, "disconnected");
  await once(host.close(), "close");
  assert.match((await ask([])).message, /cannot reach/);
}
