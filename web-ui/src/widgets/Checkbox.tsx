// A checkbox for something that the server decides. It changes when the server says so, and not at the click.
import type { JSX } from "preact";

interface CheckboxProps {
  id?: string;
  /** Leave it out if a `<label>` names it. */
  label?: string;
  title?: string;
  tabIndex?: number;
  checked: boolean;
  disabled: boolean;
  onToggle: () => unknown;
}

export function Checkbox({ label, onToggle, ...attributes }: CheckboxProps): JSX.Element {
  const click = (event: MouseEvent): void => {
    event.preventDefault();
    onToggle();
  };
  return <input type="checkbox" aria-label={label} onClick={click} {...attributes} />;
}
