// What docs/queries.md says, done point by point with luxon and nothing from src/. Times are epoch milliseconds.
import { DateTime } from 'luxon';

export interface NaivePoint {
  time: number;
  fields: Record<string, number>;
}
export interface NaiveSeries {
  tags: Record<string, string>;
  points: NaivePoint[];
}
export interface NaiveQuery {
  fields: string[];
  aggregates?: string[];
  start?: number;
  end?: number;
  tz: string;
  every?: string;
  window?: string;
  maxGap?: string;
  groupBy?: string[];
  fill?: string | number;
  interpolate?: string;
  limit?: number;
  descending?: boolean;
}

type Reading = { time: number; value: number };
type Span = { label: number; start: number; end: number; curveStart: number; curveEnd: number };
/** `empty` and `off` (points, but no curve) may be filled; only `empty` makes no row. */
type Cell = number | null | 'empty' | 'off';

const UNITS = { m: 'minute', h: 'hour', d: 'day', w: 'week', mo: 'month', y: 'year' } as const;
const QUARTER_HOUR = 900_000;
/** Less than the distance between any two points. */
const INSTANT = 0.5;

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const mean = (values: number[]) => sum(values) / values.length;

function parse(duration: string) {
  const [, count, unit] = /^(\d+)(\D+)$/.exec(duration)!;
  return { count: Number(count), unit: UNITS[unit as keyof typeof UNITS] };
}

function shift(time: number, duration: string, sign: number, zone: string) {
  const { count, unit } = parse(duration);
  if (unit === 'minute' || unit === 'hour') return time + sign * count * (unit === 'hour' ? 3_600_000 : 60_000);
  const wall = DateTime.fromMillis(time, { zone }).setZone('utc', { keepLocalTime: true });
  const moved = wall.plus({ [unit]: sign * count });
  const local = moved.setZone(zone, { keepLocalTime: true });
  if (local.hour === moved.hour && local.minute === moved.minute) {
    return Math.min(...local.getPossibleOffsets().map((one) => one.toMillis()));
  }
  // The clocks skip that reading, so it is the moment at which they do.
  let change = Math.floor(local.toMillis() / QUARTER_HOUR) * QUARTER_HOUR;
  while (DateTime.fromMillis(change - 1, { zone }).offset === local.offset) change -= QUARTER_HOUR;
  return change;
}

const knownEdges = new Map<string, number[]>();

/** The edges of the buckets from before `from` to after `to`. */
export function edgesOf(every: string, zone: string, from: number, to: number) {
  const id = [every, zone, from, to].join();
  if (knownEdges.has(id)) return knownEdges.get(id)!;
  const { count, unit } = parse(every);
  const edges: number[] = [];
  if (unit === 'minute' || unit === 'hour') {
    const length = count * (unit === 'hour' ? 3_600_000 : 60_000);
    let last: { bucket: number; offset: number } | undefined;
    for (
      let time = Math.floor(from / QUARTER_HOUR) * QUARTER_HOUR - 2 * length;
      time < to + 2 * length;
      time += QUARTER_HOUR
    ) {
      const { offset } = DateTime.fromMillis(time, { zone });
      const bucket = Math.floor((time + offset * 60_000) / length);
      const isShort = length <= 3_600_000;
      if (last && (bucket > last.bucket || (isShort && offset !== last.offset))) edges.push(time);
      last = { bucket: isShort ? bucket : Math.max(bucket, last?.bucket ?? bucket), offset };
    }
  } else {
    const origin = DateTime.utc(1970).startOf(unit);
    let date = DateTime.fromMillis(from, { zone: 'utc' })
      .startOf(unit)
      .minus({ [unit]: count + 1 });
    for (; (edges.at(-1) ?? -Infinity) <= to; date = date.plus({ [unit]: 1 })) {
      if (date.diff(origin, unit).get(unit) % count !== 0) continue;
      const midnights = date.setZone(zone, { keepLocalTime: true }).getPossibleOffsets();
      edges.push(Math.min(...midnights.map((one) => one.toMillis())));
    }
  }
  knownEdges.set(id, edges);
  return edges;
}

