// Mixes a user's actions with other clients' edits, stalls, reloads, resumes and restarts. In every frame, whatever the
// page shows without a mark of age must be the server's answer for the moment in its bar.
// SEEDS="1 2 3" and MOVES=500 make a longer run.
import assert from "node:assert/strict";
import { it } from "node:test";
import { randomFrom } from "../support/lab.mjs";
import { RpcError, startServer, until } from "../support/server.mjs";
import { look } from "./look.mjs";
import { after, CLOCKWORK, resumeAt, setMark } from "./worlds.mjs";

const SEEDS = (process.env.SEEDS ?? "1").split(" ").map(Number);
const MOVES = Number(process.env.MOVES ?? 70);
/** How far the Inspector may trail a running world unmarked: 1.6 s, and the tick under way. */
const SLACK_TICKS = 97;
const NAMES = ["gear-0", "gear-1", "hub", "left"];

const short = (id) => `#${id % 2 ** 32}${id >= 2 ** 33 ? `v${Math.floor(id / 2 ** 32)}` : ""}`;
const keyOf = ({ world, epoch, version, edits }, tick) => [world, epoch, version, edits, tick].join();

/** In the page: keeps what each frame shows, when that is new. */
function watchFrames(look) {
  window.seenFrames = [];
  let last;
  const watch = () => {
    const shown = JSON.stringify(look());
    if (shown !== last) window.seenFrames.push(JSON.parse(shown));
    last = shown;
    requestAnimationFrame(watch);
  };
  requestAnimationFrame(watch);
}

/** Everything about one world at one moment, or undefined if it has closed. */
async function ask(client, world) {
  const answers = await client.batch([
    ["query.run", { world, query: "options(disabled_entities, ignore_enabled)", select: ["*"] }],
    ["query.run", { world, query: "Gear" }],
    ["system.list", { world }],
    ["archetype.list", { world }],
    ["world.info", { world }],
  ]);
  if (answers.some(({ error }) => error)) return undefined;
  const [all, gears, { systems }, { archetypes }, info] = answers.map(({ result }) => result);
  return {
    info,
    entities: new Map(all.rows.map((row) => [short(row.entity), row])),
    rows: gears.rows.map(({ entity, name, components: { Gear } }) =>
      [name ?? short(entity), Gear.tick, Gear.mark].join(),
    ),
    systems: systems.map(({ name, enabled }) => `${name} is on: ${enabled}`),
    archetypes: archetypes.map(
      ({ id, entities }) => `Archetype ${id}: ${entities} entit${entities === 1 ? "y" : "ies"}`,
    ),
  };
}

function checkEntity({ entity, lastWrite, bar }, truth, count) {
  const { components, name } = truth.entities.get(entity.id) ?? assert.fail(`${entity.id} does not exist`);
  assert.deepEqual(entity.components.sort(), Object.keys(components).sort(), name);
  for (const [path, shown] of Object.entries(entity.fields)) {
    const [component, field] = path.split(".");
    if (["Gear", "Lamp"].includes(component)) assert.equal(shown, String(components[component][field]), path);
  }
  count("entity");
  if (lastWrite?.upTo !== bar.tick || !lastWrite.field.startsWith("Gear.")) return;
  assert.equal(lastWrite.after, String(components.Gear[lastWrite.field.slice(5)]));
  count("write");
}

function checkPaused(frame, truth, count) {
  const { bar, entity, dead, table, systems, archetypes, diffTick } = frame;
  if (entity) checkEntity(frame, truth, count);
  if (dead) assert.equal(truth.entities.get(dead)?.components.Gear, undefined);
  if (table) assert.deepEqual(table, { total: truth.rows.length, rows: truth.rows.slice(0, table.rows.length) });
  for (const system of systems) assert.ok(truth.systems.includes(system), system);
  for (const archetype of archetypes) assert.ok(truth.archetypes.includes(archetype), archetype);
  if (diffTick) assert.equal(diffTick, bar.tick);
  for (const [part, shown] of Object.entries({ table, systems: systems[0], archetypes: archetypes[0] })) {
    if (shown) count(part);
  }
}

function checkRunning({ bar, entity }, count) {
  const turned = entity?.fields["Gear.tick"];
  if (turned === undefined || entity.components.includes("Disabled")) return;
  assert.ok(bar.tick - turned <= SLACK_TICKS);
  count("running");
}

