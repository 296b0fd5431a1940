// Serves tests/modules/fragile.c, and makes it crash.
import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { buildModule, ROOT, startServer, tempDir, testModule, until } from "./server.mjs";

export const FRAGILE_SOURCE = join(ROOT, "tests/modules/fragile.c");

const built = new Map();
/** The module as compiled with one macro defined. */
export function fragileWith(macro) {
  if (!built.has(macro)) built.set(macro, buildModule(FRAGILE_SOURCE, { defines: { [macro]: 1 } }));
  return built.get(macro);
}

/** A paused server on a private copy of the module, with a client. */
export async function startFragile(t, args = [], options = {}) {
  const module = join(tempDir(), "fragile.so");
  copyFileSync(testModule("fragile"), module);
  const server = await startServer(t, [module, "--paused", ...args], options);
  const game = {
    server,
    client: await server.connect(options.connect),
    arm: (mode) => game.client.call("entity.set", { entity: "bomb", components: { Fuse: { mode } } }),
    /** Runs the world without waiting for an answer, as none may come. */
    step: (ticks = 1) => void game.client.call("frame.step", { ticks }).catch(() => {}),
    /** Waits until the server has come back `times` times in all, and connects anew. Resolves to world.info. */
    async comeback(times = 1) {
      await until(() => {
        if (server.outcome) throw new Error(`the server has ended: ${server.stderr}`);
        return server.stderr.split("came back at").length > times;
      });
      game.client = await server.connect(options.connect);
      return game.client.call("world.info");
    },
    rebuild(macro) {
      copyFileSync(fragileWith(macro), `${module}.new`);
      renameSync(`${module}.new`, module);
    },
  };
  return game;
}
