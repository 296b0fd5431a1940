// Runs suites against the real server in one Chromium. A browser is slow to start and so is a tab, so both are shared.
import assert from "node:assert/strict";
import { after, before, describe } from "node:test";
import { launchBrowser } from "../support/browser.mjs";
import { startRelay } from "../support/delay.mjs";
import { startServer } from "../support/server.mjs";
import { Screen } from "./screen.mjs";

const viewport = { width: 1280, height: 720 };
const spareTabs = [];
let context;

/** Takes back what a test may have done to a tab. */
async function giveBack(page) {
  for (const event of ["console", "pageerror", "websocket"]) page.removeAllListeners(event);
  await page.evaluate(() => location.protocol.startsWith("http") && sessionStorage.clear());
  await page.goto("about:blank");
  await page.setViewportSize(viewport);
  await page.mouse.move(0, 0);
  spareTabs.push(page);
}

/**
 * A blank tab for the test `t`. Take it before starting a server, so that it is left first: a page that outlives its
 * server logs an error. The test fails on any console error that `tolerate` does not match. With `ownTab`, no later
 * test gets the tab.
 */
async function takeTab(t, { tolerate, ownTab } = {}) {
  const screen = new Screen(spareTabs.pop() ?? (await context.newPage()));
  t.after(async () => {
    await (ownTab ? screen.page.close() : giveBack(screen.page));
    assert.deepEqual(
      screen.errors.filter((error) => !tolerate?.test(error)),
      [],
    );
  });
  return screen;
}

/**
 * Starts `tickwire serve ARGS`, lets `prepare` set the world up through a client, and opens the page. With `delay`, the
 * page goes through a relay.
 */
async function open(t, args, { prepare, hash = "", token, tolerate, ownTab, delay, url, ...options } = {}) {
  const screen = await takeTab(t, { tolerate, ownTab });
  const server = await startServer(t, args, options);
  const client = await server.connect({ token });
  await prepare?.(client);
  const relay = delay === undefined ? undefined : await startRelay(t, server.url, delay);
  await screen.page.goto(url ?? (relay ?? server).url + hash);
  return { screen, server, client, relay };
}

/** Each suite is a function of `open` and `takeTab`. */
export function runSuites(title, suites) {
  describe(title, () => {
    before(async () => {
      const permissions = ["clipboard-read", "clipboard-write"];
      context = await (await launchBrowser()).newContext({ viewport, permissions, ignoreHTTPSErrors: true });
    });
    after(() => context?.browser().close());
    for (const suite of suites) describe(suite.name, () => suite(open, takeTab));
  });
}
