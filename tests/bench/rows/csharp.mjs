// The C# client on Mono, with 1,000 entities in view that all move: the time and the allocations of a frame.
import assert from "node:assert/strict";
import { compile, generateTypes, RUNTIME, runMono, sourcesIn } from "../../support/csharp.mjs";
import { startServer, testModule } from "../../support/server.mjs";

const entities = 1000;
const module = testModule("walkers");
const program = await compile([...RUNTIME, await generateTypes(module), ...sourcesIn("tests/bench/csharp")]);

const server = await startServer(null, [module, "--play-listen", "127.0.0.1:0", "--anonymous"]);
await (await server.connect()).call("entity.spawn", { components: { Position: {}, Rising: {} }, count: entities });
// The nursery must have room for all that the run allocates.
const printed = await runMono(program, [server.playUrl], { env: { MONO_GC_PARAMS: "nursery-size=4m" } });
await server.close();

const [inView, applying, drawing, ownBytes, allBytes, frameBytes] = JSON.parse(printed);
assert.ok(inView >= entities && frameBytes >= 10 * entities);
for (const [name, ours, unit] of [
  ["apply a frame", applying, "us"],
  ["interpolate all", drawing, "us"],
  ["allocated in polls", ownBytes, "bytes/frame"],
  ["with the socket's threads", allBytes, "bytes/frame"],
]) {
  console.log(JSON.stringify({ name: "csharp", case: name, entities, ours, unit }));
}
