// Editing matrices, unions, bit-fields, flags, aligned buffers and small enums in Chromium.
import assert from "node:assert/strict";
import { it } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { square, startForms } from "../support/forms.mjs";
import { until } from "../support/server.mjs";

export function forms(_open, takeTab) {
  it("each is shown and edited in the Inspector, and laid out in the Types view", async (t) => {
    const screen = await takeTab(t);
    const { server, get, set } = await startForms(t);
    await screen.page.goto(`${server.url}#entity=thing`);
    const effects = async (expected) => until(async () => (await get()).Status.effects === expected, expected);
    const isChecked = (label, checked) =>
      until(async () => (await screen.editor(label).isChecked()) === checked, label);

    await screen.seesValue("Stance.lean", "-3");
    await screen.seesValue("Pace.gait", "RUN");
    for (const [path, text] of [
      ["Grid.m[2][3]", "1.5"],
      ["Loot.as[3]", "0x3f"],
      ["Stance.jumps", "7"],
      ["Lane[0].x", "2.5"],
    ]) {
      await screen.edit(path, text);
    }
    await screen.editor("Stance.crouched").click();
    await screen.editor("Pace.gait").selectOption("WALK");
    await screen.editor("Pace.held MENU").click();
    await screen.editor("Status.effects POISON").click();
    const expected = {
      Grid: { m: square(4, (row, column) => (row === 2 && column === 3 ? 1.5 : 0)) },
      Loot: { kind: 1, as: [3, 4, 0, 63] },
      Stance: { grounded: 1, jumps: 7, lean: -3, crouched: true, gait: "RUN" },
      Status: { effects: "FIRE|ICE|POISON" },
      Lane: [{ x: 2.5 }],
      Pace: { gait: "WALK", held: "JUMP" },
    };
    await until(async () => isDeepStrictEqual(await get(), expected)).catch(async () =>
      assert.deepEqual(await get(), expected),
    );

    await screen.edit("Stance.jumps", "8");
    await screen.sees(screen.field("Stance.jumps"), "from 0 to 7");
    await screen.press("Escape");

    await set({ Status: { effects: "ICE|64" } });
    await isChecked("Status.effects FIRE", false);
    await screen.editor("Status.effects ICE").click();
    await effects(64);
    await isChecked("Status.effects ICE", false);
    await screen.editor("Status.effects 0x40").click();
    await effects(0);

    await screen.inspector.getByRole("link", { name: "Stance", exact: true }).click();
    await screen.sees(screen.view, /jumps u8:3 0 3 bits/);
    await screen.visit("#entity=model");
    await screen.edit("Model.labels[1]", "back");
    await until(async () => (await get("model")).Model.labels[1] === "back");
  });
}
