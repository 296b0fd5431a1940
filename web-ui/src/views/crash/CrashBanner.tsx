// The crash that the live world has come back from, or that a recording ends in: what happened, and the ways on.

import type { Crash } from "@tickwire/client";
import type { JSX } from "preact";
import { formatEntity } from "../../lib/format.js";
import { readOnly } from "../../state/connection.js";
import { reloadModule, resumeLive, stepToCrash } from "../../state/control.js";
import { crash, inCopy, nextSystem } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Icon } from "../../widgets/Icon.js";
import { EntityLink, Sentence } from "../../widgets/Links.js";
import { Names } from "../../widgets/Parts.js";
import "./crash.css";

function advise({ reloaded, recorded }: Crash): string {
  if (reloaded) return "The code has been reloaded: resume to go on.";
  if (recorded) return "This is a recording, paused before the crash. Step on or go back to see what led to it.";
  return "The server has come back, paused before the crash. Mend the code and reload, or edit the world.";
}

function NextSteps({ crash: { system, reloaded, recorded } }: { crash: Crash }): JSX.Element {
  const arrived = !inCopy.value && nextSystem.value === system;
  const disabled = readOnly.value;
  return (
    <div class="wrap">
      {system !== null && (
        <Button icon="stepSystem" title="Stop just before it runs" disabled={disabled || arrived} onClick={stepToCrash}>
          {arrived ? "Just before" : "Step to"} {system}
        </Button>
      )}
      {!recorded && (
        <Button title="Load the module again, once it is mended and built" disabled={disabled} onClick={reloadModule}>
          Reload
        </Button>
      )}
      <Button
        icon="play"
        kind={reloaded ? "primary" : "plain"}
        title="Unless the code or the world has been mended, it will crash again"
        disabled={disabled}
        onClick={resumeLive}
      >
        Resume
      </Button>
    </div>
  );
}

export function CrashBanner(): JSX.Element | null {
  const report = crash.value;
  if (!report) return null;
  const { message, backtrace, entities, reloaded } = report;
  const links = new Map(entities.map((entity) => [formatEntity(entity), entity]));
  return (
    <section class={`crash ${reloaded ? "reloaded" : ""}`} role="alert" aria-label="Crash">
      <Icon name={reloaded ? "check" : "warning"} />
      <div class="crash-story">
        <h2>
          <Sentence wrap text={message.replace(/^./, (letter) => letter.toUpperCase())} />
        </h2>
        <p class="muted">{advise(report)}</p>
        <NextSteps crash={report} />
        {entities.length > 0 && (
          <p>
            <span class="muted">In the chunk that was being run: </span>
            <Names most={8} names={[...links.keys()]} link={(id) => <EntityLink entity={links.get(id) ?? 0} />} />
          </p>
        )}
      </div>
      {backtrace.length > 0 && <pre>{backtrace.join("\n")}</pre>}
    </section>
  );
}
