// The entry point of a host's page. It is a bundle of its own, since the debugger's state asks for a world as it loads.
import "./styles/tokens.css";
import "./styles/base.css";
import "./widgets/widgets.css";
import { render } from "preact";
import { HostApp } from "./app/HostApp.js";

render(<HostApp />, document.body);
