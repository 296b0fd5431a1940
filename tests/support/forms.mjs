// What the tests of tests/modules/forms.c share.
import { startServer, testModule } from "./server.mjs";

export const FORMS = testModule("forms");

/** A square matrix whose items are `item(row, column)`. */
export const square = (side, item) =>
  Array.from({ length: side }, (_, row) => Array.from({ length: side }, (_, column) => item(row, column)));

/** Values for "thing" that differ from its first ones in each component. */
export const EDITED = {
  Grid: { m: square(4, (row, column) => 10 * row + column + 0.5) },
  Loot: { kind: 2, as: [0, 0, 128, 63] },
  Stance: { grounded: 0, jumps: 7, lean: -32, crouched: true, gait: "RUN" },
  Status: { effects: "FIRE|POISON" },
  Lane: [{ x: 1.5 }, { x: 2.5 }, { x: 3.5 }],
  Pace: { gait: "RUN", held: "SHOOT|MENU" },
};

/** A paused server, a client of it, and ways to read and write an entity. */
export async function startForms(t, args = [], module = FORMS) {
  const server = await startServer(t, [module, "--paused", ...args].filter(Boolean));
  const client = await server.connect();
  return {
    server,
    client,
    get: async (entity = "thing") => (await client.call("entity.get", { entity })).components,
    set: (components, more) => client.call("entity.set", { entity: "thing", components, ...more }),
  };
}
