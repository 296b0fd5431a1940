// The Services view: the live world's calls to HTTP services, with their time, status and retries.
import { computed } from "@preact/signals";
import type { ResultOf } from "@tickwire/client";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { formatClock, formatCount, formatDuration, messageOf, plural } from "../../lib/format.js";
import { client } from "../../state/connection.js";
import { info } from "../../state/cursor.js";
import { isDisconnection } from "../../state/hooks.js";
import { type Fetched, sameHistory } from "../../state/moment.js";
import { inCopy } from "../../state/world.js";
import { Dated } from "../../widgets/Dated.js";
import { EntityLink } from "../../widgets/Links.js";
import { Empty, Fact, Section } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import "./services.css";

type Listing = ResultOf<"service.list">;
type Service = Listing["services"][number];
type Call = Listing["calls"][number];

const PERIOD_MS = 500;

/** Calls go on while the world is paused, so this asks by the clock and not by the world's moment. */
function useListing(): Fetched<Listing> {
  const [state, setState] = useState<Fetched<Listing>>({});
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let stopped = false;
    const ask = async (): Promise<void> => {
      try {
        if (!document.hidden) setState({ of: info.peek(), value: await client.call("service.list") });
      } catch (error) {
        if (!isDisconnection(error)) setState({ error: error as Error });
      }
      if (!stopped) timer = setTimeout(ask, PERIOD_MS);
    };
    void ask();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, []);
  return state;
}

const hasFailed = ({ outcome, state }: Call): boolean => state !== "cancelled" && outcome !== null && outcome !== "ok";
const retriesOf = ({ attempts }: Call): number => Math.max(0, attempts - 1);

function statusOf({ state, outcome, status }: Call): string {
  const result = outcome === "ok" || outcome === "refused" ? `${status}` : outcome?.replace("_", " ");
  if (state === "answered" || state === "returned") return result ?? state;
  return state === "sending" && result ? `${result}, retrying` : state;
}

function ServiceLine({ service }: { service: Service }): JSX.Element {
  const { name, url, declared, calls, failures, open, outbox } = service;
  return (
    <div class="service">
      <strong>{name}</strong>
      <span class="muted clip grow">{url ?? `not given: start the server with --service ${name}=URL`}</span>
      {!declared && <span class="danger">the game does not declare it</span>}
      {url !== null && (
        <span>
          {plural(calls, "call")}, <span class={failures ? "danger" : ""}>{formatCount(failures)} failed</span>,{" "}
          {formatCount(open)} open, {formatCount(outbox)} in the outbox
        </span>
      )}
    </div>
  );
}

function CallDetails({ shown }: { shown: Call }): JSX.Element {
  return (
    <div class="call-details">
      <Section title={`Call ${shown.id}`}>
        <dl class="facts">
          <Fact label="Request">
            {shown.method} {shown.path}
          </Fact>
          <Fact label="Began">
            {formatClock(shown.time)}, after tick {formatCount(shown.tick)}
          </Fact>
          {shown.target !== 0 && (
            <Fact label="Target">
              <EntityLink entity={shown.target} />
            </Fact>
          )}
          {shown.key && <Fact label="Idempotency key">{shown.key}</Fact>}
          {shown.message && (
            <Fact label="Failure">
              <span class="danger">{shown.message}</span>
            </Fact>
          )}
        </dl>
      </Section>
    </div>
  );
}

const heading = (
  <>
    <span class="number">Tick</span>
    <span>Service</span>
    <span>Request</span>
    <span>Status</span>
    <span class="number">Retries</span>
    <span class="number">Time</span>
  </>
);

export function ServicesView(): JSX.Element | null {
  const { value: listing, error, of } = useListing();
  // The calls belong to no tick, so they hold for as long as their history does.
  const label = useMemo(
    () => computed(() => ({ value: listing, of: sameHistory(of, info.value) ? info.value : of })),
    [listing, of],
  );
  const [chosen, choose] = useState<number | undefined>(undefined);
  if (!listing) return error ? <Empty title="No services">{messageOf(error)}</Empty> : null;
  if (listing.services.length === 0) {
    return (
      <Empty title="This game calls no service">
        <p>A game declares one in its setup, and the server says where it is:</p>
        <pre>{'tw_service_declare(world, "backend");\ntickwire serve game.so --service backend=URL'}</pre>
      </Empty>
    );
  }
  const { services, calls } = listing;
  const shown = calls.find(({ id }) => id === chosen);
  return (
    <Dated shows={[label]}>
      {inCopy.value && (
        <p class="callout">These are the live world's calls, as they are now. The past never calls out.</p>
      )}
      <div class="services">
        {services.map((service) => (
          <ServiceLine key={service.name} service={service} />
        ))}
      </div>
      <VirtualList
        label="Calls"
        items={calls}
        keyOf={({ id }) => id}
        columns="48px minmax(54px, 1fr) minmax(90px, 5fr) minmax(82px, 2fr) 40px 52px"
        minWidth={422}
        heading={heading}
        selected={shown ? calls.indexOf(shown) : -1}
        onPick={({ id }) => choose(id)}
      >
        {(each) => (
          <div class={`row ${each.state === "cancelled" ? "faint" : ""}`}>
            <span class="number">{formatCount(each.tick)}</span>
            <span class="clip">{each.service}</span>
            <span class="clip" title={each.path}>
              {each.method} {each.path}
              {each.durable && <span class="faint"> durable</span>}
            </span>
            <span class={`clip ${hasFailed(each) ? "danger" : ""}`} title={each.message ?? undefined}>
              {statusOf(each)}
            </span>
            <span class="number">{retriesOf(each) || "–"}</span>
            <span class="number">{formatDuration(each.duration_us * 1e3)}</span>
          </div>
        )}
      </VirtualList>
      {shown && <CallDetails shown={shown} />}
      <footer class="legend wrapping">
        <span class="grow">Open calls first, then the last 200 that ended</span>
      </footer>
    </Dated>
  );
}
