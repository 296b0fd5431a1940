// The drawer: what the last step did, and the lists that stay out of the way until wanted.

import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { holds } from "../../state/age.js";
import { lastStep } from "../../state/control.js";
import { drawerHeight } from "../../state/preferences.js";
import { problemCount } from "../../state/problems.js";
import { go, route } from "../../state/route.js";
import { breakpoints } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Tabs } from "../../widgets/Tabs.js";
import { Breakpoints } from "./Breakpoints.js";
import { Causes } from "./Causes.js";
import { Commands } from "./Commands.js";
import { Log } from "./Log.js";
import { Problems } from "./Problems.js";
import { StepDiff } from "./StepDiff.js";
import { When } from "./When.js";
import "./drawer.css";

/** A tab has no room for a mark of age, so it counts only what holds. */
const currentStep = computed(() => (holds(lastStep.value) ? lastStep.value.value : undefined));

export function Drawer(): JSX.Element {
  const tabs = [
    { id: "diff", label: "Step diff", Panel: StepDiff, count: currentStep.value?.changes_total },
    { id: "commands", label: "Commands", Panel: Commands, count: currentStep.value?.commands_total },
    { id: "breakpoints", label: "Breakpoints", Panel: Breakpoints, count: breakpoints.value.length },
    { id: "when", label: "When", Panel: When },
    { id: "cause", label: "Cause", Panel: Causes },
    { id: "problems", label: "Problems", Panel: Problems, count: problemCount.value, alarming: true },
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
