// One component of the selected entity, as a tree of editable fields.

import type { Component, Field, Value } from "@tickwire/client";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatCount, plural } from "../../lib/format.js";
import { formatValue, isNumeric, lengthsOf, type Path, pathText, typeText, valueAt } from "../../lib/values.js";
import { appendElement, removeComponent, removeElement, setValue, switchComponent } from "../../state/edits.js";
import type { EntityDetails } from "../../state/entities.js";
import { attempt } from "../../state/notices.js";
import { route } from "../../state/route.js";
import { stop, stoppedField } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Checkbox } from "../../widgets/Checkbox.js";
import { Icon } from "../../widgets/Icon.js";
import { Link, SystemLink, TypeLink } from "../../widgets/Links.js";
import { ValueEditor } from "./Editors.js";
import { FieldDetails } from "./FieldDetails.js";
import { isWatched, Watch } from "./Watch.js";

/** Arrays and buffers show this many elements at first, and as many more on each request. */
const ELEMENT_STEP = 8;

export interface Subject {
  details: EntityDetails;
  earlier: EntityDetails | undefined;
  locked: boolean;
}

interface NodeProps {
  subject: Subject;
  field: Field;
  path: Path;
}

function lastStepOf(path: Path): string {
  const last = path.at(-1);
  return typeof last === "number" ? `[${last}]` : String(last);
}

function indent(path: Path): JSX.CSSProperties {
  return { "--indent": `${10 * (path.length - 2)}px` };
}

function LeafRow({ subject, field, path }: NodeProps): JSX.Element {
  const { details, earlier, locked } = subject;
  const name = pathText(path);
  const value = valueAt(details.components, path) ?? 0;
  const chosen = route.field.value === name;
  // Once the field has been edited, the stop's `before` is no longer what came before.
  const isStopped = stop.value?.entity === details.entity && stoppedField.value === name;
  const stopped =
    isStopped && formatValue(stop.value?.after, field) === formatValue(value, field) ? stop.value : undefined;
  const before = stopped?.before ?? valueAt(earlier?.components, path) ?? value;
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (chosen) row.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  return (
    <div ref={row} class={`field ${chosen ? "chosen" : ""} ${stopped ? "stopped" : ""}`} data-field={name}>
      <div class="field-row">
        <span class="field-name" style={indent(path)}>
          <Link
            to={{ field: chosen ? undefined : name }}
            title={`${name}: ${typeText(field)}. Click for its last writes.`}
          >
            <span class="clip">{lastStepOf(path)}</span>
            <Icon name="history" />
          </Link>
        </span>
        <ValueEditor
          label={name}
          field={field}
          value={value}
          locked={locked}
          onCommit={(next) => setValue(details.entity, path, next)}
        />
      </div>
      {!Object.is(before, value) && (
        <p class="was">
          was <span class="mono">{formatValue(before, field)}</span>
          {stopped?.system && [" before ", <SystemLink key="author" name={stopped.system} />]}
        </p>
      )}
      {chosen && <FieldDetails entity={details.entity} field={field} path={path} locked={locked} />}
      {isWatched(details.entity, path) && <Watch entity={details.entity} path={path} />}
    </div>
  );
}

function Branch({ path, note, children }: { path: Path; note?: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="field-row">
      <span class="field-name clip" style={indent(path)}>
        {lastStepOf(path)}
      </span>
      <span class="faint clip grow">{note}</span>
      {children}
    </div>
  );
}

/** The first elements, and always the one that the URL names. */
function Elements({
  path,
  count,
  draw,
}: {
  path: Path;
  count: number;
  draw: (index: number) => JSX.Element;
}): JSX.Element {
  const [shown, setShown] = useState(ELEMENT_STEP);
  const prefix = `${pathText(path)}[`;
  const named = route.field.value?.startsWith(prefix) ? Number.parseInt(route.field.value.slice(prefix.length), 10) : 0;
  const indices = Array.from({ length: Math.min(shown, count) }, (_, index) => index);
  return (
    <>
      {(named >= shown && named < count ? [...indices, named] : indices).map(draw)}
      {shown < count && (
        <Button kind="quiet" onClick={() => setShown(shown * 4)}>
          1–{formatCount(shown)} of {formatCount(count)}: show more
        </Button>
      )}
    </>
  );
}

function isExpanded({ details }: Subject, path: Path): boolean {
  return route.field.value === pathText(path) || isWatched(details.entity, path);
}

function isShortNumber(field: Field): boolean {
  return isNumeric(field) && field.size / field.count <= 4;
}

/** A vector takes one row, unless one of its fields has more to show. */
function fitsOneRow(subject: Subject, fields: Field[], path: Path): boolean {
  const plain = (field: Field): boolean =>
    field.name.length === 1 && field.count === 1 && isShortNumber(field) && !isExpanded(subject, [...path, field.name]);
  return fields.length > 1 && fields.length <= 4 && fields.every(plain);
}

