import { Random } from '../random.ts';

export const HOUR_MS = 3_600_000;
/** Six days around the spring clock change in Europe. */
export const START_MS = Date.UTC(2024, 2, 28);
export const END_MS = START_MS + 6 * 24 * HOUR_MS;

export interface Schema {
  readonly name: string;
  readonly series: readonly Record<string, string>[];
  readonly floats: readonly string[];
  readonly integers: readonly string[];
  readonly strings: readonly string[];
  readonly booleans: readonly string[];
  readonly stepMinutes: number;
  /** Its series report at the same instants, so InfluxDB's order of their pooled points is arbitrary. */
  readonly sharesTimes?: boolean;
}

export const TEXTS = ['idle', 'busy', 'löst', 'on, then off', 'say "hi"'];

const none = { floats: [], integers: [], strings: [], booleans: [] };

export const SCHEMAS: readonly Schema[] = [
  {
    name: 'air',
    series: [
      { room: 'hall', site: 'Brno', floor: '0' },
      { room: 'living room', site: 'Brno', floor: '1' },
      { room: 'küche', site: 'Köln', floor: '1' },
      { room: 'yard', site: 'Köln' },
    ],
    floats: ['temp', 'dew point'],
    integers: ['hum'],
    strings: ['note'],
    booleans: ['open'],
    stepMinutes: 110,
  },
  {
    ...none,
    name: 'load',
    series: ['a', 'b', 'c.d'].flatMap((host) => ['0', '1'].map((core) => ({ host, core }))),
    floats: ['usr', 'sys'],
    integers: ['procs'],
    stepMinutes: 120,
    sharesTimes: true,
  },
  {
    ...none,
    name: 'meter',
    series: [{ id: 'main' }],
    floats: ['power'],
    integers: ['total'],
    strings: ['state'],
    stepMinutes: 30,
  },
  { ...none, name: '°C', series: [{ id: 'in' }, { id: 'out' }], floats: ['temp'], booleans: ['ok'], stepMinutes: 200 },
];

const escaped = (name: string) => name.replace(/[, =]/g, '\\$&');

/** Line protocol with times in milliseconds: sparse fields, long gaps, and counters that restart. */
export function generateLines(seed: number) {
  const random = new Random(seed);
  const lines = [];
  for (const schema of SCHEMAS) {
    for (const [n, tags] of schema.series.entries()) {
      const key = [schema.name, ...Object.entries(tags).map(([tag, value]) => `${tag}=${escaped(value)}`)].join();
      const gapStart = random.between(START_MS, END_MS);
      const gapEnd = gapStart + random.between(3, 40) * HOUR_MS;
      let total = 0;
      for (
        let time = START_MS + (schema.sharesTimes ? 0 : n * 61_125);
        time < END_MS;
        time += schema.stepMinutes * 60_000
      ) {
        if (time >= gapStart && time < gapEnd) continue;
        total = random.chance(0.02) ? 0 : total + random.between(0, 900);
        const present = (names: readonly string[], share: number, value: (name: string) => string) =>
          names.filter(() => random.chance(share)).map((name) => `${escaped(name)}=${value(name)}`);
        const fields = [
          ...present(schema.floats.slice(0, 1), 1, () => (random.next() * 60 - 10).toFixed(6)),
          ...present(schema.floats.slice(1, n === 3 ? 1 : 2), 0.6, () => (random.next() * 30).toFixed(6)),
          ...present(schema.integers, 0.9, (name) => `${name === 'total' ? total : random.between(-5, 40)}i`),
          ...present(schema.strings, 0.4, () => JSON.stringify(random.pick(TEXTS))),
          ...present(schema.booleans, 0.5, () => String(random.chance(0.5))),
        ];
        lines.push(`${key} ${fields.join()} ${time}`);
      }
    }
  }
  return lines.join('\n');
}
