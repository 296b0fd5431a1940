// The main paths in other places: in Firefox, far away behind a proxy, and on a page that is not on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { it } from "node:test";
import { launchFirefox, TEST_HOST } from "../support/browser.mjs";
import { makeCertificate } from "../support/certificate.mjs";
import { startServer, until } from "../support/server.mjs";
import { after, CLOCKWORK, CONTROL_TOKEN, componentsOf, TOKENS } from "./worlds.mjs";

const GUARDED = { env: TOKENS, token: CONTROL_TOKEN, ...after(50), url: "about:blank" };

/** A proxy that ends TLS, and passes what lies under `prefix` on to `port` without it. Resolves to its own port. */
async function startProxy(t, prefix, port) {
  const { key, cert } = makeCertificate(`DNS:${TEST_HOST}`);
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (asked, answer) => {
    if (!asked.url.startsWith(`${prefix}/`)) return answer.writeHead(404).end();
    const onward = { host: "127.0.0.1", port, path: asked.url.slice(prefix.length), headers: asked.headers };
    request(onward, (given) => given.pipe(answer.writeHead(given.statusCode, given.headers))).end();
  });
  proxy.on("upgrade", ({ url, headers }, near) => {
    const far = connect(port, "127.0.0.1");
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    far.write(`GET ${url.slice(prefix.length)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).pipe(near);
  });
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy.address().port;
}

/** Uses only what Playwright's pages and Puppeteer's have in common. */
async function walkMainPaths(page, url, client) {
  const read = (selector) =>
    page.evaluate((selector) => {
      const element = document.querySelector(selector);
      // biome-ignore lint/performance/useDomNodeTextContent: only this puts space between blocks, as a reader sees it
      return element && (element.value ?? element.innerText).replace(/\s+/g, " ");
    }, selector);
  const sees = (selector, pattern) =>
    until(async () => pattern.test(await read(selector))).catch(async () =>
      assert.match((await read(selector)) ?? "", pattern, selector),
    );
  const click = (selector) =>
    until(async () => (await read(selector)) !== null, selector).then(() => page.click(selector));
  const [bar, mark] = ['[aria-label="State"]', '[aria-label="Gear.mark"]'];

  await page.goto(`${url}#token=${CONTROL_TOKEN}&entity=hub`);
  await sees(bar, /PAUSED tick 50/);
  await sees("main", /Gear.* 4 entities/);
  await click(`${mark}:not([readonly])`);
  await page.keyboard.type("8\n");
  await until(async () => (await componentsOf(client, "hub")).Gear.mark === 8);
  await page.keyboard.press("Escape");
  await page.keyboard.press(".");
  await sees('[aria-label="Lamp.level"]', /^11$/);
  await click('[aria-label="Lamp is enabled"]');
  await until(() => page.evaluate(() => !document.querySelector('[aria-label="Lamp is enabled"]').checked));

  await click('[data-field="Gear.tick"] a');
  await click('[aria-label="Go to tick 48"]');
  await sees(bar, /PAST tick 48 after Turn/);
  await page.keyboard.press(",");
  await sees(".drawer", /Light in tick 48 .*Lamp\.level 3 0/);
  await page.keyboard.press("l");
  await sees(bar, /PAUSED tick 51/);

  for (const [key, shown] of Object.entries({ 2: /Tick 51/, 4: /7 entities/, 5: /Layout/i, 6: /no player port/ })) {
    await page.keyboard.press(key);
    await sees("main", shown);
  }
  await page.keyboard.press("3");
  await click('[aria-label="Query"]');
  await page.keyboard.type("Gear.mark == 8\n");
  await sees("main", /hub .*1–1 of 1/);
  await click('[title="When was this first true?"]');
  await sees(".drawer", /First true in tick 50/);
  await click('[title^="Copy this query as a curl"]');
  await sees(".notice", /Copied the curl command/);
  await click('[title^="Pause or run"]');
  await sees(bar, /LIVE/);
}

export function places(open) {
  it("works in Firefox", async (t) => {
    const firefox = await launchFirefox();
    const errors = [];
    t.after(() => firefox.close());
    const server = await startServer(t, CLOCKWORK, { env: TOKENS });
    const client = await server.connect({ token: CONTROL_TOKEN });
    await GUARDED.prepare(client);
    const page = await firefox.newPage();
    page.on("pageerror", (error) => errors.push(error.message));
    await walkMainPaths(page, server.url, client);
    assert.deepEqual(errors, []);
  });

  it("works through TLS and a proxy with a prefix, 100 ms away", async (t) => {
    const { screen, client, relay } = await open(t, CLOCKWORK, { ...GUARDED, delay: 50 });
    const port = await startProxy(t, "/worlds/7", Number(new URL(relay.url).port));
    await walkMainPaths(screen.page, `https://${TEST_HOST}:${port}/worlds/7/`, client);
    const recording = readFileSync(await screen.download(/^Download a recording/), "latin1");
    assert.match(recording, /^SQLite format 3/);
  });

  it("works on a page that is not on loopback, and copies without the clipboard API", async (t) => {
    const { screen, server, client } = await open(t, CLOCKWORK, GUARDED);
    await walkMainPaths(screen.page, `http://${TEST_HOST}:${server.port}/`, client);
    assert.equal(await screen.page.evaluate(() => navigator.clipboard), undefined);
    const box = screen.view.getByRole("combobox", { name: "Query" });
    await box.fill("");
    await box.press("Control+v");
    assert.match(await box.inputValue(), new RegExp(`^curl .*${TEST_HOST}.*Gear.mark == 8`));
  });
}
