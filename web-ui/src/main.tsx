// The page's entry point. The shared styles come first, so that a view's own can override them.
import "./styles/tokens.css";
import "./styles/base.css";
import "./widgets/widgets.css";
// The connection opens at once, so that the server works while the rest starts.
import "./state/world.js";
import { render } from "preact";

const nextTask = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

/** In several tasks, so that none is long. */
async function start(): Promise<void> {
  await nextTask();
  await import("./state/preferences.js");
  await nextTask();
  const { App } = await import("./app/App.js");
  const { pressKey } = await import("./app/commands.js");
  const { dropSecondClick, releaseFocus } = await import("./app/pointer.js");
  addEventListener("keydown", pressKey);
  addEventListener("click", dropSecondClick, { capture: true });
  addEventListener("pointerup", releaseFocus);
  await nextTask();
  render(<App />, document.body);
}

void start();
