import assert from 'node:assert/strict';
import type { Series } from '../../src/engine/catalog.ts';
import type { Database } from '../../src/engine/database.ts';
import type { Reader } from '../../src/engine/read/reader.ts';
import { ALL_TIME, covers, type Range } from '../../src/model/range.ts';
import { Stat, Summaries } from '../../src/rollup/summaries.ts';
import type { View } from '../../src/rollup/view.ts';
import type { Calendar, Period } from '../../src/time/calendar.ts';
import { living, type ModelSeries, type State, summaryOf, type Value, within } from './model.ts';

export const SCALES = [undefined, 'year', 'month', 'day', 'hour', 'minute'] as const;

export interface Question {
  readonly range: Range;
  readonly scale: (typeof SCALES)[number];
}

export const EVERY_LEVEL: Question[] = SCALES.map((scale) => ({ range: ALL_TIME, scale }));

/** Lists the times and values of `v`, so that a summary which is stale, counted twice or out of order shows. */
export const TRAIL: View = {
  name: 'trail',
  id: 'trail@1',
  map: ({ time, fields }) => (fields.v === undefined ? undefined : `${time}=${fields.v}`),
  reduce: (values) => values.join(' '),
};

function summariesOf(reader: Reader, calendar: Calendar, series: Series, field: string, { range, scale }: Question) {
  const [out, cut] = [new Summaries(), [] as Period[]];
  reader.summarize(series, field, range, scale && calendar.grids[scale], out, { cut: (period) => cut.push(period) });
  const rows = Array.from({ length: out.length }, (_, row) => ({
    count: out.get(row, Stat.Count),
    first: [out.get(row, Stat.FirstTime), out.first(row)],
    last: [out.get(row, Stat.LastTime), out.last(row)],
    ...(!out.texts && {
      sum: out.sum(row) + 0,
      min: out.get(row, Stat.Min),
      max: out.get(row, Stat.Max),
      increase: out.get(row, Stat.Increase) + 0,
    }),
  }));
  return { rows, cut };
}

/** Everything that the engine says of some series, at one position. */
export function observe(db: Database, questions: readonly Question[], chooses = (_: Series) => true) {
  return db.read((reader) => ({
    position: db.position,
    checkpoint: db.checkpoint,
    questions,
    keys: [...db.catalog.all()].map(({ id, key }) => `${id} ${key}`).toSorted(),
    policies: new Map(db.records('policies')),
    series: [...db.catalog.all()].filter(chooses).map((series) => ({
      id: series.id,
      extent: reader.extent(series),
      answers: questions.map((question) => ({
        trail: reader.view(series, TRAIL, question.range, question.scale && db.calendar.grids[question.scale]),
        fields: series.fields.map((field) => {
          const { times, values } = reader.points(series, field, question.range);
          const points = [...times].map((time, n) => ({ field, time, value: values[n] }));
          return { field, points, ...summariesOf(reader, db.calendar, series, field, question) };
        }),
      })),
    })),
  }));
}

/** The values that each bucket counts, in order. Those of a summary that the question cuts are left out. */
function bucketsOf(
  calendar: Calendar,
  values: readonly Value[],
  { range, scale }: Question,
  isSealed: (value: Value) => boolean,
) {
  const buckets = new Map<number, Value[]>();
  for (const value of values.filter(within(range))) {
    const bucket = scale ? calendar.periodAt(scale, value.time) : range;
    if (
      value.gone &&
      isSealed(value) &&
      !(covers(bucket, summaryOf(calendar, value)) && covers(range, summaryOf(calendar, value)))
    )
      continue;
    buckets.set(bucket.start, [...(buckets.get(bucket.start) ?? []), value]);
  }
  return [...buckets.values()];
}

/** The workload's numbers are quarters, so every sum is exact. */
function naiveSummary(values: readonly Value[]) {
  const [first, last] = [values[0]!, values.at(-1)!];
  const numbers = values.map(({ value }) => value as number);
  const steps = numbers.slice(1).map((value, n) => (value >= numbers[n]! ? value - numbers[n]! : value));
  const total = (list: number[]) => list.reduce((sum, value) => sum + value, 0);
  return {
    count: values.length,
    first: [first.time, first.value],
    last: [last.time, last.value],
    ...(typeof first.value === 'number' && {
      sum: total(numbers),
      min: Math.min(...numbers),
      max: Math.max(...numbers),
      increase: total(steps),
    }),
  };
}

type Observation = Awaited<ReturnType<typeof observe>>;

function compareSeries(
  calendar: Calendar,
  { values, key, expiredAt = 0 }: ModelSeries,
  seen: Observation['series'][number],
  { questions, checkpoint }: Observation,
) {
  const isFolded = expiredAt <= checkpoint;
  const sealedIn = (cut: readonly Period[]) => (value: Value) =>
    isFolded || cut.some((period) => within(period)(value));
  const extent = values[0] && { start: values[0].time, end: values.at(-1)!.time + 1 };
  assert.deepEqual(seen.extent && { start: seen.extent.start, end: seen.extent.end }, extent, `the extent of ${key}`);
  for (const [n, question] of questions.entries()) {
    const { trail, fields } = seen.answers[n]!;
    const what = `of ${key} by ${question.scale} in ${question.range.start}..${question.range.end}`;
    for (const { field, points, rows, cut } of fields) {
      const own = values.filter((value) => value.field === field);
      const asked = own.filter(within(question.range));
      const shown = isFolded
        ? living(asked)
        : asked.filter((value) => !value.gone || points.some(({ time }) => time === value.time));
      assert.deepEqual(
        points,
        shown.map(({ time, value }) => ({ field, time, value })),
        `the points ${field} ${what}`,
      );
      const buckets = bucketsOf(calendar, own, question, sealedIn(cut));
      assert.deepEqual(rows, buckets.map(naiveSummary), `the summaries ${field} ${what}`);
      const unreported = asked.filter(
        (value) => !buckets.flat().includes(value) && !cut.some((period) => within(period)(value)),
      );
      assert.deepEqual(unreported, [], `left out in silence: ${field} ${what}`);
    }
    const trails = bucketsOf(
      calendar,
      values.filter(({ field }) => field === 'v'),
      question,
      sealedIn(trail.cut),
    );
    assert.deepEqual(
      trail.rows.map(({ summary }) => summary),
      trails.map((bucket) => bucket.map(({ time, value }) => `${time / 1000}=${value}`).join(' ')),
      `the view ${what}`,
    );
    assert.deepEqual(trail.missing, [], `the view is missing ${what}`);
  }
}

export function compare(calendar: Calendar, seen: Observation, state: State | undefined) {
  assert.ok(state, `a read is at position ${seen.position}, past the end of the log`);
  assert.deepEqual(seen.keys, [...state.series].map(([id, { key }]) => `${id} ${key}`).toSorted(), 'the catalog');
  assert.deepEqual(
    JSON.parse(JSON.stringify(Object.fromEntries(seen.policies))),
    Object.fromEntries(state.policies),
    'the policies',
  );
  for (const series of seen.series) compareSeries(calendar, state.series.get(series.id)!, series, seen);
}
