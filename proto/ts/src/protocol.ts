// The inspection protocol's types, generated from the server's method table. Do not edit: see proto/tools/generate.mjs.

/** A little-endian column: bytes in MessagePack, base64 in JSON. */
export type Packed = Uint8Array | string;

/** An entity's id; 0 is null. */
export type Entity = number;

/** An entity's id or its name. */
export type EntityRef = number | string;

/** A count of the world's writes. */
export type Version = number;

/** Who wrote: a system's name, `client 3`, `player bob`, `service backend` or `host`. */
export type Author = string;

/** A component or a field. An enum is its name. An integer beyond 2^53 - 1 is a decimal string, and in JSON so are `NaN`, `Infinity` and `-Infinity`. */
export type Value = boolean | number | string | Value[] | { [name: string]: Value };

/** By name: a map of fields, `{}` for a tag, or an array of maps for a buffer. */
export type Components = { [name: string]: Value };

/** Which part of a list to return. */
export interface Page {
  /** At most this many items; 1,000 by default. A very large page ends earlier. */
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string | null;
  /** Items to pass over first. */
  offset?: number;
}

/** What every list says of itself. */
export interface Paged {
  /** The items on all pages. */
  total: number;
  /** The cursor of the next page; null at the end. */
  next: string | null;
}

/** Where a world stands. */
export interface WorldInfo {
  /** The module's. */
  name: string;
  protocol: number;
  /** Rises when the live world is replaced by a reload or from the past. */
  epoch: number;
  /** 0 for the live world. */
  world: number;
  /** A past world is as it was recorded; or edited or run beyond the record; or its replay has diverged. */
  standing: "live" | "recorded" | "departed" | "diverged";
  /** Ticks completed. */
  tick: number;
  version: Version;
  /** By clients, since the last tick. Some take no version, such as `system.enable`. */
  edits: number;
  hz: number;
  /** From frame.speed. */
  speed: number;
  paused: boolean;
  /** Null between ticks. */
  next_system: string | null;
  /** The last one that was stepped in the tick under way. */
  last_system: string | null;
  entities: number;
  archetypes: number;
  chunks: number;
  systems: number;
  /** Rises when one is defined. */
  types: number;
  /** In bytes. */
  memory: number;
  workers: number;
  /** The breakpoint that paused it, until it next runs. */
  stopped: Stop | null;
  /** The crash that the world stands before, until that tick has been run to its end. */
  crash: Crash | null;
}

/** Entities and types that can be loaded into a world. */
export interface Scene {
  format?: "tickwire.scene";
  /** Of the format: 1. */
  version: number;
  /** It is a whole world, so `--scene` loads it in place of the module's `populate`. */
  complete?: boolean;
  types?: Definition[];
  entities?: SceneEntity[];
  /** References to unnamed entities outside the export, which became null. */
  lost_references?: number;
}

/** One entity of a scene, or several alike. */
export interface SceneEntity {
  /** What entity fields in this scene call it. */
  id?: number;
  name?: string;
  /** Start from a copy of this entity. */
  prefab?: EntityRef;
  count?: number;
  /** As Components; an entity field is a name, an `id` or null. */
  components?: unknown;
  /** Those of its components that are off. */
  disabled?: string[];
}

/** A struct or an enum is no component, only the type of a field. */
export type Kind = "data" | "tag" | "buffer" | "shared" | "chunk" | "struct" | "enum";

/** One value of an enum. */
export interface Constant {
  name: string;
  value: number;
}

/** A field of a type. */
export interface Field {
  name: string;
  /** `bool`, `i8` to `i64`, `u8` to `u64`, `f32`, `f64`, `entity`, `string`, `enum` or `struct`. */
  type: string;
  /** From the start of the struct that has it. */
  offset: number;
  /** Of the whole field. */
  size: number;
  /** Above 1 it is an array; for a string, its bytes with the final NUL. */
  count: number;
  /** Of an array of arrays: its lengths, which multiply to `count`. */
  shape?: number[];
  /** Of a bit-field. */
  bits?: number;
  /** Where those begin within its bytes. */
  first_bit?: number;
  /** Its enum's values combine, as in `FIRE|ICE`. */
  flags?: boolean;
  /** Of an enum or a struct. */
  type_name?: string;
  values?: Constant[];
  fields?: Field[];
}

/** A type, with its layout. */
export interface Component {
  id: number;
  name: string;
  kind: Kind;
  /** Of a value, or of a buffer's element. */
  size: number;
  align: number;
  /** The bytes that no field covers. */
  padding: number;
  fields: Field[];
  enableable: boolean;
  cleanup: boolean;
  track_rows: boolean;
  /** It is not from the module's setup. */
  runtime: boolean;
  heap_only?: boolean;
  /** It is an enum that was declared as flags. */
  flags?: boolean;
  inline_capacity: number;
  /** The types in whose write groups it is. */
  write_groups: string[];
}

/** A field of a type to be defined. */
export interface FieldDefinition {
  name: string;
  /** `bool`, `i8` to `i64`, `u8` to `u64`, `f32`, `f64`, `entity`, `string`, or the name of a struct or an enum. */
  type: string;
  /** An array's length, or a string's bytes with the final NUL. */
  count?: number;
  /** In place of `count`: the lengths of an array of arrays. */
  shape?: number[];
  /** Makes it a bit-field. */
  bits?: number;
  /** Where its bits begin. */
  first_bit?: number;
  /** Given for every field or for none. Without it they lie as in C. */
  offset?: number;
  /** The bytes that hold an enum's bit-field. */
  size?: number;
}

/** A type to be defined. */
export interface Definition {
  /** Letters, digits and underscores. */
  name: string;
  /** `data` by default. */
  kind?: Kind;
  fields?: FieldDefinition[];
  /** Of an enum. */
  values?: Constant[];
  /** An enum's bytes, 4 by default; or those of a type whose fields have offsets. */
  size?: number;
  /** An alignment that is stricter than its fields'. */
  align?: number;
  /** An enum's values are bits that combine. */
  flags?: boolean;
  /** A buffer keeps no elements within the chunk. */
  heap_only?: boolean;
  /** Each entity can turn it off. */
  enableable?: boolean;
  /** It outlives its entity, until it is removed. */
  cleanup?: boolean;
  /** Keep a version for each row. */
  track_rows?: boolean;
  /** A buffer's elements within the chunk. */
  inline_capacity?: number;
  /** The types whose write groups it joins. */
  write_groups?: string[];
}

