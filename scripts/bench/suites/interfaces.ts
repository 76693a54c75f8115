import assert from 'node:assert/strict';
import path from 'node:path';
import { Dataset, DAY, HOUR, MINUTE } from '../dataset.ts';
import {
  answerTo,
  assertRows,
  bucketRows,
  every,
  max,
  mean,
  monthOf,
  percentile,
  pointsOf,
  type Rows,
  sum,
} from '../expected.ts';
import { medianMs } from '../measure.ts';
import type { Run, Suite } from '../run.ts';
import type { Ask, Server } from '../server.ts';
import { check, load, timeWarm } from '../trials.ts';
import type { Varve } from '../varve.ts';
import { timeJsonWrites, timeSingleLines } from './writes.ts';

/** The examples, which read the fields `price` and `size` of `trade`. */
const VIEWS = path.join(import.meta.dirname, '../../../views');
const JULY = Date.UTC(2021, 6, 1);

type Point = [time: number, price: number, size: number];

interface Year {
  readonly data: Dataset;
  readonly points: Point[];
}

function between(points: Point[], start: number, end: number): Point[] {
  return points.filter(([time]) => time >= start && time < end);
}

const pricesOf = (points: Point[]): number[] => points.map(([, price]) => price);

function service(varve: Varve, path: string, read: Ask['read']): Ask {
  return { send: () => varve.send('GET', `/service/${path}`), read };
}

async function timeService(run: Run, varve: Varve, { data, points }: Year): Promise<void> {
  const ragged = { start: data.start + 2 * DAY + 197 * MINUTE, end: data.end - 3 * DAY - 443 * MINUTE };
  const aggregates = [
    { name: 'agg_by_hour', path: `agg_by_hour?hour=${JULY}`, start: JULY, end: JULY + HOUR },
    { name: 'agg, a ragged year', path: `agg?start=${ragged.start}&end=${ragged.end}`, ...ragged },
  ];
  for (const { name, path, start, end } of aggregates) {
    const ask = service(varve, `${path}&field=price`, (reply) => [[reply.count, reply.sum, reply.max]]);
    const prices = pricesOf(between(points, start, end));
    await check(ask, [[prices.length, sum(prices), max(prices)]]);
    const [pingMs, ms] = await medianMs(
      () => varve.send('GET', '/ping'),
      () => ask.send(),
    );
    run.record(varve, '/ping', 'ms', pingMs!);
    run.record(varve, `/service/${name}`, 'ms', ms!);
    run.record(varve, `/service/${name} over /ping`, 'times', ms! / pingMs!, { is: 'under', value: 3 });
  }
  const byTime = service(varve, `by_time?start=${JULY}&end=${JULY + DAY}`, (reply) =>
    Object.entries<any>(reply).map(([time, { price, size }]) => [Date.parse(`${time}Z`), price, size]),
  );
  await timeWarm(run, varve, '/service/by_time, a day', byTime, between(points, JULY, JULY + DAY));
}

async function timeQueries(run: Run, varve: Varve, { data, points }: Year): Promise<void> {
  const { stepMs } = data.shape;
  const prices = pricesOf(points);
  const windowOf = (row: number): number[] => prices.slice(Math.max(0, row + 1 - 30), row + 1);
  const shifted = (time: number): number => every(DAY)(time + 5.5 * HOUR) - 5.5 * HOUR;
  const area = new Map<number, number>();
  for (const [row, [time, price]] of points.slice(0, -1).entries()) {
    const day = every(DAY)(time);
    area.set(day, (area.get(day) ?? 0) + ((price + prices[row + 1]!) / 2) * (stepMs / 1000));
  }
  const cases: [name: string, keys: object, expected: Rows][] = [
    ['mean by month', { aggregates: ['mean'], every: '1mo' }, bucketRows(data, monthOf, mean)],
    [
      'mean by day in Kolkata',
      { aggregates: ['mean'], every: '1d', tz: 'Asia/Kolkata' },
      bucketRows(data, shifted, mean),
    ],
    ['integral by day', { aggregates: ['integral'], every: '1d' }, [...area]],
    ['p95 by day', { aggregates: ['p95'], every: '1d' }, bucketRows(data, every(DAY), (day) => percentile(day, 95))],
    [
      'sliding mean at every point',
      { aggregates: ['mean'], window: `${30 * stepMs}ms` },
      points.map(([time], row) => [time, mean(windowOf(row))]),
    ],
    ['every point, streamed', { fields: data.shape.fields }, points],
  ];
  for (const [name, keys, expected] of cases)
    await timeWarm(run, varve, `query: ${name}`, varve.query(data, keys), expected);
}

