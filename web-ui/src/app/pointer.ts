// What clicks do on every control alike.

const CONTROLS = 'a, button, [type="checkbox"]';

/**
 * The second click of a double click is no wish of its own: it would take a switch back, or hit what the first click
 * moved there. Only a button that is made for repeating gets it.
 */
export function dropSecondClick(event: MouseEvent): void {
  const control = (event.target as Element).closest(CONTROLS);
  if (event.detail < 2 || !control || control.matches("[data-repeats]")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** After a click on a button or a checkbox, Space should pause the world, not press that control again. */
export function releaseFocus(): void {
  // A label hands the focus to its checkbox only after the click.
  setTimeout(() => document.querySelector<HTMLElement>(':is(button, [type="checkbox"]):focus:not(dialog *)')?.blur());
}
