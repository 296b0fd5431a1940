// The one rule for fetched values. A value holds while it is of the moment in the bar; a running world allows it a
// little slack. One that does not hold is greyed, says what it is of, and is asked for again. One that cannot be asked
// for again, such as a step's diff, is shown only in the world that it came from.

import { formatCount } from "../lib/format.js";
import { info, now } from "./cursor.js";
import { type Fetched, sameHistory, sameMoment, sameWorld, tickInBar } from "./moment.js";

/** What a running world allows a value beyond its period: the time to ask, answer and draw. */
export const GRACE_MS = 1500;

export function holds({ of, slackMs = 0 }: Fetched<unknown>): boolean {
  const moment = now.value;
  if (!of || !moment || !sameWorld(of, moment)) return false;
  if (moment.paused) return sameMoment(of, moment);
  return moment.tick - of.tick <= Math.ceil((slackMs / 1000) * moment.hz * moment.speed);
}

/** The mark of a value that does not hold. */
export function ageOf(fetched: Fetched<unknown>): string | undefined {
  const { value, of } = fetched;
  if (value === undefined || holds(fetched)) return undefined;
  if (!of) return "an earlier answer";
  const shown = info.value;
  if (!shown || !sameHistory(of, shown)) return "from an earlier world";
  const tick = tickInBar(of);
  const sameTick = sameWorld(of, now.value) && tick === tickInBar(shown) && of.version <= shown.version;
  return `${sameTick ? "earlier in" : "as of"} tick ${formatCount(tick)}`;
}
