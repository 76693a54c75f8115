/** `[start, end)` in microseconds since 1970. Every time in Varve is a whole number of microseconds. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Whole years that a double counts exactly in microseconds, with room for any zone's offset. */
export const MIN_TIME = Date.UTC(1685, 0, 1) * 1000;
export const MAX_TIME = Date.UTC(2255, 0, 1) * 1000;

/** Wider than any calendar period that holds a valid time, so that it cuts none. */
export const ALL_TIME: Range = { start: -Infinity, end: Infinity };

export function isValidTime(time: number): boolean {
  return time >= MIN_TIME && time < MAX_TIME;
}

export function overlaps(a: Range, b: Range): boolean {
  return a.start < b.end && b.start < a.end;
}

export function covers(outer: Range, inner: Range): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function intersect(a: Range, b: Range): Range {
  return { start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) };
}

/** What is left of `range` without `cut`: none, one or two pieces, with the range's other properties. */
export function subtract<T extends Range>(range: T, cut: Range): T[] {
  if (!overlaps(range, cut)) return [range];
  const pieces = [
    { ...range, end: cut.start },
    { ...range, start: cut.end },
  ];
  return pieces.filter(({ start, end }) => start < end);
}
