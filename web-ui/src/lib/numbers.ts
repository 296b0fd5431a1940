// Arithmetic that several drawings share.

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

export function sum<T>(items: Iterable<T>, of: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += of(item);
  return total;
}

/** Round values (steps of 1, 2 or 5 times a power of ten) between two ends, about `count` of them. */
export function axisTicks(low: number, high: number, count: number, smallestStep = 0): number[] {
  const rough = (high - low) / Math.max(1, count);
  if (!(rough > 0 && Number.isFinite(rough))) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(smallestStep, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
  const first = Math.ceil(low / step);
  const length = clamp(Math.floor(high / step) - first + 1, 0, 100);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}
