// The palette: finds a command, system, type, entity or tick by its name.

import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { rank } from "../../lib/completion.js";
import { formatCount, formatEntity, parseEntity, parseTick } from "../../lib/format.js";
import { HIDDEN_TOO, queryForText, textFields } from "../../lib/queries.js";
import { pathText, valueAt } from "../../lib/values.js";
import { call } from "../../state/calls.js";
import { keptTicks, seek } from "../../state/cursor.js";
import { labelOf } from "../../state/entities.js";
import { useRequest } from "../../state/hooks.js";
import { closeOverlay } from "../../state/overlay.js";
import { go, toEntity, toQuery, toSystem, toType } from "../../state/route.js";
import { tombstones } from "../../state/tombstones.js";
import { systems, types } from "../../state/world.js";
import { Dialog } from "../../widgets/Dialog.js";
import { MenuItem } from "../../widgets/QueryInput.js";

const MOST_RESULTS = 40;

interface Choice {
  label: string;
  kind?: string;
  /** The key that does the same. */
  key?: string;
  run: () => unknown;
  available?: () => boolean;
}

/** Entities by the names that the game gives them, such as a pilot's. */
async function findInFields(text: string): Promise<Choice[]> {
  const fields = textFields(types.peek().values());
  if (fields.length === 0) return [];
  const select = [...new Set(fields.map(([component]) => String(component)))];
  const { rows } = await call("query.run", { query: queryForText(fields, text), select, limit: 12 });
  return rows.flatMap((row) =>
    fields
      .filter((path) => valueAt(row.components, path) !== undefined)
      .map((path) => ({
        label: String(valueAt(row.components, path)),
        kind: `${pathText(path)} of ${labelOf(row)}`,
        run: () => go(toEntity(row.entity)),
      })),
  );
}

/** The entity with exactly that name may not be among the first that contain it, so both are asked for. */
async function findEntities(text: string): Promise<Choice[]> {
  if (text === "") return [];
  const search = (operator: string) =>
    call("query.run", {
      query: `name ${operator} ${JSON.stringify(text)}, ${HIDDEN_TOO}`,
      select: [],
      limit: 12,
    });
  const [pages, inFields] = await Promise.all([
    Promise.allSettled([search("=="), search("~")]),
    findInFields(text).catch(() => []),
  ]);
  const rows = pages.flatMap((page) => (page.status === "fulfilled" ? page.value.rows : []));
  const names = new Map(rows.map(({ entity, name }) => [entity, name ?? ""]));
  const named = [...names].map(([entity, label]) => ({ label, kind: "entity", run: () => go(toEntity(entity)) }));
  return [...named, ...inFields];
}

/** What the text itself may be: a tick, an entity's id, a query. */
function readings(text: string): Choice[] {
  const tick = parseTick(text);
  const entity = parseEntity(text);
  const choices = [
    tick !== undefined &&
      tick < 2 ** 32 &&
      keptTicks.value && { label: `Go to tick ${formatCount(tick)}`, run: () => seek(tick) },
    typeof entity === "number" &&
      entity >= 2 ** 32 && { label: formatEntity(entity), kind: "entity", run: () => go(toEntity(entity)) },
    text && { label: `Run the query ${text}`, run: () => go(toQuery(text)) },
  ];
  return choices.filter((choice) => typeof choice === "object");
}

function choicesFor(text: string, commands: readonly Choice[], entities: Choice[]): Choice[] {
  const named = [
    ...systems.peek().map(({ name, kind }) => ({ label: name, kind, run: () => go(toSystem(name)) })),
    ...[...types.peek().keys()].map((name) => ({ label: name, kind: "type", run: () => go(toType(name)) })),
    ...entities,
    ...tombstones.peek().map(({ details }) => ({
      label: labelOf(details),
      kind: `destroyed ${formatEntity(details.entity)}`,
      run: () => go(toEntity(details.entity)),
    })),
  ];
  const usable = commands.filter(({ available }) => available?.() ?? true);
  const found = text === "" ? usable : rank([...named, ...usable], text, ({ label }) => label);
  // An entity called "player" is more likely what "player" means than a type called "Player".
  found.sort((a, b) => Number(b.label === text) - Number(a.label === text));
  return [...found.slice(0, MOST_RESULTS), ...readings(text)];
}

export function Palette({ commands }: { commands: readonly Choice[] }): JSX.Element {
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const [entered, setEntered] = useState(false);
  const list = useRef<HTMLDivElement>(null);
  const { value: found } = useRequest(async () => ({ text, entities: await findEntities(text) }), [text, types.value], {
    everyMs: Infinity,
  });
  const choices = choicesFor(text, commands, found?.entities ?? []);
  const pick = (choice: Choice | undefined): void => {
    closeOverlay();
    choice?.run();
  };

  // Enter waits for the server's entities, so that fast typing picks what slow typing would. It does not wait long.
  const answered = text === "" || found?.text === text;
  useEffect(() => {
    if (!entered) return;
    const timer = setTimeout(() => pick(choices[chosen]), answered ? 0 : 2000);
    return () => clearTimeout(timer);
  }, [entered, answered]);
  useEffect(() => list.current?.children[chosen]?.scrollIntoView({ block: "nearest" }), [chosen]);

  const press = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step !== undefined) setChosen((chosen + step + choices.length) % choices.length);
    else if (event.key === "Enter") setEntered(true);
    else return;
    event.preventDefault();
  };
  const type = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement>): void => {
    setText(currentTarget.value.trim());
    setChosen(0);
  };
  return (
    <Dialog title="Find anything" bare onClose={closeOverlay}>
      <div class="palette">
        <input
          role="combobox"
          aria-label="Find"
          aria-expanded
          aria-controls="palette-choices"
          autocomplete="off"
          spellcheck={false}
          placeholder="An entity, system, type, tick, query or command"
          onInput={type}
          onKeyDown={press}
        />
        <div ref={list} id="palette-choices" role="listbox" aria-label="Found">
          {choices.map((choice, index) => (
            <MenuItem
              key={`${choice.kind}  ${choice.label}`}
              text={choice.label}
              detail={choice.key ? <kbd>{choice.key}</kbd> : choice.kind}
              chosen={index === chosen}
              onPick={() => pick(choice)}
            />
          ))}
        </div>
      </div>
    </Dialog>
  );
}
