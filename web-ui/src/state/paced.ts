// Passes a stream's updates on once a frame, so that a page that falls behind skips states and catches up at once.
import type { StateOf, StreamHandlers, Topic, TopicParamsOf } from "@tickwire/client";
import { client } from "./connection.js";

/** Opens a stream, and returns the function that closes it. */
export function openPaced<T extends Topic>(
  topic: T,
  params: TopicParamsOf<T>,
  show: (state: StateOf<T>, tick: number) => void,
  handlers: StreamHandlers<T> = {},
): () => void {
  let due = false;
  const flush = (): void => {
    if (due && stream.state !== undefined) show(stream.state, stream.tick);
    due = false;
  };
  const stream = client.stream(topic, params, {
    ...handlers,
    onUpdate: (state, update) => {
      handlers.onUpdate?.(state, update);
      // In a task of its own, after the frame: within it, the redrawing would add to layout and painting.
      if (!due) requestAnimationFrame(() => setTimeout(flush));
      due = true;
    },
  });
  return () => {
    due = false;
    stream.close();
  };
}
