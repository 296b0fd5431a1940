// A user's script on the TypeScript client. Later releases must compile and run it unchanged. It prints "ok".
// Its argument is the link of `tickwire serve versions --paused`.
import assert from "node:assert/strict";
import { type Client, connect, TickwireError } from "@tickwire/client";

async function checkEditing(client: Client): Promise<void> {
  await client.call("component.define", { name: "Score", fields: [{ name: "points", type: "i32" }] });
  const { entities } = await client.call("entity.spawn", { count: 2, components: { Score: { points: 5 } } });
  const [first, second] = entities;
  assert.ok(first && second);

  const leaders = client.stream("query", { query: "Score.points > 6" });
  await client.call("entity.set", { entity: first, components: { Score: { points: 7 } } });
  const { rows } = await leaders.until((state) => state.total === 1);
  assert.deepEqual(rows.get(first)?.components, { Score: { points: 7 } });
  leaders.close();

  await client.call("entity.destroy", { entity: second });
  await assert.rejects(
    client.call("entity.get", { entity: second }),
    (error: unknown) => error instanceof TickwireError && error.kind === "not_found",
  );
}

async function checkStepping(client: Client): Promise<void> {
  const { id } = await client.call("break.add", { system: "Reader" });
  const stopped = await client.call("frame.step", { ticks: 10 });
  assert.equal(stopped.next_system, "Reader");
  await client.call("break.remove", { id });

  const tick: number = (await client.call("frame.step", { ticks: 5 })).tick;
  const { hash } = await client.call("world.hash");
  await client.call("frame.step", { ticks: 5 });
  const { world } = await client.call("history.open", { tick });
  assert.equal((await client.call("world.hash", { world })).hash, hash);
  await client.call("history.close", { world });
}

const client: Client = await connect(process.argv[2] ?? "");
assert.equal((await client.call("query.run", { query: "Sample, Marked" })).total, 16);
await checkEditing(client);
await checkStepping(client);
await new Promise<void>((resolve) => {
  const onMoment = (moment: { epoch: number; tick: number; version: number; edits: number }): void => {
    assert.ok(moment.epoch > 0 && moment.version > 0);
    resolve();
  };
  client.stream("archetypes", { dated: true }, { onMoment });
});
client.close();
console.log("ok");
