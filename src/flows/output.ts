import type { Series } from '../engine/catalog.ts';
import type { Change, Database } from '../engine/database.ts';
import {
  BatchBuilder,
  checkedSeriesName,
  checkedShape,
  type FieldType,
  type FieldValue,
  type Layout,
  type Shape,
} from '../model/batch.ts';
import { type Column, lowerBound } from '../model/column.ts';
import { ConflictError } from '../model/errors.ts';
import { overlaps, type Range } from '../model/range.ts';
import type { SeriesName } from '../model/series-key.ts';
import { outputsTable, type OwnedSeries, WRITERS_TABLE } from './definition.ts';
import type { Meter } from './meter.ts';
import { isRefusal, writeAccepted } from './refusal.ts';

/** Bounds one log entry. */
const ROWS_PER_COMMIT = 20_000;

type Value = FieldValue | undefined;

/** One output series' rows in some range, by time. Values follow `Shape.fields`. */
export type Rows = Map<number, readonly Value[]>;

/** Another run of the flow has taken over, so what this one worked out may be stale. */
export class SupersededError extends ConflictError {
  constructor() {
    super('flow_superseded', 'Another instance has taken the flow over.');
  }
}

function valueAt(column: Column | undefined, time: number): number | string | undefined {
  const index = column ? lowerBound(column.times, time) : 0;
  return column?.times[index] === time ? column.values[index] : undefined;
}

function isSummaryOnly(series: Series | undefined, range: Range): boolean {
  return series?.retired.some((stretch) => overlaps(stretch, range)) ?? false;
}

/** Brings a flow's output in line with fresh rows. Rows that are right already are not written, so chains come to rest. */
export class Output {
  private batch = new BatchBuilder();
  private deletes: { series: Series[]; range: Range }[] = [];
  private readonly earliest = new Map<string, number>();
  private readonly shapes = new Map<string, Shape>();
  private readonly layouts = new WeakMap<SeriesName, Map<Shape, Layout>>();

  constructor(
    readonly db: Database,
    private readonly writer: { readonly lineage: string; readonly token: string },
    private readonly meter: Meter,
  ) {}

  get owned(): ReadonlyMap<string, OwnedSeries> {
    return this.db.records(outputsTable(this.writer.lineage));
  }

  /** Fences off every earlier run. It must come before any input is read. */
  async claim(): Promise<void> {
    await this.db.commit(() => ({ records: [[WRITERS_TABLE, this.writer.lineage, this.writer.token]] }));
  }

  /** `prunable` are the fields whose stored values go where `fresh` has none. */
  async reconcile(
    fresh: readonly { readonly name: SeriesName; readonly rows: Rows }[],
    shape: Shape,
    range: Range,
    prunable: ReadonlySet<string> | undefined,
  ): Promise<void> {
    const wanted = fresh.filter(({ rows }) => prunable ?? rows.size > 0);
    const stored = await this.db.read((reader) =>
      wanted.map(({ name }) => {
        const series = this.db.catalog.byKey(name.key);
        const fields = (prunable ? series?.fields : series && shape.fields) ?? [];
        return { series, columns: new Map(fields.map((field) => [field, reader.points(series!, field, range)])) };
      }),
    );
    wanted.forEach(({ name, rows }, n) => {
      const { series, columns } = stored[n]!;
      const cleared = series && prunable ? this.prune(series, columns, rows, shape, prunable) : undefined;
      const ofShape = shape.fields.map((field) => columns.get(field));
      for (const [time, values] of rows) {
        const isNew = (value: Value, at: number): boolean =>
          value !== undefined && !Object.is(valueAt(ofShape[at], time), typeof value === 'boolean' ? +value : value);
        if (!cleared?.has(time) && !values.some(isNew)) continue;
        if (isSummaryOnly(series, { start: time, end: time + 1 })) continue;
        this.add(name, shape, time, values);
        if (!(this.earliest.get(name.key)! <= time)) this.earliest.set(name.key, time);
      }
    });
    if (this.batch.rowCount + this.deletes.length >= ROWS_PER_COMMIT) await this.flush();
  }

  async flush(): Promise<void> {
    const { deletes } = this;
    const batch = this.batch.finish();
    const earliest = [...this.earliest];
    this.discard();
    if (batch.rowCount === 0 && deletes.length === 0) return;
    const { lineage, token } = this.writer;
    const prepare = (): Change => {
      if (this.db.records(WRITERS_TABLE).get(lineage) !== token) throw new SupersededError();
      const earlier = earliest.filter(([key, since]) => since < (this.owned.get(key)?.since ?? Infinity));
      return { records: earlier.map(([key, since]) => [outputsTable(lineage), key, { since }]), deletes };
    };
    try {
      await this.db.commit(() => ({ ...prepare(), batch }));
      this.meter.out.add(batch.rowCount);
    } catch (error) {
      if (!isRefusal(error) || error instanceof SupersededError) throw error;
      // One row that the target refuses, for its type say, must not hold up the others for ever.
      await this.db.commit(prepare);
      await writeAccepted(this.db, batch, this.meter);
    }
  }

  discard(): void {
    this.batch = new BatchBuilder();
    this.deletes = [];
    this.earliest.clear();
  }

  /** Deletes the rows that have lost a value, keeps what others wrote in them, and gives their times. */
  private prune(
    series: Series,
    columns: ReadonlyMap<string, Column>,
    rows: Rows,
    shape: Shape,
    prunable: ReadonlySet<string>,
  ): Set<number> {
    const since = this.owned.get(series.key)?.since ?? Infinity;
    const cleared = new Set<number>();
    for (const [field, { times }] of columns) {
      if (!prunable.has(field)) continue;
      const at = shape.fields.indexOf(field);
      for (const time of times) if (time >= since && rows.get(time)?.[at] === undefined) cleared.add(time);
    }
    if (cleared.size === 0) return cleared;
    let run: { start: number; end: number } | undefined;
    for (const time of Float64Array.from(
      new Set([...columns.values()].flatMap(({ times }) => [...times])),
    ).toSorted()) {
      if (!cleared.has(time)) {
        run = undefined;
        continue;
      }
      if (run && !isSummaryOnly(series, { start: run.end, end: time })) run.end = time + 1;
      else this.deletes.push({ series: [series], range: (run = { start: time, end: time + 1 }) });
      const others = series.fields.map((field) =>
        prunable.has(field) ? undefined : valueAt(columns.get(field), time),
      );
      this.add(series, series, time, others);
    }
    return cleared;
  }

  private add(name: SeriesName, { fields, types }: Shape, time: number, values: readonly Value[]): void {
    let key = '';
    const present: FieldValue[] = [];
    const typeAt = (n: number): FieldType =>
      types[n] === 'integer' && !Number.isSafeInteger(values[n]) ? 'float' : types[n]!;
    values.forEach((value, n) => {
      if (value === undefined) return;
      present.push(value);
      key += `${typeAt(n)} ${fields[n]!}\n`;
    });
    if (present.length === 0) return;
    try {
      let shape = this.shapes.get(key);
      if (!shape) {
        const places = [...values.keys()].filter((n) => values[n] !== undefined);
        this.shapes.set(
          key,
          (shape = checkedShape(
            places.map((n) => fields[n]!),
            places.map(typeAt),
          )),
        );
      }
      const layouts = this.layouts.get(name) ?? new Map<Shape, Layout>();
      if (!layouts.has(shape)) {
        this.layouts.set(name, layouts.set(shape, { series: checkedSeriesName(name.measurement, name.tags), shape }));
      }
      this.batch.addRow(layouts.get(shape)!, time, present);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.meter.fail(error);
    }
  }
}
