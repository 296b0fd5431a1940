// Passing messages: the outcome of an action that has no better place on screen.
import { signal } from "@preact/signals";
import { writeClipboard } from "../lib/files.js";
import { messageOf } from "../lib/format.js";

export interface Notice {
  text: string;
  failed: boolean;
}

export const notice = signal<Notice | undefined>(undefined);
let timer: ReturnType<typeof setTimeout> | undefined;

export function notify(text: string, failed = false): void {
  notice.value = { text, failed };
  clearTimeout(timer);
  timer = setTimeout(
    () => {
      notice.value = undefined;
    },
    failed ? 8000 : 2500,
  );
}

/** Runs an action that the user asked for, and shows why if it fails. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    notify(messageOf(error), true);
  }
}

export function copy(what: string, text: string): Promise<void> {
  return attempt(async () => {
    await writeClipboard(text);
    notify(`Copied ${what}`);
  });
}
