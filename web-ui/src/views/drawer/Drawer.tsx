// The drawer: what the last step did, and the lists that stay out of the way until wanted.
import type { JSX } from "preact";

import { lastStep } from "../../state/control.js";
import { drawerHeight } from "../../state/preferences.js";
import { eventProblems, worldProblems } from "../../state/problems.js";
import { go, route } from "../../state/route.js";
import { breakpoints } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Tabs } from "../../widgets/Tabs.js";
import { Breakpoints } from "./Breakpoints.js";
import { Commands } from "./Commands.js";
import { Log } from "./Log.js";
import { Problems } from "./Problems.js";
import { StepDiff } from "./StepDiff.js";
import "./drawer.css";

export function Drawer(): JSX.Element {
  const tabs = [
    { id: "diff", label: "Step diff", Panel: StepDiff, count: lastStep.value?.changes_total },
    { id: "commands", label: "Commands", Panel: Commands, count: lastStep.value?.commands_total },
    { id: "breakpoints", label: "Breakpoints", Panel: Breakpoints, count: breakpoints.value.length },
    {
      id: "problems",
      label: "Problems",
      Panel: Problems,
      count: (worldProblems.value?.length ?? 0) + eventProblems.value.length,
      alarming: true,
    },
    { id: "log", label: "Log", Panel: Log },
  ];
  const open = tabs.find(({ id }) => id === route.drawer.value);
  const show = (drawer: string | undefined): void => go({ drawer }, "replace");
  return (
    <section class="drawer" aria-label="Drawer" style={{ height: open ? drawerHeight.value : undefined }}>
      <Tabs label="Drawer" tabs={tabs} current={open?.id} onPick={show}>
        <Button
          icon={open ? "down" : "up"}
          title={`${open ? "Close" : "Open"} the drawer`}
          onClick={() => show(open ? undefined : "diff")}
        />
      </Tabs>
      {open && <open.Panel />}
    </section>
  );
}
