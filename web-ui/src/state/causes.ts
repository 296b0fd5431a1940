// "From what?": a write, opened into what its author could read, and those into the writes that set them.
import { computed, type Signal, signal } from "@preact/signals";
import type { Progress, Value, Write } from "@tickwire/client";
import { client } from "./connection.js";
import { info } from "./cursor.js";
import { type Moment, sameHistory } from "./moment.js";
import { drawerHeight } from "./preferences.js";
import { go } from "./route.js";

/** Room in the drawer for a write and its first inputs. */
const TREE_HEIGHT = 230;

/** A value and the write that set it. */
export interface Written {
  entity: number;
  name?: string | null;
  component: string;
  field?: string;
  value: Value | null;
  /** How the author of the write above reached it. */
  via?: string;
  /** Null if it is older than the history. */
  write: Write | null;
}

interface Opening {
  inputs?: Cause[];
  total?: number;
  progress?: Progress;
  error?: Error;
  cancel?: () => void;
}

export interface Cause extends Written {
  /** Undefined while it is closed. */
  opening: Signal<Opening | undefined>;
}

const traced = signal<{ root: Cause; of: Moment } | undefined>(undefined);

/** The write that is being traced, while the history that records it stands. */
export const tracedCause = computed(() => (sameHistory(traced.value?.of, info.value) ? traced.value?.root : undefined));

/** Only a system has inputs. An edit, a player's input or a service's answer is where a chain begins. */
export function hasInputs({ write }: Written): boolean {
  return write?.author_kind === "system" || write?.author_kind === "command";
}

function closed(written: Written): Cause {
  return { ...written, opening: signal(undefined) };
}

export function closeCause({ opening }: Cause): void {
  const { cancel, inputs = [] } = opening.peek() ?? {};
  cancel?.();
  inputs.forEach(closeCause);
  opening.value = undefined;
}

export async function openCause({ entity, component, field, write, opening }: Cause): Promise<void> {
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  const show = (next: Opening): void => {
    if (!controller.signal.aborted) opening.value = { ...next, cancel };
  };
  // Every listed write is from the record, which the live world has whichever copy is on screen.
  const params = { entity, component, field, version: write?.version };
  show({ progress: { done: 0, total: 1 } });
  try {
    const options = { signal: controller.signal, onProgress: (progress: Progress) => show({ progress }) };
    const { inputs, inputs_total } = await client.call("history.cause", params, options);
    show({ inputs: inputs.map(closed), total: inputs_total });
  } catch (error) {
    show({ error: error as Error });
  }
}

export function traceCause(written: Written): void {
  const [of, earlier] = [info.peek(), traced.peek()];
  if (!of) return;
  if (earlier) closeCause(earlier.root);
  const root = closed(written);
  traced.value = { root, of };
  drawerHeight.value = Math.max(drawerHeight.peek(), TREE_HEIGHT);
  go({ drawer: "cause" }, "replace");
  if (hasInputs(root)) void openCause(root);
}
