// The Entities view: a query and its rows, or the hierarchy.

import type { ParamsOf } from "@tickwire/client";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { parseCount } from "../../lib/format.js";
import { findBreakpoint, toggleBreakpoint } from "../../state/breakpoints.js";
import { call } from "../../state/calls.js";
import { hasToken, readOnly, serverUrl } from "../../state/connection.js";
import { info } from "../../state/cursor.js";
import { spawn } from "../../state/edits.js";
import { useRequest } from "../../state/hooks.js";
import { attempt, copy } from "../../state/notices.js";
import { go, route, toQuery } from "../../state/route.js";
import { archetypes, inCopy, worldIsEmpty } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { EmptyWorld } from "../../widgets/EmptyWorld.js";
import { WhenButton } from "../../widgets/History.js";
import { QueryError, QueryInput } from "../../widgets/QueryInput.js";
import { asCurl, asTypeScript, type Target } from "./snippets.js";
import { PAGE_SIZE, Table } from "./Table.js";
import { Tree } from "./Tree.js";
import "./entities.css";

/** The request that the URL describes. */
function currentParams(): ParamsOf<"query.run"> & { query: string } {
  const params = { query: route.query.value ?? "", sort: route.sort.value };
  if (route.chunk.value === undefined) return params;
  const select = archetypes.peek().get(Number(route.archetype.value))?.components ?? ["*"];
  const query = params.query || "options(prefabs, disabled_entities, ignore_enabled)";
  return { ...params, query, select, chunk: Number(route.chunk.value) };
}

function Results(): JSX.Element {
  const params = currentParams();
  const offset = Math.max(0, (parseCount(route.row.value ?? "") ?? 1) - 1);
  const goToOffset = (next: number, mode?: "replace"): void => go({ row: next > 0 ? next + 1 : undefined }, mode);
  const load = async () => ({ ...(await call("query.run", { ...params, offset, limit: PAGE_SIZE })), offset });
  const fetched = useRequest(load, [JSON.stringify(params), offset], { everyMs: 300 });
  const { value: page, error } = fetched;
  // The rows of this page may all have gone.
  useEffect(() => {
    if (page?.rows.length === 0 && page.offset > 0) goToOffset(Math.max(0, page.total - PAGE_SIZE), "replace");
  }, [page]);

  const target = (): Target => ({ url: serverUrl, needsToken: hasToken.value, shown: info.peek() });
  const copyCurl = (): Promise<void> =>
    copy(
      `the curl command${inCopy.value ? ", which works while this tick is on screen" : ""}`,
      asCurl(target(), params),
    );
  if (worldIsEmpty.value && !error) return <EmptyWorld />;
  return (
    <>
      <QueryError text={params.query} error={error} />
      {page && (
        <Dated shows={[fetched]}>
          <Table page={page} onOffset={goToOffset}>
            <span class="inline">
              <Button icon="copy" kind="quiet" title="Copy this query as a curl command" onClick={copyCurl}>
                curl
              </Button>
              <Button
                icon="copy"
                kind="quiet"
                title="Copy this query as a program"
                onClick={() => copy("the program", asTypeScript(target(), params))}
              >
                TypeScript
              </Button>
            </span>
          </Table>
        </Dated>
      )}
    </>
  );
}

export function EntitiesView(): JSX.Element {
  const query = route.query.value ?? "";
  const tree = route.tree.value !== undefined;
  const chunk = route.chunk.value;
  const submit = (text: string): void => {
    // A sort outlives a change to the query only if its component is still there.
    const sorted = /\w+/.exec(route.sort.value ?? "")?.[0] ?? "";
    go({ ...toQuery(text), sort: sorted === "name" || text.includes(sorted) ? route.sort.value : undefined });
  };
  return (
    <>
      <div class="toolbar">
        {chunk !== undefined && (
          <Button icon="close" pressed title="Show the rows of every chunk" onClick={() => go({ chunk: undefined })}>
            Chunk {chunk}
          </Button>
        )}
        <QueryInput label="Query" placeholder="Position, !Stunned, Health.hp < 10" value={query} onSubmit={submit} />
        <WhenButton query={query} />
        <Button
          icon="breakpoint"
          title="Stop after the system that makes an entity match"
          pressed={findBreakpoint({ where: query }) !== undefined}
          disabled={readOnly.value || query === ""}
          onClick={() => toggleBreakpoint({ where: query })}
        >
          Break
        </Button>
        <Button pressed={tree} title="Show parents and children" onClick={() => go({ tree: tree ? undefined : 1 })}>
          Tree
        </Button>
        <Button
          icon="plus"
          title="Spawn an entity"
          disabled={readOnly.value}
          onClick={() => attempt(() => spawn({}))}
        />
      </div>
      {tree ? <Tree /> : <Results />}
    </>
  );
}
