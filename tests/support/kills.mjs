// Rounds in which a server takes durable writes, and is then killed or crashes. Each start must find every write that
// was answered. A lane is a run of rounds on one world file.
import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomFrom } from "./ledger.mjs";
import { Command, inTime, startServer, tempDir, testModule, until } from "./server.mjs";

/** Ways to end a server that is being written to. Each resolves once that run of it is over. */
export const ENDINGS = {
  "kill -9": (server) => server.kill(),
  "kill -9 as it stops": async (server, lane) => {
    server.child.kill("SIGTERM");
    await sleep(lane.random(8));
    await server.kill();
  },
  "kill -9, and again as it starts": async (server, lane) => {
    await server.kill();
    const starting = new Command(["serve", ...lane.args, "--listen", "127.0.0.1:0"]);
    await sleep(lane.random(lane.startMs));
    assert.equal((await starting.kill()).signal, "SIGKILL", starting.stderr);
  },
  "a crash in a system": (server, lane) => {
    writeFileSync(lane.badLuck, "");
    return inTime(server.exited, "the crash");
  },
  "a crash on any thread": (server) => server.stop("SIGABRT"),
  "kill -9 during a crash": async (server, lane) => {
    writeFileSync(lane.badLuck, "");
    await sleep(lane.random(40));
    await server.kill();
  },
  "a crash and a restart, then kill -9": async (server, lane) => {
    writeFileSync(lane.badLuck, "");
    await until(() => server.stderr.includes("came back at") || server.outcome);
    assert.equal(server.outcome, null, server.stderr);
    await lane.verify(await server.connect());
    await server.kill();
  },
};

export class Lane {
  /** The durable writes that were answered, and the rounds by their ending. */
  writes = 0;
  endings = {};
  startMs = 1;
  #answered = { note: 0, spawned: 0, tick: 0 };
  #folder = tempDir();

  constructor(seed) {
    this.random = randomFrom(seed);
    this.badLuck = join(this.#folder, "bad-luck");
    this.args = [testModule("fragile"), "--data", join(this.#folder, "world"), "--hz", 1000, "--workers", 2];
    this.args.push("--set", "entities=3000", "--refuse-divergence");
  }

  /** A write that was under way may be there too, and from now on must stay. */
  async verify(client) {
    const answered = this.#answered;
    const { note } = (await client.call("entity.get", { entity: "bomb" })).components.Fuse;
    const { total } = await client.call("query.run", { query: "Exploded", limit: 1 });
    const { tick } = await client.call("world.info");
    const kept = [note - answered.note, total - answered.spawned].every((more) => more === 0 || more === 1);
    assert.ok(
      kept && tick >= answered.tick,
      `${JSON.stringify(answered)} became ${JSON.stringify({ note, total, tick })}`,
    );
    Object.assign(answered, { note, spawned: total });
  }

  async #start(onCrash) {
    rmSync(this.badLuck, { force: true });
    const began = Date.now();
    const server = await startServer(null, [...this.args, "--on-crash", onCrash], { env: { BAD_LUCK: this.badLuck } });
    this.startMs = Date.now() - began;
    assert.doesNotMatch(server.stderr, / error |recorded writes|another build/);
    assert.deepEqual(
      readdirSync(this.#folder).filter((name) => name.includes("backup")),
      [],
    );
    return server;
  }

  /** Resolves to the errors with which the writers ended. */
  async #write(client, saver) {
    const answered = this.#answered;
    const repeat = async (write) => {
      for (; ; this.writes++) await write();
    };
    const outcomes = await Promise.allSettled([
      repeat(async () => {
        const components = { Fuse: { note: answered.note + 1 } };
        await client.call("entity.set", { entity: "bomb", components, durable: true });
        answered.note++;
      }),
      repeat(async () => {
        await client.call("entity.spawn", { components: { Exploded: {} }, durable: true });
        answered.spawned++;
      }),
      repeat(async () => {
        await Promise.race([sleep(this.random(100)), saver.closed]);
        answered.tick = (await saver.call("world.save")).tick;
      }),
    ]);
    return outcomes.map(({ reason }) => reason.message);
  }

  async play(ending) {
    const server = await this.#start(ending.includes("restart") ? "restart" : "exit");
    const [client, saver] = [await server.connect(), await server.connect()];
    await this.verify(client);
    await client.call("entity.set", { entity: "bomb", components: { Fuse: { mode: "ONCE" } } });
    const before = this.writes;
    const writers = this.#write(client, saver);
    if (this.random(4)) await until(() => this.writes > before + 2);
    await sleep(this.random(60));
    await ENDINGS[ending](server, this);
    for (const message of await writers) assert.match(message, /closed|stopping/);
    server.mayFail = true;
    await server.close();
    this.endings[ending] = (this.endings[ending] ?? 0) + 1;
  }

  /** Checks the last round. */
  async finish() {
    const server = await this.#start("exit");
    await this.verify(await server.connect());
    await server.close();
  }
}
