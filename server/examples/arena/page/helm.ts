// Reads the keyboard, the mouse and fingers as Controls. On a touch screen the left half is a stick that flies, and the
// right half one that aims and fires; a third finger raises the shield.
import { direction } from "./game.js";
import type { Controls, Vector } from "./types.js";

interface Stick {
  flies: boolean;
  origin: Vector;
  pull: Vector;
}

const keyDirections: Record<string, Vector> = {
  KeyW: { x: 0, y: 1 },
  KeyA: { x: -1, y: 0 },
  KeyS: { x: 0, y: -1 },
  KeyD: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowDown: { x: 0, y: -1 },
  ArrowRight: { x: 1, y: 0 },
};
const stickReach = 48;

export class Helm {
  aim: Vector = { x: 1, y: 0 };
  /** Keys by their code, and "Mouse0" and "Mouse2". */
  readonly #held = new Set<string>();
  /** Pressed since the last input, so that a tap shorter than a tick counts. */
  readonly #tapped = new Set<string>();
  readonly #sticks = new Map<number, Stick>();

  constructor(view: HTMLElement) {
    addEventListener("keydown", (event) => {
      if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
      this.#press(event.code);
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());

    view.addEventListener("mousedown", ({ button }) => this.#press(`Mouse${button}`));
    addEventListener("mouseup", ({ button }) => this.#held.delete(`Mouse${button}`));
    view.addEventListener("contextmenu", (event) => event.preventDefault());

    view.addEventListener("pointerdown", ({ pointerType, pointerId, clientX: x, clientY: y }) => {
      if (pointerType !== "touch") return;
      this.#sticks.set(pointerId, { flies: x < innerWidth / 2, origin: { x, y }, pull: { x: 0, y: 0 } });
    });
    addEventListener("pointermove", (event) => this.#point(event));
    addEventListener("pointerup", ({ pointerId }) => this.#sticks.delete(pointerId));
    addEventListener("pointercancel", ({ pointerId }) => this.#sticks.delete(pointerId));
  }

  read(): Controls {
    const down = new Set([...this.#held, ...this.#tapped]);
    this.#tapped.clear();
    const sticks = [...this.#sticks.values()];
    const pulls = [...[...down].map((code) => keyDirections[code]), sticks.find(({ flies }) => flies)?.pull];
    const sum = (axis: keyof Vector): number => pulls.reduce((total, pull) => total + (pull?.[axis] ?? 0), 0);
    return {
      move: { x: sum("x"), y: sum("y") },
      aim: this.aim,
      fire: down.has("Mouse0") || sticks.some(({ flies }) => !flies),
      shield: down.has("Space") || down.has("Mouse2") || sticks.length > 2,
    };
  }

  #press(code: string): void {
    this.#held.add(code);
    this.#tapped.add(code);
  }

  /** The ship is always in the middle of the window, and the world's y points up. */
  #point({ pointerType, pointerId, clientX, clientY }: PointerEvent): void {
    const stick = this.#sticks.get(pointerId);
    if (!stick && pointerType === "touch") return;
    const origin = stick?.origin ?? { x: innerWidth / 2, y: innerHeight / 2 };
    const pull = { x: (clientX - origin.x) / stickReach, y: (origin.y - clientY) / stickReach };
    if (stick) stick.pull = pull;
    if (!stick?.flies && (pull.x || pull.y)) this.aim = direction(pull);
  }
}
