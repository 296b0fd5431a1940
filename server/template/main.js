// The game's page: it joins the server that it came from, and draws the balls.
import { findMatch, join } from "@tickwire/client/play";
// The build writes these from game.c. They tell your editor each component's fields, and are checked on joining.
import { types } from "./build/types.ts";

// `tickwire host` finds or starts a room. `tickwire serve` is one world, and gives its own link.
const { url, ticket } = await findMatch(location.href);
const player = await join(url, { types, ticket });
const context = document.querySelector("canvas").getContext("2d");
const { width, height } = context.canvas;
const scale = 10;

requestAnimationFrame(function draw() {
  context.fillStyle = "midnightblue";
  context.fillRect(0, 0, width, height);
  context.fillStyle = "gold";
  // Frames come 20 times a second, so draw a moment between two of them.
  const tick = player.renderTick();
  for (const entity of player.entitiesAt(tick)) {
    const at = entity.at(tick, "Position");
    if (at) context.fillRect(at.x * scale - 3, height - at.y * scale - 6, 6, 6);
  }
  requestAnimationFrame(draw);
});
