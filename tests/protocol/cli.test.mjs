// The `tickwire` command as a shell sees it: flags, statuses, signals, and `call` and `watch` in a pipe.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Command, inTime, ROOT, run, startServer, TICKWIRE, tempDir, until } from "../support/server.mjs";

function assertOneLine({ status, stdout, stderr }, expectedStatus, cause) {
  assert.match(stderr, /^tickwire: [^\n]+\n$/);
  assert.match(stderr, cause);
  assert.deepEqual([status, stdout], [expectedStatus, ""], stderr);
}

test("a wrong flag gives one line and status 2", async () => {
  for (const [args, cause, env] of [
    [["serv"], /unknown command 'serv'; did you mean 'serve'/],
    [["--hz", "5"], /a command must come before/],
    [["serve", "--wrokers", "2"], /unknown flag '--wrokers'; did you mean '--workers'/],
    [["serve", "-x"], /unknown flag '-x'/],
    [["serve", "--hz"], /--hz needs a value/],
    [["serve", "--hz", "--paused"], /--hz needs a value/],
    [["serve", "--hz", "fast\nslow"], /--hz takes a number from/],
    [["serve", "--hz=0"], /not '0'/],
    [["serve", "--hz=nan"], /not 'nan'/],
    [["serve", "--workers", "1.5"], /whole number from 1 to 64/],
    [["serve", "--seed", "-1"], /--seed takes a whole number/],
    [["serve", "--seed", "18446744073709551616"], /--seed takes a whole number/],
    [["serve", "--listen", "7470"], /--listen: '7470' is not HOST:PORT/],
    [["serve", "--listen", "127.0.0.1:70000"], /port from 0 to 65535/],
    [["serve", "--set", "bots"], /KEY=VALUE/],
    [["serve", "--log-format", "xml"], /text\|json/],
    [["serve", "--tls-cert", "cert.pem"], /go together/],
    [["serve", "--allow-origin", "tools.example"], /--allow-origin: 'tools.example' is not an origin/],
    [["serve", "--path-prefix", "/a b"], /--path-prefix: the path prefix/],
    [["serve", "--play-listen", "127.0.0.1:0", "--play-allow-origin", "x"], /--play-allow-origin: 'x' is not/],
    [["serve", "--play-listen", "127.0.0.1:0", "--play-path-prefix", "/a/../b"], /--play-path-prefix: the path/],
    [["serve", "a", "b"], /unexpected argument 'b'/],
    [["serve"], /TICKWIRE_HZ takes a number/, { TICKWIRE_HZ: "fast" }],
    [["serve"], /TICKWIRE_PAUSED takes true or false/, { TICKWIRE_PAUSED: "maybe" }],
    [["call"], /usage: tickwire call METHOD \[JSON\]/],
  ]) {
    assertOneLine(await run(args, { env }), 2, cause);
  }
});

test("a server that cannot start gives one line and status 1", async (t) => {
  const { port } = await startServer(t);
  assertOneLine(await run(["serve", "--listen", `127.0.0.1:${port}`]), 1, /127.0.0.1:\d+: the port is already in use/);
  const serve = (...args) => run(["serve", "--listen", "127.0.0.1:0", ...args]);
  const notModule = join(tempDir(), "game.so");
  writeFileSync(notModule, "text");
  assertOneLine(await serve(notModule), 1, /game\.so/);
  assertOneLine(await serve("swram"), 1, /swram/);
});

test("every command has help, and the manual has every flag", async () => {
  assert.match((await run(["--version"])).stdout, /^tickwire \d+\.\d+\.\d+\n$/);
  const manual = readFileSync(join(ROOT, "docs/command-line.md"), "utf8");
  const commands = [...(await run(["--help"])).stdout.matchAll(/^ {2}(\w+)/gm)].map((match) => match[1]);
  assert.deepEqual(commands.slice(0, 3), ["serve", "call", "watch"]);
  for (const command of commands) {
    const { status, stdout } = await run([command, "--help"]);
    assert.deepEqual([status, stdout.startsWith(`usage: tickwire ${command}`)], [0, true]);
    for (const [, flag] of stdout.matchAll(/^ {2}(--[\w-]+)/gm)) {
      assert.match(manual, new RegExp(`\`${flag}[ \`]`), `docs/command-line.md lacks ${flag} of ${command}`);
    }
  }
});

test("a variable stands in for its flag, and the flag wins", async (t) => {
  const env = {
    TICKWIRE_HZ: "25",
    TICKWIRE_PAUSED: "1",
    TICKWIRE_SET: "entities=12",
    TICKWIRE_WORKERS: "junk",
    TICKWIRE_SCENE: "",
  };
  const client = await (await startServer(t, ["swarm", "--workers=3"], { env })).connect();
  const { hz, paused, entities, workers } = await client.call("world.info");
  assert.deepEqual({ hz, paused, entities, workers }, { hz: 25, paused: true, entities: 12, workers: 3 });
});

