// Flags, methods and their parameters are a promise. After adding one on purpose:
// UPDATE=1 node tests/package/surface.test.mjs
import { test } from "node:test";
import { run, startServer } from "../support/server.mjs";
import { checkPinned } from "./shell.mjs";

const listed = async (pattern, ...args) => (await run([...args, "--help"])).stdout.match(pattern) ?? [];

test("the commands take the listed flags", async () => {
  const flags = [];
  for (const command of await listed(/(?<=^ {2})[a-z]+/gm)) {
    flags.push(command, ...(await listed(/(?<=^ {2})--[a-z-]+/gm, command)).map((flag) => `${command} ${flag}`));
  }
  checkPinned("command.flags", flags);
});

for (const [command, args] of [
  ["serve", []],
  ["host", ["arena", "--anonymous", "--play-listen", "127.0.0.1:0"]],
]) {
  test(`${command} has the listed methods and parameters`, async (t) => {
    const client = await (await startServer(t, args, { command })).connect();
    const { methods } = await client.call("rpc.discover");
    checkPinned(
      `${command}.methods`,
      methods.flatMap(({ name, params }) => [name, ...params.map((param) => `${name} ${param.name}`)]),
    );
  });
}
