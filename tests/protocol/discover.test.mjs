// Walks `rpc.discover`: every method and topic in both encodings, against its declared types, and under both roles.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generate, withHost } from "../../proto/tools/generate.mjs";
import { schemaChecker } from "../support/schema.mjs";
import { ENCODINGS, ROOT, startServer, TICKWIRE, tempDir, testModule } from "../support/server.mjs";

const env = { TICKWIRE_TOKEN: "control", TICKWIRE_OBSERVE_TOKEN: "observe" };
const probe = { entity: "probe" };

// A session that makes sense in this order. Parameters may be a function of the results so far, by method. A method
// that is not here is called last, with none; if it needs some, the walk fails until it is added.
const SESSION = [
  ["component.define", { name: "Mass", fields: [{ name: "kg", type: "f32" }], enableable: true }],
  ["entity.spawn", { name: "draft", components: { Sample: { value: 1 }, Marked: {} } }],
  ["entity.rename", { entity: "draft", name: "probe" }],
  ["entity.add", { ...probe, components: { Mass: { kg: 0.5 } } }],
  ["entity.set", { ...probe, components: { Mass: { kg: 2 } } }],
  ["entity.enable", { ...probe, component: "Mass", enabled: false }],
  ["entity.get", probe],
  ["players.seen", { player: "probe" }],
  ["frame.step", { ticks: 3 }],
  ["frame.step_system", { diff: true }],
  ["break.add", { ...probe, component: "Sample", field: "value" }],
  ["frame.step", { ticks: 3 }],
  ["break.list"],
  ["break.remove", (results) => ({ id: results["break.add"].id })],
  ["frame.step", { ticks: 2 }],
  ["entity.explain", probe],
  ["system.explain", { ...probe, system: "Reader" }],
  ["system.enable", { system: "Reader", enabled: false }],
  ["query.run", { query: "Sample, Marked", select: ["Sample"], sort: "-Sample.value", limit: 5 }],
  ["chunk.list", { query: "Marked" }],
  ["world.export", { query: 'name == "probe"' }],
  ["history.blame", { ...probe, component: "Sample", field: "value" }],
  ["history.cause", { ...probe, component: "Sample", field: "value" }],
  ["history.find", { query: "Sample.value > 1", which: "each" }],
  ["entity.remove", { ...probe, components: ["Mass"] }],
  ["entity.destroy", probe],
  ["world.import", (results) => ({ scene: results["world.export"] })],
  ["history.open", { tick: 1 }],
  ["history.close", (results) => ({ world: results["history.open"].world })],
  ["history.open", { tick: 2 }],
  ["history.resume", (results) => ({ world: results["history.open"].world })],
  ["frame.speed", { factor: 0.5 }],
  ["frame.resume"],
  ["frame.pause"],
  ["schedule.trace", { ticks: 1 }],
  ["stream.open", { topic: "frames" }],
  ["stream.close", (results) => ({ stream: results["stream.open"].stream })],
  ["rpc.cancel", { id: "none" }],
  ["session.auth", (_, token) => ({ token })],
];
// These need a game with players, and have a test of their own.
const PLAY_SESSION = [
  ["players.join", { player: "ann" }],
  ["players.input", { player: "ann", input: { dx: 1 } }],
  ["players.command", { player: "ann", command: "Earn", arguments: { amount: 1 } }],
  ["players.leave", { player: "ann" }],
];
const TOPIC_PARAMETERS = { query: { query: "Sample" } };

/** At this rate no tick comes by itself, so every walk sees the same worlds. */
async function startWalk(t) {
  const args = ["versions", "--paused", "--hz", "0.01", "--data", join(tempDir(), "world.db")];
  const server = await startServer(t, args, { env });
  const description = await (await server.connect({ token: "observe" })).call("rpc.discover");
  const rest = description.methods.filter(
    ({ name }) => ![...SESSION, ...PLAY_SESSION].some(([listed]) => listed === name),
  );
  const steps = [...SESSION, ...rest.map(({ name }) => [name])].map(([name, params = {}]) => ({
    method: description.methods.find((method) => method.name === name) ?? assert.fail(`rpc.discover lacks ${name}`),
    params: (results, token) => (typeof params === "function" ? params(results, token) : params),
  }));
  return { server, description, steps };
}

