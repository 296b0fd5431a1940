// The passing message at the foot of the page.
import type { JSX } from "preact";
import { notice } from "../state/notices.js";

export function Notice(): JSX.Element {
  return <output class={`notice ${notice.value?.failed ? "failed" : ""}`}>{notice.value?.text}</output>;
}
