// Shapes of the inspection protocol.
// Every method also takes `world?: number` (0 or absent: live; else from history.open).
// Every method that edits also takes `durable?: boolean`. Times are in microseconds (`_us`).

export type Entity = number; // 0 is null
export type EntityRef = Entity | string; // or its name
export type Version = number;
/** Integers beyond 2^53-1 are decimal strings; "NaN"/"Infinity"/"-Infinity" may be strings; enums are names. */
export type Value = boolean | number | string | Value[] | { [field: string]: Value };
export type Components = { [component: string]: Value }; // tag {}, buffer [{...}], else a map of fields
/** Little-endian column: Uint8Array in MessagePack, base64 in JSON. The comment gives the element type. */
export type Packed = Uint8Array | string;
export interface Page {
  limit?: number /* 1000, at most 10000 */;
  cursor?: string;
  offset?: number /* jump, for virtual lists */;
}
export interface Paged {
  total: number;
  next: string | null;
}
export interface ErrorData {
  kind: string;
  column?: number /* 1-based, query text */;
  line?: number;
  path?: string /* "Health.hp" */;
}

/** Text: comma-separated terms. `A` all; `!A` none; `A | B` any; `?A` selected if there; `any(A,B)` `absent(A)` `present(A)`
 * `disabled(A)` `write(A)` `changed(A)` `order_changed()` `since(912)` `options(prefabs, disabled_entities, ignore_enabled, write_groups)`;
 * predicates `A.x < 10` (< <= > >= == !=; number, true/false, "string", enum or entity name), `A.pos.x`, `A.v[2]`,
 * `isnan(A.x)` `isnan(A)` `isnan(*)`, `name == "drone-7"`, `name ~ "drone"`, `entity == 4294967296`; predicates join with `|` too. "" is every entity. */
export type Query =
  | string
  | {
      all?: string[];
      any?: string[];
      none?: string[];
      absent?: string[];
      present?: string[];
      disabled?: string[];
      write?: string[];
      changed?: string[];
      order_changed?: boolean;
      since?: Version;
      shared?: Components;
      where?: string;
      options?: ("prefabs" | "disabled_entities" | "ignore_enabled" | "write_groups")[];
    };
/** An author is always a name: a system's ("Steer"), a playback's, "client 3", "player bob", "host", "setup". */
export type Author = string;

export interface Stop {
  break: number;
  reason: string; // a sentence: "Velocity.x is NaN on drone-7"
  system: string | null; // at fault (the recorder, if via_command), or the one stopped before
  via_command: boolean;
  entity: Entity | null;
  name: string | null;
  component: string | null;
  field: string | null; // "Velocity", "x"
  before: Value | null;
  after: Value | null;
}
export interface WorldInfo {
  name: string;
  protocol: number;
  epoch: number;
  world: number;
  tick: number;
  version: Version;
  hz: number;
  speed: number;
  paused: boolean;
  next_system: string | null;
  last_system: string | null /* last one stepped in this tick */;
  entities: number;
  archetypes: number;
  chunks: number;
  systems: number;
  types: number;
  memory: number;
  workers: number;
  stopped: Stop | null;
}
export interface Field {
  name: string;
  type: string; // bool i8..i64 u8..u64 f32 f64 entity string enum struct
  offset: number;
  size: number /* whole field */;
  count: number /* 1, array length, or a string's bytes */;
  type_name?: string;
  values?: { name: string; value: number }[] /* enum */;
  fields?: Field[] /* struct */;
}
export interface Component {
  id: number;
  name: string;
  kind: "data" | "tag" | "buffer" | "shared" | "chunk";
  size: number;
  align: number;
  padding: number;
  fields: Field[];
  enableable: boolean;
  cleanup: boolean;
  track_rows: boolean;
  runtime: boolean;
  inline_capacity: number;
  write_groups: string[]; // the types whose groups it is a member of
}
export interface Archetype {
  id: number;
  components: string[];
  capacity: number;
  entities: number;
  chunks: number;
  columns: {
    component: string /* "entity" for the ids */;
    offset: number;
    size: number /* a row */;
    bytes: number /* in a chunk */;
  }[];
  chunk_bytes: number;
  bytes_used: number;
  bytes_wasted: number;
  wasted_rows: number;
  wasted_padding: number; // wasted = rows + padding
  shared: string[]; // its shared components (the usual cause of waste)
}
export interface Chunk {
  id: number;
  archetype: number;
  index: number /* within the archetype */;
  count: number;
  capacity: number;
  order_version: Version;
  versions: { [component: string]: Version };
  authors: { [component: string]: Author };
  shared: Components /* chunk components too */;
}
export interface SystemQuery {
  name: string;
  text: string /* as query text, runnable */;
}
export interface SystemLayout {
  // changes rarely
  id: number;
  name: string;
  kind: "system" | "group" | "playback";
  group: string | null;
  depth: number;
  enabled: boolean;
  parallel: boolean;
  every: number;
  reads: string[];
  writes: string[];
  queries: SystemQuery[];
  order_reason: string;
}
export interface SystemStats {
  // of the last tick
  last_version: Version;
  time_us: number;
  entities: number;
  chunks: number;
  chunks_filtered: number;
  commands: number;
  skipped: string | null;
}
export interface Row {
  entity: Entity;
  name?: string;
  archetype: number;
  components: Components;
  disabled?: string[];
}
export interface Change {
  kind: "set" | "add" | "remove" | "create" | "destroy" | "enable" | "disable";
  entity: Entity;
  name: string | null;
  component: string | null;
  field: string | null;
  before: Value | null;
  after: Value | null;
  system: string; // who made it; in a playback, who recorded it
}
export interface Command {
  system: string;
  op: string;
  entity: Entity | null;
  component: string | null;
  error?: string;
}
export type BreakSpec =
  | { system: string }
  | { tick: number }
  | { where: string }
  | { nan: true }
  | { entity: EntityRef; component: string; field?: string }
  | { entity: EntityRef; on: "destroy" };