/** A column of a chunk. */
export interface Column {
  /** `entity` for the ids. */
  component: string;
  /** The bytes of the columns before it. */
  offset: number;
  /** Of one row. */
  size: number;
  /** Of all rows, rounded up to 64. */
  bytes: number;
}

/** A set of components, and the storage of the entities that have just those. */
export interface Archetype {
  id: number;
  components: string[];
  /** Rows in a chunk. */
  capacity: number;
  entities: number;
  chunks: number;
  columns: Column[];
  /** Its shared components, each value of which takes chunks of its own. */
  shared: string[];
  chunk_bytes: number;
  bytes_used: number;
  /** The next two together. */
  bytes_wasted: number;
  /** Bytes in empty rows. */
  wasted_rows: number;
  /** Bytes between columns. */
  wasted_padding: number;
}

/** Up to 128 entities of one archetype. */
export interface Chunk {
  id: number;
  archetype: number;
  /** Its place in the archetype. */
  index: number;
  count: number;
  capacity: number;
  /** When an entity last came or went. */
  order_version: Version;
  order_author: Author;
  /** When each component was last open for writing. */
  versions: { [name: string]: Version };
  authors: { [name: string]: Author };
  /** Its shared and chunk components. */
  shared: Components;
}

/** One of a system's queries. */
export interface SystemQuery {
  name: string;
  /** As query text. */
  text: string;
}

/** What rarely changes of a system. */
export interface SystemLayout {
  id: number;
  name: string;
  kind: "system" | "group" | "playback";
  /** Null for a root group. */
  group: string | null;
  depth: number;
  enabled: boolean;
  parallel: boolean;
  /** It runs every nth tick. */
  every: number;
  /** The components that it only reads. */
  reads: string[];
  writes: string[];
  queries: SystemQuery[];
  /** Why it stands where it does. */
  order_reason: string;
}

/** What a system did in the last tick that reached it. */
export interface SystemStats {
  /** That of its last update. */
  last_version: Version;
  /** On all threads. */
  time_us: number;
  /** Visited. */
  entities: number;
  /** Entered. */
  chunks: number;
  /** Kept out by a filter or by enable bits. */
  chunks_filtered: number;
  /** That it recorded; for a playback point, that it played. */
  commands: number;
  /** Why it did not run. */
  skipped: string | null;
}

/** A system, a group or a playback point. */
export type System = SystemLayout & SystemStats;

/** The first thing that keeps an entity out of a query. */
export interface Exclusion {
  /** A clause such as `none`; or `hidden`, `write_group`, `enable_bit`, `shared` or `changed`. */
  clause: string;
  component: string | null;
}

/** Whether a query yields an entity. */
export interface Verdict {
  matches: boolean;
  /** Why not: `excluded by !Stunned`. */
  reason: string | null;
  excluded_by: Exclusion | null;
}

/** An author whose stamps make chunks pass a change filter. */
export interface Writer {
  author: Author;
  component: string;
  chunks: number;
}

/** What one of a system's queries would yield. */
export type Match = Verdict & {
  /** Its name. */
  query: string;
  text: string;
  entities: number;
  /** The first 32. */
  changed_by: Writer[];
};

/** Whether a system would visit an entity. */
export type SystemVerdict = Verdict & {
  system: string;
  writes: string[];
};

/** In microseconds from the tick's start. */
export interface Interval {
  start_us: number;
  end_us: number;
}

/** A job, a system's work on the main thread, or a playback. */
export type Job = Interval & {
  id: number;
  system: string;
  name: string;
  parallel: boolean;
  /** The systems that it runs: this one and those that follow. */
  fused: number;
  /** It is on the chain of waits that ends the tick. */
  critical: boolean;
};

/** One job's wait for another. */
export interface Edge {
  from: number;
  /** The one that waits. */
  to: number;
  component: string | null;
  /** `Move waits for Steer, which writes Velocity`. */
  cause: string;
}

/** A stretch of one job on one worker; worker 0 is the simulation thread. */
export type Span = Interval & {
  job: number;
  worker: number;
};

/** A wait of the simulation thread for all jobs. */
export type SyncPoint = Interval & {
  system: string;
  cause: string;
};

/** Two systems with conflicting access, which only their registration orders. */
export interface Ambiguity {
  first: string;
  second: string;
  component: string;
}

/** The job graph of one tick. */
export interface Schedule {
  tick: number;
  workers: number;
  duration_us: number;
  /** A list passed 65,536 items. */
  truncated: boolean;
  jobs: Job[];
  edges: Edge[];
  /** The first 64. */
  sync_points: SyncPoint[];
  spans: Span[];
  /** The first 1,000. */
  ambiguities: Ambiguity[];
  ambiguities_total: number;
}

/** Something that is probably a mistake. */
export interface Problem {
  kind: "idle_write" | "ambiguous_order" | "divergence";
  message: string;
  /** Empty for a divergence. */
  system: string;
  component: string | null;
  /** Stamped without a change. */
  chunks?: number;
  /** The systems whose change filter those stamps defeat. */
  affects?: string[];
  /** For a divergence: from which the recovered world differs from the one that was served. */
  tick?: number;
}

/** Query text, such as `Position, !Stunned, Health.hp < 10`, or an object. */
export type Query = string | QueryObject;

/** `write_groups` applies those of the components in `write`. */
export type QueryOption = "prefabs" | "disabled_entities" | "ignore_enabled" | "write_groups";

/** A query as lists of components' names. */
export interface QueryObject {
  /** It has each, and each is on. */
  all?: string[];
  /** It has one that is on. */
  any?: string[];
  /** Each is missing or off. */
  none?: string[];
  /** It lacks each. */
  absent?: string[];
  /** It has each, on or off. */
  present?: string[];
  /** It has each, and each is off. */
  disabled?: string[];
  /** Selected where it has them. */
  optional?: string[];
  /** Required, and written as far as write groups go. */
  write?: string[];
  /** Required, and one of them was stamped after `since`. */
  changed?: string[];
  /** Or else an entity came to the chunk, or left, after `since`. */
  order_changed?: boolean;
  /** 0 by default. */
  since?: Version;
  /** Shared components with their values. */
  shared?: Components;
  /** More terms, as query text. */
  where?: string;
  options?: QueryOption[];
}

