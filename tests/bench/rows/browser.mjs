// The debugger on a million entities in 5,000 archetypes under 1,000 systems: how soon its first view is drawn, and
// its longest task during a tour of every view.
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser } from "../../support/browser.mjs";
import { startServer, testModule } from "../../support/server.mjs";

const ENTITIES = 1_000_000;
const LOADS = 5;
const DWELL_MS = 1500;

/** In the page: the time since navigation at which systems are listed and a heat map has been painted. */
function timeFirstView() {
  window.firstView = new Promise((resolve) => {
    const check = () => {
      const heat = document.querySelector(".archetype canvas");
      const painted = heat?.getContext("2d").getImageData(heat.width - 10, 4, 1, 1).data[3];
      if (painted && document.querySelector(".system")) resolve(performance.now());
      else requestAnimationFrame(check);
    };
    check();
  });
}

async function load(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  page.on("pageerror", (error) => {
    throw error;
  });
  await page.addInitScript(timeFirstView);
  await page.goto(url);
  return { page, milliseconds: await page.evaluate(() => window.firstView) };
}

async function scroll(page, x, y) {
  await page.mouse.move(x, y);
  for (let notch = 0; notch < 20; notch++) await page.mouse.wheel(0, 600);
}

/** Each stop: its name, how to get there, and something that must then be on screen. */
const tour = [
  ["Chunks", (page) => scroll(page, 900, 500), ".archetype canvas"],
  ["Systems", (page) => scroll(page, 200, 500).then(() => page.mouse.click(150, 400)), ".query-card, .facts"],
  ["Schedule", (page) => page.keyboard.press("2"), ".job"],
  ["Entities", (page) => page.evaluate(() => location.assign("#view=entities&query=Position,Velocity")), ".cell"],
  ["Inspector", (page) => page.mouse.click(900, 300), ".matches"],
  ["World", (page) => page.keyboard.press("4"), ".scatter"],
  ["Types", (page) => page.evaluate(() => location.assign("#view=types&type=Position&drawer=problems")), ".slots"],
  ["Step", (page) => page.keyboard.press(","), '[aria-label="Changes"] .list-item'],
];

/** The longest task of the page's main thread during `action`, by the clock and by the processor, in milliseconds. */
async function longestTask(browser, page, action) {
  await browser.startTracing(page, { categories: ["toplevel", "__metadata"] });
  await action();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const mains = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(({ tid }) => tid));
  const tasks = traceEvents.filter(({ name, tid }) => name.endsWith("RunTask") && mains.has(tid));
  if (tasks.length === 0) throw new Error("the trace has no tasks");
  const longest = (key) => tasks.reduce((most, task) => Math.max(most, task[key] ?? 0), 0) / 1000;
  return { clock: longest("dur"), processor: longest("tdur") };
}

function report(name, ours, budget, extra) {
  const row = { name: "browser", case: name, entities: ENTITIES, ours, unit: "ms", baseline: budget };
  console.log(JSON.stringify({ ...row, baseline_name: "budget", ratio: ours / budget, target: 1, ...extra }));
}

const server = await startServer(null, [testModule("crowd"), "--workers", "1"]);
const browser = await launchBrowser();
try {
  const times = [];
  for (let round = 0; round < LOADS; round++) {
    const { page, milliseconds } = await load(browser, server.url);
    times.push(milliseconds);
    await page.close();
  }
  report("first view", times.sort((a, b) => a - b)[LOADS >> 1], 1000);

  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  const tasks = [];
  for (const [name, go, evidence] of [["Load", () => page.goto(server.url), ".archetype canvas"], ...tour]) {
    const task = await longestTask(browser, page, () => go(page).then(() => sleep(DWELL_MS)));
    await page.waitForSelector(evidence);
    console.error(`${name}: longest task ${task.clock.toFixed(1)} ms, ${task.processor.toFixed(1)} ms of processor`);
    tasks.push(task);
  }
  const longest = (key) => Math.max(...tasks.map((task) => task[key]));
  report("longest task", longest("clock"), 50, { processor_ms: longest("processor") });
} finally {
  await browser.close();
  await server.close();
}
