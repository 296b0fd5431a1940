// Sparks and shock waves, which exist only on the page.

import { along, glow, line, ring } from "./paint.js";
import type { Vector } from "./types.js";

interface Effect {
  at: Vector;
  color: string;
  /** How far it gets in its life. */
  reach: number;
  /** A spark flies one way; a wave has none. */
  way?: Vector;
  age: number;
  lifetime: number;
}

const mostEffects = 800;

export class Effects {
  #effects: Effect[] = [];

  sparks(at: Vector, color: string, count: number, reach: number): void {
    for (let spark = 0; spark < count; spark++) {
      const angle = Math.random() * 2 * Math.PI;
      const way = { x: Math.cos(angle), y: Math.sin(angle) };
      this.#add({ at, color, way, reach: reach * (0.3 + Math.random()), age: 0, lifetime: 0.2 + reach / 200 });
    }
  }

  blast(at: Vector, color: string, reach: number): void {
    this.#add({ at, color, reach, age: 0, lifetime: 0.4 + reach / 500 });
    this.sparks(at, color, 22, reach);
  }

  draw(context: CanvasRenderingContext2D, dt: number): void {
    this.#effects = this.#effects.filter((effect) => {
      effect.age += dt;
      return effect.age < effect.lifetime;
    });
    for (const { at, color, reach, way, age, lifetime } of this.#effects) {
      const left = 1 - age / lifetime;
      const distance = reach * (1 - left ** 3);
      if (!way) glow(context, at, reach * 1.2, color, left * left);
      context.globalAlpha = left;
      if (way) line(context, along(at, way, distance), along(at, way, distance + 3 + 10 * left * left), color, 2);
      else ring(context, at, distance, color, 1 + 5 * left);
    }
    context.globalAlpha = 1;
  }

  #add(effect: Effect): void {
    if (this.#effects.length < mostEffects) this.#effects.push(effect);
  }
}