/** An entity with the selected components that it has. */
export interface Row {
  entity: Entity;
  name?: string;
  archetype: number;
  components: Components;
  /** Those of them that are off. */
  disabled?: string[];
}

/** One entity, or all that match a query. */
export interface Target {
  entity?: EntityRef;
  query?: Query;
}

/** Components to write, by name. Each may give only some fields, and an array only some items, as `{"2": 7}`. A list replaces a buffer whole, and `entity.set` also takes some of its elements in that way. An entity field also takes a name, or null. */
export type Values = { [name: string]: unknown };

/** One of `system`, `tick`, `where` and `nan`; or `entity` with `component` or `on`. */
export interface BreakSpec {
  /** Stop before this system, playback or group. */
  system?: string;
  /** Stop once this many ticks are complete. */
  tick?: number;
  /** Stop when a step changes what this query tests on an entity that then matches. That entity stops the world again only after it has ceased to match. */
  where?: string;
  /** Stop when any float turns NaN. */
  nan?: true;
  entity?: EntityRef;
  /** Stop when the entity's value of this changes. */
  component?: string;
  /** Or only this part of it, such as `position.x`. */
  field?: string;
  /** Stop when the entity is destroyed. */
  on?: "destroy";
}

/** A breakpoint that is set. */
export type Breakpoint = BreakSpec & {
  id: number;
  kind: "system" | "tick" | "where" | "nan" | "change" | "destroy";
  /** A label. */
  text: string;
  hits: number;
  entity?: Entity;
};

/** Why a breakpoint paused the world. */
export interface Stop {
  /** Its id. */
  break: number;
  /** `Velocity.x is NaN on drone-7`. */
  reason: string;
  /** The one at fault, or the one about to run. */
  system: string | null;
  /** The system wrote through a command. */
  via_command: boolean;
  entity: Entity | null;
  /** The entity's. */
  name: string | null;
  component: string | null;
  field: string | null;
  before: Value | null;
  after: Value | null;
}

/** One thing that a step did. */
export interface Change {
  kind: "set" | "add" | "remove" | "create" | "destroy" | "enable" | "disable";
  entity: Entity;
  name: string | null;
  /** In a playback, the one that recorded the command. */
  system: string;
  component: string | null;
  /** Null where `before` and `after` are whole. */
  field: string | null;
  before: Value | null;
  after: Value | null;
}

/** A recorded command. */
export interface Command {
  system: string;
  op: string;
  /** Null for one not created yet. */
  entity: Entity | null;
  component: string | null;
  /** Why the playback skipped it. */
  error?: string;
}

/** The chunks in which a step stamped a component. */
export interface Stamped {
  component: string;
  chunks: number;
  /** Those with no change to it. */
  unchanged: number;
}

/** Where game code crashed or hung. */
export interface Crash {
  message: string;
  /** The one that the thread which faulted was in. */
  system: string | null;
  /** Game code that is no system, such as `on_join` or `command Fire`. */
  hook: string | null;
  /** The one under way, or else the next. */
  tick: number;
  /** Such as `SIGSEGV`; or `hang`. */
  signal: string;
  /** The limit that a hang went past. */
  seconds?: number;
  /** The innermost call first: `burn at game.c:17`. */
  backtrace: string[];
  /** Those of the chunk that was being run. */
  entities: number[];
  /** It is from a recording that has been opened, and did not happen in this server. */
  recorded?: boolean;
  /** The game's code has been replaced since. */
  reloaded?: boolean;
}

/** A message of the topic `world`. */
export type WorldState = WorldInfo & {
  breakpoints: Breakpoint[];
};

/** Something that happened to a world. */
export interface WorldEvent {
  /** Counts the world's events. */
  id: number;
  /** The one under way, or else the last. */
  tick: number;
  /** Milliseconds since 1970. */
  time: number;
  kind: "pause" | "resume" | "break" | "edit" | "command_failed" | "log" | "reload" | "overrun" | "divergence";
  level: "debug" | "info" | "warn" | "error";
  /** For an edit, its method. */
  message: string;
  /** What an edit touched: `Erode off`. */
  detail?: string;
  client?: Author;
  system?: string;
  entity?: Entity;
}

/** A message of the topic `events`. */
export interface Events {
  events: WorldEvent[];
  /** Those that came too fast since the last message. */
  dropped: number;
}

/** A message of the topic `archetypes`. */
export interface Archetypes {
  upsert: Archetype[];
  remove: number[];
  /** Three u32 for each archetype that changed: id, entities, chunks. */
  counts?: Packed;
}

/** An archetype's chunks. Cell i starts at the chunk `first + floor(i * span / cells)`; it has its chunks' total count and their newest versions. */
export interface Strip {
  archetype: number;
  components: string[];
  /** All that the archetype has. */
  chunks: number;
  first: number;
  /** The chunks covered. */
  span: number;
  cells: number;
  /** u32: each cell's first chunk. With `compact`, this and the next two come only when one has changed. */
  ids?: Packed;
  /** u32 */
  counts?: Packed;
  /** f64 */
  order_versions?: Packed;
  /** f64, at `component * cells + cell`. */
  versions?: Packed;
  /** u32, likewise: keys of the message's `authors`. */
  authors?: Packed;
  /** With `compact`, in place of those two: three f64 for each run, its length, version and author. */
  runs?: Packed;
  /** u8: 1 where `system` would enter a chunk of the cell. */
  passes?: Packed;
}

/** A stamp above `version` was made within the last `ticks` ticks, or since. */
export interface Age {
  ticks: number;
  version: Version;
}

