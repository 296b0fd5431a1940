// How each topic's messages add up to a state. A map in a state is changed in place.
import { unpack } from "./packed.js";
import type { Age, Archetype, Author, Entity, Row, SystemLayout, SystemStats, Version } from "./protocol.js";
import type { DataOf, Topic } from "./signatures.js";

const KEPT_FRAMES = 7200;
const KEPT_EVENTS = 1000;

export type System = SystemLayout & SystemStats;
export type Frame = DataOf<"frames">["frames"][number];
export type WorldEvent = DataOf<"events">["events"][number];

/** The latest heartbeat, with the last 7,200 frames, oldest first. */
export type FramesState = DataOf<"frames">;

/** The last 1,000 events, oldest first, and how many the server has dropped in all. */
export type EventsState = DataOf<"events">;

/** An archetype's chunks, as `cells` cells that cover `span` chunks from index `first`. */
export interface ChunkStrip {
  components: string[];
  chunks: number;
  first: number;
  span: number;
  cells: number;
  ids: Uint32Array;
  counts: Uint32Array;
  orderVersions: Float64Array;
  /** At `component * cells + cell`, as are the authors. */
  versions: Float64Array;
  /** Keys of ChunksState's `authors`. */
  authors: Uint32Array;
  passes: Uint8Array | undefined;
}

export interface ChunksState {
  version: Version;
  /** How many versions the last tick took. */
  tickVersions: number;
  /** Which versions are how many ticks old, youngest first. */
  ages: Age[];
  /** By archetype id. */
  strips: Map<number, ChunkStrip>;
  authors: Map<number, Author>;
}

export interface Plot {
  entities: Float64Array;
  archetypes: Uint32Array;
  /** One for each field that was asked for. */
  columns: Float32Array[];
}

export interface QueryState {
  total: number;
  rows: Map<Entity, Row>;
  /** In place of rows, when the stream was opened with `fields`. */
  plot?: Plot;
}

interface States {
  archetypes: Map<number, Archetype>;
  chunks: ChunksState;
  /** In update order. */
  systems: System[];
  frames: FramesState;
  query: QueryState;
  events: EventsState;
}

/** A topic with no mirror of its own sends its whole state in each message. */
export type StateOf<T extends Topic> = T extends keyof States ? States[T] : DataOf<T>;

function withCounts(archetype: Archetype, entities: number, chunks: number): Archetype {
  const rowBytes = archetype.columns.reduce((total, column) => total + column.size, 0);
  const wasted_rows = (chunks * archetype.capacity - entities) * rowBytes;
  const wasted_padding = chunks * (archetype.chunk_bytes - archetype.capacity * rowBytes);
  const bytes = { bytes_used: entities * rowBytes, bytes_wasted: wasted_rows + wasted_padding };
  return { ...archetype, entities, chunks, wasted_rows, wasted_padding, ...bytes };
}

function mirrorArchetypes(state: States["archetypes"] | undefined, data: DataOf<"archetypes">): States["archetypes"] {
  const archetypes = state ?? new Map<number, Archetype>();
  for (const id of data.remove) archetypes.delete(id);
  for (const archetype of data.upsert) archetypes.set(archetype.id, archetype);
  const counts = unpack(data.counts ?? "", Uint32Array);
  for (let at = 0; at < counts.length; at += 3) {
    const [id = 0, entities = 0, chunks = 0] = counts.subarray(at, at + 3);
    const known = archetypes.get(id);
    if (known) archetypes.set(id, withCounts(known, entities, chunks));
  }
  return archetypes;
}

type SentStrip = DataOf<"chunks">["upsert"][number];

/** A strip's versions and authors, from its two columns or from runs of (length, version, author). */
function stampsOf(sent: SentStrip): Pick<ChunkStrip, "versions" | "authors"> {
  if (sent.runs === undefined) {
    return { versions: unpack(sent.versions ?? "", Float64Array), authors: unpack(sent.authors ?? "", Uint32Array) };
  }
  const runs = unpack(sent.runs, Float64Array);
  const versions = new Float64Array(sent.components.length * sent.cells);
  const authors = new Uint32Array(versions.length);
  for (let at = 0, start = 0; at < runs.length; at += 3) {
    const [length = 0, version = 0, author = 0] = runs.subarray(at, at + 3);
    versions.fill(version, start, start + length);
    authors.fill(author, start, start + length);
    start += length;
  }
  return { versions, authors };
}