function ofPoints(aggregate: string, readings: Reading[]): Cell {
  if (readings.length === 0) return 'empty';
  const values = readings.toSorted((a, b) => a.time - b.time).map(({ value }) => value);
  const sorted = values.toSorted((a, b) => a - b);
  const average = mean(values);
  if (aggregate === 'stddev') {
    return values.length < 2
      ? null
      : Math.sqrt(sum(values.map((value) => (value - average) ** 2)) / (values.length - 1));
  }
  const [min, max] = [sorted[0]!, sorted.at(-1)!];
  const simple = { count: values.length, sum: sum(values), mean: average, min, max, spread: max - min };
  const known = { ...simple, first: values[0]!, last: values.at(-1)! }[aggregate];
  if (known !== undefined) return known;
  const rank = ((aggregate === 'median' ? 50 : Number(aggregate.slice(1))) / 100) * (sorted.length - 1);
  return sorted[Math.floor(rank)]! + (sorted[Math.ceil(rank)]! - sorted[Math.floor(rank)]!) * (rank % 1);
}

/** A series' curve as straight pieces, each of which `maxGap` lets run only `until` some time. */
function piecesOf(readings: Reading[], query: NaiveQuery, now: number) {
  const isLinear = query.interpolate !== 'previous';
  return readings.flatMap(({ time, value }, n) => {
    const next = readings[n + 1];
    if (isLinear && !next) return [];
    const end = next?.time ?? now;
    const reach = query.maxGap ? shift(time, query.maxGap, 1, query.tz) : Infinity;
    const until = end <= reach ? end : isLinear ? time : reach;
    const at = (t: number) => (isLinear ? value + ((next!.value - value) * (t - time)) / (end - time) : value);
    return [{ start: time, end, until, at }];
  });
}

function ofCurve(aggregate: string, readings: Reading[], pieces: ReturnType<typeof piecesOf>, span: Span): Cell {
  const inside = readings.filter(({ time }) => time >= span.start && time < span.end);
  const none = inside.length > 0 ? 'off' : 'empty';
  if (aggregate === 'increase') {
    const steps = inside.map((reading) => {
      const before = readings[readings.indexOf(reading) - 1]?.value ?? reading.value;
      return reading.value < before ? reading.value : reading.value - before;
    });
    return inside.length > 0 ? sum(steps) : 'empty';
  }
  if (aggregate.startsWith('value_at')) {
    const time = aggregate === 'value_at_start' ? span.curveStart : span.curveEnd;
    const exact = readings.find((reading) => reading.time === time);
    const piece = pieces.find(({ start, end }) => start < time && time <= end);
    return exact ? exact.value : !piece ? none : time <= piece.until ? piece.at(time) : null;
  }
  let [integral, covered, isStopped] = [0, 0, false];
  for (const { start, end, until, at } of pieces) {
    const [from, to] = [Math.max(start, span.curveStart), Math.min(until, span.curveEnd)];
    if (from < to) [integral, covered] = [integral + ((at(from) + at(to)) / 2) * (to - from), covered + to - from];
    else if (from < Math.min(end, span.curveEnd)) isStopped = true;
  }
  if (covered === 0 && inside.length === 0) return isStopped ? null : 'empty';
  if (aggregate === 'integral') return integral / 1000;
  return covered > 0 ? integral / covered : mean(inside.map(({ value }) => value));
}

function evaluator(group: NaiveSeries[], field: string, aggregate: string, query: NaiveQuery, now: number) {
  const all = group.map(({ points }) =>
    points.filter(({ fields }) => field in fields).map(({ time, fields }) => ({ time, value: fields[field]! })),
  );
  if (!/^(increase|integral|time_weighted|value_at)/.test(aggregate)) {
    const pooled = all.flat();
    return ({ start, end }: Span) =>
      ofPoints(
        aggregate,
        pooled.filter(({ time }) => time >= start && time < end),
      );
  }
  const pieces = all.map((readings) => piecesOf(readings, query, now));
  return (span: Span): Cell => {
    const cells = all.map((readings, n) => ofCurve(aggregate, readings, pieces[n]!, span));
    const values = cells.filter((cell) => typeof cell === 'number');
    if (values.length > 0) return aggregate === 'increase' || aggregate === 'integral' ? sum(values) : mean(values);
    return cells.includes(null) ? null : cells.includes('off') ? 'off' : 'empty';
  };
}

const isFillable = (cell: Cell) => cell === 'empty' || cell === 'off';

/** Fills the cell `n` of a column that has one for every bucket, also outside the range. */
function filled(cells: Cell[], spans: Span[], n: number, aggregate: string, { fill = 'none', maxGap, tz }: NaiveQuery) {
  if (!isFillable(cells[n]!)) return cells[n];
  if (typeof fill === 'number') return fill;
  if (fill === 'none' || fill === 'null') return fill === 'none' && aggregate === 'count' ? 0 : null;
  const before = cells.findLastIndex((cell, at) => at < n && !isFillable(cell));
  const after = fill === 'previous' ? n : cells.findIndex((cell, at) => at > n && !isFillable(cell));
  if (before < 0 || after < 0 || cells[before] === null || cells[after] === null) return null;
  const [from, to, low] = [spans[before]!.label, spans[after]!.label, cells[before] as number];
  if (maxGap && to > shift(from, maxGap, 1, tz)) return null;
  return fill === 'previous'
    ? low
    : low + (((cells[after] as number) - low) * (spans[n]!.label - from)) / (to - from || 1);
}

