// All the text around the view. Names come from other players, so they only ever become text nodes.
import type { PlayerStatus, TickwireError } from "@tickwire/client/play";
import { type ArenaPlayer, singleton, teamColors, teams } from "./game.js";
import type { Color, Kill } from "./types.js";

export function byId<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function inColor(words: string, team: Color): HTMLElement {
  const span = make("span", words);
  span.style.color = teamColors[team];
  return span;
}

function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

let bannerTimer: ReturnType<typeof setTimeout> | undefined;

function announce(...parts: (Node | string)[]): void {
  byId("banner").replaceChildren(...parts);
  clearTimeout(bannerTimer);
  bannerTimer = setTimeout(() => byId("banner").replaceChildren(), 2500);
}

function addToFeed(...parts: (Node | string)[]): void {
  const feed = byId("feed");
  const item = make("li", ...parts);
  feed.append(item);
  if (feed.children.length > 5) feed.firstElementChild?.remove();
  setTimeout(() => item.remove(), 6000);
}

function showKill(player: ArenaPlayer, kill: Kill): void {
  const killer = (): HTMLElement => inColor(kill.killer_name || "A turret", kill.killer_team);
  const victim = (): HTMLElement => inColor(kill.victim_name, kill.victim_team);
  addToFeed(killer(), " shot ", victim());
  if (kill.victim === player.avatar?.id) announce(killer(), " shot you down");
  else if (kill.killer === player.avatar?.id) announce("You shot down ", victim());
}

export function showStatus(status: PlayerStatus, error?: TickwireError): void {
  const notices = {
    joining: "Joining…",
    playing: "",
    paused: "The world is paused.",
    stalled: "The server is not answering…",
    reconnecting: "The connection is lost. Trying again…",
    closed: `You are out of the game: ${error?.message}`,
  };
  setText(byId("notice-text"), notices[status]);
  byId("notice").hidden = status === "playing";
  byId("rejoin").hidden = status !== "closed";
}

function showOwnShip(player: ArenaPlayer): void {
  const { Pilot, Team, Health, Battery, Golden } = player.avatar?.components ?? {};
  const name = byId<HTMLInputElement>("name");
  if (Pilot && document.activeElement !== name && name.value !== Pilot.name) name.value = Pilot.name;
  const extra = Golden ? ` · Gold ${Math.ceil(Golden.seconds)} s` : "";
  if (Pilot) setText(byId("record"), `Kills ${Pilot.kills} · Deaths ${Pilot.deaths}${extra}`);
  if (Team) document.body.style.setProperty("--team", teamColors[Team.color]);
  byId<HTMLMeterElement>("hull").value = Health?.max ? Health.hp / Health.max : 0;
  byId<HTMLMeterElement>("battery").value = Battery?.charge ?? 0;
  byId("battery").classList.toggle("full", Battery?.charge === 1);
}

function showMatch(player: ArenaPlayer): void {
  const match = singleton(player, "Match");
  if (!match) return;
  const seconds = Math.max(Math.ceil(match.seconds), 0);
  setText(byId("clock"), `Round ${match.round} · ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
  for (const [index, button] of [...byId("scores").children].entries()) {
    setText(button.lastElementChild as Element, String(match.scores[index]));
    button.ariaPressed = String(teams[index] === player.avatar?.components.Team?.color);
  }
}

function showLeaders(player: ArenaPlayer): void {
  const rows = (singleton(player, "Leader") ?? []).map(({ name, team, kills }) =>
    make("li", inColor(name, team), make("b", String(kills))),
  );
  byId("leaders").replaceChildren(...rows);
}

function watchNetwork(player: ArenaPlayer): void {
  let bytes = 0;
  setInterval(() => {
    const rate = (player.bytesReceived - bytes) / 1000;
    bytes = player.bytesReceived;
    setText(
      byId("network"),
      `${Math.round(player.roundTrip)} ms · ${rate.toFixed(1)} KB/s · ${player.entities.size} in view`,
    );
  }, 1000);
}

function wireCommands(player: ArenaPlayer): void {
  const report = (error: Error): void => announce(error.message);
  const name = byId<HTMLInputElement>("name");
  byId("rename").addEventListener("submit", (event) => {
    event.preventDefault();
    player
      .command("Rename", { name: name.value })
      .catch(report)
      .finally(() => name.blur());
  });
  for (const team of teams) {
    const button = make("button", team, make("b", "0"));
    button.title = `Join ${team}`;
    button.style.setProperty("--team", teamColors[team]);
    button.addEventListener("click", () => {
      button.blur(); // Or Space, for the shield, would press it again.
      player.command("Defect", { team }).catch(report);
    });
    byId("scores").append(button);
  }
}

export function startHud(player: ArenaPlayer): void {
  wireCommands(player);
  watchNetwork(player);
  player.on("status", showStatus);
  player.on("frame", () => {
    showOwnShip(player);
    showMatch(player);
  });
  player.on("enter", ({ components }) => components.Leader && showLeaders(player));
  player.on("change", (_, component) => component === "Leader" && showLeaders(player));
  player.onEvent("Kill", (kill) => showKill(player, kill));
  player.onEvent("Capture", ({ team }) => addToFeed(inColor(team, team), " took an outpost"));
  player.onEvent("Victory", ({ team }) => announce(inColor(team, team), " wins the round"));
}
