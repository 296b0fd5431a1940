// Sets its own `string` in thesaurus.c, and prints what comes back.
import { join, type TickwireError } from "@tickwire/client/play";
import { type string_, types } from "./thesaurus.mjs";

try {
  const player = await join(process.argv[2], { types });
  await player.command("string", {
    score: -7,
    class: true,
    namespace: "né",
    event: "null",
    object: [{ x: 0 }, { x: 2.5 }],
  });
  const words: string_ | undefined = player.avatar?.components.string;
  console.log(
    words?.score,
    words?.class,
    words?.namespace,
    words?.event === "null" ? -1 : 0,
    words?.object[1].x,
    words?.new,
  );
  // @ts-expect-error: `join` has taken the game from its types.
  player.onEvent("create", () => {});
  player.leave();
} catch (error) {
  const { kind, message } = error as TickwireError;
  console.log(`${kind}: ${message}`);
}
