// Builds a class attribute.

/** `always`, and each name in `when` whose value is truthy. */
export function classes(always: string, when: Record<string, unknown>): string {
  return [always, ...Object.keys(when).filter((name) => when[name])].join(" ");
}
