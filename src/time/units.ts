/** Lengths in microseconds. */
export const MS = 1000;
export const SECOND = 1000 * MS;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Gives the present in microseconds since 1970. */
export type Clock = () => number;

export const systemClock: Clock = () => Date.now() * MS;

/** The greatest multiple of `step` at or below `value`. Exact for every whole double, which division is not. */
export function floorTo(value: number, step: number): number {
  const floored = Math.floor(value / step) * step;
  return floored > value ? floored - step : floored;
}
