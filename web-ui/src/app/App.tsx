// The screen's layout: which panel goes where.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { messageOf } from "../lib/format.js";
import { status } from "../state/connection.js";
import { overlay } from "../state/overlay.js";
import { drawerHeight, inspectorWidth, systemsWidth } from "../state/preferences.js";
import { go, route } from "../state/route.js";
import { mode, worldName } from "../state/world.js";
import { ChunksView } from "../views/chunks/ChunksView.js";
import { CrashBanner } from "../views/crash/CrashBanner.js";
import { KeysDialog, ResumeDialog } from "../views/dialogs/Dialogs.js";
import { Palette } from "../views/dialogs/Palette.js";
import { TokenDialog } from "../views/dialogs/TokenDialog.js";
import { Drawer } from "../views/drawer/Drawer.js";
import { EntitiesView } from "../views/entities/EntitiesView.js";
import { Inspector } from "../views/inspector/Inspector.js";
import { PlayersView } from "../views/players/PlayersView.js";
import { ScheduleView } from "../views/schedule/ScheduleView.js";
import { ServicesView } from "../views/services/ServicesView.js";
import { SystemsPanel } from "../views/systems/SystemsPanel.js";
import { Timeline } from "../views/timeline/Timeline.js";
import { TopBar } from "../views/topbar/TopBar.js";
import { TypesView } from "../views/types/TypesView.js";
import { WorldView } from "../views/world/WorldView.js";
import { Button } from "../widgets/Button.js";
import { Notice } from "../widgets/Notice.js";
import { Empty } from "../widgets/Parts.js";
import { Splitter } from "../widgets/Splitter.js";
import { Tabs } from "../widgets/Tabs.js";
import { Tooltip } from "../widgets/Tooltip.js";
import { commands, views } from "./commands.js";
import "./app.css";

const viewsById = new Map([
  ["chunks", ChunksView],
  ["schedule", ScheduleView],
  ["entities", EntitiesView],
  ["world", WorldView],
  ["types", TypesView],
  ["players", PlayersView],
  ["services", ServicesView],
]);

/** Keeps a panel that fails to draw from taking the others with it. */
function Contained({ children }: { children: ComponentChildren }): JSX.Element {
  const [error, retry] = useErrorBoundary((caught) => console.error(caught));
  if (!error) return <>{children}</>;
  return (
    <Empty title="This panel could not be drawn">
      <p>{messageOf(error)}</p>
      <Button onClick={retry}>Try again</Button>
    </Empty>
  );
}

function Center(): JSX.Element {
  const id = viewsById.has(route.view.value ?? "") ? (route.view.value as string) : "chunks";
  const View = viewsById.get(id) ?? ChunksView;
  return (
    <main class="stack">
      <Tabs label="Views" tabs={views} current={id} onPick={(view) => go({ view })} />
      <Contained key={id}>
        <View />
      </Contained>
    </main>
  );
}

function Overlays(): JSX.Element {
  const shown = status.value === "denied" ? "token" : overlay.value;
  return (
    <>
      {shown === "palette" && <Palette commands={commands} />}
      {shown === "keys" && <KeysDialog commands={commands} />}
      {shown === "resume" && <ResumeDialog />}
      {shown === "token" && <TokenDialog />}
      <Tooltip />
      <Notice />
    </>
  );
}

export function App(): JSX.Element {
  const title = [worldName.value, mode.value === "live" ? "" : mode.value, "Tickwire"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <div class="app" data-mode={mode.value}>
      <TopBar />
      <Timeline />
      <CrashBanner />
      <div class="panels">
        <div class="stack">
          <div class="panels">
            <nav class="side" aria-label="Systems" style={{ width: systemsWidth.value }}>
              <Contained>
                <SystemsPanel />
              </Contained>
            </nav>
            <Splitter label="Width of Systems" size={systemsWidth} edge="left" />
            <Center />
          </div>
          <Splitter label="Height of the drawer" size={drawerHeight} edge="bottom" />
          <Contained>
            <Drawer />
          </Contained>
        </div>
        <Splitter label="Width of the Inspector" size={inspectorWidth} edge="right" />
        <aside class="side" aria-label="Inspector" style={{ width: inspectorWidth.value }}>
          <Contained>
            <Inspector />
          </Contained>
        </aside>
      </div>
      <Overlays />
    </div>
  );
}
