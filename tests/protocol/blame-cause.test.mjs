// history.cause: what a write could have been computed from, and what those came from in turn.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startServer, testModule } from "../support/server.mjs";

async function start(t, module, ticks) {
  const client = await (await startServer(t, [module, "--paused", "--workers", 2])).connect();
  await client.call("frame.step", { ticks });
  const cause = (entity, component, more) => client.call("history.cause", { entity, component, ...more });
  return { client, cause };
}

const outline = (inputs) =>
  inputs.map(({ name, component, via, write }) => [name, component, via, write && [write.tick, write.author]]);

/** The authors of the writes from outside that an answer's inputs lead back to. */
async function sourcesOf(cause, { write, inputs }) {
  if (!["system", "command"].includes(write.author_kind)) return [write.author];
  const sources = [];
  for (const input of inputs.filter((input) => input.write)) {
    const opened = await cause(input.entity, input.component, { version: input.write.version });
    sources.push(...(await sourcesOf(cause, opened)));
  }
  return [...new Set(sources)];
}

test("a system's inputs are its row, its lookups and its singletons, and lead back to an edit", async (t) => {
  const { client, cause } = await start(t, testModule("hunt"), 5);
  await client.call("entity.set", { entity: "weather", components: { Wind: { speed: 7 } } });
  await client.call("frame.step", { ticks: 130 });
  const { write, inputs, inputs_total } = await cause("hound-200", "Aim", { field: "x", tick: 70 });
  assert.deepEqual([write.tick, write.author, write.before, write.after], [70, "TakeAim", 200076, 200077]);
  assert.deepEqual(outline(inputs).sort(), [
    ["hare-200", "Place", "lookup", [70, "Run"]],
    ["hound-200", "Aim", "query", [69, "TakeAim"]],
    ["hound-200", "Chase", "query", null],
    ["weather", "Wind", "singleton", [5, "client 1"]],
  ]);
  assert.equal(inputs_total, 4);
  const input = (name) => inputs.find(({ component }) => component === name);
  assert.deepEqual(
    ["Place", "Aim", "Wind"].map((name) => input(name).value),
    [{ x: 200070 }, { x: 200076 }, { speed: 7 }],
  );

  const open = ({ entity, component, write }) => cause(entity, component, { version: write.version });
  assert.deepEqual(outline((await open(input("Place"))).inputs)[0], ["hare-200", "Place", "query", [69, "Run"]]);
  const edit = await open(input("Wind"));
  assert.deepEqual([edit.write, edit.inputs], [input("Wind").write, []]);
});

test("a write through a lookup, and a command, lead to the chunk that made them", async (t) => {
  const { client, cause } = await start(t, testModule("hunt"), 35);
  const bite = await cause("hare-290", "Life");
  assert.equal(bite.write.author, "Bite");
  assert.deepEqual(
    outline(bite.inputs.slice(0, 3))
      .map((input) => input.slice(0, 3))
      .sort(),
    [
      ["hare-290", "Life", "lookup"],
      ["hound-290", "Chase", "chunk"],
      ["hound-290", "Jaws", "chunk"],
    ],
  );

  const [{ entity }] = (await client.call("query.run", { query: "Howl" })).rows;
  const howl = await cause(entity, "Howl");
  assert.deepEqual([howl.write.tick, howl.write.author, howl.write.author_kind], [25, "Cry", "command"]);
  const lastChunk = Array.from({ length: 44 }, (_, i) => [`hound-${257 + i}`, "Jaws", "chunk", null]);
  assert.deepEqual(outline(howl.inputs), lastChunk);
});

test("a chain ends at a player's input", async (t) => {
  const { client, cause } = await start(t, testModule("rovers"), 1);
  const { avatar } = await client.call("players.join", { player: "ann" });
  await client.call("players.input", { player: "ann", input: { dx: 0.5 } });
  await client.call("frame.step", { ticks: 3 });
  assert.deepEqual(await sourcesOf(cause, await cause(avatar, "Position")), ["player ann"]);
});

test("without a write there are no inputs, and a tick must have come", async (t) => {
  const { client, cause } = await start(t, testModule("hunt"), 3);
  assert.deepEqual(await cause("hound-1", "Jaws"), { write: null, inputs: [], inputs_total: 0, oldest: 0 });
  assert.match(
    (await client.fail("history.cause", { entity: "hound-1", component: "Aim", tick: 4 })).message,
    /has not come/,
  );
  const { world } = await client.call("history.open", { tick: 2 });
  assert.equal((await cause("hound-1", "Aim", { world })).write.tick, 2);
});

test("the NaN of mystery is found, and traced to the scout's own position", async (t) => {
  const { client, cause } = await start(t, "mystery", 700);
  const found = await client.call("history.find", { query: "isnan(Velocity)" });
  assert.deepEqual([found.tick, found.author], [600, "Steer"]);
  const { write, inputs } = await cause(found.entities[0], "Velocity", { field: "x", version: found.version });
  assert.deepEqual([write.author, write.after], ["Steer", "NaN"]);
  assert.deepEqual(inputs.map(({ name, component }) => `${name} ${component}`).sort(), [
    "beacon Position",
    "drone-7 Orbit",
    "drone-7 Position",
    "drone-7 Scout",
    "drone-7 Velocity",
  ]);
  assert.equal((await cause(found.entities[0], "Velocity", { field: "x", tick: 600 })).write.author, "Clamp");
});
