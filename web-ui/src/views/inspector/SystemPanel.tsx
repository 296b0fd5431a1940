// A system in the Inspector: its queries, its access, and why it runs where and when it does.

import type { System } from "@tickwire/client";
import { Fragment, type JSX } from "preact";
import { formatCount, formatDuration, formatEntities, plural } from "../../lib/format.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { call } from "../../state/calls.js";
import { readOnly } from "../../state/connection.js";
import { stepUpTo, toggleSystem } from "../../state/control.js";
import { useRequest } from "../../state/hooks.js";
import { describeProblem, useWorldProblems } from "../../state/problems.js";
import { toQuery } from "../../state/route.js";
import { nextSystem, systems, systemsLabel } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { WhenButton } from "../../widgets/History.js";
import { Link, Sentence, SystemLink, TypeLink } from "../../widgets/Links.js";
import { Fact, Names, Section } from "../../widgets/Parts.js";

/** Who defeats this system's change filter, and whose filters it defeats. */
function IdleWrites({ name }: { name: string }): JSX.Element {
  const findings = useWorldProblems();
  const problems = (findings.value?.problems ?? []).filter(
    ({ kind, system, affects }) => kind === "idle_write" && (system === name || affects?.includes(name)),
  );
  return (
    <Dated class="stack unlabelled" shows={[findings]}>
      {problems.map((problem) => (
        <p key={`${problem.system} ${problem.component}`} class="callout">
          <Sentence wrap text={describeProblem(problem)} />
        </p>
      ))}
    </Dated>
  );
}

async function explain(name: string) {
  const offset = Math.max(
    0,
    systems.peek().findIndex((system) => system.name === name),
  );
  // The packed stream leaves out the last version.
  const [why, page] = await Promise.all([
    call("system.explain", { system: name }),
    call("system.list", { offset, limit: 1 }),
  ]);
  return { ...why, lastVersion: page.systems.find((system) => system.name === name)?.last_version };
}

function Actions({ system: { name, kind, enabled } }: { system: System }): JSX.Element {
  const disabled = readOnly.value;
  return (
    <div class="wrap">
      {kind !== "group" && (
        <>
          <Button
            icon="stepSystem"
            title="Run up to it, then step it alone and show what it changed"
            disabled={disabled || !enabled}
            onClick={() => stepUpTo(name)}
          >
            Step it
          </Button>
          <Button
            icon="breakpoint"
            pressed={findBreakpoint({ system: name }) !== undefined}
            disabled={disabled}
            onClick={() => toggleBreakpoint({ system: name })}
          >
            Break before
          </Button>
        </>
      )}
      {kind !== "playback" && (
        <Button disabled={disabled} onClick={() => toggleSystem(name)}>
          Switch {enabled ? "off" : "on"}
        </Button>
      )}
    </div>
  );
}

export function SystemPanel({ system }: { system: System }): JSX.Element {
  const { name, kind, group, parallel, every, reads, writes, queries } = system;
  const fetched = useRequest(() => explain(name), [name], { everyMs: 500 });
  const why = fetched.value;
  const filtered = queries.some(({ text }) => text.includes("changed("));
  const typeLink = (type: string): JSX.Element => <TypeLink name={type} />;
  return (
    <Dated shows={[systemsLabel, fetched]}>
      <div class="scroll">
        <div class="section">
          <h2 class="title">{name}</h2>
          <p class="muted">
            {
              { system: parallel ? "A parallel system" : "A system", group: "A group", playback: "A command playback" }[
                kind
              ]
            }
            {group && [" in ", <SystemLink key={group} name={group} />]}
            {every > 1 && `, every ${every} ticks`}
          </p>
          <Actions system={system} />
          {why && !why.ran && (
            <p class="callout">
              <Sentence wrap text={why.reason} />
            </p>
          )}
          {filtered && <IdleWrites name={name} />}
        </div>
        <Section title="Last tick">
          <dl class="facts">
            <Fact label="Time">{formatDuration(system.time_us * 1e3)}</Fact>
            {kind === "system" && (
              <>
                <Fact label="Visited">{formatEntities(system.entities)}</Fact>
                <Fact label="Chunks">
                  {formatCount(system.chunks)} entered, {formatCount(system.chunks_filtered)} filtered out
                </Fact>
              </>
            )}
            {kind !== "group" && (
              <Fact label={kind === "system" ? "Recorded" : "Played"}>{plural(system.commands, "command")}</Fact>
            )}
            <Fact label="Last version">{why?.lastVersion !== undefined && formatCount(why.lastVersion)}</Fact>
          </dl>
        </Section>
        {kind === "system" && (
          <Section title="Access">
            <dl class="facts">
              <Fact label="Writes">
                <Names names={writes} link={typeLink} />
              </Fact>
              <Fact label="Reads">
                <Names names={reads.filter((type) => !writes.includes(type))} link={typeLink} />
              </Fact>
            </dl>
          </Section>
        )}
        {queries.length > 0 && (
          <Section title="Queries">
            {queries.map(({ name: query, text }, at) => (
              <Fragment key={`${query} ${text}`}>
                <div class="query">
                  <Link to={toQuery(text)} class="query-card" title="Run it in Entities">
                    <span class="inline">
                      <span class="clip grow">{query}</span>
                      <span class="muted">{why?.queries[at] && formatEntities(why.queries[at].entities)}</span>
                    </span>
                    <code>{text}</code>
                  </Link>
                  <WhenButton query={text} kind="quiet" />
                </div>
                {why?.queries[at]?.changed_by.map(({ author, component, chunks }) => (
                  <p key={`${author} ${component}`} class="muted">
                    <Sentence
                      wrap
                      text={`Its filter passes ${plural(chunks, "chunk")} in which ${author} stamped ${component}.`}
                    />
                  </p>
                ))}
              </Fragment>
            ))}
            {filtered && nextSystem.value !== name && (
              <p class="faint">
                Its filter is judged on the changes so far. Break before it to see those that it will really get.
              </p>
            )}
          </Section>
        )}
        <Section title="Why it stands here">
          <p>
            <Sentence wrap text={system.order_reason} />
          </p>
        </Section>
      </div>
    </Dated>
  );
}