/** What the peers can answer too. */
async function timeCommon(run: Run, server: Server, { data, points }: Year): Promise<void> {
  for (const [name, everyMs] of [
    ['day', DAY],
    ['hour', HOUR],
  ] as const) {
    const question = { aggregate: 'mean', everyMs } as const;
    await timeWarm(run, server, `query: mean by ${name}`, server.ask(data, question), answerTo(data, question));
  }
  if (server.name === 'VictoriaMetrics') return;
  const year = `FROM trade WHERE time >= ${data.start}ms AND time < ${data.end}ms`;
  const july = `FROM trade WHERE time >= ${JULY}ms AND time < ${JULY + 31 * DAY}ms`;
  const cases: [name: string, statement: string, expected: Rows][] = [
    ['max by day', `SELECT max(price) ${year} GROUP BY time(1d)`, bucketRows(data, every(DAY), max)],
    [
      'median by day',
      `SELECT median(price) ${year} GROUP BY time(1d)`,
      bucketRows(data, every(DAY), (day) => percentile(day, 50)),
    ],
    [
      'sum where a field is high',
      `SELECT sum(price) ${year} AND size > 0 AND price > 25`,
      [[data.start, sum(pricesOf(points).filter((price) => price > 25))]],
    ],
    ['the last point', 'SELECT last(price) FROM trade', [points.at(-1)!.slice(0, 2)]],
    ['a month of points', `SELECT price, size ${july}`, between(points, JULY, JULY + 31 * DAY)],
  ];
  for (const [name, statement, expected] of cases)
    await timeWarm(run, server, `InfluxQL: ${name}`, server.influxql(statement), expected);
}

async function timeViews(run: Run, { data, points }: Year, bodies: Buffer[]): Promise<void> {
  const varve = await run.varve({ config: { views: VIEWS } });
  run.record(varve, 'load with two user views', 'ns a value', (await load(varve, data, bodies)).ns);
  const ask = service(varve, 'views/vwap?group_level=3', ({ rows }) =>
    rows.map(({ key: [year, month, day], value }: any) => [Date.UTC(year, month - 1, day), value]),
  );
  const expected = Array.from({ length: 365 }, (_, day) => {
    const start = data.start + day * DAY;
    const trades = points.slice((day * DAY) / data.shape.stepMs, ((day + 1) * DAY) / data.shape.stepMs);
    return [start, sum(trades.map(([, price, size]) => price * size)) / sum(trades.map(([, , size]) => size))];
  });
  await timeWarm(run, varve, 'user view by day', ask, expected);
}

async function timeCommands(run: Run, varve: Varve, { data }: Year): Promise<void> {
  const help = (): Promise<string> => varve.command('--help');
  const query = (): Promise<string> =>
    varve.command(...'query --measurement trade --fields price --aggregates mean --every 1mo --format json'.split(' '));
  assert.match(await help(), /import/);
  assertRows(varve.query(data, {}).read(JSON.parse(await query())), bucketRows(data, monthOf, mean));
  const [helpMs, queryMs] = await medianMs(help, query);
  run.record(varve, 'varve --help', 'ms', helpMs!, { is: 'under', value: 200 });
  run.record(varve, 'varve query, by month', 'ms', queryMs!);
}

export const interfaces: Suite = {
  about: 'a year of minute points in one series; times are warm medians',
  async perform(run) {
    // A smaller scale thins the year out, in steps that fit into an hour.
    const stepMs = MINUTE * ([1, 2, 5, 10, 20].find((minutes) => minutes * run.settings.scale >= 1) ?? 60);
    const shape = { measurement: 'trade', series: 1, rows: (365 * DAY) / stepMs, fields: ['price', 'size'], stepMs };
    const data = new Dataset(shape, run.settings.seed);
    const [year, bodies] = [{ data, points: pointsOf(data) as Point[] }, data.bodies()];
    const loadYear = async (server: Server): Promise<void> =>
      run.record(server, 'load', 'ns a value', (await load(server, data, bodies)).ns);

    await run.step('Varve', async () => {
      const varve = await run.varve();
      await loadYear(varve);
      for (const time of [timeService, timeQueries, timeCommon, timeCommands])
        await run.step(time.name, () => time(run, varve, year));
      await timeSingleLines(run, varve);
      await timeJsonWrites(run, varve);
    });
    await run.step('views', () => timeViews(run, year, bodies));
    await run.onPeers('interfaces', async (server) => {
      await loadYear(server);
      await timeCommon(run, server, year);
      await timeSingleLines(run, server);
    });
  },
};
