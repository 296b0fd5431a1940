// A server's life under Agones, against a strict stand-in for the sidecar.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startHost } from "../support/host.mjs";
import { join as joinGame } from "../support/player.mjs";
import { Command, inTime, run, startServer, tempDir, testModule, until } from "../support/server.mjs";
import { Sidecar } from "../support/sidecar.mjs";

function serve(t, sidecar, ...flags) {
  const args = [testModule("agones_match"), "--workers", 1, "--play-listen", "127.0.0.1:0", "--anonymous", ...flags];
  return startServer(t, args, { env: sidecar.env, mayFail: true });
}

async function annotationsOf(client) {
  const { rows } = await client.call("query.run", { query: "Annotation" });
  return rows.map(({ components: { Annotation } }) => `${Annotation.key}=${Annotation.value}`);
}

async function assertCleanEnd(sidecar, ending) {
  assert.equal((await inTime(ending, "the server to end")).status, 0);
  assert.equal(sidecar.state, "Shutdown");
  assert.equal(sidecar.count("POST /ready"), 1);
  assert.deepEqual(sidecar.violations, []);
}

describe("agones", { concurrency: true }, () => {
  test("two servers go from ready to shutdown: one at its match's end, one at SIGTERM", async (t) => {
    const sidecars = [await Sidecar.start(t), await Sidecar.start(t)];
    const file = join(tempDir(), "world.tw");
    const servers = [await serve(t, sidecars[0]), await serve(t, sidecars[1], "--data", file)];
    const crowds = [];
    for (const [index, sidecar] of sidecars.entries()) {
      await until(() => sidecar.state === "Ready" && sidecar.count("POST /health") && sidecar.players === 0);
      sidecar.allocate({ mode: `mode ${index}`, map: "gärten" });
      const client = await servers[index].connect();
      await until(async () => (await client.call("query.run", { query: "Allocated" })).total === 1);
      assert.deepEqual(await annotationsOf(client), ["map=gärten", `mode=mode ${index}`]);

      crowds.push(new Command(["bots", "--url", servers[index].playUrl, "--count", 2 + index, "--seconds", 60]));
      await until(() => sidecar.players === 2 + index);
      assert.equal(servers[index].stderr.match(/agones: allocated/g).length, 1, "repeated lines are not allocations");
    }

    sidecars[0].allocate({ over: "yes" });
    await assertCleanEnd(sidecars[0], servers[0].exited);
    assert.equal(sidecars[1].state, "Allocated");
    await assertCleanEnd(sidecars[1], servers[1].stop());
    await Promise.all(crowds.map((crowd) => crowd.kill()));

    const replay = await run(["replay", file, "--module", testModule("agones_match")]);
    assert.equal(replay.status, 0, `the allocation is in the journal: ${replay.stderr}`);
  });

  test("a sidecar that starts late, fails and hangs is tried again, while the world ticks", async (t) => {
    const sidecar = await Sidecar.start(t);
    sidecar.started = false;
    sidecar.faults = {
      "POST /ready": [503, "hang", "reset"],
      "POST /health": [500],
      "PATCH /v1beta1/counters/players": [503],
      "GET /watch/gameserver": [500, "reset"],
      "POST /shutdown": [503, "reset"],
    };
    const server = await serve(t, sidecar);
    const client = await server.connect();
    await until(
      async () => /POST \/ready.*no answer/.test(server.stderr) && (await client.call("world.info")).tick > 5,
    );
    sidecar.started = true;
    await until(() => sidecar.watchers.size === 1 && sidecar.count("POST /health") && sidecar.players === 0);

    // The watch breaks, and the allocation comes while it is down.
    for (const watcher of sidecar.watchers) watcher.destroy();
    sidecar.allocate({ map: "dunes", novel: "x".repeat(100_000) });
    await until(async () => (await annotationsOf(client)).join() === "map=dunes");
    await until(() => /left out the annotation novel/.test(server.stderr));
    await assertCleanEnd(sidecar, server.stop());
  });

  test("health goes on during a pause, and stops while a system hangs", async (t) => {
    const sidecar = await Sidecar.start(t);
    const server = await serve(t, sidecar, "--paused");
    const client = await server.connect();
    await until(() => sidecar.count("POST /health") >= 2);

    const release = join(tempDir(), "release");
    await client.call("entity.spawn", { components: { Hang: { until_file: release } } });
    const stepped = client.call("frame.step").catch(() => {});
    const silence = async () =>
      (await server.request("healthz")).status !== 200 && Date.now() - sidecar.lastHealth > 3000;
    await until(silence);
    const pings = sidecar.count("POST /health");
    writeFileSync(release, "");
    await stepped;
    await until(() => sidecar.count("POST /health") > pings);
    await assertCleanEnd(sidecar, server.stop());
  });

  test("a sidecar that never answers does not keep the server from stopping", async (t) => {
    const sidecar = await Sidecar.start(t);
    sidecar.started = false;
    const { status, stderr } = await (await serve(t, sidecar)).stop();
    assert.equal(status, 0);
    assert.match(stderr, /gave up reporting the shutdown/);
  });

  test("a counter that is not declared is named once, and not asked for again and again", async (t) => {
    const sidecar = await Sidecar.start(t);
    sidecar.counters = {};
    const server = await serve(t, sidecar);
    await until(() => sidecar.count("POST /health") >= 2);
    assert.equal(server.stderr.match(/status 500; declare the counter "players" in the Fleet/g).length, 1);
    assert.ok(sidecar.refusals <= 1 + sidecar.count("POST /health") / 5, `${sidecar.refusals} refusals`);
    await assertCleanEnd(sidecar, server.stop());
  });

  test("a count past the capacity stays there, with a warning, until that is raised", async (t) => {
    const sidecar = await Sidecar.start(t);
    sidecar.counters.players.capacity = 2;
    const server = await serve(t, sidecar);
    await until(() => sidecar.watchers.size);
    await Promise.all([1, 2, 3].map(() => joinGame(t, server.playUrl)));
    await until(
      () => sidecar.players === 2 && /"players" stays at its capacity of 2, though it is 3/.test(server.stderr),
    );
    sidecar.counters.players.capacity = 10;
    sidecar.announce();
    await until(() => sidecar.players === 3);
    assert.equal(sidecar.refusals, 0);
    await assertCleanEnd(sidecar, server.stop());
  });

  async function hostUnder(t, ...flags) {
    const sidecar = await Sidecar.start(t);
    const rooms = { count: null, capacity: 10 };
    sidecar.counters.rooms = rooms;
    const host = await startHost(t, ["--anonymous", ...flags], { env: sidecar.env });
    await until(() => sidecar.state === "Ready" && rooms.count === 0 && sidecar.watchers.size === 1);
    return { sidecar, rooms, host };
  }

  test("a host is one GameServer, which is Allocated for as long as it has rooms", async (t) => {
    const { sidecar, rooms, host } = await hostUnder(t, "--seat-seconds", 600);
    const players = [await host.play({ code: "a" }), await host.play({ code: "a" })];
    await until(() => sidecar.state === "Allocated" && rooms.count === 1 && sidecar.players === 2);

    // An allocation keeps its place while another room ends, and its own room then takes that place.
    sidecar.allocate({}, "rooms");
    await host.client.call("room.close", { room: players[0].match.room });
    await until(() => rooms.count === 1 && sidecar.players === 0);
    const { match } = await host.play({ code: "b" });
    await until(() => sidecar.players === 1);
    await host.client.call("room.close", { room: match.room });
    await until(() => rooms.count === 0 && sidecar.state === "Ready");
    assert.equal((await host.server.stop()).status, 0);
    assert.deepEqual([sidecar.state, sidecar.violations, sidecar.count("POST /shutdown")], ["Shutdown", [], 1]);
  });

  test("an allocation that nobody takes up is given back", async (t) => {
    const { sidecar, rooms } = await hostUnder(t, "--seat-seconds", 1);
    sidecar.allocate({}, "rooms");
    await until(() => rooms.count === 0 && sidecar.state === "Ready");
    assert.deepEqual(sidecar.violations, []);
  });

  test("a port that is no number stops the start", async () => {
    const { status, stderr } = await run(["serve", "--listen", "127.0.0.1:0"], {
      env: { AGONES_SDK_HTTP_PORT: "http" },
    });
    assert.equal(status, 1);
    assert.match(stderr, /AGONES_SDK_HTTP_PORT must be a port/);
  });
});
