// A host's screen: a bar with its totals, and the table of its rooms.
import type { JSX } from "preact";
import { formatBytes, formatCount, plural } from "../lib/format.js";
import { observing, status } from "../state/connection.js";
import { openOverlay, overlay } from "../state/overlay.js";
import { toggleTheme } from "../state/preferences.js";
import { host } from "../state/rooms.js";
import { TokenDialog } from "../views/dialogs/TokenDialog.js";
import { RoomsView } from "../views/rooms/RoomsView.js";
import { Button } from "../widgets/Button.js";
import { Notice } from "../widgets/Notice.js";
import "../views/topbar/topbar.css";
import "./app.css";

function Totals(): JSX.Element | null {
  if (status.value === "reconnecting") return <strong>The host does not answer. Trying again…</strong>;
  if (!host.value) return null;
  const { rooms, max_rooms, stopping } = host.value;
  const open = rooms.filter(({ state }) => state !== "crashed");
  const sum = (key: "players" | "memory"): number => open.reduce((total, room) => total + room[key], 0);
  return (
    <>
      <span class="muted">
        {formatCount(open.length)} of {plural(max_rooms, "room")} · {plural(sum("players"), "player")} ·{" "}
        {formatBytes(sum("memory"))}
      </span>
      {open.length < rooms.length && <span class="danger">{formatCount(rooms.length - open.length)} crashed</span>}
      {stopping && <strong>Stopping: it takes no more matches</strong>}
    </>
  );
}

export function HostApp(): JSX.Element {
  return (
    <div class="app" data-mode={status.value === "reconnecting" ? "stale" : "live"}>
      <header class="topbar">
        <img src="icon.svg" alt="Tickwire" width={20} height={20} />
        <h1>Rooms</h1>
        <section class="state" aria-label="Totals">
          <Totals />
        </section>
        {observing.value && (
          <Button
            kind="quiet"
            title="This token can change nothing. Click to use another."
            onClick={() => openOverlay("token")}
          >
            Observing
          </Button>
        )}
        <Button icon="theme" title="Dark or light" onClick={toggleTheme} />
      </header>
      <div class="panels">
        <RoomsView />
      </div>
      {(status.value === "denied" || overlay.value === "token") && <TokenDialog />}
      <Notice />
    </div>
  );
}
