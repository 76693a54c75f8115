import type { Database } from '../engine/database.ts';
import type { FieldValue, Shape } from '../model/batch.ts';
import { intersect, type Range } from '../model/range.ts';
import { SERIES_PER_READ } from '../query/batches.ts';
import { Caveats } from '../query/caveats.ts';
import { cellValue, type Group, type OutputColumn, type Query } from '../query/model.ts';
import { runQuery } from '../query/run.ts';
import { slicesOf } from '../retention/counts.ts';
import { shiftTime } from '../time/duration.ts';
import type { Plan, Row } from './definition.ts';
import type { Rows } from './output.ts';
import { trail } from './trail.ts';

export interface Computed {
  readonly rows: ReadonlyMap<Group, Rows>;
  readonly exact: boolean;
}

/** The plan's own fields, then the pass-through fields that the input has. */
export function outputShape(db: Database, { query, outputs, passThrough }: Plan): Shape {
  const fields = db.catalog.measurements.get(query.measurement)?.fields;
  return {
    fields: [...outputs.map(({ name }) => name), ...passThrough],
    types: [...outputs.map(({ type }) => type), ...passThrough.map((field) => fields?.get(field) ?? 'float')],
  };
}

/** Runs a query for those of its columns that are `wanted` and whose fields exist. The others have no values. */
async function valuesOf(
  db: Database,
  query: Query,
  wanted: (column: OutputColumn) => boolean,
  /** The row that it is given is reused. */
  keep: (row: Row, time: number, group: Group) => Row,
  signal: AbortSignal,
): Promise<Computed> {
  const { fields } = db.catalog.measurements.get(query.measurement) ?? { fields: new Map() };
  const columns = query.columns.filter((column) => fields.has(column.field) && wanted(column));
  const rows = new Map<Group, Rows>();
  if (columns.length === 0 || query.range.start >= query.range.end) return { rows, exact: true };
  const places = columns.map((column) => query.columns.indexOf(column));
  const values = query.columns.map((): FieldValue | undefined => undefined);
  const answer = await runQuery(db, { ...query, columns }, signal);
  for await (const chunks of answer.chunks) {
    for (const { group, times, columns: cells } of chunks) {
      const ofGroup: Rows = rows.get(group) ?? new Map();
      rows.set(group, ofGroup);
      for (let row = 0; row < times.length; row++) {
        let hasValue = false;
        for (let n = 0; n < places.length; n++) {
          const value = (values[places[n]!] = cellValue(cells[n]!, row, answer.columns[n]!.type));
          hasValue ||= value !== undefined;
        }
        if (hasValue) ofGroup.set(times[row]!, keep(values, times[row]!, group));
      }
    }
  }
  return { rows, exact: answer.caveats.exact };
}

/** Gives the last values of the pass-through fields for a group's rows, which must be asked for in time order. */
async function passedThrough(
  db: Database,
  query: Query,
  fields: readonly string[],
  signal: AbortSignal,
): Promise<(group: Group) => (time: number) => Row> {
  const { grid, window, zone, range } = query;
  // Windows at points are looked up from the fields' own points, since these may lie at other times.
  const isCarried = !grid && window !== undefined;
  const aggregate = grid ? 'last' : undefined;
  const columns = fields.map((field): OutputColumn => ({ field, aggregate, name: field }));
  const wider = isCarried && {
    window: undefined,
    range: { ...range, start: shiftTime(range.start, window, -1, zone) },
  };
  const { rows } = await valuesOf(
    db,
    { ...query, columns, fill: 'none', ...wider },
    () => true,
    (row) => [...row],
    signal,
  );
  return (group) => {
    if (!isCarried) return (time) => rows.get(group)?.get(time) ?? [];
    const points = [...(rows.get(group) ?? [])];
    const latest: { time: number; value: FieldValue }[] = [];
    let next = 0;
    return (time) => {
      for (; next < points.length && points[next]![0] <= time; next++) {
        const [at, values] = points[next]!;
        values.forEach((value, n) => value !== undefined && (latest[n] = { time: at, value }));
      }
      const start = shiftTime(time, window, -1, zone);
      return fields.map((_, n) => (latest[n] && latest[n].time > start ? latest[n].value : undefined));
    };
  };
}

/** Gives `take` the rows before the query's range that the plan looks back on, in order. False if some have expired. */
async function lookBack(
  db: Database,
  plan: Plan,
  query: Query & { readonly groups: readonly Group[] },
  take: (row: Row, time: number, group: Group) => Row,
  signal: AbortSignal,
): Promise<boolean> {
  const scan = { db, filter: query.filter, signal, caveats: new Caveats() };
  const alike = new Map<string, { range: Range; groups: Group[] }>();
  for (const some of slicesOf(query.groups, SERIES_PER_READ)) {
    const trails = await db.read((reader) =>
      some.map((group) => trail(scan, reader, plan, group, query.range.start, 'before')),
    );
    some.forEach((group, n) => {
      for (const range of trails[n]!) {
        const key = `${range.start} ${range.end}`;
        alike.getOrInsertComputed(key, () => ({ range, groups: [] })).groups.push(group);
      }
    });
  }
  let exact = true;
  for (const part of [...alike.values()].toSorted((a, b) => a.range.start - b.range.start)) {
    if (!(await valuesOf(db, { ...query, ...part }, () => true, take, signal)).exact) exact = false;
  }
  return exact;
}

/** The rows that a plan gives for some groups in a range, with values in the order of `outputShape`. */
export async function compute(
  db: Database,
  plan: Plan,
  slice: { readonly groups: readonly Group[]; readonly range: Range },
  signal: AbortSignal,
  wanted: (column: OutputColumn) => boolean = () => true,
): Promise<Computed> {
  const query = { ...plan.query, groups: slice.groups, range: intersect(slice.range, plan.query.range) };
  const followers = plan.follower && new Map(slice.groups.map((group) => [group, plan.follower!()]));
  const follow = (row: Row, time: number, group: Group): Row => followers?.get(group)!(time, row) ?? row;
  const outputsOf = (raw: Row, time: number, group: Group): Row => {
    const row = follow(raw, time, group);
    return plan.outputs.map((output) => {
      const value = output.valueOf(row);
      return typeof value === 'number' && !Number.isFinite(value) ? undefined : value;
    });
  };
  const hasPast = !plan.rowsBefore || (await lookBack(db, plan, query, follow, signal));
  const { rows, exact } = await valuesOf(db, query, wanted, outputsOf, signal);
  const passes = rows.size > 0 && plan.passThrough.length > 0;
  const passed = passes ? await passedThrough(db, query, plan.passThrough, signal) : undefined;
  for (const [group, ofGroup] of passed ? rows : []) {
    const passedAt = passed!(group);
    for (const [time, values] of ofGroup) ofGroup.set(time, values.concat(passedAt(time)));
  }
  return { rows, exact: exact && hasPast };
}
