// The breakpoints of the world on screen, and a box for the kinds that have no other place.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatSentence, parseTick, plural } from "../../lib/format.js";
import { addBreakpoint, removeBreakpoint } from "../../state/breakpoints.js";
import { readOnly } from "../../state/connection.js";
import { breakpoints, stop } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { WhenButton } from "../../widgets/History.js";
import { Icon } from "../../widgets/Icon.js";
import { Sentence } from "../../widgets/Links.js";
import { Empty } from "../../widgets/Parts.js";
import { QueryError, QueryInput } from "../../widgets/QueryInput.js";
import { VirtualList } from "../../widgets/VirtualList.js";

export function Breakpoints(): JSX.Element {
  const [{ text, error, added }, setAttempt] = useState<{ text: string; error?: Error; added: number }>({
    text: "",
    added: 0,
  });
  const add = (typed: string): void => {
    if (typed === "") return;
    const tick = parseTick(typed);
    // The box is emptied now: by the time of the answer it may hold the next one.
    setAttempt({ text: "", added: added + 1 });
    addBreakpoint(tick === undefined ? { where: typed } : { tick }).catch((refusal: Error) =>
      setAttempt((attempt) => ({ ...attempt, text: typed, error: refusal })),
    );
  };
  return (
    <div class="panels">
      <div class="drawer-side unclipped">
        <p class="muted">Break at a tick, or on a query:</p>
        <div>
          <QueryInput
            round={added}
            label="New breakpoint"
            placeholder="600, or Health.hp < 10"
            value={text}
            upward
            disabled={readOnly.value}
            onSubmit={add}
          />
        </div>
      </div>
      <div class="stack">
        <QueryError text={text} error={error} />
        {breakpoints.value.length === 0 ? (
          <Empty title="No breakpoints">
            <p>Click beside a system, choose a field in the Inspector, or press Break next to a query.</p>
          </Empty>
        ) : (
          <VirtualList
            label="Breakpoints"
            keyOf={({ id }) => id}
            items={breakpoints.value}
            columns="14px minmax(0, 1fr) auto auto 22px"
          >
            {({ id, kind, text: label, hits, where }) => (
              <div class={`row ${stop.value?.break === id ? "hit" : ""}`}>
                <Icon name="breakpoint" />
                <Sentence text={label} />
                {where || kind === "nan" ? <WhenButton query={where ?? "isnan(*)"} kind="quiet" /> : <span />}
                <span class="muted">{plural(hits, "hit")}</span>
                <Button
                  icon="close"
                  title={`Remove the breakpoint: ${formatSentence(label)}`}
                  disabled={readOnly.value}
                  onClick={() => removeBreakpoint(id)}
                />
              </div>
            )}
          </VirtualList>
        )}
      </div>
    </div>
  );
}
