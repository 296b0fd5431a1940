// Predicts the player's own ship, by the rules of ../motion.c.
import type { Prediction } from "@tickwire/client/play";
import { type ArenaPlayer, singleton } from "./game.js";
import type { Controls } from "./types.js";

export interface Flight {
  x: number;
  y: number;
  vx: number;
  vy: number;
}

export const shipRadius = 16;
const speed = 250;
const agility = 5;

function fly(flight: Flight, { move }: Controls, dt: number, extent: number): Flight {
  const thrust = speed / Math.max(Math.hypot(move.x, move.y), 1);
  const ease = Math.min(agility * dt, 1);
  const vx = flight.vx + (move.x * thrust - flight.vx) * ease;
  const vy = flight.vy + (move.y * thrust - flight.vy) * ease;
  const confine = (value: number): number => Math.min(Math.max(value, shipRadius - extent), extent - shipRadius);
  return { x: confine(flight.x + vx * dt), y: confine(flight.y + vy * dt), vx, vy };
}

export function predictFlight(player: ArenaPlayer): Prediction<Flight> {
  let extent = Infinity;
  return player.predict<Flight>({
    read: () => {
      const { Position, Velocity, Wrecked } = player.avatar?.components ?? {};
      extent = singleton(player, "Arena")?.extent ?? Infinity;
      return Position && Velocity && !Wrecked ? { ...Position, vx: Velocity.x, vy: Velocity.y } : undefined;
    },
    step: (flight, controls, dt) => fly(flight, controls, dt, extent),
    snap: speed * 2,
  });
}