function Fields({ subject, fields, path }: { subject: Subject; fields: Field[]; path: Path }): JSX.Element {
  return (
    <div class={fitsOneRow(subject, fields, path) ? "vector" : ""}>
      {fields.map((field) => (
        <FieldNode key={field.name} subject={subject} field={field} path={[...path, field.name]} />
      ))}
    </div>
  );
}

/** An array, or within an array of arrays one of its rows. A row of up to four numbers takes one line. */
function ArrayNode({ subject, field, path, lengths }: NodeProps & { lengths: number[] }): JSX.Element {
  const [length = 0, ...inner] = lengths;
  const draw = (index: number): JSX.Element => (
    <FieldNode key={index} subject={subject} field={field} path={[...path, index]} lengths={inner} />
  );
  const indices = Array.from({ length: Math.min(length, 4) }, (_, index) => index);
  const isShort = inner.length === 0 && length <= 4 && isShortNumber(field);
  const oneLine = isShort && !indices.some((index) => isExpanded(subject, [...path, index]));
  return (
    <div class={oneLine ? "number-row" : ""}>
      <Branch path={path} note={typeof path.at(-1) === "string" ? typeText(field) : undefined} />
      <div>
        <Elements path={path} count={length} draw={draw} />
      </div>
    </div>
  );
}

/** `lengths` are those of the dimensions that `path` has not entered yet. */
function FieldNode({
  subject,
  field,
  path,
  lengths = lengthsOf(field),
}: NodeProps & { lengths?: number[] }): JSX.Element {
  if (lengths.length > 0) return <ArrayNode subject={subject} field={field} path={path} lengths={lengths} />;
  if (!field.fields) return <LeafRow subject={subject} field={field} path={path} />;
  return (
    <div class={fitsOneRow(subject, field.fields, path) ? "named-vector" : ""}>
      <Branch path={path} note={field.type_name} />
      <Fields subject={subject} fields={field.fields} path={path} />
    </div>
  );
}

function Buffer({ subject, type, elements }: { subject: Subject; type: Component; elements: Value[] }): JSX.Element {
  const { entity } = subject.details;
  const element = (index: number): JSX.Element => (
    <div key={index} class={fitsOneRow(subject, type.fields, [type.name, index]) ? "named-vector" : ""}>
      <Branch path={[type.name, index]}>
        <Button
          icon="close"
          title={`Remove element ${index}`}
          disabled={subject.locked}
          onClick={() => attempt(() => removeElement(entity, type.name, index))}
        />
      </Branch>
      <Fields subject={subject} fields={type.fields} path={[type.name, index]} />
    </div>
  );
  return (
    <>
      <Elements path={[type.name]} count={elements.length} draw={element} />
      <div class="field-row">
        <span class="faint grow">{plural(elements.length, "element")}</span>
        <Button
          icon="plus"
          title="Append an element"
          disabled={subject.locked}
          repeats
          onClick={() => attempt(() => appendElement(entity, type.name))}
        />
      </div>
    </>
  );
}

export function ComponentCard({ subject, type }: { subject: Subject; type: Component }): JSX.Element {
  const { name, kind, enableable } = type;
  const { details, locked } = subject;
  const [closed, setClosed] = useState(false);
  const value = details.components[name] ?? {};
  const enabled = !details.disabled.includes(name);
  const author = details.authors[name];
  const open = kind !== "tag" && (!closed || route.field.value?.split(/[.[]/)[0] === name);
  return (
    <section class={`component ${enabled ? "" : "off"}`} aria-label={name}>
      <header class="inline">
        <button
          type="button"
          class="fold"
          aria-label={`Fold ${name}`}
          aria-expanded={open}
          disabled={kind === "tag"}
          onClick={() => setClosed(open)}
        >
          <Icon name={open ? "down" : "right"} />
        </button>
        {enableable && (
          <Checkbox
            label={`${name} is enabled`}
            checked={enabled}
            disabled={locked}
            onToggle={() => attempt(() => switchComponent(details.entity, name, !enabled))}
          />
        )}
        <h3 class="component-name">
          <TypeLink name={name} />
        </h3>
        {kind !== "data" && <span class="faint">{kind}</span>}
        <span
          class="author faint clip grow number"
          title={`Last had write access to it in this chunk, at version ${details.versions[name]}`}
        >
          {author && kind !== "tag" && <SystemLink name={author} />}
        </span>
        <Button
          icon="close"
          title={`Remove ${name}`}
          disabled={locked}
          onClick={() => attempt(() => removeComponent(details.entity, name))}
        />
      </header>
      {open && (
        <div class="fields">
          {Array.isArray(value) ? (
            <Buffer subject={subject} type={type} elements={value} />
          ) : (
            <Fields subject={subject} fields={type.fields} path={[name]} />
          )}
        </div>
      )}
    </section>
  );
}
