import { isObject, tooDeep } from '../../../model/json.ts';
import { LIMITS } from '../../../model/limits.ts';
import { StampReader } from '../time/stamps.ts';
import { isWrittenTime, timeNameRank } from '../time/time-column.ts';
import { type Json } from './json-parser.ts';

/** A row's cells by name. */
export type JsonRecord = [name: string, value: Json][];

export function isScalar(value: Json): boolean {
  return typeof value !== 'object' || value === null;
}

function isList(value: Json | undefined): value is Json[] {
  return Array.isArray(value);
}

/** As in `{"2024-01-15": {…}, "2024-01-16": {…}}`. */
export function isKeyedByTime(value: Json, now: number): boolean {
  if (!isObject(value)) return false;
  for (const key in value)
    return /^\d{9,19}$/.test(key) || (/^\d.{5}/.test(key) && isWrittenTime(key, new StampReader(now)));
  return false;
}

/** The value's scalars under dotted names, and apart from them its lists and its objects keyed by time. */
function flatten(
  value: Json,
  name: string,
  cells: JsonRecord,
  nested: JsonRecord | undefined,
  now: number,
  depth = 0,
): void {
  if (depth > LIMITS.nesting) throw tooDeep();
  if (isScalar(value)) cells.push([name, value]);
  else if (nested && name && (isList(value) || isKeyedByTime(value, now))) nested.push([name, value]);
  else
    for (const [key, member] of Object.entries(value!))
      flatten(member, name ? `${name}.${key}` : key, cells, nested, now, depth + 1);
}

const lastStep = (name: string): string => name.slice(name.lastIndexOf('.') + 1);
const isTimeName = (name: string): boolean =>
  timeNameRank(lastStep(name).replace(/s$/, '')) === 2 || timeNameRank(lastStep(name)) === 2;

/** A list whose items each have a time, such as `[{"time": …}]` or `[[1700000000, 1.5]]`. */
export function holdsRows(list: Json): boolean {
  const first = isList(list) ? list[0] : undefined;
  return (
    isList(first) ||
    (isObject(first) && Object.entries(first).some(([key, member]) => timeNameRank(key) > 0 || isList(member)))
  );
}

export function hasOwnTime(cells: JsonRecord): boolean {
  return cells.some(
    ([name, cell]) => !name.includes('.') && cell !== null && isScalar(cell) && timeNameRank(name) === 2,
  );
}

/** Turns the shapes in which programs save series into flat rows. */
export class RecordMaker {
  constructor(private readonly now: number) {}

  /** `shared` are the cells of the objects around the value. A bare value takes `name`, that of its list. */
  *recordsOf(value: Json, shared: JsonRecord, name: string | undefined, depth = 0): Generator<JsonRecord> {
    if (depth > LIMITS.nesting) throw tooDeep();
    if (isScalar(value)) return yield [...shared, [name ?? 'value', value]];
    if (isList(value)) {
      if (!value.every(isScalar)) for (const item of value) yield* this.recordsOf(item, shared, name, depth + 1);
      else if (name !== undefined && value.length === 2) yield [...shared, ...pairOf(name, value)];
      else yield [...shared, ...value.map((cell, n): JsonRecord[0] => [`column${n + 1}`, cell])];
      return;
    }
    const cells: JsonRecord = [...shared];
    const nested: JsonRecord = [];
    flatten(value, '', cells, nested, this.now);
    const rows = nested.length > 0 && this.rowsIn(nested, cells, depth);
    if (rows) return yield* rows;
    for (const [key, list] of nested) flatten(list, key, cells, undefined, this.now);
    yield cells;
  }

  /** The rows inside an object, if it is not a row itself. Its texts, such as a sensor's name, go with each. */
  private rowsIn(nested: JsonRecord, cells: JsonRecord, depth: number): Iterable<JsonRecord> | undefined {
    const shared = cells.filter(([name]) => timeNameRank(lastStep(name)) === 0);
    const named = new Map(nested);
    const [headings, index] = [named.get('columns') ?? named.get('column_names'), named.get('index')];
    const body = named.get('values') ?? named.get('data');
    if (isList(headings) && isList(body) && body.every(isList)) {
      const names = headings.map((heading, n) => (typeof heading === 'string' ? heading : `column${n + 1}`));
      return body.map((row, r) => [
        ...shared,
        ...(isList(index) ? ([['time', index[r] ?? null]] as JsonRecord) : []),
        ...row.map((cell, n): JsonRecord[0] => [names[n] ?? `column${n + 1}`, cell]),
      ]);
    }
    const columns = nested.filter((entry): entry is [string, Json[]] => isList(entry[1]) && entry[1].every(isScalar));
    const times = columns.find(([name]) => isTimeName(name))?.[1];
    if (times) return this.fromColumns(nested, times.length, shared);
    const keyed = nested.filter(([, member]) => isObject(member));
    const lists = hasOwnTime(cells) ? [] : nested.filter(([, member]) => holdsRows(member));
    if (keyed.length + lists.length === 0) return undefined;
    return this.fromSeries([...keyed, ...lists], shared, depth);
  }

  /** `{"time": […], "temperature": […]}`, with the columns at any depth. */
  private *fromColumns(nested: JsonRecord, length: number, shared: JsonRecord): Generator<JsonRecord> {
    const columns: [string, Json[]][] = [];
    const collect = ([name, list]: JsonRecord[0]): void => {
      if (!isList(list)) return;
      if (list.length === 1 && isObject(list[0]) && Object.values(list[0]).every(isList))
        Object.entries(list[0]).forEach(collect);
      else if (list.length > length / 2) columns.push([name, list]);
    };
    nested.forEach(collect);
    const rows = columns.reduce((most, [, list]) => Math.max(most, list.length), 0);
    for (let row = 0; row < rows; row++) {
      const cells = [...shared];
      for (const [name, list] of columns) flatten(list[row] ?? null, name, cells, undefined, this.now);
      yield cells;
    }
  }

  /** Members that are series of their own. */
  private *fromSeries(members: JsonRecord, shared: JsonRecord, depth: number): Generator<JsonRecord> {
    for (const [name, series] of members) {
      for (const [key, item] of Object.entries(series!)) {
        const isBare = isScalar(item) || (isList(item) && item.length === 2);
        const around: JsonRecord = members.length > 1 && !isBare ? [...shared, ['series', name]] : shared;
        yield* this.recordsOf(item, isList(series) ? around : [...around, ['time', key]], name, depth + 1);
      }
    }
  }
}

/** Graphite puts the value first, and most others the time. */
function pairOf(name: string, [first, second]: Json[]): JsonRecord {
  const [time, value] = name === 'datapoints' ? [second, first] : [first, second];
  return [
    ['time', time!],
    [name, value!],
  ];
}
