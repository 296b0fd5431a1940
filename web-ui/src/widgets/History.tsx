// Ways into the history that several views offer.

import type { JSX } from "preact";
import { formatCount } from "../lib/format.js";
import { keptTicks } from "../state/cursor.js";
import { searchHistory } from "../state/search.js";
import type { Happening } from "../state/travel.js";
import { Button } from "./Button.js";
import { SystemLink } from "./Links.js";

export function WhenButton({ query, kind }: { query: string; kind?: "quiet" }): JSX.Element {
  return (
    <Button
      icon="history"
      kind={kind}
      title="When was this first true?"
      disabled={query === "" || !keptTicks.value}
      onClick={() => searchHistory(query)}
    >
      When?
    </Button>
  );
}

/** A tick that takes the cursor to a moment within it. */
export function MomentButton({ tick, onClick }: { tick: number; onClick: () => unknown }): JSX.Element {
  return (
    <button type="button" class="moment" title="Go to this moment" aria-label={`Go to tick ${tick}`} onClick={onClick}>
      {formatCount(tick)}
    </button>
  );
}

export function Author({ author, author_kind }: Pick<Happening, "author" | "author_kind">): JSX.Element {
  return (
    <span class="clip">
      <SystemLink name={author ?? ""} />
      {author_kind === "command" && <span class="faint"> by command</span>}
    </span>
  );
}
