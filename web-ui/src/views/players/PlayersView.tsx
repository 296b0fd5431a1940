// The Players view: each player's connection, and what its bytes are spent on.
import type { StateOf } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, formatCount, formatDuration, formatPercent, plural } from "../../lib/format.js";
import { sum } from "../../lib/numbers.js";
import { useStream } from "../../state/hooks.js";
import { go, route, toEntity } from "../../state/route.js";
import { types } from "../../state/world.js";
import { Button } from "../../widgets/Button.js";
import { Icon } from "../../widgets/Icon.js";
import { EntityLink, TypeLink } from "../../widgets/Links.js";
import { Empty, Fact, Meter, Section } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import "./players.css";

type Players = StateOf<"players">;
type Player = Players["players"][number];

/** The numeric columns. A click on one sorts by it, greatest first. */
const figures: { label: string; of: (player: Player) => number; format: (value: number) => string }[] = [
  {
    label: "Round trip",
    of: (player) => player.rtt_us * 1e3,
    format: (value) => (value ? formatDuration(value) : "–"),
  },
  { label: "Sent", of: (player) => player.bytes_per_second, format: (value) => `${formatBytes(value)}/s` },
  { label: "In view", of: (player) => player.visible, format: formatCount },
  { label: "Inputs", of: (player) => player.inputs, format: formatCount },
  { label: "Dropped", of: (player) => player.inputs_dropped, format: formatCount },
];

function PlayerDetails({ player, position }: { player: Player; position: Players["position"] }): JSX.Element {
  const shares = Object.entries(player.bytes_by_component).sort((a, b) => b[1] - a[1]);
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
          <Fact label="Frames">
            {formatCount(player.frames)} sent, {formatCount(player.frames_skipped)} skipped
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
          <Fact label="Interest">
            {player.interest ? (
              <Button icon="fit" onClick={show}>
                Show radius {Number(player.interest.radius.toPrecision(4))} in World
              </Button>
            ) : (
              "no radius"
            )}
          </Fact>
        </dl>
      </Section>
      <Section title="Bytes by component" actions={<span class="muted">{formatBytes(total)} in all</span>}>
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

export function PlayersView(): JSX.Element | null {
  const { value: state, error } = useStream("players", { hz: 2 });
  const [sort, setSort] = useState<(typeof figures)[number] | undefined>(undefined);
  if (!state) return error ? <Empty title="No players">{error.message}</Empty> : null;
  if (state.total === 0) return <NoPlayers state={state} />;

  const players = sort ? [...state.players].sort((a, b) => sort.of(b) - sort.of(a)) : state.players;
  const shown = players.find(({ name }) => name === route.player.value) ?? players[0];
  const heading = (
    <>
      <span>Player</span>
      <span>Entity</span>
      {figures.map((figure) => (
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
      <VirtualList
        label="Players"
        items={players}
        keyOf={({ entity }) => entity}
        columns="minmax(0, 2fr) repeat(6, minmax(0, 1fr))"
        heading={heading}
        selected={shown && players.indexOf(shown)}
        onPick={pick}
      >
        {(player) => (
          <div class={`row ${player.connected ? "" : "faint"}`}>
            <span class="clip">
              {player.name}
              {!player.connected && " (away)"}
            </span>
            <EntityLink entity={player.avatar || player.entity} />
            {figures.map(({ label, of, format }) => (
              <span key={label} class={`number ${label === "Dropped" && of(player) > 0 ? "danger" : ""}`}>
                {format(of(player))}
              </span>
            ))}
          </div>
        )}
      </VirtualList>
      {shown && <PlayerDetails player={shown} position={state.position} />}
      <footer class="legend">
        <span class="grow">
          {players.length < state.total && `The first ${formatCount(players.length)} of `}
          {plural(state.total, "player")}, {formatCount(state.connected)} connected
        </span>
        {formatBytes(sum(players, (player) => player.bytes_per_second))}/s in all
      </footer>
    </>
  );
}
