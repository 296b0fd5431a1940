// Checks that the debugger's memory is flat: tours the arena's views for some minutes, and compares the page's heap,
// elements and listeners late in the run with those earlier. Usage: node tests/browser/memory.mjs [MINUTES]
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser } from "../support/browser.mjs";
import { startServer } from "../support/server.mjs";
import { Screen } from "./screen.mjs";

const minutes = Number(process.argv[2] ?? 10);
const MOST_GROWTH = 1.1;

/** Visits every view, selects things, goes into the past and comes back to where it started. */
async function lap(screen) {
  const moves = [
    () => screen.systems.getByRole("option").nth(6).click(),
    () => screen.tab("Schedule"),
    () => screen.tab("Entities").then(() => screen.query("Pilot, Health")),
    () => screen.view.getByRole("option").first().getByRole("link").first().click(),
    () => screen.tab("World").then(() => screen.tab("Problems")),
    () =>
      screen
        .button("Back")
        .click()
        .then(() => screen.press(",")),
    () =>
      screen
        .button("Live")
        .click()
        .then(() => screen.tab("Types")),
    () => screen.tab("Players").then(() => screen.tab("Log")),
    () => screen.tab("Chunks").then(() => screen.press("Escape")),
  ];
  for (const move of moves) {
    await move();
    await sleep(2000);
  }
}

const server = await startServer(null, ["arena"]);
const browser = await launchBrowser();
try {
  const screen = await Screen.open(await browser.newContext({ viewport: { width: 1280, height: 720 } }), server.url);
  const devtools = await screen.page.context().newCDPSession(screen.page);
  const samples = [];
  for (const started = Date.now(); Date.now() - started < minutes * 60_000; ) {
    await lap(screen);
    await devtools.send("HeapProfiler.collectGarbage");
    const { usedSize } = await devtools.send("Runtime.getHeapUsage");
    const { nodes, jsEventListeners } = await devtools.send("Memory.getDOMCounters");
    samples.push({ heap: usedSize, nodes, listeners: jsEventListeners });
    console.log(JSON.stringify({ seconds: Math.round((Date.now() - started) / 1000), ...samples.at(-1) }));
  }

  // The first half is for filling the bounded buffers and compiling the code.
  const quarter = Math.max(1, samples.length >> 2);
  const median = (part, key) => part.map((sample) => sample[key]).sort((a, b) => a - b)[part.length >> 1];
  for (const key of ["heap", "nodes", "listeners"]) {
    const growth = median(samples.slice(-quarter), key) / median(samples.slice(-2 * quarter, -quarter), key);
    console.log(`${key}: the last quarter is ${growth.toFixed(3)} times the one before`);
    if (!(growth <= MOST_GROWTH)) process.exitCode = 1;
  }
  for (const error of screen.errors) console.error(error);
  if (screen.errors.length > 0) process.exitCode = 1;
} finally {
  await browser.close();
  await server.close();
}
