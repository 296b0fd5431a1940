// Draws the arena around the player. Their own ship is where prediction puts it, ahead of the server; everything else is
// where it was at the render tick, a little behind.
import type { Prediction } from "@tickwire/client/play";
import { Effects } from "./effects.js";
import { type Flight, shipRadius } from "./flight.js";
import { type ArenaEntity, type ArenaPlayer, direction, singleton, teamColors } from "./game.js";
import type { Gun } from "./gun.js";
import type { Helm } from "./helm.js";
import * as paint from "./paint.js";
import type { Vector } from "./types.js";

/** From the middle of the window to a corner, whatever its size. The server sends a little more. */
const viewRadius = 860;

interface Thing {
  entity: ArenaEntity;
  at: Vector;
  color: string;
}

export class Scene {
  center: Vector = { x: 0, y: 0 };
  readonly #context: CanvasRenderingContext2D;
  readonly #effects = new Effects();
  /** Effects that wait for the render tick to reach theirs. */
  #due: { tick: number; show: () => void }[] = [];
  #tick = 0;
  #seconds = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly player: ArenaPlayer,
    private readonly flight: Prediction<Flight>,
    private readonly gun: Gun,
    private readonly helm: Helm,
  ) {
    this.#context = canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
    const blast = (tick: number, at: Vector, color: string, reach: number): void => {
      if (!document.hidden) this.#due.push({ tick, show: () => this.#effects.blast(at, color, reach) });
    };
    player.onEvent("Kill", ({ at, victim_team }, tick) => blast(tick, at, teamColors[victim_team], 85));
    player.onEvent("Capture", ({ at, team }, tick) => blast(tick, at, teamColors[team], 320));
    player.on("welcome", () => this.#due.splice(0));
  }

  draw(dt: number): void {
    const { player } = this;
    this.#tick = player.renderTick();
    this.#seconds += dt;
    const own = this.flight.view();
    this.center = own ?? player.avatar?.components.Position ?? this.center;
    this.#aimCamera();
    paint.floor(this.#context, singleton(player, "Arena")?.extent ?? 0, this.center, viewRadius);

    const things = this.#thingsInView();
    for (const thing of things) this.#drawLandmark(thing);
    for (const thing of things) this.#drawProp(thing);
    this.#drawOwnBullets(things, dt);
    for (const thing of things) this.#drawShip(thing, this.#tick, thing.entity.at(this.#tick, "Facing"));
    if (own && player.avatar)
      this.#drawShip(this.#thingAt(player.avatar, own, player.tick), player.tick, this.helm.aim);

    for (const { tick, show } of this.#due) if (tick <= this.#tick) show();
    this.#due = this.#due.filter(({ tick }) => tick > this.#tick);
    this.#effects.draw(this.#context, dt);
  }

  #aimCamera(): void {
    const { canvas } = this;
    const context = this.#context;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.resetTransform();
    context.fillStyle = "#05070f";
    context.fillRect(0, 0, width, height);

    const zoom = Math.hypot(width, height) / 2 / viewRadius;
    context.setTransform(zoom, 0, 0, -zoom, width / 2 - this.center.x * zoom, height / 2 + this.center.y * zoom);
    Object.assign(context, { lineCap: "round", lineJoin: "round", textAlign: "center", font: "600 13px system-ui" });
  }

  #thingAt(entity: ArenaEntity, at: Vector, tick: number): Thing {
    const team = entity.at(tick, "Team");
    return { entity, at, color: (team && teamColors[team.color]) ?? "#ffffff" };
  }

  #thingsInView(): Thing[] {
    const own = this.player.avatar?.id;
    return this.player.entitiesAt(this.#tick).flatMap((entity) => {
      const at = entity.at(this.#tick, "Position");
      if (!at || entity.id === own || (own && entity.components.Bullet?.shooter === own)) return [];
      if (entity.at(this.#tick, "Wrecked")) return [];
      const near = Math.hypot(at.x - this.center.x, at.y - this.center.y) < viewRadius + 200;
      return near ? [this.#thingAt(entity, at, this.#tick)] : [];
    });
  }

  #healthAt(entity: ArenaEntity, tick: number): number {
    const health = entity.at(tick, "Health");
    return health?.max ? health.hp / health.max : 1;
  }

  #drawLandmark({ entity, at, color }: Thing): void {
    if (entity.components.Outpost) {
      paint.outpost(this.#context, at, color, this.#healthAt(entity, this.#tick), this.#seconds);
    }
    const pickup = entity.at(this.#tick, "Pickup");
    if (pickup) paint.pickup(this.#context, at, pickup.prize === "Gold", this.#seconds);
  }

  #drawProp({ entity, at, color }: Thing): void {
    const { Parent, Bullet } = entity.components;
    const facing = Parent && entity.at(this.#tick, "Facing");
    if (Parent && facing) {
      paint.turret(
        this.#context,
        at,
        direction(facing),
        this.player.entities.get(Parent.entity)?.components.Position,
        color,
      );
    }
    const [earlier, later] = Bullet ? [entity.at(this.#tick - 1, "Position"), entity.components.Position] : [];
    if (earlier && later)
      paint.bullet(this.#context, at, direction({ x: later.x - earlier.x, y: later.y - earlier.y }), color);
  }

  #drawOwnBullets(things: Thing[], dt: number): void {
    const color = teamColors[this.player.avatar?.components.Team?.color ?? "Azure"];
    const enemies = things.filter((thing) => thing.entity.components.Health && thing.color !== color);
    this.gun.advance(this.player.status === "playing" ? dt : 0, (shot) => {
      const struck = enemies.some(
        ({ entity, at }) => Math.hypot(at.x - shot.x, at.y - shot.y) < (entity.components.Outpost ? 36 : shipRadius),
      );
      if (struck) this.#effects.sparks(shot, color, 5, 26);
      return struck;
    });
    for (const shot of this.gun.shots) paint.bullet(this.#context, shot, shot.way, color);
  }

  #drawShip({ entity, at, color }: Thing, tick: number, facing: Vector | undefined): void {
    const pilot = entity.components.Pilot;
    if (!pilot || !facing) return;
    const own = entity === this.player.avatar;
    const health = this.#healthAt(entity, tick);
    const justHit = health < this.#healthAt(entity, tick - 3);
    const [golden, shielded] = [!!entity.at(tick, "Golden"), !!entity.at(tick, "Shield")];
    if (justHit) this.#effects.sparks(at, color, 1, 34);
    paint.ship(this.#context, { at, facing, color, health, golden, shielded, justHit, own });
    if (!own && !/^bot-\d+$/.test(pilot.name))
      paint.text(this.#context, { x: at.x, y: at.y + 34 }, pilot.name, "#ffffff");
  }
}