export interface Breakpoint {
  id: number;
  kind: "system" | "tick" | "where" | "nan" | "change" | "destroy";
  text: string /* a label */;
  hits: number;
  system?: string;
  tick?: number;
  where?: string;
  nan?: true;
  entity?: Entity;
  component?: string;
  field?: string;
  on?: "destroy";
}
export interface Match {
  query: string;
  text: string;
  matches: boolean;
  reason: string | null /* "excluded by !Stunned" */;
  excluded_by: { clause: string; component: string | null } | null;
}
export interface Job {
  id: number;
  system: string;
  name: string;
  parallel: boolean;
  start_us: number;
  end_us: number;
  critical: boolean;
}
export interface Schedule {
  tick: number;
  workers: number;
  duration_us: number;
  jobs: Job[];
  edges: {
    from: number;
    to: number;
    component: string | null;
    cause: string /* "Move waits for Steer, which writes Velocity" */;
  }[];
  spans: { job: number; worker: number; start_us: number; end_us: number }[]; // the lanes
  sync_points: { system: string; cause: string; start_us: number; end_us: number }[];
  ambiguities: { first: string; second: string; component: string }[];
}
export interface Problem {
  kind: "idle_write" | "ambiguous_order";
  message: string;
  system: string;
  component: string | null;
  chunks?: number;
  affects?: string[]; // idle_write: chunks stamped with no change; the systems whose change filter that defeats
}
export interface Scene {
  format: "tickwire.scene";
  version: 1;
  types?: Methods["component.define"][0][];
  entities: {
    id?: number;
    name?: string;
    prefab?: string | number;
    count?: number;
    components?: Components;
    disabled?: string[];
  }[];
}
export interface Write {
  tick: number;
  author: Author;
  author_kind: "system" | "command" | "client" | "player";
  before: Value | null;
  after: Value | null;
}
type Target = { entity: EntityRef } | { query: Query };

