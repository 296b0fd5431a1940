// The page's entry point. The shared styles come first, so that a view's own can override them.
import "./styles/tokens.css";
import "./styles/base.css";
import "./widgets/widgets.css";
import { render } from "preact";
import { App } from "./app/App.js";
import { pressKey, releaseFocus } from "./app/commands.js";

addEventListener("keydown", pressKey);
addEventListener("pointerup", releaseFocus);
// Apart from loading the modules, so that neither makes a long task.
setTimeout(() => render(<App />, document.body));