/** A message of the topic `chunks`. */
export interface Chunks {
  /** The world's. */
  version: Version;
  /** The versions that the last tick took. */
  tick_versions: number;
  /** For 1, 10, 60, 600 and 3,600 ticks, as far back as this world has run. */
  ages: Age[];
  upsert: Strip[];
  remove: number[];
  /** The names of this message's authors. */
  authors: { [name: string]: Author };
}

/** Columns with an item for each system, in update order. A u16 stops at 65,535. */
export interface PackedStats {
  /** f32 */
  time_us: Packed;
  /** u32 */
  entities: Packed;
  /** u16 */
  chunks: Packed;
  /** u16 */
  chunks_filtered: Packed;
  /** u16 */
  commands: Packed;
}

/** A message of the topic `systems`. */
export interface Systems {
  upsert: System[];
  remove: number[];
  /** Every id in update order, when that changes. */
  order?: number[];
  stats?: PackedStats;
}

/** A message of the topic `query`. */
export interface Rows {
  /** Each with all its selected components. */
  upsert: Row[];
  remove: Entity[];
  total: number;
}

/** A message of the topic `query` with `fields`. */
export interface Plot {
  /** The entities that match. */
  total: number;
  /** Those in the sample. */
  count: number;
  /** f64 */
  entities: Packed;
  /** u32 */
  archetypes: Packed;
  /** f32, one for each field; NaN where the entity lacks it. */
  columns: Packed[];
}

/** The circle that a player sees. */
export interface Interest {
  x: number;
  y: number;
  /** Entities enter the view within this. */
  radius: number;
  /** They leave it beyond this. */
  leave_radius: number;
}

/** Two fields, such as Position.x and Position.y. */
export interface Axes {
  x: string;
  y: string;
}

/** A player. The counts start at their first connection to this process, and are 0 in a past world. */
export interface Player {
  name: string;
  /** The player's own entity. */
  entity: Entity;
  connected: boolean;
  /** The centre of their view. */
  avatar: Entity;
  interest: Interest | null;
  /** The round trip, as their client reports it. */
  rtt_us: number;
  /** Entities in their view. In a past world it is worked out from the rules. */
  visible: number;
  /** The ticks by which their last input looked back; null without lag compensation. */
  lag: number | null;
  /** Sent to them. */
  bytes: number;
  bytes_per_second: number;
  /** `bytes`, split by component, `(events)` and `(framing)`. */
  bytes_by_component: { [name: string]: number };
  frames: number;
  /** Because their client was behind. */
  frames_skipped: number;
  /** That held entities or rows back: for the budget, or as far away. */
  frames_partial: number;
  /** Applied. */
  inputs: number;
  inputs_dropped: number;
  inputs_queued: number;
  /** What was wrong with their last invalid input. */
  input_error: string | null;
  commands: number;
}

/** A place on the two axes that interest goes by. */
export interface Point {
  x: number;
  y: number;
}

/** An entity that lag compensation keeps. */
export interface SeenEntity {
  entity: Entity;
  /** Where it was at `seen_tick`. */
  seen: Point;
  /** Where it is; null if it is gone. */
  now: Point | null;
}

/** What a player saw. */
export interface Seen {
  /** That the input was for. */
  tick: number;
  /** That was on their screen. */
  seen_tick: number;
  /** In ticks. */
  max_lag: number;
  avatar: Entity;
  /** Of their view, now. */
  center: Point | null;
  /** The nearest 1,000 within their radius, hidden from them or not. */
  entities: SeenEntity[];
}

/** A page of players. */
export type Players = Paged & {
  players: Player[];
  /** Of the total. */
  connected: number;
  /** Whether the server has a player port. */
  listening: boolean;
  /** Its link. */
  url: string | null;
  /** The fields that interest goes by. */
  position: Axes | null;
};

/** A system, one of its commands, a client, a player, or the host program. */
export type AuthorKind = "system" | "command" | "client" | "player" | "service" | "host";

/** A change of a field. */
export interface Write {
  /** The tick that it was made in; for one between ticks, the tick before. */
  tick: number;
  /** The world's, just after it. `history.open` and `history.cause` take it. */
  version: number;
  /** The system, the command's recorder, the client or the player. */
  author: string;
  author_kind: AuthorKind;
  /** Null if the entity lacked the component. */
  before: Value | null;
  /** Null if it lost the component, or was destroyed. */
  after: Value | null;
}

/** A component that a system could read when it made a write. */
export interface Input {
  entity: Entity;
  /** The entity's. */
  name: string | null;
  component: string;
  /** Just before the system ran. */
  value: Value;
  /** `query` is the written entity's own row, and `chunk` another row of the chunk that wrote to it or recorded the command. */
  via: "query" | "lookup" | "singleton" | "chunk";
  /** The last change of the component before that; null if it is older than history. */
  write: Write | null;
}

/** A step or a write from outside after which entities matched that had not. */
export interface Moment {
  /** As in a Write. */
  tick: number;
  version: number;
  /** Null for those that matched already as the range began. */
  author: string | null;
  author_kind: AuthorKind | null;
  /** The first 100. */
  entities: Entity[];
  total: number;
}

/** An HTTP service that the game declares, or that the server was given. */
export interface Service {
  name: string;
  /** Null if the server was not given it. */
  url: string | null;
  declared: boolean;
  /** That have ended. */
  calls: number;
  failures: number;
  retries: number;
  open: number;
  /** The open calls that are durable. */
  outbox: number;
}

/** One call to a service. */
export interface ServiceCall {
  id: number;
  /** The call's own. */
  entity: Entity;
  target: Entity;
  service: string;
  method: string;
  path: string;
  durable: boolean;
  /** Its Idempotency-Key. */
  key: string | null;
  /** After which it was found. */
  tick: number;
  /** Likewise, in milliseconds since 1970. */
  time: number;
  /** Until its answer was in the world; or so far. */
  duration_us: number;
  /** A durable call is saved first. An answer that has returned waits for the end of a tick. */
  state: "saving" | "sending" | "returned" | "answered" | "cancelled";
  /** While it is open, that of its last attempt. */
  outcome:
    | "ok"
    | "refused"
    | "absent"
    | "unreachable"
    | "timed_out"
    | "too_large"
    | "malformed"
    | "invalid"
    | "busy"
    | null;
  /** HTTP's, or 0. */
  status: number;
  /** That have ended. */
  attempts: number;
  message: string | null;
}

