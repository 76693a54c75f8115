import { setImmediate } from 'node:timers/promises';
import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { type Batch, BatchBuilder, decodeValue, type Layout, ROW_HEADER } from '../model/batch.ts';
import { ConflictError, InputError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { overlaps, type Range } from '../model/range.ts';
import { formatDate } from '../time/format-time.ts';
import { ArchiveError, readArchive } from './archive-file.ts';
import type { ArchiveFolder } from './archive-folder.ts';
import { countOf, SERIES_PER_SLICE, slicesOf } from './counts.ts';
import { daysOf, RESTORES } from './days.ts';

const VALUES_PER_ENTRY = 250_000;
/** Each day of a slice keeps a file open. */
const DAYS_PER_SLICE = 64;
const PERIODS_PER_SLICE = 16_384;
const MAX_ATTEMPTS = 5;
const MAX_DATES_SHOWN = 100;

export interface RestoreReport {
  /** Periods are counted for each series. */
  readonly restored: { values: number; periods: number };
  /** The first dates of periods that expired without an archive. */
  readonly notArchived: string[];
}

/** A summary-only period of one series: a day, or a month or year whose days are gone. */
interface Item extends Range {
  readonly series: Series;
  readonly values: number;
  /** By the day's start. */
  readonly archives: Readonly<Record<string, string>>;
}

/** Reads a file once, for series that are asked for in the order of their ids. */
class Cursor {
  private next?: IteratorResult<{ id: number; batch: Batch }>;

  constructor(readonly blocks: AsyncGenerator<{ id: number; batch: Batch }>) {}

  async *batchesOf(id: number): AsyncGenerator<Batch> {
    for (this.next ??= await this.blocks.next(); !this.next.done && this.next.value.id <= id;) {
      if (this.next.value.id === id) yield this.next.value.batch;
      this.next = await this.blocks.next();
    }
  }
}

/** Adds an archive's rows, of one value each, under the name that their series has now. */
function addRows(builder: BatchBuilder, series: Series, { layouts, rows, texts }: Batch): void {
  const renamed = layouts.map(({ shape }): Layout => ({ series, shape }));
  for (let at = 0; at < rows.length; at += ROW_HEADER + 1) {
    const layout = renamed[rows[at + 1]!]!;
    builder.addRow(layout, rows[at]!, [decodeValue(layout.shape.types[0]!, rows[at + ROW_HEADER]!, texts)]);
  }
}

class Restorer {
  readonly report: RestoreReport = { restored: { values: 0, periods: 0 }, notArchived: [] };
  /** By the period's start. One lost file does not keep the other days from coming back. */
  readonly failures = new Map<number, ArchiveError>();

  constructor(
    private readonly db: Database,
    private readonly folder: ArchiveFolder,
    private readonly signal?: AbortSignal,
  ) {}

  /** Restores every summary-only period that holds one of these days, which follow one another. */
  async restoreDays(days: readonly Range[]): Promise<void> {
    const span = { start: days[0]!.start, end: days.at(-1)!.end };
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const entries = [...slicesOf(await this.itemsIn(span), VALUES_PER_ENTRY, (item) => item.values)];
      // An entry replaces its series' objects, so a series that went on in the next would pass for changed.
      if (entries.length > 1 && days.length > 1) {
        for (const half of slicesOf(days, Math.ceil(days.length / 2))) await this.restoreDays(half);
        return;
      }
      const cursors = new Map<string, Cursor>();
      let isComplete = true;
      try {
        for (const items of entries) {
          if (!(await this.restore(items, cursors))) isComplete = false;
        }
      } finally {
        for (const cursor of cursors.values()) await cursor.blocks.return(undefined);
      }
      if (isComplete) return;
    }
    throw new ConflictError('restore_conflict', `${this.dateOf(span)} kept changing while it was restored. Try again.`);
  }

  private async itemsIn(span: Range): Promise<Item[]> {
    const { db } = this;
    const retired = [...db.catalog.all()].filter((series) => series.retired.some((stretch) => overlaps(stretch, span)));
    const items: Item[] = [];
    for (const slice of slicesOf(
      retired.toSorted((a, b) => a.id - b.id),
      SERIES_PER_SLICE,
    )) {
      const found = await db.read((reader) =>
        slice
          .flatMap(({ id }) => db.catalog.byId(id) ?? [])
          .flatMap((series) =>
            reader.sketches(series, span).map(({ start, end, archives }): Item => {
              const values = series.fields.reduce(
                (sum, field) => sum + countOf(reader, series, field, { start, end }),
                0,
              );
              return { series, start, end, archives, values };
            }),
          ),
      );
      for (const item of found) {
        if (Object.keys(item.archives).length > 0) items.push(item);
        else this.noteNotArchived(item);
      }
    }
    return items;
  }

  /** False if a period has changed since it was looked at, and nothing was restored. */
  private async restore(items: readonly Item[], cursors: Map<string, Cursor>): Promise<boolean> {
    const { db } = this;
    this.signal?.throwIfAborted();
    const loaded: { item: Item; batches: Batch[] }[] = [];
    for (const item of items) {
      const batches = await this.load(item, cursors).catch((error: unknown) => {
        if (!(error instanceof ArchiveError)) throw error;
        this.failures.getOrInsert(item.start, error);
      });
      if (!batches) continue;
      const values = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
      // With fewer values than the summaries count, the aggregates would change.
      if (values === item.values) loaded.push({ item, batches });
      else this.noteNotArchived(item);
    }
    if (loaded.length === 0) return true;
    const builder = new BatchBuilder();
    for (const { item, batches } of loaded) for (const batch of batches) addRows(builder, item.series, batch);
    const days = new Set(loaded.flatMap(({ item }) => Object.keys(item.archives)));

    let stands = false;
    await db.commit(() => {
      // A series is replaced by a new object whenever a period of it is expired, restored or deleted.
      stands = loaded.every(({ item }) => db.catalog.byId(item.series.id) === item.series);
      if (!stands) return undefined;
      return {
        records: [...days].map((day) => [RESTORES, day, db.clock()]),
        deletes: loaded.map(({ item: { series, start, end } }) => ({
          series: [series],
          range: { start, end },
          isRestore: true,
        })),
        batch: builder.finish(),
      };
    });
    if (stands) {
      this.report.restored.values += builder.rowCount;
      this.report.restored.periods += loaded.length;
    }
    await setImmediate();
    return stands;
  }

  private async load(item: Item, cursors: Map<string, Cursor>): Promise<Batch[]> {
    if (item.values > LIMITS.restoreValues) {
      const cause = `${quote(item.series.key)} has ${item.values} values in the period from ${this.dateOf(item)}`;
      const remedy = 'Load its archive files into another database with varve import.';
      throw new InputError('restore_too_large', `${cause}, past the limit of ${LIMITS.restoreValues}. ${remedy}`);
    }
    const batches: Batch[] = [];
    for (const file of Object.values(item.archives)) {
      const cursor = cursors.getOrInsertComputed(file, () => new Cursor(readArchive(this.folder, file)));
      const before = batches.length;
      for await (const batch of cursor.batchesOf(item.series.id)) batches.push(batch);
      if (batches.length === before)
        throw new ArchiveError('read', this.folder, file, `it lacks ${quote(item.series.key)}`);
    }
    return batches;
  }

  private noteNotArchived(period: Range): void {
    const dates = this.report.notArchived;
    if (dates.length < MAX_DATES_SHOWN && !dates.includes(this.dateOf(period))) dates.push(this.dateOf(period));
  }

  private dateOf({ start }: Range): string {
    return formatDate(start, this.db.calendar.zone);
  }
}

