// The small dialogs: the keys, and the question before resuming from the past.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, plural } from "../../lib/format.js";
import { info } from "../../state/cursor.js";
import { liveInfo } from "../../state/live.js";
import { sameWorld, tickInBar } from "../../state/moment.js";
import { closeOverlay } from "../../state/overlay.js";
import { resumeFrom } from "../../state/travel.js";
import { Button } from "../../widgets/Button.js";
import { Dialog } from "../../widgets/Dialog.js";
import "./dialogs.css";

export function KeysDialog({ commands }: { commands: readonly { label: string; key?: string }[] }): JSX.Element {
  return (
    <Dialog title="Keys" onClose={closeOverlay}>
      <dl class="keys">
        {commands.map(
          ({ label, key }) =>
            key && (
              <div key={key}>
                <dt>
                  <kbd>{key}</kbd>
                </dt>
                <dd>{label}</dd>
              </div>
            ),
        )}
      </dl>
      <p class="muted">
        <kbd>Tab</kbd> moves between controls, and <kbd>↑</kbd> <kbd>↓</kbd> within a list. In a field, <kbd>Enter</kbd>{" "}
        sends the value and <kbd>Esc</kbd> takes it back.
      </p>
    </Dialog>
  );
}

const historyAfterResuming: Record<string, string> = {
  recorded: "The history up to here is kept.",
  departed: "The history up to the copy's first edit is kept. From there on, the copy's takes the place of the record.",
  diverged: "This copy has diverged from the record, so all earlier history will be gone too.",
};

export function ResumeDialog(): JSX.Element | null {
  const [copy] = useState(info.peek());
  const shown = info.value;
  if (!copy || !shown) return null;
  if (!sameWorld(copy, shown)) {
    return (
      <Dialog title="That copy has closed" onClose={closeOverlay}>
        <p>Another client resumed or reloaded the world, or the connection was lost. Nothing was resumed from here.</p>
        <footer>
          <Button kind="primary" onClick={closeOverlay}>
            OK
          </Button>
        </footer>
      </Dialog>
    );
  }
  const tick = tickInBar(shown);
  const lost = (liveInfo.value?.tick ?? 0) - tick;
  const resume = (): void => {
    closeOverlay();
    void resumeFrom(copy);
  };
  return (
    <Dialog title={`Resume from tick ${formatCount(tick)}?`} onClose={closeOverlay}>
      <p>
        This copy {shown.next_system !== null && "finishes that tick, and "}becomes the live world, for every client and
        player. {lost > 0 && `The ${plural(lost, "tick")} that the live world has run since will be gone.`}
      </p>
      <p class="muted">{historyAfterResuming[shown.standing]}</p>
      <footer>
        <Button onClick={closeOverlay}>Cancel</Button>
        <Button kind="primary" onClick={resume}>
          Resume
        </Button>
      </footer>
    </Dialog>
  );
}
