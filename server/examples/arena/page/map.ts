// The small map: every outpost, since those are always visible, and the ships in the player's own view.
import { type ArenaPlayer, gold, singleton, teamColors } from "./game.js";
import { ring } from "./paint.js";

export function drawMap(canvas: HTMLCanvasElement, player: ArenaPlayer): void {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const middle = canvas.width / 2;
  const zoom = (middle - 10) / (singleton(player, "Arena")?.extent ?? Infinity);
  context.clearRect(0, 0, canvas.width, canvas.height);
  for (const entity of player.entities.values()) {
    const { Position, Team, Outpost, Pilot, Wrecked, Golden } = entity.components;
    if (!Position || !Team || Wrecked) continue;
    const at = { x: middle + Position.x * zoom, y: middle - Position.y * zoom };
    const color = Golden ? gold : teamColors[Team.color];
    if (entity === player.avatar) ring(context, at, 6, "#ffffff", 3, 1, color);
    else if (Outpost) ring(context, at, Math.min(10, 200 * zoom), color, 3, 1, `${color}55`);
    else if (Pilot) ring(context, at, 1.5, color, 3);
  }
}
