// Lookups into the generated tables of methods and topics.
import type { Methods, Topics } from "./protocol.js";

export type Method = keyof Methods;
export type Topic = keyof Topics;

/** `world` names a past world from `history.open`. `durable` holds an edit's answer back until it is on disk. */
export type ParamsOf<M extends Method> = Methods[M][0] & { world?: number; durable?: boolean };
export type ResultOf<M extends Method> = Methods[M][1];

export type TopicParamsOf<T extends Topic> = Topics[T][0] & { world?: number; hz?: number; dated?: boolean };
export type DataOf<T extends Topic> = Topics[T][1];
