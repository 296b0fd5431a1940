// Editors for one value. They send nothing unless the user changed it, and show a refusal in place.

import type { Field, Value } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { bitsOf, type Flag, flagsOf, flagsText } from "../../lib/flags.js";
import { messageOf } from "../../lib/format.js";
import { formatValue, parseValue } from "../../lib/values.js";
import { labelOf, readAlive } from "../../state/entities.js";
import { useRequest } from "../../state/hooks.js";
import { toEntity } from "../../state/route.js";
import { Checkbox } from "../../widgets/Checkbox.js";
import { Dated } from "../../widgets/Dated.js";
import { Icon } from "../../widgets/Icon.js";
import { Link } from "../../widgets/Links.js";
import { Refusal } from "../../widgets/Parts.js";

/** Runs an edit, keeping the reason if it is refused. Resolves to whether it was made. */
function useRefusal(): [string | undefined, (edit: () => Promise<unknown>) => Promise<boolean>] {
  const [refusal, setRefusal] = useState<string | undefined>(undefined);
  const run = async (edit: () => Promise<unknown>): Promise<boolean> => {
    try {
      await edit();
      setRefusal(undefined);
      return true;
    } catch (error) {
      setRefusal(messageOf(error));
      return false;
    }
  };
  return [refusal, run];
}

interface TextEditorProps {
  label: string;
  text: string;
  locked: boolean;
  placeholder?: string;
  /** The id of a `<datalist>`. Picking from it commits. */
  list?: string;
  onCommit: (text: string) => Promise<unknown>;
}

/** What the box shows in place of the value: held still by the focus, typed by the user, or on its way to the server. */
interface Draft {
  text: string;
  state: "held" | "typed" | "sent";
}

/** Enter commits, and Escape or leaving the box takes the typing back. With the focus, the text holds still. */
export function TextEditor({ label, text, locked, placeholder, list, onCommit }: TextEditorProps): JSX.Element {
  const [draft, setDraft] = useState<Draft | undefined>(undefined);
  const [refusal, run] = useRefusal();

  const discard = (): void => {
    setDraft(undefined);
    void run(async () => {});
  };
  const commit = async (typed: string): Promise<void> => {
    const sent: Draft = { text: typed, state: "sent" };
    setDraft(sent);
    const made = await run(() => onCommit(typed));
    setDraft((last) => (last !== sent ? last : made ? undefined : { text: typed, state: "typed" }));
  };
  const type = (event: JSX.TargetedInputEvent<HTMLInputElement>): void => {
    const typed = event.currentTarget.value;
    setDraft({ text: typed, state: "typed" });
    if (list && (event.inputType ?? "insertReplacementText") === "insertReplacementText") void commit(typed);
  };
  const press = ({ key, currentTarget }: JSX.TargetedKeyboardEvent<HTMLInputElement>): void => {
    if (key === "Enter" && draft?.state === "typed") void commit(currentTarget.value);
    else if (key === "Enter" || key === "Escape") discard();
  };
  return (
    <div class="editor">
      <input
        aria-label={label}
        aria-invalid={refusal !== undefined}
        aria-busy={draft?.state === "sent" || undefined}
        autocomplete="off"
        spellcheck={false}
        readOnly={locked}
        placeholder={placeholder}
        list={list}
        data-untouched={draft?.state !== "typed" || undefined}
        title={text}
        value={draft?.text ?? text}
        onFocus={({ currentTarget }) => {
          setDraft({ text, state: "held" });
          currentTarget.select();
        }}
        onInput={type}
        onKeyDown={press}
        onBlur={discard}
      />
      {draft?.state === "held" && draft.text !== text && <p class="moved-on clip">now {text}</p>}
      <Refusal>{refusal}</Refusal>
    </div>
  );
}

interface ValueEditorProps {
  label: string;
  field: Field;
  value: Value;
  locked: boolean;
  onCommit: (value: Value) => Promise<unknown>;
}

function ChoiceEditor({ label, field, value, locked, onCommit }: ValueEditorProps): JSX.Element {
  const [refusal, run] = useRefusal();
  const names = new Set([...(field.values ?? []).map(({ name }) => name), String(value)]);
  const choose = ({ currentTarget }: JSX.TargetedEvent<HTMLSelectElement>): void => {
    const name = currentTarget.value;
    void run(() => onCommit(name));
  };
  return (
    <div class="editor">
      {field.type === "bool" ? (
        <Checkbox
          label={label}
          checked={value === true}
          disabled={locked}
          onToggle={() => run(() => onCommit(value !== true))}
        />
      ) : (
        <select aria-label={label} value={String(value)} disabled={locked} onChange={choose}>
          {[...names].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <Refusal>{refusal}</Refusal>
    </div>
  );
}

/** A box for each flag, and one for all the bits that have no name, while any is set. */
function FlagsEditor({ label, field, value, locked, onCommit }: ValueEditorProps): JSX.Element {
  const [refusal, run] = useRefusal();
  const current = bitsOf(value, field);
  const named = flagsOf(field);
  const unnamed = named.reduce((rest, { bits }) => rest & ~bits, current);
  const flags = unnamed === 0n ? named : [...named, { name: `0x${unnamed.toString(16)}`, bits: unnamed }];
  const box = ({ name, bits }: Flag): JSX.Element => {
    const checked = (current & bits) === bits;
    const toggle = (): Promise<boolean> =>
      run(() => onCommit(flagsText(checked ? current & ~bits : current | bits, field)));
    return (
      // biome-ignore lint/a11y/noLabelWithoutControl: Checkbox is the control.
      <label key={name}>
        <Checkbox label={`${label} ${name}`} checked={checked} disabled={locked} onToggle={toggle} />
        <span class="clip">{name}</span>
      </label>
    );
  };
  return (
    <div class="editor">
      <div class="flags">{flags.map(box)}</div>
      <Refusal>{refusal}</Refusal>
    </div>
  );
}

function NumberOrTextEditor({
  label,
  field,
  value,
  locked,
  onCommit,
  text,
}: ValueEditorProps & { text?: string }): JSX.Element {
  return (
    <TextEditor
      label={label}
      text={text ?? formatValue(value, field)}
      locked={locked}
      onCommit={async (typed) => onCommit(parseValue(typed, field))}
    />
  );
}

/** Shows the entity's name where it has one, and links to it. */
function EntityEditor(props: ValueEditorProps & { value: number }): JSX.Element {
  const entity = props.value;
  const fetched = useRequest(async () => ({ entity, target: await readAlive(entity) }), [entity], { everyMs: 2000 });
  const known = fetched.value?.entity === entity ? fetched.value : undefined;
  const text = labelOf(known?.target ?? { entity });
  const dead = known && !known.target;
  return (
    <Dated class="reference unlabelled" shows={known ? [fetched] : []}>
      <NumberOrTextEditor {...props} text={text} />
      <Link
        to={toEntity(entity)}
        class="button quiet icon-only"
        title={dead ? `${text} is dead, or never existed` : `Go to ${text}`}
      >
        <Icon name={dead ? "warning" : "right"} />
      </Link>
    </Dated>
  );
}

export function ValueEditor(props: ValueEditorProps): JSX.Element {
  const { field, value } = props;
  if (field.flags) return <FlagsEditor {...props} />;
  if (field.type === "bool" || field.type === "enum") return <ChoiceEditor {...props} />;
  if (field.type === "entity" && typeof value === "number" && value !== 0)
    return <EntityEditor {...props} value={value} />;
  return <NumberOrTextEditor {...props} />;
}
