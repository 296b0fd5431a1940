// Regenerates the TypeScript types and the protocol's reference after a change to the method table:
//
//     node proto/tools/generate.mjs [PATH/TO/tickwire]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { writeReference } from "./reference.mjs";
import { writeTypeScript } from "./typescript.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TYPES = "proto/ts/src/protocol.ts";

/** Each generated file's text by its path in the repository, from the result of `rpc.discover`. */
export function generate(description) {
  const options = { cwd: ROOT, input: writeTypeScript(description), encoding: "utf8" };
  return {
    [TYPES]: execFileSync(join(ROOT, "node_modules/.bin/biome"), ["format", `--stdin-file-path=${TYPES}`], options),
    "docs/protocol-reference.md": writeReference(description),
  };
}

async function discover(tickwire, ...command) {
  const ports = ["--listen", "127.0.0.1:0", "--play-listen", "127.0.0.1:0", "--log-level", "error"];
  const server = spawn(tickwire, [...command, ...ports], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    return JSON.parse(execFileSync(tickwire, ["call", "rpc.discover", "--url", line.replace("debugger: ", "")]));
  } finally {
    server.kill();
  }
}

/** A server's description, with what only a host has added to it. */
export async function withHost(description, tickwire) {
  const host = await discover(tickwire, "host", "versions");
  const merge = (key) => [
    ...description[key],
    ...host[key].filter(({ name }) => !description[key].some((own) => own.name === name)),
  ];
  const schemas = { ...description.components.schemas, ...host.components.schemas };
  return {
    ...description,
    methods: merge("methods"),
    "x-topics": merge("x-topics"),
    components: { ...description.components, schemas },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const tickwire = process.argv[2] ?? join(ROOT, "build/bin/tickwire");
  const description = await withHost(await discover(tickwire, "serve"), tickwire);
  for (const [path, text] of Object.entries(generate(description))) writeFileSync(join(ROOT, path), text);
}
