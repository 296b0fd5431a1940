// The Services view.
import { it } from "node:test";
import { testModule, until } from "../support/server.mjs";
import { startService } from "../support/service.mjs";

export function services(open) {
  it("calls are listed with their status and retries, also while the world is paused, and explain their values", async (t) => {
    let isDown = true;
    const service = await startService(t, ({ url }, reply) => {
      if (url === "/results") reply(isDown ? 503 : 201);
      else reply(url.endsWith("ann") ? 200 : 404, { level: 3 });
    });
    const { screen, client } = await open(t, [testModule("patron"), "--service", `backend=${service.url}`]);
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
    await screen.fitsNarrowWindows();

    await client.call("frame.pause");
    isDown = false;
    await expectRow(/POST \/results durable201[1-9]/);

    // A value that came from an answer leads back to the service.
    const [{ entity }] = (await client.call("query.run", { query: "Receipt.answer.status == 200" })).rows;
    await screen.visit(`#view=services&entity=${entity}&field=Receipt.answer.status`);
    await screen.button("From what?").click();
    await screen.sees(screen.drawer, /ServiceAnswer \S+ of its chunk \{.*status: 200.*\} service backend/);

    await screen.button("Back").click();
    await screen.sees(screen.view, "These are the live world's calls, as they are now");
  });
}
