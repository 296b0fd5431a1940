// `tickwire host` with services: no way in which a room ends loses its outbox. The service is a mock on loopback.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { startHost } from "../support/host.mjs";
import { request, tempDir, testModule, until } from "../support/server.mjs";
import { startService } from "../support/service.mjs";

/** A service that fails until `isUp` is set, and keeps the requests that it then takes. */
async function startBackend(t) {
  const backend = { isUp: false, taken: [] };
  const service = await startService(t, (call, reply) => {
    if (backend.isUp) backend.taken.push(call);
    reply(backend.isUp ? 204 : 500);
  });
  const keys = () => new Set(service.requests.map(({ headers }) => headers["idempotency-key"]));
  return Object.assign(backend, service, { keys });
}

const startPatrons = (t, backend, args, env) =>
  startHost(t, ["--service", `backend=${backend.url}`, ...args], { modules: [testModule("patron")], env });
const create = (host, name, parameters) => host.client.call("room.create", { kind: "patron", name, parameters });
const isVacant = (host) => until(async () => (await host.rooms()).length === 0, "the rooms to go");

test("a trial calls nobody and is never live, and a room gets the service's secret", async (t) => {
  const backend = await startBackend(t);
  backend.isUp = true;
  const env = { TICKWIRE_SERVICE_BACKEND_HEADER: "Authorization: Bearer sesame" };
  const host = await startPatrons(t, backend, ["--set", "greets=1"], env);
  assert.equal(backend.requests.length, 0);
  await create(host, "first");
  await until(() => backend.taken.length && host.server.stderr.includes("patron is live"));
  assert.equal(backend.taken[0].headers.authorization, "Bearer sesame");
  assert.equal(host.server.stderr.match(/patron is live/g).length, 1);
});

test("a room that is closed, stands empty or crashes keeps its files until its outbox is taken", async (t) => {
  const [backend, folder] = [await startBackend(t), tempDir()];
  const args = ["--data", folder, "--set", "greets=1", "--empty-seconds", 0.5, "--crashed-seconds", 0];
  const host = await startPatrons(t, backend, args);
  const names = ["closed", "crashed", "empty"];
  const rooms = [];
  for (const name of names) {
    rooms.push(await create(host, name));
    if (name !== "empty") await host.debug(name); // Which keeps it from standing empty.
  }
  await until(() => backend.keys().size === names.length);
  await host.client.call("room.close", { room: "closed" });
  process.kill(rooms[1].pid, "SIGKILL");
  for (const { room, pid, play } of rooms) {
    await host.roomWhere(room, (listed) => listed.state === "closing" && listed.pid !== pid);
    assert.equal((await request(play)).status, 404);
    assert.ok(readdirSync(folder).includes(`${room}.ended`));
  }
  assert.deepEqual(await host.publicRooms(), []);

  backend.isUp = true;
  await isVacant(host);
  assert.deepEqual([backend.taken.length, backend.keys().size, readdirSync(folder)], [3, 3, ["host.lock"]]);
});

for (const ending of ["stop", "kill"]) {
  test(`a finished match's result outlasts the host's ${ending}, and a start without its service`, async (t) => {
    const [backend, folder] = [await startBackend(t), tempDir()];
    const args = ["--data", folder, "--empty-seconds", 0];
    const first = await startPatrons(t, backend, args);
    await create(first, "final", { results: 1 });
    await until(() => backend.requests.length);
    await first.server[ending]();

    const without = await startHost(t, args, { modules: [testModule("patron")] });
    await until(() => /its files stay for the next start/.test(without.server.stderr));
    await without.server.stop();

    backend.isUp = true;
    await isVacant(await startPatrons(t, backend, args));
    assert.deepEqual([backend.taken.length, backend.keys().size, readdirSync(folder)], [1, 1, ["host.lock"]]);
  });
}

test("without --data, an empty room stays for its outbox", async (t) => {
  const backend = await startBackend(t);
  const host = await startPatrons(t, backend, ["--empty-seconds", 0.5]);
  await create(host, "owing", { greets: 1 });
  await until(() => backend.requests.length);
  await create(host, "later");
  await until(async () => !(await host.room("later")));
  assert.equal((await host.room("owing")).state, "waiting");
  backend.isUp = true;
  await isVacant(host);
  assert.equal(backend.taken.length, 1);
});
