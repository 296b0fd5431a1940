// Pages through 100,000 rows of a world at 60 Hz. A tick is missed if two steps pass between the starts of two ticks.
import assert from "node:assert/strict";
import { join } from "node:path";
import { buildModule, ENCODINGS, ROOT, startServer } from "../../support/server.mjs";

const [ENTITIES, PASSES, STEP_MS] = [100_000, 5, 1000 / 60];
const server = await startServer(null, [buildModule(join(ROOT, "tests/bench/server/metronome.c"))]);

for (const encoding of ENCODINGS) {
  const client = await server.connect({ encoding });
  await client.call("entity.set", { entity: "clock", components: { Gap: { last_ms: 0, longest_ms: 0 } } });
  const start = performance.now();
  for (let pass = 0; pass < PASSES; pass++) {
    let [rows, last] = [0, 0];
    for (let cursor; cursor !== null; ) {
      const page = await client.call("query.run", { query: "Position, Velocity", cursor });
      assert.ok(page.rows[0].entity > last);
      [rows, last, cursor] = [rows + page.rows.length, page.rows.at(-1).entity, page.next];
    }
    assert.equal(rows, ENTITIES);
  }
  const dump_ms = (performance.now() - start) / PASSES;
  const { longest_ms } = (await client.call("entity.get", { entity: "clock" })).components.Gap;
  const row = { name: "dump", case: encoding, entities: ENTITIES, ours: longest_ms, unit: "ms tick gap", dump_ms };
  console.log(
    JSON.stringify({ ...row, baseline: STEP_MS, baseline_name: "the step", ratio: longest_ms / STEP_MS, target: 2 }),
  );
}
assert.equal((await server.metrics()).tickwire_ticks_dropped_total, 0);
await server.close();
