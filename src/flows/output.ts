import type { Series } from '../engine/catalog.ts';
import type { Change, Database } from '../engine/database.ts';
import { retiredAt } from '../engine/write/retired.ts';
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
const NUMBERS_PER_COMMIT = 100_000;
const NUMBERS_PER_DELETE = 16;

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

function differs(stored: readonly (Column | undefined)[], time: number, values: readonly Value[]): boolean {
  for (let n = 0; n < values.length; n++) {
    const value = values[n];
    if (value !== undefined && !Object.is(valueAt(stored[n], time), typeof value === 'boolean' ? +value : value))
      return true;
  }
  return false;
}

function missingFrom(stored: readonly (Column | undefined)[], time: number, values: readonly Value[]): Value[] {
  return values.map((value, n) => (valueAt(stored[n], time) === undefined ? value : undefined));
}

/** A fill may put a fraction into a column of counts. */
function storedType(type: FieldType, value: Value): FieldType | undefined {
  if (value === undefined) return undefined;
  return type === 'integer' && !Number.isSafeInteger(value) ? 'float' : type;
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

  /** `prunable` are the fields whose stored values go where `fresh` has none. With `keepsStored`, none is replaced. */
  async reconcile(
    fresh: readonly { readonly name: SeriesName; readonly rows: Rows }[],
    shape: Shape,
    range: Range,
    { prunable, keepsStored }: { prunable: ReadonlySet<string> | undefined; keepsStored?: boolean },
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
      const write = this.writerOf(name, shape);
      let earliest = Infinity;
      rows.forEach((row, time) => {
        if (series && retiredAt(series.retired, time)) return;
        const values = keepsStored ? missingFrom(ofShape, time, row) : row;
        if (cleared?.has(time) || differs(ofShape, time, values)) write(time, values);
        // A row that was there already becomes the flow's own too, or a delete would not reach it.
        earliest = Math.min(earliest, time);
      });
      if (earliest < (this.earliest.get(name.key) ?? Infinity)) this.earliest.set(name.key, earliest);
    });
    if (this.batch.finish().rows.length + NUMBERS_PER_DELETE * this.deletes.length >= NUMBERS_PER_COMMIT)
      await this.flush();
  }

  async flush(): Promise<void> {
    const { deletes } = this;
    const batch = this.batch.finish();
    const isEarlier = ([key, since]: [string, number]): boolean => since < (this.owned.get(key)?.since ?? Infinity);
    const earliest = [...this.earliest].filter(isEarlier);
    this.discard();
    if (batch.rowCount + deletes.length + earliest.length === 0) return;
    const { lineage, token } = this.writer;
    const prepare = (): Change => {
      if (this.db.records(WRITERS_TABLE).get(lineage) !== token) throw new SupersededError();
      return { records: earliest.map(([key, since]) => [outputsTable(lineage), key, { since }]), deletes };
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
    const rewrite = this.writerOf(series, series);
    let run: { start: number; end: number } | undefined;
    for (const time of Float64Array.from(
      new Set([...columns.values()].flatMap(({ times }) => [...times])),
    ).toSorted()) {
      if (!cleared.has(time)) {
        run = undefined;
        continue;
      }
      const between = { start: run?.end ?? time, end: time };
      if (run && !series.retired.some((stretch) => overlaps(stretch, between))) run.end = time + 1;
      else this.deletes.push({ series: [series], range: (run = { start: time, end: time + 1 }) });
      const others = series.fields.map((field) =>
        prunable.has(field) ? undefined : valueAt(columns.get(field), time),
      );
      rewrite(time, others);
    }
    return cleared;
  }

  /** Adds rows of one series to the batch. A row nearly always has the same fields as the one before it. */
  private writerOf(name: SeriesName, { fields, types }: Shape): (time: number, values: readonly Value[]) => void {
    let last: { readonly types: readonly (FieldType | undefined)[]; readonly layout: Layout } | undefined;
    return (time, values) => {
      const present = values.includes(undefined)
        ? values.filter((value) => value !== undefined)
        : (values as FieldValue[]);
      if (present.length === 0) return;
      try {
        if (!last?.types.every((type, n) => type === storedType(types[n]!, values[n]))) {
          const rowTypes = types.map((type, n) => storedType(type, values[n]));
          const shape = {
            fields: fields.filter((_, n) => rowTypes[n]),
            types: rowTypes.filter((type) => type !== undefined),
          };
          last = { types: rowTypes, layout: this.layoutOf(name, shape) };
        }
        this.batch.addRow(last.layout, time, present);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        this.meter.fail(error);
      }
    };
  }

  /** The same objects from batch to batch, so that neither this nor the engine checks them again. */
  private layoutOf(name: SeriesName, { fields, types }: Shape): Layout {
    const key = JSON.stringify([fields, types]);
    const shape = this.shapes.getOrInsertComputed(key, () => checkedShape(fields, types));
    const layouts = this.layouts.get(name) ?? new Map<Shape, Layout>();
    if (!layouts.has(shape)) {
      this.layouts.set(name, layouts.set(shape, { series: checkedSeriesName(name.measurement, name.tags), shape }));
    }
    return layouts.get(shape)!;
  }
}
