// What the tests of history, world files and reloading share: the ledger game, its other builds, and random edits.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildModule, ROOT, startServer, tempDir, testModule } from "./server.mjs";

export const LEDGER = testModule("ledger");

/** The game, compiled with some of the macros that change it. */
export const ledgerWith = (defines) => buildModule(join(ROOT, "tests/modules/ledger.c"), { defines });

export const newPath = (name = "world.tickwire") => join(tempDir(), name);

/** A paused server and a client of it. */
export async function startLedger(t, args = [], { module = LEDGER, ...options } = {}) {
  const server = await startServer(t, [module, "--paused", "--workers", 2, ...args], options);
  return { server, client: await server.connect() };
}

export const hashOf = async (client, world) => (await client.call("world.hash", { world })).hash;

export const heroOf = async (client, world) => (await client.call("entity.get", { entity: "hero", world })).components;

export const setNote = (client, note, more) =>
  client.call("entity.set", { entity: "hero", components: { Account: { note } }, ...more });

/** Opens a tick, gives the copy's id to `read`, and closes it. */
export async function inPast(client, tick, read) {
  const { world } = await client.call("history.open", { tick });
  const found = await read(world);
  await client.call("history.close", { world });
  return found;
}

export async function download(server) {
  const response = await server.request("recording");
  if (response.status !== 200) throw new Error(`GET /recording gave ${response.status}: ${response.text}`);
  const path = newPath("recording.tickwire");
  writeFileSync(path, response.body);
  return path;
}

/** The name and the checksum of each file in the folder of `path`. */
export function filesBeside(path) {
  const sum = (name) =>
    createHash("sha1")
      .update(readFileSync(join(dirname(path), name)))
      .digest("hex");
  return Object.fromEntries(readdirSync(dirname(path)).map((name) => [name, sum(name)]));
}

/** Makes a server's writes fail beyond so many bytes of a file, until it is given "unlimited". */
export const limitFiles = (server, bytes) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);

/** A seeded source of integers from 0 to below a bound. */
export function randomFrom(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Makes one of every sort of edit. Some fail, as their entity has gone. */
export async function editAtRandom(client, random) {
  const { rows } = await client.call("query.run", { query: "Account", select: [], limit: 30 });
  const entity = rows[random(rows.length)]?.entity ?? "hero";
  const edits = [
    ["entity.set", { entity, components: { Account: { balance: random(1000), note: random(1000) } } }],
    ["entity.set", { entity: "vault", components: { Vault: { gold: random(1000) } } }],
    ["entity.set", { query: `Account.luck < ${random(500)}`, components: { Account: { note: random(9) } } }],
    ["entity.spawn", { count: 1 + random(40), components: { Account: {}, Branch: { id: random(3) } } }],
    ["entity.spawn", { components: { Coin: { ticks_left: random(5) } } }],
    ["entity.add", { entity, components: { Frozen: {}, Receipt: [{ amount: 1 }, { amount: 2 }, { amount: 3 }] } }],
    ["entity.add", { entity, components: { [`Extra${random(3)}`]: { value: random(100) } } }],
    ["entity.enable", { entity, component: "Frozen", enabled: random(2) === 0 }],
    ["entity.remove", { entity, components: ["Receipt"] }],
    ["entity.destroy", { query: `Account.luck < ${random(100)}, !Badge` }],
    ["component.define", { name: `Extra${random(3)}`, fields: [{ name: "value", type: "i32" }] }],
    ["system.enable", { system: ["Earn", "Mint", "File"][random(3)], enabled: random(3) > 0 }],
    ["world.compact", {}],
  ];
  await client.exchange(client.request(...edits[random(edits.length)]));
}

/** Runs ticks with edits between and within them, and returns a map from each tick to the hash as it ended. */
export async function playAtRandom(client, seed, ticks) {
  const random = randomFrom(seed);
  let { tick, hash } = await client.call("world.hash");
  const hashes = new Map([[tick, hash]]);
  for (const last = tick + ticks; tick < last; ) {
    if (random(3) === 0) await editAtRandom(client, random);
    const info = await client.call(random(2) === 0 ? "frame.step_system" : "frame.step");
    if (info.tick === tick) continue;
    tick = info.tick;
    hashes.set(tick, await hashOf(client));
  }
  return hashes;
}
