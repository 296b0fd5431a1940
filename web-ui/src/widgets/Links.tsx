// Names as links: each selects the thing that it names.

import type { ComponentChildren, JSX } from "preact";
import { formatEntity, formatSentence, parseEntity } from "../lib/format.js";
import { go, hrefFor, type RouteChange, toEntity, toSystem, toType } from "../state/route.js";
import { selectedAccess, systemsByName, types } from "../state/world.js";

interface LinkProps {
  to: RouteChange;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

export function Link({ to, children, ...attributes }: LinkProps): JSX.Element {
  // The rest of the URL may have changed since this was drawn, which matters for opening it in a new tab.
  const refresh = (event: JSX.TargetedEvent<HTMLAnchorElement>): void => {
    event.currentTarget.href = hrefFor(to);
  };
  const follow = (event: JSX.TargetedMouseEvent<HTMLAnchorElement>): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a href={hrefFor(to)} onPointerDown={refresh} onClick={follow} {...attributes}>
      {children}
    </a>
  );
}

export function EntityLink({
  entity,
  name,
  field,
}: {
  entity: number;
  name?: string | null;
  field?: string;
}): JSX.Element {
  return (
    <Link to={toEntity(entity, field)} class="clip" title={formatEntity(entity)}>
      {name || formatEntity(entity)}
    </Link>
  );
}

/** An author that is no system, such as a client, is plain text. */
export function SystemLink({ name }: { name: string }): JSX.Element {
  if (!systemsByName.peek().has(name)) return <span class="clip">{name}</span>;
  return (
    <Link to={toSystem(name)} class="clip" title={name}>
      {name}
    </Link>
  );
}

/** How the selected system uses a type, as a class name. */
export function accessOf(type: string): "write" | "read" | "" {
  const { reads, writes } = selectedAccess.value;
  return writes.includes(type) ? "write" : reads.includes(type) ? "read" : "";
}

export function TypeLink({ name }: { name: string }): JSX.Element {
  const access = accessOf(name);
  return (
    <Link
      to={toType(name)}
      class={`clip ${access}`}
      title={access ? `${name}: the selected system ${access}s it` : name}
    >
      {name}
    </Link>
  );
}

function destinationOf(word: string): RouteChange | undefined {
  if (systemsByName.peek().has(word)) return toSystem(word);
  if (types.peek().has(word)) return toType(word);
  return /^#\d+(v\d+)?$/.test(word) ? toEntity(parseEntity(word)) : undefined;
}

/** A sentence from the server, with the systems, types and entities in it as links. */
export function Sentence({ text: raw, wrap }: { text: string; wrap?: boolean }): JSX.Element {
  const text = formatSentence(raw);
  const words = text.split(/(#?\w+)/).map((word) => {
    const to = destinationOf(word);
    return to ? (
      <Link key={word} to={to} class="named">
        {word}
      </Link>
    ) : (
      word
    );
  });
  return wrap ? (
    <span>{words}</span>
  ) : (
    <span class="clip" title={text}>
      {words}
    </span>
  );
}
