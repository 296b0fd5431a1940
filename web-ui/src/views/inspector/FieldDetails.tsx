// Under the chosen field: who last wrote it, and the ways to keep an eye on it.

import type { Field } from "@tickwire/client";
import type { JSX } from "preact";
import { isNumeric, type Path, pathText } from "../../lib/values.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { keptTicks } from "../../state/cursor.js";
import { copy } from "../../state/notices.js";
import { Button } from "../../widgets/Button.js";
import { isWatched, toggleWatch } from "./Watch.js";
import { Writes } from "./Writes.js";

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
        <Writes target={target} />
      ) : (
        <p class="faint">The server keeps no history, so it cannot list past writes.</p>
      )}
    </div>
  );
}
