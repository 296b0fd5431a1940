// A button with an icon, a label or both.
import type { ComponentChildren, JSX } from "preact";
import { Icon, type IconName } from "./Icon.js";

interface ButtonProps {
  icon?: IconName;
  /** The tooltip, and the name of a button that shows only an icon. */
  title?: string;
  kind?: "plain" | "quiet" | "primary";
  pressed?: boolean;
  disabled?: boolean;
  /** A double click presses it twice. */
  repeats?: boolean;
  /** Without one, the button submits its form. */
  onClick?: () => unknown;
  children?: ComponentChildren;
}

export function Button(props: ButtonProps): JSX.Element {
  const { icon, title, kind, pressed, disabled, repeats, onClick, children } = props;
  const click = (event: JSX.TargetedMouseEvent<HTMLButtonElement>): void => {
    if (!onClick) return;
    event.stopPropagation();
    onClick();
  };
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${kind ?? (children ? "plain" : "quiet")} ${children ? "" : "icon-only"}`}
      title={title}
      aria-label={children ? undefined : title}
      aria-pressed={pressed}
      disabled={disabled}
      data-repeats={repeats}
      onClick={click}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
