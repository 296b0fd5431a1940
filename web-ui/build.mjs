// Bundles the debugger, and a host's page of rooms. Usage: node build.mjs OUTPUT_DIRECTORY
import { copyFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const output = resolve(process.argv[2] ?? join(here, "dist"));

await build({
  absWorkingDir: here,
  entryPoints: { app: "src/main.tsx", rooms: "src/rooms.tsx" },
  outdir: output,
  bundle: true,
  minify: true,
  format: "esm",
  conditions: ["source"],
  target: ["chrome105", "firefox115", "safari16.4"],
  logLevel: "warning",
});
await Promise.all(
  ["index.html", "rooms.html", "icon.svg"].map((name) => copyFile(join(here, name), join(output, name))),
);
