// The debugger in Chromium, against the real server. The suites share one browser, which is slow to start.
import assert from "node:assert/strict";
import { after, before, describe } from "node:test";
import { launchBrowser } from "../support/browser.mjs";
import { startRelay } from "../support/delay.mjs";
import { startServer } from "../support/server.mjs";
import { asking } from "./asking.mjs";
import { crashes } from "./crashes.mjs";
import { editing } from "./editing.mjs";
import { health } from "./health.mjs";
import { jobs } from "./jobs.mjs";
import { keeping } from "./keeping.mjs";
import { places } from "./places.mjs";
import { random } from "./random.mjs";
import { Screen } from "./screen.mjs";
import { truth } from "./truth.mjs";
import { views } from "./views.mjs";
import { ways } from "./ways.mjs";

describe("the debugger", () => {
  let browser;
  let context;
  before(async () => {
    browser = await launchBrowser();
    context = await browser.newContext({
      viewport: { width: 1280, height: 720 },
      ignoreHTTPSErrors: true,
      permissions: ["clipboard-read", "clipboard-write"],
    });
  });
  after(() => browser.close());

  /**
   * Starts `tickwire serve ARGS`, lets `prepare` set the world up through a client, and opens the page. The test
   * fails on any console error that `tolerate` does not match. With `delay`, the page goes through a relay.
   */
  async function open(t, args, { prepare, hash = "", token, tolerate, delay, url, ...options } = {}) {
    let screen;
    // The page closes before the server does, or it would complain of the lost connection.
    t.after(async () => {
      await screen?.page.close();
      await server.close();
      assert.deepEqual(screen?.errors.filter((error) => !tolerate?.test(error)) ?? [], []);
    });
    const server = await startServer(null, args, options);
    const client = await server.connect({ token });
    await prepare?.(client);
    const relay = delay === undefined ? undefined : await startRelay(t, server.url, delay);
    screen = await Screen.open(context, url ?? (relay ?? server).url + hash);
    return { screen, server, client, relay };
  }

  for (const suite of [jobs, views, editing, health, crashes, truth, keeping, ways, asking, random, places])
    describe(suite.name, () => suite(open));
});