test("SIGINT and SIGTERM stop it with status 0, and free its port", async (t) => {
  const first = await startServer(t);
  await first.connect();
  assert.equal((await first.stop("SIGINT")).status, 0);
  const second = await startServer(t, ["--listen", `127.0.0.1:${first.port}`]);
  assert.equal((await second.stop("SIGTERM")).status, 0);
});

test("logs are lines of text or of JSON, on standard error", async (t) => {
  const logs = {};
  for (const format of ["text", "json"]) {
    const server = await startServer(t, ["--log-level", "debug", "--log-format", format]);
    await server.request("", { headers: { host: "evil.example" } });
    const { stdout, stderr } = await server.stop();
    assert.equal(stdout, `debugger: ${server.url}\n`);
    logs[format] = stderr.trimEnd().split("\n");
  }
  assert.ok(logs.text.some((line) => /^\d{4}-[\d-]+T[\d:.]+Z debug refused a request: the Host/.test(line)));
  const record = logs.json.map((line) => JSON.parse(line)).find(({ message }) => message.startsWith("refused"));
  assert.deepEqual([record.level, Math.abs(Date.parse(record.time) - Date.now()) < 60_000], ["debug", true]);
});

test("call prints the result as one line, and errors with status 1", async (t) => {
  const server = await startServer(t, ["--paused"]);
  const env = { TICKWIRE_URL: server.url, http_proxy: "http://127.0.0.1:1" };
  const call = (args, input) => run(["call", ...args], { env, input });
  const stepped = await call(["frame.step", '{"ticks": 3}']);
  assert.deepEqual([stepped.status, stepped.stderr, stepped.stdout.split("\n").length], [0, "", 2]);
  assert.equal(JSON.parse(stepped.stdout).tick, 3);
  assert.equal(JSON.parse((await call(["frame.step", "-"], '\ufeff{"ticks": 2}\r\n')).stdout).tick, 5);
  for (const url of [`127.0.0.1:${server.port}`, `ws://localhost:${server.port}/ws`, `${server.url}#view=chunks`]) {
    assert.equal((await call(["world.info", "--url", url])).status, 0, url);
  }

  assertOneLine(await call(["world.inf"]), 1, /not_found: .*did you mean 'world.info'/);
  assertOneLine(await call(["frame.step", "{ticks: 1}"]), 1, /bad JSON at line 1, column/);
  assertOneLine(await call(["frame.step", "3"]), 1, /must be a JSON object/);
  assertOneLine(await call(["world.info", "--url", "ftp://x"]), 1, /is not a link/);
  assertOneLine(await call(["world.info", "--url", `${server.url}elsewhere`]), 1, /HTTP 404/);
  server.child.kill("SIGSTOP");
  assertOneLine(await call(["world.info", "--timeout", "0.1"]), 1, /in time/);
  await server.kill();
  assertOneLine(await call(["world.info"]), 1, /cannot connect to 127.0.0.1:\d+: no server answered/);
});

test("watch prints a line for each message, until its count, its reader, a signal or the server ends", async (t) => {
  const server = await startServer(t, ["--paused"]);
  const env = { TICKWIRE_URL: server.url };
  const counted = await run(["watch", "frames", '{"hz": 20}', "--count", "2"], { env });
  const messages = counted.stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    messages.map(({ seq, reset, data }) => [seq, reset, data.paused]),
    [
      [0, true, true],
      [1, false, true],
    ],
  );
  assertOneLine(await run(["watch", "frame"], { env }), 1, /did you mean 'frames'/);

  // A paused world has nothing more to say on this topic, so no failed write can tell of the reader's end.
  const script = 'set -o pipefail; "$0" watch archetypes | head -n 1';
  const piped = await run(["-c", script, TICKWIRE], { env, program: "bash" });
  assert.deepEqual([piped.status, piped.stderr, JSON.parse(piped.stdout).seq], [0, "", 0]);

  const [interrupted, abandoned] = [
    new Command(["watch", "frames"], { env }),
    new Command(["watch", "frames"], { env }),
  ];
  await until(() => interrupted.stdout && abandoned.stdout);
  assert.equal((await interrupted.stop("SIGINT")).status, 0);
  await server.stop();
  const { status, stderr } = await inTime(abandoned.exited, "watch to end");
  assert.deepEqual([status, stderr], [1, "tickwire: the server closed the connection: the server is stopping\n"]);
});
