// A box for query text, with completion, that points at the column of a mistake.

import { TickwireError } from "@tickwire/client";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { complete } from "../lib/completion.js";
import { messageOf } from "../lib/format.js";
import { types } from "../state/world.js";

interface QueryInputProps {
  label: string;
  placeholder: string;
  value: string;
  onSubmit: (text: string) => void;
  /** Opens the suggestions above the box. */
  upward?: boolean;
  disabled?: boolean;
  /** When this changes, the box goes back to `value`, and keeps the focus. */
  round?: number;
}

export function QueryInput(props: QueryInputProps): JSX.Element {
  const { label, placeholder, value, onSubmit, upward, disabled, round } = props;
  const input = useRef<HTMLInputElement>(null);
  const listId = useId();
  const [draft, setDraft] = useState(value);
  const [caret, setCaret] = useState<number | undefined>(undefined);
  const [chosen, setChosen] = useState(-1);
  useLayoutEffect(() => setDraft(value), [value, round]);
  const { start, suggestions } = complete(draft, caret ?? 0, types.value);

  const edit = (text: string, at: number | undefined): void => {
    setDraft(text);
    setCaret(at);
    setChosen(-1);
  };
  const accept = (text: string): void => {
    input.current?.setRangeText(text, start, caret ?? start, "end");
    edit(input.current?.value ?? "", undefined);
  };
  const press = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const picked = suggestions[event.key === "Tab" ? Math.max(chosen, 0) : chosen];
    if (step !== undefined && suggestions.length > 0) {
      setChosen((Math.max(chosen, step < 0 ? 0 : -1) + step + suggestions.length) % suggestions.length);
    } else if (picked && (event.key === "Tab" || event.key === "Enter")) accept(picked.text);
    else if (event.key === "Enter") {
      setCaret(undefined);
      onSubmit(input.current?.value.trim() ?? "");
    } else if (event.key === "Escape" && suggestions.length > 0) setCaret(undefined);
    else return;
    event.preventDefault();
  };

  return (
    <div class="query-input">
      <input
        ref={input}
        class="mono"
        role="combobox"
        aria-label={label}
        aria-controls={listId}
        aria-expanded={suggestions.length > 0}
        autocomplete="off"
        spellcheck={false}
        placeholder={placeholder}
        disabled={disabled}
        value={draft}
        onInput={({ currentTarget }) => edit(currentTarget.value, currentTarget.selectionStart ?? undefined)}
        onBlur={() => setCaret(undefined)}
        onKeyDown={press}
      />
      {suggestions.length > 0 && (
        <div id={listId} class={`menu ${upward ? "upward" : ""}`} role="listbox" aria-label="Completions">
          {suggestions.map(({ text, detail }, index) => (
            <MenuItem key={text} text={text} detail={detail} chosen={index === chosen} onPick={() => accept(text)} />
          ))}
        </div>
      )}
    </div>
  );
}

interface MenuItemProps {
  text: string;
  detail: ComponentChildren;
  chosen: boolean;
  onPick: () => void;
}

/** A choice under a text box, which keeps the focus. */
export function MenuItem({ text, detail, chosen, onPick }: MenuItemProps): JSX.Element {
  const pick = (event: MouseEvent): void => {
    event.preventDefault();
    onPick();
  };
  return (
    <div class="menu-item" role="option" tabIndex={-1} aria-selected={chosen} onMouseDown={pick}>
      <span class="clip grow">{text}</span>
      <span class="faint">{detail}</span>
    </div>
  );
}

export function QueryError({ text, error }: { text: string; error: Error | undefined }): JSX.Element | null {
  if (!error) return null;
  const column = error instanceof TickwireError ? error.data.column : undefined;
  const letters = [...text];
  return (
    <div class="query-error refusal" role="alert">
      {column !== undefined && (
        <code>
          {letters.slice(0, column - 1).join("")}
          <mark>{letters[column - 1] ?? " "}</mark>
          {letters.slice(column).join("")}
        </code>
      )}
      <span>
        {column !== undefined && !/column/i.test(error.message) && `Column ${column}: `}
        {messageOf(error)}
      </span>
    </div>
  );
}
