// The moments at which a query came to match, from a search of the history.

import type { JSX } from "preact";
import { formatCount, formatEntities, plural } from "../../lib/format.js";
import { cancelSearch, clearSearch, foundMoments, type Search, search, searchHistory } from "../../state/search.js";
import { goToHappening } from "../../state/travel.js";
import { Button } from "../../widgets/Button.js";
import { Author, MomentButton } from "../../widgets/History.js";
import { EntityLink } from "../../widgets/Links.js";
import { Empty, Meter } from "../../widgets/Parts.js";
import { QueryError } from "../../widgets/QueryInput.js";
import { VirtualList } from "../../widgets/VirtualList.js";

const MOST_LINKS = 6;

type Found = (typeof foundMoments.value)[number];

function visit(query: string, moment: Found): Promise<void> {
  const [entity] = moment.entities;
  return goToHappening(moment, { entity, reason: `${formatEntities(moment.total)} came to match ${query}` });
}

function Answer({ search: { found, last, progress, error } }: { search: Search }): JSX.Element {
  const [first] = found?.moments ?? [];
  if (!found) return <p class="muted">{error ? "No answer" : "Searching the history…"}</p>;
  const range = `ticks ${formatCount(found.from)} to ${formatCount(found.to)}`;
  if (!first) return <strong>Never true in {range}</strong>;
  const count = `${found.more ? "More than " : ""}${plural(found.moments.length, "time")}`;
  return (
    <>
      <strong>
        {first.author === null ? "True already at" : "First true in"} tick {formatCount(first.tick)}
      </strong>
      {!progress && !error && (
        <p class="muted">
          {count} in {range}
          {typeof last?.tick === "number" && `; the last in tick ${formatCount(last.tick)}`}
        </p>
      )}
    </>
  );
}

function MomentRow({ query, moment }: { query: string; moment: Found }): JSX.Element {
  const { tick, author, entities, total } = moment;
  return (
    <div class="row">
      <MomentButton tick={tick} onClick={() => visit(query, moment)} />
      {author === null ? <span class="faint clip">where the history starts</span> : <Author {...moment} />}
      <span class="inline">
        {entities.slice(0, MOST_LINKS).map((entity) => (
          <EntityLink key={entity} entity={entity} />
        ))}
        {total > MOST_LINKS && <span class="faint clip">and {formatCount(total - MOST_LINKS)} more</span>}
      </span>
    </div>
  );
}

export function When(): JSX.Element {
  const shown = search.value;
  if (!shown) {
    return (
      <Empty title="No search in this history">
        <p>Press “When?” beside a query, to find the first moment at which it matched, and each later one.</p>
      </Empty>
    );
  }
  const { query, progress, error } = shown;
  const heading = ["Tick", "After", "Came to match"].map((label) => (
    <span key={label} class={label === "Tick" ? "number" : ""}>
      {label}
    </span>
  ));
  return (
    <div class="panels">
      <div class="drawer-side">
        <code class="clip" title={query}>
          {query}
        </code>
        <Answer search={shown} />
        <div class="inline">
          {progress && <Meter fraction={progress.done / progress.total} />}
          <Button onClick={progress ? cancelSearch : () => searchHistory(query)}>
            {progress ? "Cancel" : "Search again"}
          </Button>
          {!progress && (
            <Button kind="quiet" title="Take the marks off the timeline" onClick={clearSearch}>
              Clear
            </Button>
          )}
        </div>
      </div>
      <div class="stack">
        <QueryError text={query} error={error} />
        <VirtualList
          label="Moments"
          items={foundMoments.value}
          columns="56px minmax(0, 170px) minmax(0, 1fr)"
          heading={heading}
          onPick={(moment) => visit(query, moment)}
        >
          {(moment) => <MomentRow query={query} moment={moment} />}
        </VirtualList>
      </div>
    </div>
  );
}
