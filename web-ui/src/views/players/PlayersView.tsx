// The Players view: each player's connection, and what its bytes are spent on.

import type { StateOf } from "@tickwire/client";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatBytes, formatCount, formatDuration, formatPercent, messageOf, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { useStream } from "../../state/hooks.js";
import { go, route, toEntity } from "../../state/route.js";
import { types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Dated } from "../../widgets/Dated.js";
import { Icon } from "../../widgets/Icon.js";
import { EntityLink, TypeLink } from "../../widgets/Links.js";
import { Empty, Fact, Meter, Section } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import { useGameNames } from "./names.js";
import { WhatTheySaw } from "./Seen.js";
import "./players.css";

type Players = StateOf<"players">;
type Player = Players["players"][number];

interface Figure {
  label: string;
  /** The least that it needs, in pixels. */
  width: number;
  of: (player: Player) => number;
  format: (value: number) => string;
  /** It follows from the world, so the past has it too. The others belong to a connection, and are not recorded. */
  inWorld?: boolean;
}

/** The numeric columns. A click on one sorts by it, greatest first. */
const figures: Figure[] = [
  {
    label: "Round trip",
    width: 56,
    of: (player) => player.rtt_us * 1e3,
    format: (value) => (value ? formatDuration(value) : "–"),
  },
  { label: "Sent", width: 64, of: (player) => player.bytes_per_second, format: (value) => `${formatBytes(value)}/s` },
  { label: "In view", width: 40, of: (player) => player.visible, format: formatCount, inWorld: true },
  { label: "Inputs", width: 46, of: (player) => player.inputs, format: formatCount },
  { label: "Dropped", width: 46, of: (player) => player.inputs_dropped, format: formatCount },
];

function Traffic({ player }: { player: Player }): JSX.Element {
  return (
    <>
      <Fact label="Frames">
        {formatCount(player.frames)} sent, {formatCount(player.frames_skipped)} skipped
        {player.frames_partial > 0 && `, ${formatCount(player.frames_partial)} partial`}
      </Fact>
      <Fact label="Inputs">
        {formatCount(player.inputs_queued)} queued, {formatCount(player.inputs_dropped)} dropped
      </Fact>
      {player.input_error && (
        <Fact label="Last bad input">
          <span class="danger">{player.input_error}</span>
        </Fact>
      )}
      <Fact label="Commands">{formatCount(player.commands)}</Fact>
    </>
  );
}

function PlayerDetails({
  player,
  position,
  past,
}: {
  player: Player;
  position: Players["position"];
  past: boolean;
}): JSX.Element {
  const shares = Object.entries(past ? {} : player.bytes_by_component).sort((a, b) => b[1] - a[1]);
  const total = sum(shares, ([, bytes]) => bytes);
  const show = (): void =>
    go({
      view: "world",
      player: player.name,
      query: undefined,
      ...position,
      ...toEntity(player.avatar || player.entity),
    });
  return (
    <div class="player-details">
      <Section title="Connection">
        <h2 class="title clip">{player.name}</h2>
        <dl class="facts">
          <Fact label="Player entity">
            <EntityLink entity={player.entity} />
          </Fact>
          {past ? <Fact label="Traffic">not recorded</Fact> : <Traffic player={player} />}
          <Fact label="Interest">
            {player.interest ? (
              <Button icon="fit" title="Show it in the World view" onClick={show}>
                Radius {Number(player.interest.radius.toPrecision(4))}
              </Button>
            ) : (
              "no radius"
            )}
          </Fact>
        </dl>
      </Section>
      {player.lag !== null && <WhatTheySaw player={player.entity} />}
      <Section
        title="Bytes by component"
        actions={<span class="muted">{past ? "not recorded" : `${formatBytes(total)} in all`}</span>}
      >
        <div class="shares">
          {shares.map(([name, bytes]) => (
            <div key={name} class="row">
              {types.value.has(name) ? <TypeLink name={name} /> : <span class="muted">{name}</span>}
              <Meter fraction={bytes / total} />
              <span class="number">{formatBytes(bytes)}</span>
              <span class="number faint">{formatPercent(bytes / total)}</span>
            </div>
          ))}
        </div>
      </Section>
    </div>
  );
}

