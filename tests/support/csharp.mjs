// Compiles C# with Mono's compiler, under the client's own rules: C# 7.2, and no warnings.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, tempDir } from "./server.mjs";

/** Longer than the minute for which Mono may wait for a sleeping thread as it ends. */
export const MONO_PATIENCE = 120_000;

/** Where Mono runs, as its compiler does too: when it crashes, it leaves a dump in its working folder. */
export const MONO_FOLDER = tempDir();

/** The .cs files in a folder of the repository and below it. */
export function sourcesIn(folder) {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) return sourcesIn(join(folder, entry.name));
    return entry.name.endsWith(".cs") ? [join(ROOT, folder, entry.name)] : [];
  });
}

export const RUNTIME = sourcesIn("proto/csharp/Runtime");

/** Makes a program, or a library if `output` ends in .dll, and returns its path. `args` are sources and flags. */
export async function compile(args, output = join(tempDir(), "program.exe")) {
  const target = output.endsWith(".dll") ? "library" : "exe";
  const flags = ["-langversion:7.2", "-warnaserror", "-optimize", "-debug", `-target:${target}`, `-out:${output}`];
  const options = { program: "mcs", cwd: MONO_FOLDER, patience: MONO_PATIENCE };
  const { status, stdout, stderr } = await run([...flags, ...args], options);
  assert.equal(status, 0, stdout + stderr);
  return output;
}

/** Runs a program to its end, and returns what it printed. */
export async function runMono(program, args = [], options = {}) {
  const outcome = await run(["--debug", program, ...args], {
    program: "mono",
    cwd: MONO_FOLDER,
    patience: MONO_PATIENCE,
    ...options,
  });
  assert.equal(outcome.status, 0, outcome.stdout + outcome.stderr);
  return outcome.stdout;
}

/** Writes a module's types, and returns the file's path. */
export async function generateTypes(module, language = "csharp", file = join(tempDir(), "Types.cs")) {
  const { status, stderr } = await run(["types", module, "--language", language, "--output", file]);
  assert.equal(status, 0, stderr);
  return file;
}
