// The page's entry point.
import "./styles/tokens.css";
import "./styles/base.css";
import "./widgets/widgets.css";