/** The `data` of an error. */
export interface ErrorData {
  /** `invalid`, `not_found`, `conflict`, `denied`, `limit`, `cancelled`, `unavailable` or `internal`. More may be added. */
  kind: string;
  /** The parameter or field at fault, such as `Health.hp`. */
  path?: string;
  /** In JSON text, from 1. */
  line?: number;
  /** In JSON or query text, from 1. */
  column?: number;
  /** The system that hangs. */
  system?: string;
}

/** The parameters of the notification `stream.data`. */
export interface StreamData<T> {
  stream: number;
  /** Counts this stream's messages from 0. */
  seq: number;
  /** Ticks completed when it was made. */
  tick: number;
  /** Forget the state so far: this message starts a whole one. */
  reset: boolean;
  /** The update goes on in the next message. */
  more: boolean;
  /** This and the next three come with `dated`, and are as in WorldInfo. */
  epoch?: number;
  version?: number;
  edits?: number;
  /** The state so far still holds, and `data` is null. */
  same?: boolean;
  /** As the topic says. */
  data: T;
}

/** The parameters of the notification `stream.end`: the server has closed a stream. */
export interface StreamEnd {
  stream: number;
  reason: string;
}

/** The parameters of the notification `rpc.progress`: how far a long request has come. */
export interface RpcProgress {
  /** The request's. */
  id: number | string;
  done: number;
  total: number;
}

/** One tick. */
export interface Frame {
  tick: number;
  duration_us: number;
  /** The simulation thread's processor time since the tick before, with requests and streams. Not for a stepped tick, or the first after a pause. */
  cpu_us?: number;
  /** Times that the simulation thread waited for all jobs. */
  sync_points: number;
  /** Entities created, destroyed or moved. */
  structural_changes: number;
  /** Commands played. */
  commands: number;
  /** Writes from outside. */
  edits: number;
}

/** A tick loop that has been silent for over a second. */
export interface Hang {
  /** The one that is running. */
  system: string | null;
  /** How long it has been silent. */
  ms: number;
}

/** A message of the topic `frames`. */
export interface Frames {
  /** The ticks since the last message; in the first, up to the last 600. */
  frames: Frame[];
  /** Ticks since the last message that are not listed. */
  dropped: number;
  /** Ticks that took longer than the step, since the start. */
  overruns: number;
  /** Ticks given up after falling behind the clock, since the start. */
  ticks_dropped: number;
  paused: boolean;
  epoch: number;
  hung: Hang | null;
}

/** The value of a module's parameter. */
export type Parameter = string | number | boolean;

/** A host's rooms. */
export interface Rooms {
  rooms: Room[];
  kinds: string[];
  max_rooms: number;
  /** Of one room, in bytes. */
  max_memory: number;
  /** The host takes no more matches. */
  stopping: boolean;
}

/** One match, in a process of its own. */
export interface Room {
  /** Its name. */
  room: string;
  kind: string;
  state: "starting" | "waiting" | "playing" | "paused" | "hung" | "closing" | "crashed";
  /** Those who are connected. */
  players: number;
  /** How many it takes. */
  seats: number;
  /** Less those who are waited for, and the seats that are held. */
  free_seats: number;
  locked: boolean;
  private: boolean;
  /** Its module has been replaced, so it gets no new matches. */
  draining: boolean;
  properties: { [name: string]: string };
  tick: number;
  /** The mean of about the last second. */
  tick_ms: number;
  /** Likewise. */
  slowest_tick_ms: number;
  ticks_dropped: number;
  /** That is its alone, in bytes. */
  memory: number;
  /** Since it was started. */
  seconds: number;
  /** 0 once it has crashed. */
  pid: number;
  /** The last, even if it came back from that. */
  crash: Crash | null;
  /** False if it has crashed and left no recording. */
  has_debugger: boolean;
  /** A link. */
  play: string;
  /** A link. */
  debugger: string;
}

