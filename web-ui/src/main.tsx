// The page's entry point. The shared styles come first, so that a view's own can override them.
import "./styles/tokens.css";
import "./styles/base.css";
import "./widgets/widgets.css";
import { render } from "preact";
import { App } from "./app/App.js";
import { pressKey } from "./app/commands.js";
import { dropSecondClick, releaseFocus } from "./app/pointer.js";

addEventListener("keydown", pressKey);
addEventListener("click", dropSecondClick, { capture: true });
addEventListener("pointerup", releaseFocus);
// Apart from loading the modules, so that neither makes a long task.
setTimeout(() => render(<App />, document.body));
