// The Services view. SCREENSHOTS=DIR keeps a picture.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.mjs";
import { startServer, testModule, until } from "../support/server.mjs";
import { startService } from "../support/service.mjs";
import { Screen } from "./screen.mjs";

test("calls are listed with their status and retries, also while the world is paused", async (t) => {
  let isDown = true;
  const service = await startService(t, ({ url }, reply) => {
    if (url === "/results") reply(isDown ? 503 : 201);
    else reply(url.endsWith("ann") ? 200 : 404, { level: 3 });
  });
  const server = await startServer(t, [testModule("patron"), "--service", `backend=${service.url}`]);
  const client = await server.connect();
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1400, height: 760 }, colorScheme: "dark" });
  const screen = await Screen.open(context, server.url);
  const { page } = screen;
  await screen.tab("Services");
  for (const Order of [
    { path: "/players/{}", argument: "ann", typed: true },
    { path: "/players/{}", argument: "<b>bob", typed: true },
    { path: "/results", posts_result: true, durable: true },
  ])
    await client.call("entity.spawn", { components: { Order } });

  const rows = page.getByLabel("Calls").getByRole("option");
  const expectRow = (pattern) =>
    until(async () => (await rows.allTextContents()).some((row) => pattern.test(row)), `${pattern}`);
  await expectRow(/GET \/players\/ann200–/);
  await expectRow(/GET \/players\/%3Cb%3Ebob404–/);
  await expectRow(/POST \/results durable503, retrying[1-9]/);
  await page.getByText("2 calls, 1 failed, 1 open, 1 in the outbox").waitFor();
  await rows.first().click();
  await page.getByText(service.requests.find(({ url }) => url === "/results").headers["idempotency-key"]).waitFor();
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "services.png") });

  await client.call("frame.pause");
  isDown = false;
  await expectRow(/POST \/results durable201[1-9]/);
  assert.deepEqual(screen.errors, []);
});
