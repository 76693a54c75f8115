import assert from 'node:assert/strict';
import { jsonResults } from '../../src/formats/results.ts';
import { batchOf } from '../../src/model/batch.ts';
import { JsonQuery, toQuery } from '../../src/query/json-query.ts';
import { runQuery } from '../../src/query/run.ts';
import { openTestEngine } from '../support/engine.ts';
import { Random } from '../support/random.ts';
import { edgesOf, naiveAnswer, type NaiveQuery, type NaiveSeries } from './naive.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const SEEDS = Number(process.env.VARVE_TEST_SEEDS ?? 24);
const QUERIES = 30;

/** Six days around something awkward on a zone's calendar. */
const SCENES = [
  { zone: 'Europe/Berlin', around: '2025-10-26' },
  { zone: 'Europe/Berlin', around: '2024-03-31' },
  { zone: 'America/Sao_Paulo', around: '2017-10-15' },
  { zone: 'America/Havana', around: '2020-11-01' },
  { zone: 'Australia/Lord_Howe', around: '2024-04-07' },
  { zone: 'Asia/Kathmandu', around: '2024-01-01' },
  { zone: 'America/St_Johns', around: '2024-03-01' },
  { zone: 'UTC', around: '1970-01-01' },
];
const MERGEABLE = ['count', 'sum', 'mean', 'min', 'max', 'first', 'last', 'spread', 'stddev', 'increase'];
const CURVES = ['value_at_start', 'value_at_end', 'time_weighted_mean', 'integral'];
const RANKS = ['median', 'p95', 'p0', 'p33.3'];

function dice(seed: number) {
  const random = new Random(seed);
  return {
    below: (limit: number) => random.below(limit),
    pick: <T>(items: readonly T[]) => random.pick(items),
    maybe: <T>(chance: number, items: readonly T[]) => (random.chance(chance) ? random.pick(items) : undefined),
  };
}

async function setUp(seed: number) {
  const random = dice(seed);
  const { below, pick } = random;
  const { zone, around } = SCENES[seed % SCENES.length]!;
  const from = Date.parse(around) - 3 * DAY;
  const now = from + 6 * DAY + below(HOUR);
  const series: NaiveSeries[] = ['a', 'b', 'c', 'd'].slice(0, 2 + below(3)).map((id, n) => {
    const points = [];
    for (let time = from + below(2 * DAY); time < from + 5.5 * DAY;) {
      // Points fall on bucket edges too; only one series' do, since which of two at one time is first is left open.
      const at = n === 0 ? Math.floor(time / (15 * MINUTE)) * 15 * MINUTE : Math.floor(time / 10) * 10 + n;
      const fields = pick([{ v: below(2000) / 10 - 50 }, { v: below(100), w: below(9) }, { w: below(9) }]);
      points.push({ time: at, fields: points.length ? (fields as Record<string, number>) : { v: 1, w: 2 } });
      time += 15 * MINUTE + below(pick([MINUTE, HOUR, HOUR, HOUR, 3 * HOUR, 30 * HOUR]));
    }
    return { tags: { id, ...(n !== 1 && { site: pick(['east', 'west']) }) }, points };
  });
  const engine = await openTestEngine({ clock: () => now * 1000, tuning: { leafRows: pick([4, 16, 4000]) } });
  const dbZone = pick([zone, 'UTC']);
  const db = await engine.createDatabase('test', { zone: dbZone });
  const all = series.flatMap(({ tags, points }) =>
    points.map(({ time, fields }) => ({ measurement: 'm', tags, time: time * 1000, fields })),
  );
  const foldedShare = [0, 0.5, 1][seed % 3]!;
  const early = all.filter(() => below(100) < foldedShare * 100);
  if (early.length) await db.write(batchOf(early)).then(() => db.fold());
  if (early.length < all.length) await db.write(batchOf(all.filter((point) => !early.includes(point))));
  const world: [number, number] = [from - 4 * DAY, from + 10 * DAY];

  /** Asks both, and gives Varve's reply. The model is asked about `covered`, if that differs from the query. */
  async function compare(query: NaiveQuery, where: object | undefined, chosen: NaiveSeries[], covered = query) {
    const json = JsonQuery.parse({ measurement: 'm', ...query, where });
    const model = toQuery(db, json);
    let text = '';
    for await (const piece of jsonResults(await runQuery(db, model), model.zone, { named: query.groupBy }))
      text += piece;
    const reply = JSON.parse(text);
    const wanted = naiveAnswer(chosen, covered, now, world);
    const context = `seed ${seed}, calendar ${dbZone}: ${JSON.stringify(json)}`;
    const labels = wanted.map(({ values }) => values.map(([time]) => time));
    assert.deepEqual(
      reply.series.map(({ values }) => values.map(([time]) => Date.parse(time))),
      labels,
      context,
    );
    wanted.forEach(({ tags, values }, n) => {
      const entry = reply.series[n];
      for (const key in tags) assert.equal(entry.tags[key], tags[key], context);
      values.forEach((row, r) =>
        row.forEach((cell, c) => {
          const got = entry.values[r][c];
          const isNear =
            typeof cell === 'number' && got !== null && Math.abs(got - cell) <= 1e-9 * Math.abs(cell) + 1e-6;
          if (c > 0 && !isNear) assert.equal(got, cell, `${entry.columns[c]} of row ${r} in entry ${n}; ${context}`);
        }),
      );
    });
    return reply;
  }
  const edge = (unit = pick([1, MINUTE, HOUR])) => from - HOUR + below((7 * DAY) / unit) * unit;
  const range = () => {
    const [start, end] = [edge(), edge()].toSorted((a, b) => a - b);
    return { start: below(5) ? start : undefined, end: below(5) ? end : undefined };
  };
  return { ...random, engine, db, dbZone, zone, series, from, world, compare, range };
}

