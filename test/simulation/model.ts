import assert from 'node:assert/strict';
import type { Entry } from '../../src/engine/log/entry.ts';
import type { SeriesRecord } from '../../src/engine/series.ts';
import { covers, overlaps, type Range } from '../../src/model/range.ts';
import { seriesName } from '../../src/model/series-key.ts';
import type { Policy } from '../../src/retention/policies.ts';
import { type Calendar, type Level, LEVELS, type Period } from '../../src/time/calendar.ts';

export interface Value {
  readonly field: string;
  readonly time: number;
  /** A boolean is 0 or 1. */
  readonly value: number | string;
  /** The coarsest level that has expired here. The model never forgets the value itself. */
  readonly gone?: Exclude<Level, 'year'>;
  readonly archive?: string;
}

export interface ModelSeries extends SeriesRecord {
  readonly key: string;
  /** In time order. */
  readonly values: readonly Value[];
  /** The position of its last expiry. Until that is folded, a read may still see the detail. */
  readonly expiredAt?: number;
}

/** A database at one log position. Never changed. */
export interface State {
  readonly series: ReadonlyMap<number, ModelSeries>;
  readonly policies: ReadonlyMap<string, Policy>;
}

export const EMPTY: State = { series: new Map(), policies: new Map() };

export const within = (range: Range) => (value: Value) => value.time >= range.start && value.time < range.end;
export const living = (values: readonly Value[]) => values.filter((value) => !value.gone);
export const plain = (values: readonly Value[]) => values.map(({ field, time, value }) => ({ field, time, value }));

export function inOrder(values: readonly Value[]) {
  return values.toSorted((a, b) => a.time - b.time || (a.field < b.field ? -1 : 1));
}

const SURVIVOR = { raw: 'hour', hour: 'day', day: 'month', month: 'year' } as const;

/** The finest summary that still counts an expired value. */
export function summaryOf(calendar: Calendar, value: Value): Period {
  return calendar.periodAt(SURVIVOR[value.gone!], value.time);
}

/** The period around an expired value that takes no writes. */
export function closedAround(calendar: Calendar, value: Value): Period {
  return value.gone === 'raw' ? calendar.periodAt('day', value.time) : summaryOf(calendar, value);
}

export function isClosed(calendar: Calendar, series: ModelSeries | undefined, range: Range) {
  return series?.values.some((value) => value.gone && overlaps(closedAround(calendar, value), range)) ?? false;
}

/** The values that an entry writes, each with its series' id. */
export function writesOf(entry: Entry, series: State['series']) {
  return entry.blocks.flatMap(({ layouts, rows, texts }) => {
    const writes: (Value & { id: number })[] = [];
    for (let at = 0; at < rows.length;) {
      const [time, layout] = [rows[at++]!, rows[at++]!];
      const [id, slots] = [layouts[2 * layout]!, entry.slots[layouts[2 * layout + 1]!]!];
      assert.ok(series.has(id), `a write names the unknown series ${id}`);
      for (const [n, place] of slots.fields.entries()) {
        const stored = rows[at++]!;
        writes.push({
          id,
          time,
          field: series.get(id)!.fields[place]!,
          value: slots.texts.includes(n) ? texts[stored]! : stored,
        });
      }
    }
    return writes;
  });
}

/** Applies a log entry in the plainest way, and fails if it is one that must never be committed. */
export function apply(calendar: Calendar, before: State, entry: Entry, position: number): State {
  const series = new Map(before.series);
  const policies = new Map(before.policies);
  const dropped: number[] = [];
  const change = (id: number, update: (values: readonly Value[]) => Value[]) => {
    assert.ok(series.has(id), `an entry names the unknown series ${id}`);
    series.set(id, { ...series.get(id)!, values: update(series.get(id)!.values) });
  };
  for (const [table, key, value] of entry.records) {
    if (table === 'policies' && value) policies.set(key, value as Policy);
    else if (table === 'policies') policies.delete(key);
    if (table !== 'series') continue;
    const record = value as SeriesRecord | null;
    if (!record) dropped.push(+key);
    else
      series.set(+key, {
        ...series.get(+key),
        ...record,
        key: seriesName(record.measurement, record.tags).key,
        values: series.get(+key)?.values ?? [],
      });
  }

  const restored = new Set<number>();
  for (const { series: ids, edit } of entry.edits) {
    for (const id of ids) {
      if (edit.kind === 'delete') {
        const cut = series
          .get(id)
          ?.values.find(
            (value) =>
              value.gone &&
              overlaps(closedAround(calendar, value), edit) &&
              !covers(edit, closedAround(calendar, value)),
          );
        assert.equal(cut, undefined, 'a delete cuts a summary');
        if (edit.isRestore) restored.add(id);
        change(id, (values) => values.filter((value) => !within(edit)(value)));
      } else if (edit.kind === 'expire') {
        const { level } = edit;
        assert.notEqual(level, 'year', 'the last level goes by a delete');
        const expire = (value: Value): Value => ({
          ...value,
          gone: LEVELS.indexOf(value.gone ?? 'raw') > LEVELS.indexOf(level) ? value.gone : (level as Value['gone']),
          archive: value.gone ? value.archive : edit.archives?.[calendar.grids.day.floor(value.time)],
        });
        change(id, (values) => values.map((value) => (within(edit)(value) ? expire(value) : value)));
        series.set(id, { ...series.get(id)!, expiredAt: position });
      }
    }
  }

  for (const { id, ...write } of writesOf(entry, series)) {
    assert.ok(
      !isClosed(calendar, series.get(id), { start: write.time, end: write.time + 1 }),
      'a write lands in a summary-only period',
    );
    change(id, (values) =>
      inOrder([...values.filter(({ field, time }) => field !== write.field || time !== write.time), write]),
    );
  }
  for (const id of restored) {
    assert.deepEqual(plain(series.get(id)!.values), plain(before.series.get(id)!.values), 'a restore changes the data');
  }
  for (const id of dropped) series.delete(id);
  assert.equal(new Set([...series.values()].map(({ key }) => key)).size, series.size, 'two series share a key');
  return { series, policies };
}
