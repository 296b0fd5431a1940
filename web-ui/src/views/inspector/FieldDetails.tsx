// Under the chosen field: who last wrote it, and the ways to keep an eye on it.
import type { Field, Progress, ResultOf, Write } from "@tickwire/client";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatCount, messageOf } from "../../lib/format.js";
import { formatValue, isNumeric, type Path, pathText } from "../../lib/values.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { client, session } from "../../state/connection.js";
import { goToWrite } from "../../state/control.js";
import { keptTicks, pastWorld } from "../../state/cursor.js";
import { copy } from "../../state/notices.js";
import { Button } from "../../widgets/Button.js";
import { SystemLink } from "../../widgets/Links.js";
import { Meter, Refusal } from "../../widgets/Parts.js";
import { isWatched, toggleWatch } from "./Watch.js";

const FIRST_WRITES = 10;

interface Target {
  entity: number;
  component: string;
  field?: string;
}

interface Search {
  result?: ResultOf<"history.blame">;
  progress?: Progress;
  error?: string;
  cancel?: () => void;
}

/** Searches back from where the cursor is at the time of asking. The list stays put while the cursor visits it. */
function useBlame(target: Target, request: { limit: number }): Search {
  const [search, setSearch] = useState<Search>({});
  useEffect(() => {
    const controller = new AbortController();
    let active = true;
    const update = (change: Search): void => setSearch((last) => (active ? { ...last, ...change } : last));
    update({ error: undefined, progress: { done: 0, total: 1 }, cancel: () => controller.abort() });
    client
      .call(
        "history.blame",
        { ...target, ...request, world: pastWorld.peek() },
        { signal: controller.signal, onProgress: (progress) => update({ progress }) },
      )
      .then((result) => update({ result, progress: undefined }))
      .catch((error) => update({ error: messageOf(error), progress: undefined }));
    return () => {
      active = false;
      controller.abort();
    };
  }, [JSON.stringify(target), request, session.value]);
  return search;
}

function WriteRow({ write, target, field }: { write: Write; target: Target; field: Field }): JSX.Element {
  const change = `${formatValue(write.before, field)} → ${formatValue(write.after, field)}`;
  return (
    <li>
      <button
        type="button"
        class="moment"
        title="Go to this moment"
        aria-label={`Go to tick ${write.tick}`}
        onClick={() => goToWrite(write, target)}
      >
        {formatCount(write.tick)}
      </button>
      <span class="clip">
        <SystemLink name={write.author} />
        {write.author_kind === "command" && <span class="faint"> by command</span>}
      </span>
      <span class="mono">{change}</span>
    </li>
  );
}

function Writes({ target, field }: { target: Target; field: Field }): JSX.Element {
  const [request, setRequest] = useState({ limit: FIRST_WRITES });
  const { result, progress, error, cancel } = useBlame(target, request);
  return (
    <>
      <div class="inline">
        <h4 class="caption">Last writes</h4>
        {progress ? <Meter fraction={progress.done / progress.total} /> : <span class="grow" />}
        <Button kind="quiet" onClick={() => (progress ? cancel?.() : setRequest({ ...request }))}>
          {progress ? "Cancel" : "Refresh"}
        </Button>
      </div>
      <Refusal>{error}</Refusal>
      <ol class="writes" aria-label="Last writes">
        {result?.writes.map((write, at) => (
          <WriteRow key={`${write.tick} ${at}`} write={write} target={target} field={field} />
        ))}
      </ol>
      {result &&
        !progress &&
        (result.writes.length < request.limit ? (
          <p class="faint">
            No {result.writes.length > 0 && "other "}write since tick {formatCount(result.oldest)}, where the history
            starts.
          </p>
        ) : (
          <Button kind="quiet" onClick={() => setRequest({ limit: request.limit * 2 })}>
            Earlier writes
          </Button>
        ))}
    </>
  );
}

interface FieldDetailsProps {
  entity: number;
  field: Field;
  path: Path;
  locked: boolean;
}

export function FieldDetails({ entity, field, path, locked }: FieldDetailsProps): JSX.Element {
  // A buffer's elements come and go, so it is watched as a whole.
  const inBuffer = typeof path[1] === "number";
  const target = { entity, component: String(path[0]), field: inBuffer ? undefined : pathText(path.slice(1)) };
  return (
    <div class="field-details">
      <div class="wrap">
        <Button
          icon="plot"
          pressed={isWatched(entity, path)}
          disabled={!isNumeric(field) && field.type !== "bool"}
          onClick={() => toggleWatch(entity, path)}
        >
          Watch
        </Button>
        <Button
          icon="breakpoint"
          pressed={findBreakpoint(target) !== undefined}
          disabled={locked}
          onClick={() => toggleBreakpoint(target)}
        >
          Break on change
        </Button>
        <Button icon="link" title="Copy a link to this field" onClick={() => copy("the link", location.href)} />
      </div>
      {keptTicks.value ? (
        <Writes target={target} field={field} />
      ) : (
        <p class="faint">The server keeps no history, so it cannot list past writes.</p>
      )}
    </div>
  );
}
