// Every action that has a name: one list for the keys, the palette and the help.

import { formatCount } from "../lib/format.js";
import { toggleBreakpoint } from "../state/breakpoints.js";
import { act, call } from "../state/calls.js";
import { readOnly } from "../state/connection.js";
import { reloadModule, stepSystem, stepTick, togglePause, toggleSystem } from "../state/control.js";
import { keptTicks, returnToLive, wantedTick } from "../state/cursor.js";
import { spawn } from "../state/edits.js";
import { attempt, copy, notify } from "../state/notices.js";
import { openOverlay } from "../state/overlay.js";
import { toggleTheme } from "../state/preferences.js";
import { go, route } from "../state/route.js";
import { downloadRecording, scrub } from "../state/travel.js";
import { undo } from "../state/undo.js";
import { inCopy, rate, selectedSystem } from "../state/world.js";

export interface Command {
  label: string;
  /** As the help shows it: "Space", "Shift+←", "Ctrl+K". */
  key?: string;
  run: () => unknown;
  available?: () => boolean;
}

export const views = ["Chunks", "Schedule", "Entities", "World", "Types", "Players", "Services"].map((label) => ({
  id: label.toLowerCase(),
  label,
}));

const controls = (): boolean => !readOnly.value;
const hasHistory = (): boolean => keptTicks.value !== undefined;
const controlsSystem = (): boolean => controls() && selectedSystem.value !== undefined;

function editQuery(): void {
  if (route.view.value !== "world") go({ view: "entities", tree: undefined });
  // The box exists only once the view has been drawn.
  requestAnimationFrame(() => document.querySelector<HTMLInputElement>('input[aria-label="Query"]')?.select());
}

async function compact(): Promise<void> {
  const { chunks_before, chunks_after } = await call("world.compact", {});
  notify(`Compacted ${formatCount(chunks_before)} chunks into ${formatCount(chunks_after)}`);
}

function toggleNan(): Promise<void> {
  return toggleBreakpoint({ nan: true }, (set) => notify(set ? "Breaking on NaN" : "No longer breaking on NaN"));
}

export const commands: Command[] = [
  { label: "Pause or run", key: "Space", run: togglePause, available: controls },
  { label: "Step a tick", key: ".", run: stepTick, available: controls },
  { label: "Step a system", key: ",", run: stepSystem, available: controls },
  { label: "Back a tick", key: "←", run: () => scrub(-1), available: hasHistory },
  { label: "Forward a tick", key: "→", run: () => scrub(1), available: hasHistory },
  { label: "Back a second", key: "Shift+←", run: () => scrub(-rate.value), available: hasHistory },
  { label: "Forward a second", key: "Shift+→", run: () => scrub(rate.value), available: hasHistory },
  { label: "Return to live", key: "L", run: () => returnToLive(), available: () => wantedTick.value !== undefined },
  { label: "Break on NaN", key: "N", run: toggleNan, available: controls },
  {
    label: "Break before the selected system",
    key: "B",
    run: () => toggleBreakpoint({ system: route.system.value ?? "" }),
    available: controlsSystem,
  },
  {
    label: "Switch the selected system off or on",
    key: "E",
    run: () => toggleSystem(route.system.value ?? ""),
    available: controlsSystem,
  },
  { label: "Undo the last edit", key: "Ctrl+Z", run: undo, available: controls },
  ...views.map(({ id, label }, index) => ({
    label: `Show ${label}`,
    key: `${index + 1}`,
    run: () => go({ view: id }),
  })),
  { label: "Edit the query", key: "/", run: editQuery },
  {
    label: "Clear the selection",
    key: "Esc",
    run: () => go({ entity: undefined, field: undefined, system: undefined, inspect: undefined }),
  },
  { label: "Find anything", key: "Ctrl+K", run: () => openOverlay("palette") },
  { label: "Switch between dark and light", key: "T", run: toggleTheme },
  { label: "List the keys", key: "?", run: () => openOverlay("keys") },
  { label: "Spawn an entity", run: () => attempt(() => spawn({})), available: controls },
  { label: "Compact chunks", run: () => act(compact), available: controls },
  { label: "Reload the module", run: reloadModule, available: controls },
  {
    label: "Resume from this past moment",
    run: () => openOverlay("resume"),
    available: () => controls() && inCopy.value,
  },
  { label: "Download a recording", run: downloadRecording, available: hasHistory },
  { label: "Copy a link to this view", run: () => copy("the link", location.href) },
  { label: "Use another token", run: () => openOverlay("token") },
];

function nameOf(event: KeyboardEvent): string {
  const names: Record<string, string> = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
  const shift = event.shiftKey && event.key.startsWith("Arrow") ? "Shift+" : "";
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shift}${names[event.key] ?? event.key.toUpperCase()}`;
}

/** Whether the focused control has its own use for a key. */
function isTaken(name: string, target: HTMLElement): boolean {
  if (name === "Ctrl+K") return false;
  // A menu opens with Enter too, so Space stays with the world.
  if (target.matches("select")) return name !== "Space" && name !== "Ctrl+Z";
  if (target.matches('input:not([type="checkbox"])')) return name !== "Ctrl+Z" || !target.matches("[data-untouched]");
  return name === "Space" && target.matches("button, input");
}

export function pressKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.defaultPrevented || event.altKey || target.closest("dialog")) return;
  const name = nameOf(event);
  if (isTaken(name, target)) {
    if (name === "Esc") target.blur();
    return;
  }
  const command = commands.find(({ key }) => key === name);
  if (!command) return;
  event.preventDefault();
  if (command.available?.() ?? true) command.run();
}