/** The moves of the user, of other clients and of fate, each with its weight. */
function movesFor(run, pick) {
  const { screen } = run;
  const oneOf = (items) => items[pick(items.length)];
  const call = (method, params) => run.client.call(method, params);
  const key = (name) => () => screen.press(name);
  const route = (change) =>
    screen.page.evaluate((change) => {
      location.hash = new URLSearchParams({
        ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
        ...change,
      });
    }, change);
  const click = (selector) => screen.page.evaluate((selector) => document.querySelector(selector)?.click(), selector);
  const someTick = async () => {
    const { oldest, newest } = await call("history.info");
    return oldest + pick(newest - oldest + 1);
  };
  const type = async () => {
    await screen.page.evaluate(() => document.querySelector('[aria-label="Gear.mark"]')?.focus());
    await screen.page.keyboard.insertText(`${pick(100)}`);
    await screen.press("Enter");
    await screen.page.evaluate(() => document.activeElement.blur());
  };
  const resumeHere = async () => {
    await click('[title^="Make this past"]');
    await click("dialog .primary");
  };
  const stall = async () => {
    process.kill(run.server.pid, "SIGSTOP");
    await screen.press(oneOf([".", ",", "ArrowLeft", "l", "3"]));
    await route({ entity: oneOf(NAMES) }).finally(() => process.kill(run.server.pid, "SIGCONT"));
  };
  return {
    pause: [2, key("Space")],
    tick: [3, key(".")],
    step: [3, key(",")],
    back: [3, key("ArrowLeft")],
    forward: [1, key("ArrowRight")],
    live: [3, key("l")],
    undo: [2, key("Control+z")],
    type: [4, type],
    view: [3, () => screen.press(oneOf(["1", "3"]))],
    select: [4, () => route({ entity: oneOf(NAMES), field: oneOf(["", "Gear.mark", "Gear.tick"]) })],
    seek: [2, async () => route({ tick: await someTick(), version: "" })],
    resumeHere: [2, resumeHere],
    otherEdit: [4, () => setMark(run.client, oneOf(NAMES), pick(100))],
    otherStep: [3, () => call(oneOf(["frame.step", "frame.step_system", "frame.pause"]))],
    otherSpawn: [1, () => call("entity.spawn", { prefab: "gear-3" })],
    otherDestroy: [1, () => call("entity.destroy", { entity: oneOf(["gear-1", "left"]) })],
    otherSwitch: [1, () => call("system.enable", { system: oneOf(["Light", "Fade"]), enabled: pick(2) === 0 })],
    otherResume: [1, async () => resumeAt(run.client, await someTick())],
    reloadModule: [1, () => call("world.reload")],
    reloadPage: [1, () => screen.page.reload()],
    stall: [2, stall],
    cut: [1, () => run.relay.cut()],
    restart: [1, () => run.restart()],
  };
}

class Run {
  /** The server's answers by moment, for the process that is running. */
  truths = new Map();
  counts = {};

  constructor(t, opened) {
    Object.assign(this, { t, ...opened });
  }

  async restart() {
    await this.server.kill();
    await this.screen.sees(this.screen.state, "STALE");
    await this.checkFrames();
    this.truths.clear();
    this.server = await startServer(this.t, [...CLOCKWORK, "--listen", `127.0.0.1:${this.server.port}`]);
    this.client = await this.server.connect();
  }

  /** Waits until nothing on the page is marked, and its bar has the moment that its world is at. */
  settle() {
    return until(async () => {
      const { bar } = await this.screen.look();
      const truth = bar.mode !== "STALE" && bar.epoch > 0 && (await ask(this.client, bar.world));
      if (!truth) return false;
      const { info } = truth;
      const key = keyOf(info, info.tick + (info.next_system === null ? 0 : 1));
      this.truths.set(key, truth);
      const arrived = info.paused ? !bar.running && key === keyOf(bar, bar.tick) : bar.running;
      // A diff stays marked, and so do the writes of an edited copy.
      const marked = this.screen.page.locator(":is(nav, main, aside) [data-age]:not(.field *)");
      return arrived && (await marked.count()) === 0;
    }, "the page to catch up");
  }

  async checkFrames() {
    const count = (part) => {
      this.counts[part] = (this.counts[part] ?? 0) + 1;
    };
    for (const frame of await this.screen.page.evaluate(() => window.seenFrames.splice(0))) {
      const truth = this.truths.get(keyOf(frame.bar, frame.bar.tick));
      try {
        if (frame.bar.running) checkRunning(frame, count);
        else if (truth && frame.bar.mode !== "STALE") checkPaused(frame, truth, count);
      } catch (error) {
        assert.fail(`${error.message}\nin the frame ${JSON.stringify(frame)}`);
      }
    }
  }
}

export function random(open) {
  for (const seed of SEEDS) {
    it(`shows nothing old without a mark (seed ${seed})`, async (t) => {
      const hash = "#view=entities&query=Gear&entity=hub&field=Gear.tick&drawer=diff";
      const run = new Run(
        t,
        await open(t, CLOCKWORK, { ...after(200, hash), delay: 4, ownTab: true, tolerate: /WebSocket connection/ }),
      );
      await run.screen.page.addInitScript(`(${watchFrames})(${look})`);
      await run.screen.page.reload();
      await run.settle();

      const pick = randomFrom(seed);
      const moves = movesFor(run, pick);
      const bag = Object.entries(moves).flatMap(([name, [weight]]) => Array(weight).fill(name));
      const deck = [];
      for (let made = 0; made < MOVES; made++) {
        // Dealt like cards, so that even a short run has every kind of move.
        if (deck.length === 0) deck.push(...bag);
        const [name] = deck.splice(pick(deck.length), 1);
        try {
          await Promise.resolve(moves[name][1]()).catch((error) => assert.ok(error instanceof RpcError, error));
          // Every third move comes before the page has caught up with the last.
          if (pick(3) > 0 || name === "restart") await run.settle().then(() => run.checkFrames());
        } catch (error) {
          assert.fail(`at move ${made}, ${name}: ${error.message}\n${JSON.stringify(await run.screen.look())}`);
        }
      }
      t.diagnostic(`frames checked: ${JSON.stringify(run.counts)}`);
      for (const part of ["entity", "systems"]) assert.ok(run.counts[part] >= 10, part);
    });
  }
}
