import { DAY, HOUR, MINUTE } from '../../time/units.ts';

// Every value is a function of time alone, so the generated history and the live feeds join without a step.

const YEAR = 365.2425 * DAY;

export const STATIONS = [
  { id: 'prague', tz: 'Europe/Prague', longitude: 14, mean: 10, season: 10 },
  { id: 'reykjavik', tz: 'Atlantic/Reykjavik', longitude: -22, mean: 5, season: 6 },
  { id: 'mumbai', tz: 'Asia/Kolkata', longitude: 73, mean: 27, season: 3 },
  { id: 'chicago', tz: 'America/Chicago', longitude: -88, mean: 11, season: 14 },
  { id: 'sydney', tz: 'Australia/Sydney', longitude: 151, mean: 19, season: -5 },
] as const;

/** A fixed number between -1 and 1 for each pair. */
function scatter(step: number, seed: number): number {
  const mixed = Math.sin(step * 12.9898 + seed * 78.233) * 43_758.5453;
  return 2 * (mixed - Math.floor(mixed)) - 1;
}

/** Looks like a random walk that strays by about 1 over `longest`. */
function wander(time: number, seed: number, longest: number): number {
  let sum = 0;
  for (let length = longest, weight = 1; length > MINUTE / 6; length /= 4, weight /= 2) {
    const step = Math.floor(time / length);
    const part = time / length - step;
    sum += weight * (scatter(step, seed + weight) * (1 - part) + scatter(step + 1, seed + weight) * part);
  }
  return sum;
}

function rounded(value: number, decimals: number): number {
  return Math.round(value * 10 ** decimals) / 10 ** decimals;
}

/** The index's level, and its change since midnight UTC. */
export function quoteAt(time: number): { l: number; c: number } {
  const level = (at: number): number => rounded(10_500 + 700 * wander(at, 1, 120 * DAY), 2);
  const l = level(time);
  return { l, c: rounded(l - level(time - (time % DAY)), 2) };
}

export function weatherAt(station: number, time: number): { temperature: number; humidity: number; tz: string } {
  const { tz, longitude, mean, season } = STATIONS[station]!;
  const daylight = Math.cos((2 * Math.PI * (time + (longitude / 15 - 15) * HOUR)) / DAY);
  const summer = -Math.cos((2 * Math.PI * (time - 20 * DAY)) / YEAR);
  return {
    temperature: rounded(mean + season * summer + 4 * daylight + 4 * wander(time, 10 + station, 4 * DAY), 1),
    humidity: Math.round(62 - 12 * daylight + 12 * wander(time, 20 + station, 2 * DAY)),
    tz,
  };
}
