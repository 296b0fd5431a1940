// Passes a stream's updates on once a frame, so that a page that falls behind skips states and catches up at once.
import type { StateOf, StreamHandlers, Topic, TopicParamsOf } from "@tickwire/client";
import { paced } from "../lib/frames.js";
import { client } from "./connection.js";
import { type Moment, stamp } from "./moment.js";

/**
 * Opens a stream, and returns the function that closes it. `show` gets the state in a box that is new whenever the
 * state has changed, since a mirror's maps change in place. A `dated` stream also gives the state's moment.
 */
export function openPaced<T extends Topic>(
  topic: T,
  params: TopicParamsOf<T>,
  show: (box: { state: StateOf<T> }, of: Moment | undefined) => void,
  handlers: StreamHandlers<T> = {},
): () => void {
  let box: { state: StateOf<T> } | undefined;
  let of: Moment | undefined;
  const showSoon = paced(() => box && show(box, of));
  const stream = client.stream(topic, params, {
    onEnd: handlers.onEnd,
    onUpdate: (state, update) => {
      handlers.onUpdate?.(state, update);
      box = { state };
      showSoon();
    },
    onMoment: (moment) => {
      of = stamp({ ...moment, world: params.world ?? 0 });
      showSoon();
    },
  });
  return () => {
    box = undefined;
    stream.close();
  };
}
