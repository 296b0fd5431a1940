// Short, rounded figures for labels. Exact values are written by values.ts.

function threeDigits(value: number): string {
  return value >= 99.95 ? value.toFixed(0) : value >= 9.995 ? value.toFixed(1) : value.toFixed(2);
}

/** 100001 as "100,001". */
export function formatCount(count: number): string {
  // Intl would do, but loading it takes longer than drawing the first view.
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** 20400 as "20.4k". */
export function formatShort(count: number): string {
  if (count < 10_000) return formatCount(count);
  const [scaled, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${Number(threeDigits(scaled))}${unit}`;
}

/** "1 chunk", "2 chunks". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatEntities(count: number): string {
  return plural(count, "entity", "entities");
}

export function formatDuration(nanoseconds: number): string {
  if (nanoseconds < 999.5) return `${nanoseconds.toFixed(0)} ns`;
  if (nanoseconds < 999_500) return `${threeDigits(nanoseconds / 1e3)} µs`;
  if (nanoseconds < 999_500_000) return `${threeDigits(nanoseconds / 1e6)} ms`;
  return `${threeDigits(nanoseconds / 1e9)} s`;
}

/** Milliseconds since 1970 as the local "14:05:09". */
export function formatClock(time: number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${Math.round(bytes)} B`;
  const power = Math.min(3, Math.floor(Math.log(bytes * 1.024) / Math.log(1024)));
  return `${threeDigits(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function formatPercent(fraction: number): string {
  return `${Math.round((Number.isFinite(fraction) ? fraction : 0) * 100)}%`;
}

/** An id as "#index", with its generation once the slot has been reused. */
export function formatEntity(entity: number): string {
  const generation = Math.floor(entity / 2 ** 32);
  const index = entity % 2 ** 32;
  return generation === 1 ? `#${index}` : `#${index}v${generation}`;
}

/** The inverse of formatEntity, which also takes a plain id. Any other text is left alone, as a name. */
export function parseEntity(text: string): number | string {
  const short = /^#(\d+)(?:v(\d+))?$/.exec(text);
  if (short) return Number(short[2] ?? 1) * 2 ** 32 + Number(short[1]);
  return /^\d+$/.test(text) ? Number(text) : text;
}

/** The inverse of formatCount, which also takes plain digits. */
export function parseCount(text: string): number | undefined {
  return /^(\d+|\d{1,3}(,\d{3})+)$/.test(text) ? Number(text.replaceAll(",", "")) : undefined;
}

/** "5,250" or "tick 5250". */
export function parseTick(text: string): number | undefined {
  return parseCount(text.replace(/^tick\s+/i, ""));
}

/** A sentence from the server, with its ids as the page writes them. */
export function formatSentence(text: string): string {
  return text.replace(/\bentity (\d{10,16})\b/g, (whole, id) => (id >= 2 ** 32 ? formatEntity(Number(id)) : whole));
}

export function messageOf(error: unknown): string {
  return formatSentence(error instanceof Error ? error.message : String(error));
}