/**
 * Brings back the points of every summary-only period that `range` touches, and holds them. Each period comes back
 * whole in one log entry, so a crash leaves it either summary-only or restored, and the call can be repeated.
 */
export async function restoreRange(
  db: Database,
  range: Range,
  folder: ArchiveFolder,
  signal?: AbortSignal,
): Promise<RestoreReport> {
  const days = daysOf(db).filter((day) => overlaps(day, range));
  const restorer = new Restorer(db, folder, signal);
  const held = days.map((day) => String(day.start)).filter((day) => db.records(RESTORES).has(day));
  if (held.length > 0) await db.commit(() => ({ records: held.map((day) => [RESTORES, day, db.clock()]) }));

  // An expiry names its files in the documents only once it is folded.
  await db.fold();
  const width = Math.min(DAYS_PER_SLICE, PERIODS_PER_SLICE / db.catalog.size);
  for (const slice of slicesOf(days, width)) await restorer.restoreDays(slice);
  const failures = [...restorer.failures.values()];
  const { restored, notArchived } = restorer.report;
  if (failures[0]) {
    const rest = `Days that could not be restored: ${failures.length}. Values restored in the others: ${restored.values}.`;
    throw new ConflictError(failures[0].code, `${failures[0].message} ${rest}`);
  }
  if (notArchived[0] && restored.periods === 0 && held.length === 0) {
    const remedy = 'Restore it from a backup, or delete the whole period and write its points again.';
    throw new ConflictError('not_archived', `The detail of ${notArchived[0]} expired without an archive. ${remedy}`);
  }
  return restorer.report;
}
