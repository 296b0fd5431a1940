// A player of the arena, with types in the form that `tickwire types` first wrote.
import assert from "node:assert/strict";
import { findMatch, type GameTypes, join, type Match, type PlayerStatus } from "@tickwire/client/play";

interface Game {
  components: { Position: { x: number; y: number }; Leader: { team: "Coral" | "Azure" }[] };
  events: object;
  commands: { Rename: { name: string } };
  input: { fire: boolean };
}

const types: GameTypes<Game> = {
  components: [
    { name: "Position", fields: [["x", "f32"]] },
    { name: "Leader", buffer: true, fields: [["team", "enum", ["Coral", "Azure"]]] },
  ],
  events: [],
  commands: [{ name: "Rename", fields: [["name", "string"]] }],
  input: { name: "Controls", fields: [["fire", "bool"]] },
};

const match: Match = await findMatch(process.argv[2], { kind: "arena", properties: { map: "any" } });
const player = await join(match.url, { types, ticket: match.ticket });
await player.command("Rename", { name: "Ada" });
const own = player.predict({
  read: () => ({ heading: player.avatar?.components.Position?.x ?? 0 }),
  step: (state) => state,
  turns: { heading: 360 },
});
assert.equal(typeof own.view()?.heading, "number");
assert.ok((["playing", "stalled"] satisfies PlayerStatus[] as PlayerStatus[]).includes(player.status));
player.leave();
console.log("ok");
