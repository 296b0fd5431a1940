// The round trip of frame.step on a small world, against a bare websocket echo.
import assert from "node:assert/strict";
import { join } from "node:path";
import { BUILD_DIR, run, startServer } from "../../support/server.mjs";

const server = await startServer(null, ["versions", "--paused"]);
const { status, stdout, stderr } = await run([server.port], { program: join(BUILD_DIR, "tests/bin/bench_round_trip") });
assert.equal(status, 0, stderr);
const { steps, step, echo } = JSON.parse(stdout);
const { tick, entities } = await (await server.connect()).call("world.info");
assert.equal(tick, steps);
await server.close();

const row = { name: "step", entities, ours: step, unit: "us", baseline: echo, baseline_name: "websocket echo" };
console.log(JSON.stringify({ ...row, ratio: step / echo, target: 4 }));
