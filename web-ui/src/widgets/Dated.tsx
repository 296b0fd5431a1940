// Applies the rule of state/age.ts to a part of the page: while a value in it does not hold, it is grey and says so.
import { type ReadonlySignal, Signal, signal, useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { ageOf } from "../state/age.js";
import type { Fetched } from "../state/moment.js";

type Label = Fetched<unknown> | ReadonlySignal<Fetched<unknown>>;

interface DatedProps extends Omit<JSX.HTMLAttributes<HTMLDivElement>, "class"> {
  /** All that the children show. */
  shows: Label[];
  class?: string;
}

export function Dated({ shows, class: className = "stack", ...attributes }: DatedProps): JSX.Element {
  const labels = useMemo(() => signal(shows), []);
  labels.value = shows;
  // Given as a signal, it changes the attribute without drawing the children again.
  const age = useComputed(() =>
    labels.value.map((label) => ageOf(label instanceof Signal ? label.value : label)).find(Boolean),
  );
  return <div class={className} data-age={age} {...attributes} />;
}