describe('queries against a naive model', () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    it(`agrees on living points, seed ${seed}`, async () => {
      const { below, pick, maybe, engine, zone, series, compare, range } = await setUp(seed);
      for (let n = 0; n < QUERIES; n++) {
        const query: NaiveQuery = {
          fields: pick([['v'], ['w'], ['w', 'v']]),
          ...range(),
          tz: pick([zone, zone, 'UTC']),
          limit: maybe(0.15, [1, 7]),
          descending: maybe(0.2, [true]),
        };
        const bound = maybe(0.2, [2, 6]);
        if (below(8) > 0) {
          const every = maybe(0.8, ['30m', '1h', '1h', '2h', '6h', '1d', '1d', '2d', '1w', '1mo', '1y']);
          const window = maybe(0.25, ['45m', '2h', '7h', '1d']);
          const looksAround = every && !window && below(3) === 0;
          const pool = looksAround ? [...MERGEABLE, ...RANKS] : [...MERGEABLE, ...CURVES, ...CURVES, ...RANKS];
          Object.assign(query, {
            aggregates: [...new Set([pick(pool), pick(pool), pick(pool)].slice(below(3)))],
            every,
            window,
            groupBy: maybe(0.6, [['id'], ['site'], ['site', 'id']]),
            fill: looksAround ? pick(['previous', 'linear']) : window && !every ? undefined : maybe(0.4, ['null', -1]),
            interpolate: maybe(0.5, ['previous']),
            maxGap: maybe(0.4, ['20m', '2h', '1d']),
          });
        }
        const { where, test } = pick([
          { where: undefined, test: () => true },
          { where: { id: ['a', 'c'] }, test: ({ id }) => id === 'a' || id === 'c' },
          { where: { site: { not: 'east' } }, test: ({ site }) => site !== 'east' },
          { where: { or: [{ site: '' }, { id: { matches: '^[ad]' } }] }, test: ({ id }) => id !== 'c' },
        ]);
        const chosen = series.filter(({ tags }) => test(tags));
        let reply;
        if (bound === undefined || query.start === undefined || query.end === undefined) {
          reply = await compare(query, where, chosen);
        } else {
          const passing = chosen.map(({ tags, points }) => ({
            tags,
            points: points.filter(({ fields }) => fields.w! > bound),
          }));
          reply = await compare(query, { ...where, w: { gt: bound } }, passing);
        }
        assert.equal(reply.exact, true);
      }
      await engine.close();
    });

    it(`agrees where points have expired, seed ${seed}`, async () => {
      const { below, pick, maybe, engine, db, dbZone, series, from, world, compare, range } = await setUp(seed);
      await db.fold();
      const days = edgesOf('1d', dbZone, ...world).filter((day) => day >= from);
      const [start, end] = [days[below(2)]!, days[2 + below(3)]!];
      const finest = pick(['1h', '1h', '1d']);
      const expired = series.slice(0, 1 + below(series.length));
      for (const level of finest === '1h' ? (['raw'] as const) : (['raw', 'hour'] as const)) {
        await db.commit(() => {
          const stored = [...db.catalog.all()].filter(({ tags }) => expired.some((one) => one.tags.id === tags.id));
          return {
            expiries: [
              { series: stored, range: { start: start * 1000, end: end * 1000 }, level, basis: db.checkpoint },
            ],
          };
        });
      }
      const edges = edgesOf(finest, dbZone, ...world);
      const cutPeriod = (time: number | undefined, fields: string[]) => {
        if (time === undefined || time <= start || time >= end || edges.includes(time)) return undefined;
        const period = [edges.findLast((one) => one < time)!, edges.find((one) => one > time)!] as const;
        const points = expired
          .flatMap((one) => one.points)
          .filter((point) => point.time >= period[0] && point.time < period[1]);
        return points.some((point) => fields.some((field) => field in point.fields)) ? period : undefined;
      };
      for (let n = 0; n < QUERIES; n++) {
        // Until the expiry is folded its points still answer, so no edge moves.
        if (n === QUERIES / 3) await db.fold();
        const every = maybe(0.8, finest === '1h' ? ['1h', '1h', '1d', '1w', '1mo'] : ['1d', '2d', '1mo']);
        const query: NaiveQuery = {
          fields: pick([['v'], ['w', 'v']]),
          ...range(),
          tz: dbZone,
          every,
          aggregates: [...new Set([pick(MERGEABLE), pick(CURVES), pick(MERGEABLE)])],
          groupBy: maybe(0.6, [['id'], ['site']]),
          interpolate: maybe(0.5, ['previous']),
        };
        if (every === '1h' && query.groupBy?.[0] === 'id') query.aggregates!.push('median');
        if (query.start !== undefined && query.start === query.end) continue;
        const [first, last] =
          n < QUERIES / 3 ? [] : [query.start, query.end].map((edge) => cutPeriod(edge, query.fields));
        const covered = { ...query, start: first?.[1] ?? query.start, end: last?.[0] ?? query.end };
        const reply = await compare(query, undefined, series, covered);
        assert.equal(reply.exact, !first && !last, JSON.stringify([query, reply.notes]));
        if (first && reply.series.length) assert.equal(Date.parse(reply.start), covered.start);
        if (last && reply.series.length) assert.equal(Date.parse(reply.end), covered.end);
      }
      await engine.close();
    });
  }
});