/** Every row's span, and which of them the answer holds. `world` holds all points and ranges. */
function spansOf(query: NaiveQuery, times: number[], own: number[], world: [number, number]) {
  const { every, window, tz } = query;
  const span = (label: number, start: number, end: number): Span => ({
    label,
    start,
    end,
    curveStart: start,
    curveEnd: end,
  });
  const [first, last] = [Math.min(...times), Math.max(...times)];
  let [start, end] = [query.start ?? first, query.end ?? last + INSTANT];
  if (!(start < end) && !every && !window && query.start !== undefined && query.end === undefined)
    end = start + INSTANT;
  if (!(start < end)) return { spans: [], shown: [] };
  if (!every && window) {
    const spans = [...new Set(own)]
      .toSorted((a, b) => a - b)
      .filter((time) => time >= start && time < end)
      .map((time) => {
        const from = shift(time, window, -1, tz);
        return { label: time, start: from + INSTANT, end: time + INSTANT, curveStart: from, curveEnd: time };
      });
    return { spans, shown: spans };
  }
  if (!every) {
    const spans = [{ ...span(start, start, end), curveEnd: query.end ?? Math.max(start, last) }];
    return { spans, shown: spans };
  }
  const edges = edgesOf(every, tz, ...world);
  if (query.start === undefined) start = edges.findLast((edge) => edge <= first)!;
  if (query.end === undefined) end = edges.find((edge) => edge > last)!;
  // The parts of an edge bucket outside the range are neighbours of their own, under its label.
  const cuts = [...new Set([...edges, start, end])].toSorted((a, b) => a - b);
  const spans = cuts.slice(1).map((to, n) => {
    const label = edges.findLast((edge) => edge <= cuts[n]!)!;
    return span(label, window ? shift(to, window, -1, tz) : cuts[n]!, to);
  });
  return { spans, shown: spans.filter((_, n) => cuts[n]! >= start && cuts[n]! < end) };
}

export function naiveAnswer(selected: NaiveSeries[], query: NaiveQuery, now: number, world: [number, number]) {
  const { fields, aggregates, fill = 'none' } = query;
  const timesOf = (group: NaiveSeries[]) =>
    group.flatMap(({ points }) =>
      points.filter((point) => fields.some((f) => f in point.fields)).map(({ time }) => time),
    );
  const keys = (aggregates ? (query.groupBy ?? []) : ['id']).toSorted();
  const idOf = ({ tags }: NaiveSeries) => keys.map((key) => tags[key] ?? '').join(' ');
  const entries = [...new Set(selected.map(idOf))]
    .toSorted((a, b) => (a < b ? -1 : 1))
    .map((id) => {
      const group = selected.filter((series) => idOf(series) === id);
      const tags = Object.fromEntries(keys.map((key) => [key, group[0]!.tags[key] ?? '']));
      if (!aggregates) {
        const rows = group[0]!.points
          .filter(({ time }) => time >= (query.start ?? -Infinity) && time < (query.end ?? Infinity))
          .map((point) => [point.time, ...fields.map((field) => point.fields[field] ?? null)]);
        return { tags, values: rows.filter((row) => row.slice(1).some((cell) => cell !== null)) };
      }
      const { spans, shown } = spansOf(query, timesOf(selected), timesOf(group), world);
      const needed = fill === 'previous' || fill === 'linear' ? spans : shown;
      const columns = fields.flatMap((field) =>
        aggregates.map((aggregate) => ({
          aggregate,
          cells: needed.map(evaluator(group, field, aggregate, query, now)),
        })),
      );
      const places = shown.map((span) => needed.indexOf(span));
      const kept = places.filter((n) => fill !== 'none' || columns.some(({ cells }) => cells[n] !== 'empty'));
      const rowAt = (n: number) => columns.map(({ cells, aggregate }) => filled(cells, needed, n, aggregate, query));
      return { tags, values: kept.map((n) => [needed[n]!.label, ...rowAt(n)]) };
    });
  return entries
    .map(({ tags, values }) => ({
      tags,
      values: (query.descending ? values.toReversed() : values).slice(0, query.limit),
    }))
    .filter(({ values }) => values.length > 0);
}