function mirrorStrip(known: ChunkStrip | undefined, sent: SentStrip): ChunkStrip {
  const { components, chunks, first, span, cells } = sent;
  // A compact stream leaves these three out while they stay the same.
  const { ids, counts, orderVersions } =
    known && sent.ids === undefined
      ? known
      : {
          ids: unpack(sent.ids ?? "", Uint32Array),
          counts: unpack(sent.counts ?? "", Uint32Array),
          orderVersions: unpack(sent.order_versions ?? "", Float64Array),
        };
  const passes = sent.passes === undefined ? undefined : unpack(sent.passes, Uint8Array);
  return { components, chunks, first, span, cells, ids, counts, orderVersions, passes, ...stampsOf(sent) };
}

function mirrorChunks(state: ChunksState | undefined, data: DataOf<"chunks">): ChunksState {
  const { strips = new Map<number, ChunkStrip>(), authors = new Map<number, Author>() } = state ?? {};
  for (const id of data.remove) strips.delete(id);
  for (const [id, name] of Object.entries(data.authors)) authors.set(Number(id), name);
  for (const sent of data.upsert) strips.set(sent.archetype, mirrorStrip(strips.get(sent.archetype), sent));
  return { version: data.version, tickVersions: data.tick_versions, ages: data.ages, strips, authors };
}

function withStats(systems: System[], stats: NonNullable<DataOf<"systems">["stats"]>): System[] {
  const times = unpack(stats.time_us, Float32Array);
  const entities = unpack(stats.entities, Uint32Array);
  const chunks = unpack(stats.chunks, Uint16Array);
  const filtered = unpack(stats.chunks_filtered, Uint16Array);
  const commands = unpack(stats.commands, Uint16Array);
  return systems.map((system, at) => ({
    ...system,
    time_us: times[at] ?? 0,
    entities: entities[at] ?? 0,
    chunks: chunks[at] ?? 0,
    chunks_filtered: filtered[at] ?? 0,
    commands: commands[at] ?? 0,
  }));
}

function mirrorSystems(state: System[] | undefined, data: DataOf<"systems">): System[] {
  const byId = new Map(state?.map((system) => [system.id, system]));
  for (const id of data.remove) byId.delete(id);
  for (const system of data.upsert) byId.set(system.id, system);
  const systems = data.order?.flatMap((id) => byId.get(id) ?? []) ?? [...byId.values()];
  return data.stats ? withStats(systems, data.stats) : systems;
}

function mirrorFrames(state: FramesState | undefined, data: DataOf<"frames">): FramesState {
  const earlier = state?.epoch === data.epoch ? state.frames : [];
  return { ...data, frames: data.frames.length > 0 ? earlier.concat(data.frames).slice(-KEPT_FRAMES) : earlier };
}

function mirrorQuery(state: QueryState | undefined, data: DataOf<"query">): QueryState {
  const rows = state?.rows ?? new Map<Entity, Row>();
  if ("columns" in data) {
    const plot = {
      entities: unpack(data.entities, Float64Array),
      archetypes: unpack(data.archetypes, Uint32Array),
      columns: data.columns.map((column) => unpack(column, Float32Array)),
    };
    return { total: data.total, rows, plot };
  }
  for (const entity of data.remove) rows.delete(entity);
  for (const row of data.upsert) rows.set(row.entity, row);
  return { total: data.total, rows };
}

function mirrorEvents(state: EventsState | undefined, data: DataOf<"events">): EventsState {
  const events = (state?.events ?? []).concat(data.events).slice(-KEPT_EVENTS);
  return { events, dropped: (state?.dropped ?? 0) + data.dropped };
}

type Mirror<T extends Topic> = (state: StateOf<T> | undefined, data: DataOf<T>) => StateOf<T>;

const mirrors: { [T in Topic]?: Mirror<T> } = {
  archetypes: mirrorArchetypes,
  chunks: mirrorChunks,
  systems: mirrorSystems,
  frames: mirrorFrames,
  query: mirrorQuery,
  events: mirrorEvents,
};

/** The state after one more message; `state` is undefined after a reset. */
export function applyMessage<T extends Topic>(topic: T, state: StateOf<T> | undefined, data: DataOf<T>): StateOf<T> {
  const mirror: Mirror<T> | undefined = mirrors[topic];
  return mirror ? mirror(state, data) : (data as StateOf<T>);
}