/** Each method's [parameters, result]. Any also takes `world`, and one that edits takes `durable`. */
export interface Methods {
  /** Says where the world stands. */
  "world.info": [object, WorldInfo];
  /** Hashes every entity with its name and values. Two runs that agree have the same hash. */
  "world.hash": [
    object,
    {
      tick: number;
      /** 16 hexadecimal digits. */
      hash: string;
    },
  ];
  /** Writes entities and the run-time types as a scene, which `world.import` and `--scene` load. */
  "world.export": [
    {
      /** By default every entity, prefabs and disabled ones too. */
      query?: Query;
    },
    Scene,
  ];
  /** Adds a scene's types and entities to the world: all of them, or none. */
  "world.import": [
    {
      /** A Scene. */
      scene: unknown;
    },
    {
      /** In the scene's order. */
      entities: Entity[];
    },
  ];
  /** Merges part-filled chunks, and gives spare memory back. */
  "world.compact": [
    object,
    {
      chunks_before: number;
      chunks_after: number;
    },
  ];
  /** Lists the component types, in the order of their registration. */
  "component.list": [
    {
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Paged & {
      components: Component[];
    },
  ];
  /** Defines a type at run time, laid out as C would. */
  "component.define": [
    {
      /** Letters, digits and underscores. */
      name: string;
      /** `data` by default. */
      kind?: Kind;
      fields?: FieldDefinition[];
      /** Of an enum. */
      values?: Constant[];
      /** An enum's bytes, 4 by default; or those of a type whose fields have offsets. */
      size?: number;
      /** An alignment that is stricter than its fields'. */
      align?: number;
      /** An enum's values are bits that combine. */
      flags?: boolean;
      /** A buffer keeps no elements within the chunk. */
      heap_only?: boolean;
      /** Each entity can turn it off. */
      enableable?: boolean;
      /** It outlives its entity, until it is removed. */
      cleanup?: boolean;
      /** Keep a version for each row. */
      track_rows?: boolean;
      /** A buffer's elements within the chunk. */
      inline_capacity?: number;
      /** The types whose write groups it joins. */
      write_groups?: string[];
    },
    Component,
  ];
  /** Lists the archetypes in the order of their creation, empty ones too. */
  "archetype.list": [
    {
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Paged & {
      archetypes: Archetype[];
    },
  ];
  /** Lists the chunks that pass every filter given, with their versions. */
  "chunk.list": [
    {
      /** Only this archetype's. */
      archetype?: number;
      /** Only those with a matching row. */
      query?: Query;
      /** Only those that this system would enter if it ran now. */
      system?: string;
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Paged & {
      chunks: Chunk[];
    },
  ];
  /** Lists the systems, groups and playback points in update order, with what each did in the last tick. */
  "system.list": [
    {
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Paged & {
      systems: System[];
    },
  ];
  /** Switches a system or a group on or off. Its change filters miss nothing meanwhile. */
  "system.enable": [
    {
      system: string;
      enabled: boolean;
    },
    {
      system: string;
      enabled: boolean;
    },
  ];
  /** Says why a system ran or not, and for each of its queries, what it would yield at the next update. */
  "system.explain": [
    {
      system: string;
      /** Ask of this entity, instead of any. */
      entity?: EntityRef;
    },
    {
      system: string;
      /** In the last tick that reached it. */
      ran: boolean;
      reason: string;
      order_reason: string;
      queries: Match[];
      /** Whether any of its queries yields the entity. */
      matches: boolean | null;
    },
  ];
  /** Says of each system that has a query whether it would visit an entity, and if not, why. */
  "entity.explain": [
    {
      entity: EntityRef;
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Paged & {
      systems: SystemVerdict[];
    },
  ];
  /** Traces the next tick, and gives its jobs and why each waited. A paused world runs that tick in a copy, and one that is paused within a tick gives that tick so far. */
  "schedule.get": [
    {
      /** Let systems fuse, as in any other tick. By default each has jobs of its own, so that every edge shows. */
      fused?: boolean;
    },
    Schedule,
  ];
  /** Traces the next ticks as `schedule.get` does with `fused`, and gives the workers' timings as a Chrome trace, which Perfetto opens. A copy runs for half a second at most. */
  "schedule.trace": [
    {
      /** 1 by default. */
      ticks?: number;
    },
    {
      traceEvents: unknown[];
      displayTimeUnit: string;
    },
  ];
  /** Watches the next ticks, in a copy if the world is paused, for systems that mostly stamp chunks without changing them. It also lists systems whose order is ambiguous, and a recovery that diverged. */
  "world.problems": [
    {
      /** 4 by default. A running world's findings add up from call to call. */
      ticks?: number;
    },
    {
      tick: number;
      /** That it watched. With none, as in a world that is paused within a tick, it has only earlier findings. */
      ticks: number;
      problems: Problem[];
      /** Of which the first 1,000 are listed. */
      ambiguities_total: number;
    },
  ];
  /** Lists the entities that match a query, by id unless sorted. It stamps nothing. An entity that matches throughout, with the same sort key, is on exactly one page, even while the world runs. */
  "query.run": [
    {
      /** By default every entity. */
      query?: Query;
      /** The components to show, or `*` for all; by default those that the query requires. */
      select?: string[];
      /** `Health.hp`, `name` or `entity`; with a `-` before it, descending. */
      sort?: string;
      /** Only the rows of this chunk. */
      chunk?: number;
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Paged & {
      rows: Row[];
      /** What was selected. */
      select: string[];
    },
  ];
  /** Reads one entity whole. */
  "entity.get": [
    {
      entity: EntityRef;
    },
    {
      entity: Entity;
      name: string | null;
      /** Only its cleanup components are left. */
      destroyed?: true;
      archetype: number;
      chunk: number;
      row: number;
      components: Components;
      /** Its components that are off. */
      disabled: string[];
      /** Its chunk's. */
      versions: { [name: string]: Version };
      authors: { [name: string]: Author };
    },
  ];
  /** Creates entities. Fields that are not given are zero, or the prefab's. */
  "entity.spawn": [
    {
      components?: Values;
      /** 1 by default. */
      count?: number;
      /** For a single entity. */
      name?: string;
      /** Copy this entity, with its linked group. */
      prefab?: EntityRef;
    },
    {
      entities: Entity[];
    },
  ];
  /** Writes the fields that are given, of components that the entities have. */
  "entity.set": [
    {
      components: Values;
      entity?: EntityRef;
      query?: Query;
    },
    {
      /** The entities that it acted on. */
      count: number;
    },
  ];
  /** Adds components. On one that is there already, it writes the fields that are given. */
  "entity.add": [
    {
      components: Values;
      entity?: EntityRef;
      query?: Query;
    },
    {
      /** The entities that it acted on. */
      count: number;
    },
  ];
  /** Removes components. One that is not there is passed over. */
  "entity.remove": [
    {
      components: string[];
      entity?: EntityRef;
      query?: Query;
    },
    {
      /** The entities that it acted on. */
      count: number;
    },
  ];
  /** Destroys entities, with their linked groups. */
  "entity.destroy": [
    {
      entity?: EntityRef;
      query?: Query;
    },
    {
      /** The entities that it acted on. */
      count: number;
    },
  ];
  /** Turns an enableable component on or off, or else whole entities, by their Disabled tag. */
  "entity.enable": [
    {
      enabled: boolean;
      entity?: EntityRef;
      query?: Query;
      component?: string;
    },
    {
      /** The entities that it acted on. */
      count: number;
    },
  ];
  /** Gives an entity a name that no other has, or with null takes its name away. */
  "entity.rename": [
    {
      entity: EntityRef;
      name: string | null;
    },
    {
      /** The entities that it acted on. */
      count: number;
    },
  ];
  /** Pauses between two ticks. It also ends a `frame.step` that is under way. */
  "frame.pause": [object, WorldInfo];
  /** Runs on, without making up for the pause. */
  "frame.resume": [object, WorldInfo];
  /** Pauses, and runs ticks as fast as it can; the rest of one under way counts as the first. It answers once they are done or a breakpoint stops them. */
  "frame.step": [
    {
      /** 1 by default. */
      ticks?: number;
    },
    WorldInfo,
  ];
  /** Pauses, and runs the next system that is neither a group nor skipped, or the next playback that has commands. */
  "frame.step_system": [
    {
      /** Also say what it changed. */
      diff?: boolean;
      /** The most changes and commands to list; 1,000 by default. */
      limit?: number;
    },
    WorldInfo & {
      /** What ran; null if the tick had nothing to run. */
      system: string | null;
      changes?: Change[];
      changes_total?: number;
      /** Those that it recorded, or as a playback, played. */
      commands?: Command[];
      commands_total?: number;
      stamped?: Stamped[];
    },
  ];
  /** Changes the pace of ticks, but never their dt. */
  "frame.speed": [
    {
      /** 1 is real time. */
      factor: number;
    },
    WorldInfo,
  ];
  /** Adds a breakpoint. One on a system stops before it. The others stop after the system or playback that met them, and name that system, or the one that recorded the command. Edits by clients meet none. */
  "break.add": [
    {
      /** Stop before this system, playback or group. */
      system?: string;
      /** Stop once this many ticks are complete. */
      tick?: number;
      /** Stop when a step changes what this query tests on an entity that then matches. That entity stops the world again only after it has ceased to match. */
      where?: string;
      /** Stop when any float turns NaN. */
      nan?: true;
      entity?: EntityRef;
      /** Stop when the entity's value of this changes. */
      component?: string;
      /** Or only this part of it, such as `position.x`. */
      field?: string;
      /** Stop when the entity is destroyed. */
      on?: "destroy";
    },
    Breakpoint,
  ];
  /** Lists the breakpoints. */
  "break.list": [
    object,
    {
      breakpoints: Breakpoint[];
    },
  ];
  /** Removes a breakpoint. */
  "break.remove": [
    {
      id: number;
    },
    {
      id: number;
    },
  ];
  /** Lists the players, with their interest and traffic. */
  "players.list": [
    {
      /** At most this many items; 1,000 by default. A very large page ends earlier. */
      limit?: number;
      /** The `next` of the page before. */
      cursor?: string | null;
      /** Items to pass over first. */
      offset?: number;
    },
    Players,
  ];
  /** Shows the world as a player saw it at their last input, which is what their shots are judged by. */
  "players.seen": [
    {
      /** The player's own entity. */
      player: EntityRef;
    },
    {
      /** Null for a game without lag compensation. */
      seen: Seen | null;
    },
  ];
  /** Has a player join, or come back, whom a script then plays. */
  "players.join": [
    {
      /** The player's name. */
      player: string;
      /** Those that their ticket would have. */
      claims?: { [name: string]: unknown };
    },
    {
      /** The player's own. */
      entity: Entity;
      avatar: Entity;
      resumed: boolean;
      /** The game has not let them in yet: step, and call this again. */
      held: boolean;
    },
  ];
  /** Sets a scripted player's input, which holds until the next. */
  "players.input": [
    {
      /** The player's name. */
      player: string;
      /** Its fields. Without it, all are zero. */
      input?: { [name: string]: unknown } | null;
    },
    object,
  ];
  /** Runs a command as a scripted player. */
  "players.command": [
    {
      /** The player's name. */
      player: string;
      command: string;
      arguments?: { [name: string]: unknown };
    },
    {
      /** The game's reason, if it refused the command. */
      refusal: string | null;
    },
  ];
  /** Has a scripted player leave. */
  "players.leave": [
    {
      /** The player's name. */
      player: string;
    },
    object,
  ];
  /** Which ticks can be opened, and what keeping them costs. */
  "history.info": [
    object,
    {
      /** The first tick that can be opened. */
      oldest: number;
      /** The last: the live world's. */
      newest: number;
      /** The memory that history takes. */
      bytes: number;
      /** The most that it may take; 0 if history is off. */
      budget: number;
      /** With none, no tick can be opened. */
      keyframes: number;
      /** The past worlds that are open. */
      worlds: number[];
    },
  ];
  /** Rebuilds the world as a tick ended, paused, beside the live one. Fails as a conflict if the replay diverges. */
  "history.open": [
    {
      /** From history.info's `oldest` to its `newest`. */
      tick: number;
      /** Go on from there until the world has this version, as a Write or a Moment gives one. */
      version?: number;
    },
    {
      /** Give it to any method or stream to act on this copy. */
      world: number;
      /** The ticks that are complete. */
      tick: number;
      /** The one that it has reached. */
      version: number;
      /** Whether a recorded hash bore the replay out. */
      verified: boolean;
    },
  ];
  /** Ends a past world's process, and its streams. The role `observe` may close only its own, while no client in control has changed it. */
  "history.close": [
    {
      /** From history.open. */
      world: number;
    },
    object,
  ];
  /** Makes a past world the live one, in a new epoch. It first finishes a part-run tick; all past worlds close. */
  "history.resume": [
    {
      /** From history.open. */
      world: number;
    },
    WorldInfo,
  ];
  /** Writes a checkpoint to the world file, and answers once it is on disk. */
  "world.save": [
    object,
    {
      /** The ticks that were complete. */
      tick: number;
    },
  ];
  /** Loads the module again, and carries the world over to it in a new epoch. If that fails, the old one runs on. */
  "world.reload": [
    {
      /** Go on if data would be dropped or narrowed; as --allow-data-loss by default. */
      allow_data_loss?: boolean;
    },
    WorldInfo,
  ];
  /** Finds the last changes of a field by replaying history. It sends rpc.progress, and rpc.cancel ends it. */
  "history.blame": [
    {
      /** It may be dead by now. */
      entity: EntityRef;
      /** The field's component. */
      component: string;
      /** Such as `hp`, `position.x` or `slots[2]`; the whole component by default. */
      field?: string;
      /** The most writes to find: 10. */
      limit?: number;
    },
    {
      /** Newest first. */
      writes: Write[];
      /** The tick that the search went back to. */
      oldest: number;
    },
  ];
  /** Finds the last change of a field, and what its system could have computed it from. The inputs are candidates: the system need not have used each. It runs as `history.blame` does. */
  "history.cause": [
    {
      /** It may be dead by now. */
      entity: EntityRef;
      /** The field's component. */
      component: string;
      /** As for `history.blame`. */
      field?: string;
      /** Take the last change in this tick or before it; by default, the last of all. */
      tick?: number;
      /** Take the last at this version or before it, as a Write gives one. */
      version?: number;
    },
    {
      /** Null if history has none. */
      write: Write | null;
      /** The likeliest first, and 256 at most. A write from outside has none. */
      inputs: Input[];
      inputs_total: number;
      /** The tick that the search went back to. */
      oldest: number;
    },
  ];
  /** Finds when entities began to match a query, be it for one step. It runs as `history.blame` does. */
  "history.find": [
    {
      query: Query;
      /** The first tick to search; the oldest by default. */
      from?: number;
      /** The last; the world's own by default. */
      to?: number;
      /** Which moments to find; the first by default. */
      which?: "first" | "last" | "each";
      /** The most moments for `each`: 100. */
      limit?: number;
    },
    {
      /** This and the next four are the first of `moments`. Null if there is none. */
      tick: number | null;
      version: number | null;
      author: string | null;
      author_kind: AuthorKind | null;
      entities: Entity[];
      /** Oldest first. */
      moments: Moment[];
      /** The limit has left some out. */
      more: boolean;
      /** With `to`, the part of the range that history has. */
      from: number;
      to: number;
      /** The ticks that had to be run again. */
      replayed: number;
    },
  ];
  /** Lists the game's services, and the live world's calls to them. */
  "service.list": [
    object,
    {
      services: Service[];
      /** The first 200 that are open, and then the last 200 that have ended, newest first. */
      calls: ServiceCall[];
    },
  ];
  /** Opens a stream on a websocket. It also takes the topic's own parameters. Messages follow the reply as `stream.data` notifications, in the encoding of this request. */
  "stream.open": [
    {
      [T in keyof Topics]: { topic: T } & {
        /** At most this many updates a second; 10 by default. */
        hz?: number;
        /** Say which moment each message is of, and send one for a new moment even if nothing else is new. Not for `frames`. */
        dated?: boolean;
      } & Topics[T][0];
    }[keyof Topics],
    {
      /** Its number on this connection. */
      stream: number;
    },
  ];
  /** Closes a stream. None of its messages follows the reply. */
  "stream.close": [
    {
      /** From stream.open. */
      stream: number;
    },
    {
      stream: number;
    },
  ];
  /** Shows a token, and gives this connection its role. On a server that needs no token, any gives `control`. */
  "session.auth": [
    {
      /** The server's token, or its observe token. */
      token: string;
    },
    {
      role: "control" | "observe";
    },
  ];
  /** Describes every method, topic and type as an OpenRPC document. */
  "rpc.discover": [
    object,
    {
      openrpc: string;
      info: unknown;
      methods: unknown[];
      "x-topics": unknown[];
      components: unknown;
    },
  ];
  /** Asks that an unanswered request of this connection stop. If it does, it fails with the kind `cancelled`. */
  "rpc.cancel": [
    {
      /** The request's id. */
      id: number | string;
    },
    {
      /** Whether such a request was still unanswered. */
      cancelled: boolean;
    },
  ];
  /** For `tickwire host`. Starts a room, and answers once it runs. */
  "room.create": [
    {
      /** A module's name. */
      kind: string;
      /** Up to 64 bytes, with no slash or control character. By default one that cannot be guessed. */
      name?: string;
      /** For the module, over those of --set. */
      parameters?: { [name: string]: Parameter };
      /** How many players it takes; or their names, and then it takes only them. */
      seats?: number | string[];
      properties?: { [name: string]: string };
      /** Neither listed for players, nor matched. */
      private?: boolean;
      /** Makes it private, for the players who match with this code. */
      code?: string;
    },
    Room & {
      /** One for each name in `seats`, which holds that seat for a while. */
      tickets: string[];
    },
  ];
  /** For `tickwire host`. Lists the rooms, the oldest first, and those that have crashed lately. */
  "room.list": [object, Rooms];
  /** For `tickwire host`. Ends a room, or takes a crashed one off the list, and deletes its files. */
  "room.close": [
    {
      room: string;
    },
    object,
  ];
}

/** Each topic's [parameters, data]. */
export interface Topics {
  /** What `world.info` and `break.list` give. Each message replaces the last. */
  world: [object, WorldState];
  /** Pauses, edits, failed commands, log lines and reloads. The first message has the last 200. */
  events: [object, Events];
  /** What `archetype.list` gives, by `id`. */
  archetypes: [
    {
      /** Send later changes as `counts`, from which the byte figures follow. */
      compact?: boolean;
    },
    Archetypes,
  ];
  /** What `chunk.list` gives of counts and versions, as a strip for each archetype, by `archetype`. */
  chunks: [
    {
      /** Only this one. */
      archetype?: number;
      /** Only these. */
      archetypes?: number[];
      /** The index of the first chunk to cover. */
      first?: number;
      /** The most chunks to cover. */
      count?: number;
      /** The most cells in a strip; by default a cell is one chunk. */
      width?: number;
      /** Also say where this system would enter. */
      system?: string;
      /** Leave out what the client has, and send `runs` where they are shorter. */
      compact?: boolean;
    },
    Chunks,
  ];
  /** What `system.list` gives, by `id`. */
  systems: [
    {
      /** Send times and counts as `stats`, 14 bytes a system, and a row only when the rest of it changes. `last_version` is then as of that row. */
      packed?: boolean;
    },
    Systems,
  ];
  /** What `query.run` gives, by `entity`; or with `fields`, a plot, each message of which replaces the last. */
  query: [
    {
      /** By default every entity. */
      query?: Query;
      /** Just this one, by default with all its components, for as long as it exists. */
      entity?: EntityRef;
      /** As for `query.run`. */
      select?: string[];
      /** Up to 8 numbers to plot, such as `Position.x`. */
      fields?: string[];
      /** The most entities in a plot; 2,000 by default. */
      sample?: number;
    },
    Rows | Plot,
  ];
  /** What players.list gives. Each message replaces the last. */
  players: [object, Players];
  /** Every tick of the live world. It is the heartbeat: a message comes at least every 250 ms, also while the world is paused or a system hangs. */
  frames: [object, Frames];
  /** For `tickwire host`. What `room.list` gives. Each message replaces the last. */
  rooms: [object, Rooms];
}
