// Starts the real `tickwire` command for a test, and cleans up after it. Tests import everything from here.
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { connect } from "./client.mjs";
import { parseMetrics, request } from "./http.mjs";
import { checkSanitizerReports, collectSanitizerReports, sanitizerOf } from "./sanitizer.mjs";
import { inTime, until } from "./wait.mjs";

export { connect, ENCODINGS, RpcError } from "./client.mjs";
export { request } from "./http.mjs";
export { inTime, until } from "./wait.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD_DIR = resolve(process.env.TICKWIRE_BUILD_DIR ?? join(ROOT, "build"));
export const TICKWIRE = join(BUILD_DIR, "bin/tickwire");
/** What the build has for -fsanitize=, or "". Under a sanitizer, a process's memory and speed say nothing. */
export const SANITIZER = sanitizerOf(BUILD_DIR);

// However a test ends, none of its processes or folders outlives it.
const children = new Set();
const folders = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
if (SANITIZER) collectSanitizerReports();

/** A new folder, removed when the process ends. */
export function tempDir() {
  const folder = mkdtempSync(join(tmpdir(), "tickwire-"));
  folders.add(folder);
  return folder;
}

/** The path of the module that the build makes from tests/modules/NAME.c. */
export const testModule = (name) => join(BUILD_DIR, "tests/modules", `${name}.so`);

/** Compiles a module against the public headers, as a user would, and returns its path. */
export function buildModule(source, { defines = {}, output = join(tempDir(), `${basename(source, ".c")}.so`) } = {}) {
  const includes = ["ecs", "proto", "server"].map((part) => `-I${join(ROOT, part, "include")}`);
  const macros = Object.entries(defines).map(([name, value]) => `-D${name}=${value}`);
  const flags = ["-std=c11", "-O1", "-ffp-contract=off", "-shared", "-fPIC", ...includes, ...macros];
  execFileSync(process.env.CC ?? "cc", [
    ...flags,
    source instanceof URL ? fileURLToPath(source) : source,
    "-o",
    output,
    "-lm",
  ]);
  return output;
}

/** A running `tickwire`, with its output so far. The developer's own TICKWIRE_ variables do not reach it. */
export class Command {
  stdout = "";
  stderr = "";
  /** Once it has ended: {status, signal, stdout, stderr}. */
  outcome = null;

  constructor(args, { env = {}, cwd, input, program = TICKWIRE } = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("TICKWIRE_"));
    this.child = spawn(program, args.map(String), { cwd, env: { ...Object.fromEntries(inherited), ...env } });
    this.pid = this.child.pid;
    children.add(this.child);
    for (const name of ["stdout", "stderr"]) {
      this.child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text;
      });
    }
    this.child.stdin.on("error", () => {}).end(input);
    this.exited = new Promise((done, fail) => {
      this.child.on("error", fail).on("close", (status, signal) => {
        children.delete(this.child);
        this.outcome = { status, signal, stdout: this.stdout, stderr: this.stderr };
        done(this.outcome);
      });
    });
  }

  /** Sends a signal, and resolves to the outcome. */
  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return inTime(this.exited, `process ${this.pid} to end`);
  }

  kill() {
    return this.stop("SIGKILL");
  }

  /** Waits for a line "NAME: VALUE" on standard output, and returns the value. */
  printed(name) {
    return until(() => {
      const value = this.stdout.match(new RegExp(`^${name}: (.+)\n`, "m"))?.[1];
      if (!value && this.outcome)
        throw new Error(`tickwire ended with ${this.outcome.status ?? this.outcome.signal}: ${this.stderr}`);
      return value;
    }, `the line "${name}:"`);
  }

  residentBytes() {
    return 1024 * Number(readFileSync(`/proc/${this.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]);
  }
}

/** Runs `tickwire ARGS` to its end, and resolves to {status, signal, stdout, stderr}. */
export function run(args, options) {
  const command = new Command(args, options);
  return inTime(command.exited, `tickwire ${args.join(" ")}`, options?.patience).finally(() => {
    command.child.kill("SIGKILL");
    checkSanitizerReports();
  });
}

class Server extends Command {
  #clients = [];

  /** Options as for `connect`. */
  async connect(options) {
    const client = await connect(this.url, options);
    this.#clients.push(client);
    return client;
  }

  /** An HTTP request to a path under the server's link; options as for `request`. */
  request(path, options) {
    return request(new URL(path, this.url), options);
  }

  async metrics(options) {
    return parseMetrics((await this.request("metrics", options)).text);
  }

  /** Closes its clients and stops it. Fails if it had crashed or does not stop cleanly, unless the test ended it. */
  async close() {
    for (const client of this.#clients) client.close();
    const mustStopCleanly = !this.child.killed && !this.mayFail;
    const { status, signal, stderr } = await (mustStopCleanly ? this.stop() : this.kill());
    checkSanitizerReports();
    if (mustStopCleanly && status !== 0) throw new Error(`the server ended with ${status ?? signal}: ${stderr}`);
  }
}

/**
 * Starts `tickwire serve ARGS` on a free loopback port, and resolves once it listens. It is closed after the test `t`;
 * with a null `t`, call `close`. Set `mayFail` for a server that is meant to crash or hang, and `command` to run
 * another subcommand that serves.
 */
export async function startServer(t, args = [], { command = "serve", mayFail = false, ...options } = {}) {
  const env = { TICKWIRE_LISTEN: "127.0.0.1:0", ...options.env };
  const server = new Server([command, ...args], { ...options, env });
  server.mayFail = mayFail;
  t?.after(() => server.close());
  server.url = await server.printed("debugger");
  server.port = Number(new URL(server.url).port);
  if (args.includes("--play-listen") || env.TICKWIRE_PLAY_LISTEN) server.playUrl = await server.printed("play");
  return server;
}
