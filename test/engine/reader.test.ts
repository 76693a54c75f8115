import assert from 'node:assert/strict';
import { survivorOf, unitOf } from '../../src/engine/fold/seal.ts';
import { batchOf } from '../../src/model/batch.ts';
import { ALL_TIME } from '../../src/model/range.ts';
import { Stat, Summaries } from '../../src/rollup/summaries.ts';
import { parseDuration } from '../../src/time/duration.ts';
import { gridOf } from '../../src/time/grid.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/time/units.ts';
import { Zone } from '../../src/time/zone.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { Random } from '../support/random.ts';
import { assertRow } from './model.ts';

const SEEDS = Number(process.env.VARVE_TEST_SEEDS ?? 24);
const ZONES = ['UTC', 'Europe/Prague', 'Australia/Lord_Howe', 'America/Sao_Paulo'];
const FIELDS = ['a', 'b', 'text'];

/** Keeps every point, so that any loss, repeat or disorder shows. */
const listing = {
  name: 'listing',
  id: 'listing@1',
  map: ({ time, fields }) => (fields.a === undefined ? undefined : [time]),
  reduce: (lists) => lists.flat(),
};

const within = (range, time) => time >= range.start && time < range.end;

async function run(seed) {
  const random = new Random(seed);
  const store = new MemoryStore({ encoding: random.pick(['packed', 'json']), shared: random.next() < 0.5 });
  const tuning = {
    leafRows: random.pick([4, 40, 400]),
    runRows: random.pick([1, 8]),
    cacheBytes: random.pick([1, 1e8]),
  };
  const open = () => openTestEngine({ store, tuning, views: [listing] });
  let engine = await open();
  let db = await engine.createDatabase('d', { zone: random.pick(ZONES) });
  const origin = random.pick([Date.UTC(1969, 11, 30), Date.UTC(2017, 9, 14), Date.UTC(2024, 2, 30)]) * 1000;
  const anyTime = () =>
    origin + random.below(60) * random.pick([1, 7 * SECOND, MINUTE, 17 * MINUTE, HOUR, 5 * HOUR, 9 * DAY]);
  const anyRange = () => {
    const [start, end] = [anyTime(), anyTime()].toSorted((a, b) => a - b);
    return random.next() < 0.2 ? ALL_TIME : { start, end: end + 1 };
  };
  const model = Object.fromEntries(FIELDS.map((field) => [field, new Map()]));
  const series = () => db.catalog.byKey('m');
  const isRetired = (time) => series()?.retired.some((stretch) => within(stretch, time));
  const pointsOf = (field, range) =>
    [...model[field]].filter(([time]) => within(range, time)).toSorted((a, b) => a[0] - b[0]);
  const forget = (range) =>
    FIELDS.forEach((field) => pointsOf(field, range).forEach(([time]) => model[field].delete(time)));

  async function write() {
    const latest = Math.max(origin, ...model.a.keys());
    const appends = random.next() < 0.4;
    const points = Array.from({ length: 1 + random.below(40) }, (_, n) => {
      const all = { a: 1 + random.below(1000) / 10, b: 1 + random.next(), text: random.pick(['on', 'off', '']) };
      const fields = Object.fromEntries(Object.entries(all).filter(([name]) => name === 'a' || random.next() < 0.6));
      return {
        measurement: 'm',
        tags: {},
        time: appends ? latest + (n + 1) * MINUTE : anyTime(),
        fields: random.next() < 0.1 ? { b: all.b } : fields,
      };
    });
    const { refused } = await db.write(batchOf(points), { partial: true });
    assert.deepEqual(
      refused.map(({ row }) => row),
      points.flatMap(({ time }, row) => (isRetired(time) ? [row] : [])),
    );
    for (const { time, fields } of points)
      if (!isRetired(time)) for (const name in fields) model[name].set(time, fields[name]);
  }

  async function remove() {
    const range =
      random.next() < 0.5 ? db.calendar.periodAt(random.pick(['hour', 'day', 'month']), anyTime()) : anyRange();
    try {
      await db.commit(() => ({ deletes: [{ series: [series()], range }] }));
      forget(range);
    } catch (error) {
      assert.equal(error.code, 'summary_only');
      assert.ok(isRetired(range.start) || isRetired(range.end));
    }
  }

  async function expire() {
    const level = random.pick(['raw', 'raw', 'raw', 'hour', 'day', 'month', 'year']);
    const range = db.calendar.periodAt(random.pick([unitOf(survivorOf(level) ?? 'year'), 'year']), anyTime());
    await db.fold();
    await db.commit(() => ({ expiries: [{ series: [series()], range, level, basis: db.checkpoint }] }));
    if (level === 'year') forget(range);
    if (random.next() < 0.7) await db.fold();
  }

  async function reopen() {
    await engine.close();
    db = await (engine = await open()).database('d');
  }

  async function check() {
    const [field, range] = [random.pick(FIELDS), anyRange()];
    const every = random.pick([undefined, '7m', '1h', '90m', '1d', '1w', '1mo', '1y']);
    const grid =
      every && gridOf(parseDuration(every), random.next() < 0.7 ? db.calendar.zone : Zone.named('Asia/Kolkata'));
    const [limit, fromEnd, at] = [random.pick([1, 5, Infinity]), random.next() < 0.5, anyTime()];
    const got = await db.read((reader) => {
      const [rows, cut] = [new Summaries(), []];
      reader.summarize(series(), field, range, grid, rows, { cut: (period) => cut.push(period) });
      return {
        rows,
        cut,
        points: reader.points(series(), field, range, { limit, fromEnd }),
        sealed: reader.sealed(series(), field, ALL_TIME),
        before: reader.neighbour(series(), field, at, 'before'),
        from: reader.neighbour(series(), field, at, 'from'),
        view: reader.view(series(), listing, range, grid),
      };
    });
    const bucketsOf = (name, cut) => {
      const buckets = new Map();
      for (const point of pointsOf(name, range).filter(([time]) => !cut.some((period) => within(period, time)))) {
        const start = grid ? grid.floor(point[0]) : range.start;
        buckets.set(start, [...(buckets.get(start) ?? []), point]);
      }
      return [...buckets];
    };
    for (const { start, end } of [...got.cut, ...got.view.cut]) {
      assert.ok(
        isRetired(start) && (start < range.start || end > range.end || grid.floor(start) !== grid.floor(end - 1)),
      );
    }
    const buckets = bucketsOf(field, got.cut);
    assert.equal(got.rows.length, buckets.length);
    buckets.forEach(([start, points], row) => {
      assert.equal(got.rows.get(row, Stat.Start), start);
      assertRow(got.rows, row, points, `${field} by ${every}`);
    });
    assert.deepEqual(
      got.view.rows,
      bucketsOf('a', got.view.cut).map(([start, points]) => ({ start, summary: points.map(([time]) => time / 1000) })),
    );
    // Expired points stay until the next fold, but each is either living or sealed.
    const living = pointsOf(field, range).filter(([time]) => !got.sealed.some(({ period }) => within(period, time)));
    if (db.checkpoint === db.position) assert.ok(!living.some(([time]) => isRetired(time)));
    assert.deepEqual(
      Array.from(got.points.times, (time, n) => [time, got.points.values[n]]),
      fromEnd ? living.slice(-limit) : living.slice(0, limit),
    );
    for (const { period, count } of got.sealed) {
      assert.ok(isRetired(period.start));
      assert.equal(count, pointsOf(field, period).length);
    }
    if (isRetired(at)) return;
    const pair = (point) => point && [point.time, point.value];
    assert.deepEqual(pair(got.before), pointsOf(field, { start: -Infinity, end: at }).at(-1));
    assert.deepEqual(pair(got.from), pointsOf(field, { start: at, end: Infinity })[0]);
  }

  await write();
  for (let step = 0; step < 30; step++) {
    await random.pick([
      write,
      write,
      write,
      write,
      write,
      remove,
      () => db.fold(),
      () => db.fold(),
      reopen,
      ...(seed % 2 ? [expire] : []),
    ])();
    for (let n = 0; n < 3; n++) await check();
  }
  await db.commit(() => ({ deletes: [{ series: [series()], range: ALL_TIME }] }));
  await db.fold();
  const left = [...store.documents].filter(
    ([key, { expiresAt }]) => /^(year|month|day|hour|minute|second)/.test(key) && !expiresAt,
  );
  assert.deepEqual(
    left.map(([key]) => key),
    [],
  );
  await engine.close();
}

describe('the reader against a naive model', () => {
  for (let seed = 1; seed <= SEEDS; seed++)
    it(`agrees after writes, deletes, folds, expiries and restarts, seed ${seed}`, () => run(seed));
});
