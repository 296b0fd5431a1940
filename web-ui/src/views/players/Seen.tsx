// What a player saw at their last input: the entities around them, where that screen had them and where they are.
import type { ResultOf } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatEntity } from "../../lib/format.js";
import { call } from "../../state/calls.js";
import { useRequest } from "../../state/hooks.js";
import { go, toEntity } from "../../state/route.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { Section } from "../../widgets/Parts.js";

type Seen = NonNullable<ResultOf<"players.seen">["seen"]>;
type Point = NonNullable<Seen["center"]>;

/** Close up, the picture holds so many of the nearest. */
const closeUp = 8;
/** From the picture's centre to its edge, in its own units. */
const half = 100;

function Picture({ seen, center, wide }: { seen: Seen; center: Point; wide: boolean }): JSX.Element {
  // A player's own avatar is predicted, so their screen did not have it in the past.
  const others = seen.entities.filter(({ entity }) => entity !== seen.avatar);
  const framed = wide ? others : others.slice(0, closeUp);
  const reach = Math.max(...framed.map(({ seen }) => Math.hypot(seen.x - center.x, seen.y - center.y)), 1e-6);
  const place = ({ x, y }: Point): Point => ({
    x: ((x - center.x) / reach) * (half - 8),
    y: ((center.y - y) / reach) * (half - 8),
  });
  return (
    <svg class="seen" viewBox={`${-half} ${-half} ${2 * half} ${2 * half}`} aria-label="Entities as seen, and now">
      <path class="seen-self" d="M-5 0H5M0 -5V5" />
      {others.map(({ entity, seen, now }) => {
        const [from, to] = [place(seen), now && place(now)];
        return (
          <a key={entity} href={`#entity=${entity}`} onClick={(event) => choose(event, entity)}>
            <title>{`${formatEntity(entity)}${to ? "" : ", gone since"}`}</title>
            {to && <path class="seen-now" d={`M${from.x} ${from.y}L${to.x} ${to.y}`} />}
            {to && <circle class="seen-now" cx={to.x} cy={to.y} r={3} />}
            <circle class="seen-then" cx={from.x} cy={from.y} r={3} />
          </a>
        );
      })}
    </svg>
  );
}

function choose(event: Event, entity: number): void {
  event.preventDefault();
  go(toEntity(entity));
}

export function WhatTheySaw({ player }: { player: number }): JSX.Element {
  const [wide, setWide] = useState(false);
  const fetched = useRequest(() => call("players.seen", { player }), [player], { everyMs: 250 });
  const seen = fetched.value?.seen;
  const zoom = (
    <Button icon="fit" onClick={() => setWide(!wide)}>
      {wide ? "Nearest" : "All"}
    </Button>
  );
  return (
    <Section title="What they saw" actions={zoom}>
      {fetched.error && <p class="danger">{fetched.error.message}</p>}
      {seen && (
        <Dated shows={[fetched]}>
          <p class="muted">
            <span class="seen-key">●</span> tick {seen.seen_tick.toFixed(1)}, {(seen.tick - seen.seen_tick).toFixed(1)}{" "}
            behind; ○ now
          </p>
          {seen.center && <Picture seen={seen} center={seen.center} wide={wide} />}
        </Dated>
      )}
    </Section>
  );
}
