// Passes streams' updates on once a frame, so that a page that falls behind skips states and catches up at once.
import { batch } from "@preact/signals";
import type { StateOf, StreamHandlers, Topic, TopicParamsOf } from "@tickwire/client";
import { client } from "./connection.js";

const due = new Map<object, () => void>();

function flush(): void {
  const updates = [...due.values()];
  due.clear();
  batch(() => {
    for (const update of updates) update();
  });
}

/** Opens a stream, and returns the function that closes it. */
export function openPaced<T extends Topic>(
  topic: T,
  params: TopicParamsOf<T>,
  show: (state: StateOf<T>, tick: number) => void,
  handlers: StreamHandlers<T> = {},
): () => void {
  const stream = client.stream(topic, params, {
    ...handlers,
    onUpdate: (state, update) => {
      handlers.onUpdate?.(state, update);
      if (due.size === 0) requestAnimationFrame(flush);
      due.set(stream, () => show(state, update.tick));
    },
  });
  return () => {
    due.delete(stream);
    stream.close();
  };
}