/** name: [parameters, result] */
export interface Methods {
  "world.info": [object, WorldInfo];
  "world.hash": [object, { tick: number; hash: string }];
  "world.export": [{ query?: Query }, Scene];
  "world.import": [{ scene: Scene }, { entities: Entity[] }];
  "world.compact": [object, { chunks_before: number; chunks_after: number }];
  /** Watches the next tick system by system (paused: no tick runs; it gives what the last watched tick or steps showed). Poll every few seconds while the panel is open. */
  "world.problems": [object, { tick: number; problems: Problem[] }];
  "world.save": [object, { tick: number }];
  "world.reload": [object, WorldInfo];
  "component.list": [Page, Paged & { components: Component[] }];
  "component.define": [
    {
      name: string;
      kind?: Component["kind"];
      fields?: { name: string; type: string; count?: number }[];
      enableable?: boolean;
      cleanup?: boolean;
      inline_capacity?: number;
      write_groups?: string[];
    },
    Component,
  ];
  "archetype.list": [Page, Paged & { archetypes: Archetype[] }];
  /** `system`: only the chunks that its queries and filters would enter now. `offset` + `limit: 1` serves a hover. */
  "chunk.list": [Page & { archetype?: number; query?: Query; system?: string }, Paged & { chunks: Chunk[] }];
  "system.list": [Page, Paged & { systems: (SystemLayout & SystemStats)[] }];
  "system.enable": [{ system: string; enabled: boolean }, { system: string; enabled: boolean }];
  "system.explain": [
    { system: string; entity?: EntityRef },
    {
      system: string;
      ran: boolean;
      reason: string;
      order_reason: string;
      matches: boolean | null;
      queries: (Match & { entities: number })[] /* without an entity, `matches` says "any row" */;
    },
  ];
  /** The same for all systems at once, for the Inspector. */
  "entity.explain": [
    Page & { entity: EntityRef },
    Paged & { systems: { system: string; matches: boolean; reason: string | null; writes: string[] }[] },
  ];
  /** Running: traces the next tick, and answers after it. Paused: the last traced tick (stepped ticks are traced; for a past
   * tick, history.open tick-1 and frame.step there). `jobs` is empty if there is none yet. */
  "schedule.get": [object, Schedule];
  "schedule.trace": [{ ticks?: number }, { traceEvents: object[]; displayTimeUnit: string }];
  /** `chunk` keeps to one chunk's rows. `select: ["*"]` is every component. Hierarchy: roots "Children, !Parent"; children from the Children buffer. `sort` also takes "name" and "entity". */
  "query.run": [
    Page & { query?: Query; select?: string[]; sort?: string; chunk?: number },
    Paged & { rows: Row[]; select: string[] },
  ];
  "entity.get": [
    { entity: EntityRef },
    {
      entity: Entity;
      name: string | null;
      archetype: number;
      chunk: number;
      row: number;
      components: Components;
      disabled: string[];
      versions: { [c: string]: Version };
      authors: { [c: string]: Author };
    },
  ];
  "entity.spawn": [
    { components?: Components; count?: number; name?: string; prefab?: EntityRef },
    { entities: Entity[] },
  ];
  /** Partial values: nested maps give only some fields; an array field also takes {"2": v} for one element; a buffer is replaced whole. */
  "entity.set": [Target & { components: Components }, { count: number }];
  "entity.add": [Target & { components: Components }, { count: number }];
  "entity.remove": [Target & { components: string[] }, { count: number }];
  "entity.destroy": [Target, { count: number }];
  "entity.enable": [Target & { component?: string; enabled: boolean }, { count: number }];
  "entity.rename": [{ entity: EntityRef; name: string | null }, { count: number }];
  "frame.pause": [object, WorldInfo];
  "frame.resume": [object, WorldInfo];
  "frame.step": [{ ticks?: number }, WorldInfo];
  "frame.step_system": [
    { diff?: boolean; limit?: number },
    WorldInfo & {
      system: string | null;
      changes?: Change[];
      changes_total?: number;
      commands?: Command[] /* recorded, or played by a playback */;
      commands_total?: number;
      stamped?: { component: string; chunks: number; unchanged: number }[];
    },
  ];
  "frame.speed": [{ factor: number }, WorldInfo];
  "break.add": [BreakSpec, Breakpoint];
  "break.list": [object, { breakpoints: Breakpoint[] }];
  "break.remove": [{ id: number }, { id: number }];
  "history.info": [object, { oldest: number; newest: number; bytes: number }];
  "history.open": [{ tick: number }, { world: number; tick: number }];
  "history.close": [{ world: number }, object];
  /** Long: sends the notification `rpc.progress {id, done, total}`; `rpc.cancel {id}` ends it (and a long frame.step) with kind "cancelled". */
  "history.blame": [
    { entity: EntityRef; component: string; field?: string; limit?: number },
    { writes: Write[]; oldest: number },
  ];
  "history.resume": [{ world: number }, WorldInfo];
  "rpc.cancel": [{ id: number | string }, { cancelled: boolean }];
  "stream.open": [
    { [T in keyof Topics]: { topic: T; hz?: number /* 10 */ } & Topics[T][0] }[keyof Topics],
    { stream: number },
  ];
  "stream.close": [{ stream: number }, { stream: number }];
  "session.auth": [{ token: string }, { role: "control" | "observe" }];
}

/** The notification `stream.data`. Nothing is sent while nothing changed (but for `frames`). A new epoch sends `reset` again.
 * When a stream ends by itself (its past world closed, its query no longer resolves): the notification `stream.end {stream, reason}`. */
export interface StreamData<T> {
  stream: number;
  seq: number;
  tick: number;
  reset: boolean;
  more: boolean;
  data: T;
}