/** All that a method could change. */
async function stateOf(client) {
  const responses = await client.batch([["world.hash"], ["world.info"], ["break.list"], ["system.list"]]);
  const [hash, { memory, ...info }, breakpoints, { systems }] = responses.map(({ result }) => result);
  return { hash, info, breakpoints, enabled: systems.map(({ enabled }) => enabled) };
}

test("every method and topic gives what it declares, and does the same in both encodings", async (t) => {
  const [json, msgpack] = await Promise.all(
    ENCODINGS.map(async (encoding) => {
      const { server, description, steps } = await startWalk(t);
      const check = schemaChecker(description);
      const client = await server.connect({ encoding, token: "control" });
      const [results, hashes, faults] = [{}, [], []];
      for (const { method, params } of steps) {
        const given = params(results, "control");
        assert.equal((await client.fail(method.name, { ...given, zzz: 1 })).data.path, "zzz", method.name);
        results[method.name] = await client
          .call(method.name, given)
          .catch((error) => assert.fail(`${method.name}: ${error}`));
        faults.push(...check(method.result.schema, results[method.name], method.name));
        hashes.push([method.name, await client.call("world.hash")]);
      }
      for (const { name, data } of description["x-topics"]) {
        const message = await (await client.stream(name, TOPIC_PARAMETERS[name])).next();
        assert.deepEqual([message.seq, message.reset], [0, true], name);
        faults.push(
          ...check(data, message.data, name),
          ...check(description.components.schemas.StreamData, message, name),
        );
      }
      assert.deepEqual(faults, []);
      return hashes;
    }),
  );
  assert.deepEqual(json, msgpack);
});

test("the role observe can read everything and change nothing", async (t) => {
  const { server, description, steps } = await startWalk(t);
  const [controller, observer] = [
    await server.connect({ token: "control" }),
    await server.connect({ token: "observe" }),
  ];
  const [controlled, observed] = [{}, {}];
  const headers = { authorization: "Bearer observe" };
  for (const { method, params } of steps) {
    const before = await stateOf(controller);
    if (method["x-role"] === "control") {
      const request = observer.request(method.name, params(controlled));
      const [alone, [batched]] = [await observer.exchange(request), await observer.exchange([request])];
      const posted = JSON.parse((await server.request("rpc", { headers, body: JSON.stringify(request) })).text);
      assert.deepEqual(
        [alone, batched, posted].map(({ error }) => error?.data.kind),
        ["denied", "denied", "denied"],
        method.name,
      );
    } else {
      observed[method.name] = await observer.call(method.name, params(observed, "observe"));
    }
    assert.deepEqual(await stateOf(controller), before, `an observer's ${method.name}`);
    controlled[method.name] = await controller.call(method.name, params(controlled, "control"));
  }

  const before = await stateOf(controller);
  for (const { name } of description["x-topics"]) await (await observer.stream(name, TOPIC_PARAMETERS[name])).next();
  assert.deepEqual(await stateOf(controller), before);
});

test("the methods that play give what they declare in both encodings, and are denied to an observer", async (t) => {
  const server = await startServer(t, [testModule("rovers"), "--paused"], { env });
  const observer = await server.connect({ token: "observe" });
  const description = await observer.call("rpc.discover");
  const check = schemaChecker(description);
  for (const encoding of ENCODINGS) {
    const client = await server.connect({ encoding, token: "control" });
    for (const [name, params] of PLAY_SESSION) {
      assert.equal((await observer.fail(name, params)).data.kind, "denied");
      const { result } = description.methods.find((method) => method.name === name);
      assert.deepEqual(check(result.schema, await client.call(name, params), name), []);
    }
  }
});

test("the examples fit their methods, and the generated types and reference are current", async (t) => {
  const description = await (await (await startServer(t)).connect()).call("rpc.discover");
  const check = schemaChecker(description);
  for (const { name, summary, params, examples } of description.methods) {
    assert.ok(summary, `${name} has no summary`);
    for (const { name: given, value } of examples?.[0].params ?? []) {
      const parameter = params.find((one) => one.name === given);
      assert.deepEqual(parameter ? check(parameter.schema, value, given) : [`no parameter ${given}`], [], name);
    }
  }
  for (const [path, text] of Object.entries(generate(await withHost(description, TICKWIRE)))) {
    assert.ok(readFileSync(join(ROOT, path), "utf8") === text, `${path} is stale: run node proto/tools/generate.mjs`);
  }
});
