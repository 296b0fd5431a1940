// The last writes to a field, found by replaying the history.

import type { CallOptions, Write } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount, messageOf } from "../../lib/format.js";
import { call } from "../../state/calls.js";
import { hasInputs, traceCause } from "../../state/causes.js";
import { info } from "../../state/cursor.js";
import { useRequest } from "../../state/hooks.js";
import { type Moment, sameHistory, tickInBar } from "../../state/moment.js";
import { selection } from "../../state/selection.js";
import { describeChange, goToWrite, type WriteTarget } from "../../state/travel.js";
import { visiting } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { Author, MomentButton } from "../../widgets/History.js";
import { Meter, Refusal } from "../../widgets/Parts.js";

const FIRST_WRITES = 10;
const MOST_WRITES = 1000;

/** While the cursor visits one of the writes, the list stays as it is, so that the others can be visited too. */
function coversVisit(of: Moment): boolean {
  const shown = info.peek();
  return visiting.peek() && sameHistory(of, shown) && of.version >= (shown?.version ?? Infinity);
}

function WriteRow({ write, target }: { write: Write; target: WriteTarget }): JSX.Element {
  const written = { ...target, name: selection.peek().value?.details?.name, value: write.after, write };
  return (
    <li>
      <MomentButton tick={write.tick} onClick={() => goToWrite(write, written)} />
      <Author {...write} />
      <span class="mono">{describeChange(write, target)}</span>
      {hasInputs(written) && <Button icon="inputs" title="From what?" onClick={() => traceCause(written)} />}
    </li>
  );
}

export function Writes({ target }: { target: WriteTarget }): JSX.Element {
  const [request, setRequest] = useState({ limit: FIRST_WRITES });
  const load = async (options: CallOptions) => {
    options.onProgress?.({ done: 0, total: 1 });
    const from = await call("world.info", {});
    return { ...(await call("history.blame", { ...target, ...request }, options)), ...request, tick: tickInBar(from) };
  };
  const fetched = useRequest(load, [JSON.stringify(target), request], { everyMs: Infinity, keeps: coversVisit });
  const { value: found, of, progress, error, cancel } = fetched;
  const kept = visiting.value && of && coversVisit(of);
  return (
    <>
      <div class="inline">
        <h4 class="caption">Last writes{found && ` to tick ${formatCount(found.tick)}`}</h4>
        {progress ? <Meter fraction={progress.done / progress.total} /> : <span class="grow" />}
        <Button kind="quiet" onClick={() => (progress ? cancel() : setRequest({ ...request }))}>
          {progress ? "Cancel" : "Refresh"}
        </Button>
      </div>
      <Refusal>{error && messageOf(error)}</Refusal>
      <Dated shows={kept ? [] : [fetched]}>
        <ol class="writes" aria-label="Last writes">
          {found?.writes.map((write, at) => (
            <WriteRow key={`${write.version} ${at}`} write={write} target={target} />
          ))}
        </ol>
        {found &&
          !progress &&
          (found.writes.length < found.limit ? (
            <p class="faint">
              No {found.writes.length > 0 && "other "}write since tick {formatCount(found.oldest)}.
            </p>
          ) : (
            <Button kind="quiet" onClick={() => setRequest({ limit: Math.min(found.limit * 2, MOST_WRITES) })}>
              Earlier writes
            </Button>
          ))}
      </Dated>
    </>
  );
}