/** topic: [its own parameters, data] */
export interface Topics {
  players: [
    object,
    {
      listening: boolean;
      url: string | null;
      connected: number;
      total: number;
      position: { x: string; y: string } | null;
      players: {
        name: string;
        entity: Entity;
        avatar: Entity;
        connected: boolean;
        rtt_us: number;
        bytes: number;
        bytes_per_second: number;
        bytes_by_component: { [name: string]: number };
        frames: number;
        frames_skipped: number;
        inputs: number;
        inputs_dropped: number;
        inputs_queued: number;
        commands: number;
        visible: number;
        interest: { x: number; y: number; radius: number; leave_radius: number } | null;
      }[];
    },
  ];
  /** Replaces the state. Watch `types` to refetch component.list. */
  world: [object, WorldInfo & { breakpoints: Breakpoint[] }];
  /** Key: id. With `compact`, an archetype that the client has seen comes in `counts` instead of `upsert`:
   * u32 triples (id, entities, chunks); the byte figures follow as used = entities * (sum of column sizes),
   * wasted_rows = (chunks * capacity - entities) * that sum, wasted_padding = chunks * (chunk_bytes - capacity * that sum). */
  archetypes: [{ compact?: boolean }, { upsert: Archetype[]; remove: number[]; counts?: Packed }];
  /** Key: archetype. An upsert replaces that archetype's strip. Ask only for the archetypes on screen. `first`/`count` cut a
   * range of chunk indices; `width` buckets them into at most that many cells (newest version wins; counts add up).
   * Cell i covers chunk indices first + floor(i * span / cells) up to the next cell's. */
  chunks: [
    { archetype?: number; archetypes?: number[]; first?: number; count?: number; width?: number; system?: string },
    {
      version: Version; // the world's now
      tick_versions: number; // versions that the last tick took: age in ticks is about (version - v) / tick_versions
      upsert: {
        archetype: number;
        components: string[];
        chunks: number;
        first: number;
        span: number;
        cells: number;
        ids: Packed /* u32, first chunk of the cell */;
        counts: Packed /* u32 */;
        order_versions: Packed /* f64 */;
        versions: Packed /* f64, components x cells, component-major */;
        authors: Packed /* u32, likewise */;
        passes?: Packed /* u8: with `system`, whether it would enter (any chunk of) the cell */;
      }[];
      remove: number[];
      authors: { [id: string]: Author } /* those used in this message */;
    },
  ];
  /** Key: id. `order` (all ids) comes when it changes. Without `packed`, `upsert` has whole system.list rows that changed.
   * With `packed`, `upsert` comes only when layout or `skipped` changes, and `stats` has one element per entry of `order`
   * (14 bytes a system: 1,000 systems at 4 Hz is 56 KB/s). Sparklines: keep the samples on the client. last_version: from system.list. */
  systems: [
    { packed?: boolean },
    {
      upsert: (SystemLayout & SystemStats)[];
      remove: number[];
      order?: number[];
      stats?: {
        time_us: Packed /* f32 */;
        entities: Packed /* u32 */;
        chunks: Packed /* u16, saturating */;
        chunks_filtered: Packed /* u16 */;
        commands: Packed /* u16 */;
      };
    },
  ];
  /** Appends; the first message has up to the last 600 ticks. At least every 250 ms. Always of the live world. */
  frames: [
    object,
    {
      frames: {
        tick: number;
        duration_us: number;
        sync_points: number;
        structural_changes: number;
        commands: number;
        edits: number;
      }[];
      dropped: number /* frames not sent */;
      overruns: number;
      ticks_dropped: number;
      paused: boolean;
      epoch: number;
      hung: { system: string | null; ms: number } | null;
    },
  ];
  /** Key: entity. One entity (Inspector, watch plots): `entity` + select ["*"]; it is in `remove` once dead.
   * With `fields` (["Position.x", "Position.y"]): no rows but a plot, which replaces the last; at most `sample` (2000) points. */
  query: [
    { query?: Query; entity?: EntityRef; select?: string[]; fields?: string[]; sample?: number },
    (
      | { upsert: Row[]; remove: Entity[]; total: number }
      | {
          total: number;
          count: number;
          entities: Packed /* f64 */;
          archetypes: Packed /* u32 */;
          columns: Packed[] /* f32, one per field */;
        }
    ),
  ];
  /** Appends; the first message has the recent ones. */
  events: [
    object,
    {
      events: {
        id: number;
        tick: number;
        time: number /* Unix ms */;
        kind: "pause" | "resume" | "break" | "edit" | "command_failed" | "log" | "reload" | "overrun" | "divergence";
        level: "debug" | "info" | "warn" | "error";
        message: string;
        client?: Author;
        system?: string;
        entity?: Entity;
      }[];
      dropped: number;
    },
  ];
}
