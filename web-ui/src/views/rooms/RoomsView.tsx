// The table of a host's rooms, the most troubled first. A click on one opens its debugger.
import type { Room, Rooms } from "@tickwire/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, formatCount, formatDuration, plural } from "../../lib/format.js";
import { readOnly } from "../../state/connection.js";
import { copy, notify } from "../../state/notices.js";
import { closeRoom, debuggerOf, host, refusal, type Trouble, troubleOf } from "../../state/rooms.js";
import { Button } from "../../widgets/Button.js";
import { Dialog } from "../../widgets/Dialog.js";
import { Icon } from "../../widgets/Icon.js";
import { Empty } from "../../widgets/Parts.js";
import { VirtualList } from "../../widgets/VirtualList.js";
import "./rooms.css";

interface Entry {
  room: Room;
  trouble: Trouble | undefined;
}

interface Figure {
  label: string;
  title: string;
  of: (room: Room) => number;
  format: (value: number, room: Room) => string;
  /** A room that has crashed has it too. */
  lasts?: boolean;
}

/** It is 0 for a room that has not ticked since its last report. */
const formatMs = (milliseconds: number): string => (milliseconds ? formatDuration(milliseconds * 1e6) : "–");

function formatAge(seconds: number): string {
  if (seconds < 100) return `${seconds} s`;
  return seconds < 6000 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

const figures: Figure[] = [
  {
    label: "Players",
    title: "Connected, of its seats",
    of: (room) => room.players,
    format: (players, { seats }) => `${players} / ${seats}`,
  },
  { label: "Tick", title: "The mean of the last second", of: (room) => room.tick_ms, format: formatMs },
  {
    label: "Slowest",
    title: "The slowest tick of the last second",
    of: (room) => room.slowest_tick_ms,
    format: formatMs,
  },
  { label: "Memory", title: "What is its alone", of: (room) => room.memory, format: formatBytes },
  { label: "Age", title: "Since it was started", of: (room) => room.seconds, format: formatAge, lasts: true },
];

const COLUMNS = "minmax(116px, 2fr) minmax(60px, 1fr) 66px 56px 56px 56px 62px 44px minmax(160px, 7fr) 48px";

function labelsOf(room: Room): string[] {
  const flags = (["private", "locked", "draining"] as const).filter((flag) => room[flag]);
  return [...flags, ...Object.entries(room.properties).map(([key, value]) => `${key}=${value}`)];
}

function matches({ room, trouble }: Entry, words: string[]): boolean {
  const text = [room.room, room.kind, room.state, trouble?.text, ...labelsOf(room)].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/** Rooms that tie keep the host's order, the oldest first, so that rows do not move as their figures do. */
function listRooms({ rooms, max_memory }: Rooms, filter: string, sort: Figure | undefined): Entry[] {
  const words = filter.toLowerCase().split(/\s+/);
  const weigh = ({ room, trouble }: Entry): number => (sort ? sort.of(room) : (trouble?.rank ?? 0));
  return rooms
    .map((room) => ({ room, trouble: troubleOf(room, max_memory) }))
    .filter((entry) => matches(entry, words))
    .sort((left, right) => weigh(right) - weigh(left));
}

function openDebugger(room: Room): void {
  if (room.has_debugger) location.assign(debuggerOf(room));
  else notify(`${room.room} left no recording to open`, true);
}

function RoomRow({ entry: { room, trouble }, onClose }: { entry: Entry; onClose: () => void }): JSX.Element {
  const ended = room.state === "crashed";
  const details = [trouble?.text, ...(room.crash?.backtrace ?? []), ...labelsOf(room)].filter(Boolean).join("\n");
  return (
    <div class="row room">
      <a class="mono clip" href={room.has_debugger ? debuggerOf(room) : undefined} title={room.room}>
        {room.room}
      </a>
      <span class="clip">{room.kind}</span>
      <span class="chip room-state" data-state={room.state}>
        {room.state}
      </span>
      {figures.map(({ label, of, format, lasts }) => (
        <span key={label} class="number">
          {ended && !lasts ? "" : format(of(room), room)}
        </span>
      ))}
      <span class="inline room-notes" title={details}>
        {trouble && <span class={`clip ${trouble.grave ? "danger" : "room-warning"}`}>{trouble.text}</span>}
        <span class="clip muted grow">{labelsOf(room).join(" · ")}</span>
      </span>
      <span class="room-actions">
        {!ended && <Button icon="link" title="Copy its play link" onClick={() => copy("the play link", room.play)} />}
        <Button
          icon="close"
          title={ended ? "Take it off the list" : "Close it"}
          disabled={readOnly.value}
          onClick={onClose}
        />
      </span>
    </div>
  );
}

function CloseDialog({ room, onDone }: { room: Room; onDone: () => void }): JSX.Element {
  const close = (): void => {
    onDone();
    void closeRoom(room);
  };
  return (
    <Dialog title={`Close ${room.room}?`} onClose={onDone}>
      <p>
        {room.state === "crashed"
          ? "Its report leaves the list, and its files are deleted."
          : `The match ends for ${plural(room.players, "player")}, and its history and files are deleted.`}
      </p>
      <footer>
        <Button onClick={onDone}>Cancel</Button>
        <Button kind="primary" onClick={close}>
          Close the room
        </Button>
      </footer>
    </Dialog>
  );
}

function Heading({ sort, onSort }: { sort: Figure | undefined; onSort: (by?: Figure) => void }): JSX.Element {
  return (
    <>
      <span>Room</span>
      <span>Kind</span>
      <span>State</span>
      {figures.map((figure) => (
        <button
          key={figure.label}
          type="button"
          class="sort number"
          title={figure.title}
          onClick={() => onSort(sort === figure ? undefined : figure)}
        >
          {figure.label}
          {sort === figure && <Icon name="down" />}
        </button>
      ))}
      <button type="button" class="sort room-notes" onClick={() => onSort()}>
        Trouble and properties
        {!sort && <Icon name="down" />}
      </button>
    </>
  );
}

function NoRooms({ kind }: { kind: string | undefined }): JSX.Element {
  return (
    <Empty title="No rooms yet">
      <p>A room starts when a player asks for a match. To start one yourself:</p>
      <pre>{`tickwire call room.create '${JSON.stringify({ kind })}'`}</pre>
    </Empty>
  );
}

export function RoomsView(): JSX.Element {
  const [filter, setFilter] = useState("");
  const [sort, setSort] = useState<Figure>();
  const [closing, setClosing] = useState<Room>();
  const [picked, setPicked] = useState<string>();
  const listed = host.value;
  if (!listed) return <Empty title={refusal.value ? "This server has no rooms" : "Connecting…"}>{refusal.value}</Empty>;
  if (listed.rooms.length === 0) return <NoRooms kind={listed.kinds[0]} />;

  const entries = listRooms(listed, filter, sort);
  const pick = ({ room }: Entry, byKey: boolean): void => (byKey ? setPicked(room.room) : openDebugger(room));
  const press = (key: string, { room }: Entry): boolean => {
    if (key === "Enter") openDebugger(room);
    return key === "Enter";
  };
  return (
    <main class="stack">
      <div class="toolbar">
        <input
          class="room-filter"
          type="search"
          aria-label="Filter"
          placeholder="Filter by name, kind, state, property or trouble"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        {filter && (
          <span class="muted">
            {formatCount(entries.length)} of {formatCount(listed.rooms.length)}
          </span>
        )}
      </div>
      <VirtualList
        label="Rooms"
        items={entries}
        keyOf={({ room }) => room.room}
        columns={COLUMNS}
        minWidth={812}
        heading={<Heading sort={sort} onSort={setSort} />}
        selected={entries.findIndex(({ room }) => room.room === picked)}
        onPick={pick}
        onKey={press}
      >
        {(entry) => <RoomRow entry={entry} onClose={() => setClosing(entry.room)} />}
      </VirtualList>
      {closing && <CloseDialog room={closing} onDone={() => setClosing(undefined)} />}
    </main>
  );
}
