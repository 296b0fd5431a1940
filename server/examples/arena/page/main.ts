// Joins the arena that served this page.
import { Player } from "@tickwire/client/play";
import { predictFlight } from "./flight.js";
import { Gun } from "./gun.js";
import { Helm } from "./helm.js";
import { byId, showStatus, startHud } from "./hud.js";
import { drawMap } from "./map.js";
import { Scene } from "./scene.js";
import { findSeat, joinAfresh, keepSeat } from "./seat.js";
import { types } from "./types.js";

byId("rejoin").addEventListener("click", joinAfresh);
const { url, ticket, resume } = await findSeat().catch((error) => {
  showStatus("closed", error);
  throw error;
});
const player = new Player(url, { types, ticket, resume });
player.on("welcome", (welcome) => keepSeat(welcome.resume));

const view = byId<HTMLCanvasElement>("view");
const helm = new Helm(view);
const gun = new Gun();
const flight = predictFlight(player);
const scene = new Scene(view, player, flight, gun, helm);
startHud(player);

player.drive(() => {
  const controls = helm.read();
  const weapon = controls.fire ? player.avatar?.components.Weapon : undefined;
  if (flight.state) gun.tick(1 / (player.welcome?.hz ?? 60), scene.center, controls.aim, weapon);
  return controls;
});
player.on("frame", () => drawMap(byId("map"), player));

let drawnAt = performance.now();
requestAnimationFrame(function draw(now: number): void {
  scene.draw(Math.min(Math.max(now - drawnAt, 0) / 1000, 0.1));
  drawnAt = now;
  requestAnimationFrame(draw);
});

// For a look from the browser's console.
Object.assign(window, { arena: { player, flight } });
