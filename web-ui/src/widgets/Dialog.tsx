// A modal dialog. The browser traps the focus in it, and gives it back afterwards.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./Button.js";

interface DialogProps {
  title: string;
  /** Leaves out the heading and the padding. */
  bare?: boolean;
  /** Without one, the dialog cannot be dismissed. */
  onClose?: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, bare, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector("input")?.focus();
    return () => element?.close();
  }, []);
  const cancel = (event: Event): void => {
    event.preventDefault();
    onClose?.();
  };
  // A browser closes a dialog at the second Esc, whatever the page says.
  const reopen = (): void => {
    if (dialog.current?.isConnected && !dialog.current.open) dialog.current.showModal();
  };
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onCancel={cancel}
      onClose={reopen}
      onPointerDown={(event) => event.target === dialog.current && onClose?.()}
    >
      <div class={bare ? "" : "dialog-body"}>
        {!bare && (
          <header class="inline">
            <h2 class="grow">{title}</h2>
            {onClose && <Button icon="close" title="Close" onClick={onClose} />}
          </header>
        )}
        {children}
      </div>
    </dialog>
  );
}
