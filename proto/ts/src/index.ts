// The client for Tickwire's inspection protocol, for browsers and Node.js.
export { Client, type ClientOptions, connect, type Status } from "./client.js";
export type { Encoding } from "./codec.js";
export type { CallOptions, Progress } from "./connection.js";
export { TickwireError } from "./error.js";
export type {
  ChunkStrip,
  ChunksState,
  EventsState,
  Frame,
  FramesState,
  Plot,
  QueryState,
  StateOf,
  System,
  WorldEvent,
} from "./mirrors.js";
export { unpack } from "./packed.js";
export { type Path, parsePath, valueAt } from "./path.js";
export type * from "./protocol.js";
export type { Method, ParamsOf, ResultOf, Topic, TopicParamsOf } from "./signatures.js";
export type { Stream, StreamHandlers } from "./stream.js";