function NoPlayers({ state }: { state: Players }): JSX.Element {
  return state.listening ? (
    <Empty title="Nobody is playing">
      <p>Players connect to {state.url}. For some simulated ones:</p>
      <pre>tickwire bots --url {state.url}</pre>
    </Empty>
  ) : (
    <Empty title="This server has no player port">
      <p>A game that declares its input and replicated components can take players:</p>
      <pre>tickwire serve arena --play-listen 127.0.0.1:7471 --anonymous</pre>
    </Empty>
  );
}

function Roster({
  state,
  names,
  past,
}: {
  state: Players;
  names?: ReadonlyMap<number, string>;
  past: boolean;
}): JSX.Element {
  const [sort, setSort] = useState<Figure | undefined>(undefined);
  const [filter, setFilter] = useState("");
  const gameNameOf = ({ avatar, entity }: Player): string => names?.get(avatar) || names?.get(entity) || "";
  const wanted = filter.trim().toLowerCase();
  const players = state.players.filter((player) =>
    `${player.name}\n${gameNameOf(player)}`.toLowerCase().includes(wanted),
  );
  if (sort) players.sort((a, b) => sort.of(b) - sort.of(a));
  const chosen = route.player.value;
  const shown = state.players.find(({ name }) => name === chosen);
  // The first is chosen in the URL, so that the details stay that player's whoever comes or goes.
  const first = state.players[0]?.name;
  useEffect(() => {
    if (chosen === undefined && first !== undefined) go({ player: first }, "replace");
  }, [chosen, first]);

  const columns = figures.filter(({ inWorld }) => inWorld || !past);
  const heading = (
    <>
      <span>Player</span>
      <span>In the game</span>
      {columns.map((figure) => (
        <button
          key={figure.label}
          type="button"
          class="sort number"
          onClick={() => setSort(sort === figure ? undefined : figure)}
        >
          {figure.label}
          {sort === figure && <Icon name="down" />}
        </button>
      ))}
    </>
  );
  const pick = ({ name, avatar, entity }: Player, byKey: boolean): void =>
    go({ player: name, ...toEntity(avatar || entity) }, byKey ? "replace" : "push");
  return (
    <>
      <div class="toolbar">
        <input
          type="search"
          class="grow"
          aria-label="Filter players"
          placeholder="Filter by name, or by name in the game"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </div>
      <div class="roster" style={{ "--players": state.players.length }}>
        <VirtualList
          label="Players"
          items={players}
          keyOf={({ entity }) => entity}
          columns={`repeat(2, minmax(68px, 2fr)) ${columns.map(({ width }) => `minmax(${width}px, 1fr)`).join(" ")}`}
          minWidth={160 + sum(columns, ({ width }) => width + 8)}
          heading={heading}
          selected={shown ? players.indexOf(shown) : -1}
          onPick={pick}
        >
          {(player) => (
            <div class={`row ${player.connected ? "" : "faint"}`}>
              <span class="clip" title={player.name}>
                {player.name}
                {!player.connected && " (away)"}
              </span>
              <EntityLink entity={player.avatar || player.entity} name={gameNameOf(player)} />
              {columns.map(({ label, of, format }) => (
                <span key={label} class={`number ${label === "Dropped" && of(player) > 0 ? "danger" : ""}`}>
                  {format(of(player))}
                </span>
              ))}
            </div>
          )}
        </VirtualList>
      </div>
      {shown && <PlayerDetails player={shown} position={state.position} past={past} />}
      {chosen !== undefined && !shown && (
        <div class="player-details">
          <Empty title={`${chosen} is not in the world at this moment`} />
        </div>
      )}
      <footer class="legend wrapping">
        <span class="grow">
          {state.players.length < state.total && `The first ${formatCount(state.players.length)} of `}
          {plural(state.total, "player")}, {formatCount(state.connected)} connected
        </span>
        {past
          ? "Round trips, inputs and bytes are not recorded"
          : `${formatBytes(sum(state.players, (player) => player.bytes_per_second))}/s in all`}
      </footer>
    </>
  );
}

export function PlayersView(): JSX.Element | null {
  const fetched = useStream("players", { hz: 2 });
  const names = useGameNames();
  const { value: state, error, of } = fetched;
  if (!state) return error ? <Empty title="No players">{messageOf(error)}</Empty> : null;
  return (
    <Dated shows={[fetched, names]}>
      {state.total === 0 ? (
        <NoPlayers state={state} />
      ) : (
        <Roster state={state} names={names.value} past={Boolean(of?.world)} />
      )}
    </Dated>
  );
}
