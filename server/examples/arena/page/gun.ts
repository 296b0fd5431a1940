// The player's own bullets. The server's would appear a round trip late, from where the ship was, so the page hides those
// and fires these by the rules of ../weapons.c. They are only for show: the server decides what is hit.
import { shipRadius } from "./flight.js";
import { direction } from "./game.js";
import type { Game, Vector } from "./types.js";

export interface Shot extends Vector {
  way: Vector;
  seconds: number;
}

const speed = 680;
const lifetime = 0.8;
const spread = 0.11;

export class Gun {
  shots: Shot[] = [];
  #reload = 0;

  /** Call it for each input, with the weapon while the trigger is held. */
  tick(dt: number, from: Vector, aim: Vector, weapon: Game["components"]["Weapon"] | undefined): void {
    this.#reload -= dt;
    if (!weapon || this.#reload > 0) return;
    this.#reload = weapon.interval;
    const barrels = Math.min(weapon.barrels, 5);
    for (let barrel = 0; barrel < barrels; barrel++) {
      const side = (spread * (2 * barrel + 1 - barrels)) / 2;
      const way = direction({ x: aim.x - aim.y * side, y: aim.y + aim.x * side });
      this.shots.push({ x: from.x + way.x * shipRadius, y: from.y + way.y * shipRadius, way, seconds: lifetime });
    }
  }

  advance(dt: number, strikes: (shot: Shot) => boolean): void {
    this.shots = this.shots.filter((shot) => {
      shot.x += shot.way.x * speed * dt;
      shot.y += shot.way.y * speed * dt;
      shot.seconds -= dt;
      return shot.seconds > 0 && !strikes(shot);
    });
  }
}
