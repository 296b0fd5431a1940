// Asks for the server's token.
import type { JSX } from "preact";
import { hasToken, signIn, status } from "../../state/connection.js";
import { closeOverlay } from "../../state/overlay.js";
import { Button } from "../../widgets/Button.js";
import { Dialog } from "../../widgets/Dialog.js";
import { Refusal } from "../../widgets/Parts.js";

export function TokenDialog(): JSX.Element {
  const denied = status.value === "denied";
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    closeOverlay();
    signIn(String(new FormData(event.currentTarget).get("token")).trim());
  };
  return (
    <Dialog
      title={denied ? "This server needs a token" : "Use another token"}
      onClose={denied ? undefined : closeOverlay}
    >
      <form onSubmit={submit}>
        <p class="muted">
          It is the one in the server's <code>TICKWIRE_TOKEN</code> or token file, or the one that it printed when it
          started. This tab keeps it until it closes.
        </p>
        <input name="token" type="password" aria-label="Token" placeholder="Token" autocomplete="off" required />
        <Refusal>{denied && hasToken.value ? "The server refused that token." : undefined}</Refusal>
        <footer>
          <Button kind="primary">Connect</Button>
        </footer>
      </form>
    </Dialog>
  );
}
