import { randomUUID } from 'node:crypto';
import { type Batch, type Layout, ROW_HEADER } from '../../model/batch.ts';
import { VarveError } from '../../model/errors.ts';
import { keepRows } from '../log/applied-entry.ts';
import type { Block, Entry } from '../log/entry.ts';
import { type RecordChange, SERIES_TABLE, SETTINGS_TABLE } from '../records.ts';
import type { Replica } from '../replica.ts';
import type { Series, Slots } from '../series.ts';
import { DraftCatalog } from './draft-catalog.ts';
import { retiredAt, summaryOnlyError } from './retired.ts';

export interface Refusal {
  /** Counted from 0 in the batch. */
  readonly row: number;
  readonly error: VarveError;
}

/** Stops a write that is all or nothing. */
export class RowError extends VarveError {
  readonly row: number;

  constructor({ row, error }: Refusal) {
    super(error.status, error.code, `Point ${row + 1}: ${error.message}`, { cause: error });
    this.row = row;
  }
}

const TOKEN_PREFIX = randomUUID().slice(-12);
let tokenCount = 0;

/** The next log entry, checked against a replica as it is put together. */
export class Draft {
  readonly catalog: DraftCatalog;
  readonly records: RecordChange[] = [];
  readonly former: Entry['former'][number][] = [];
  readonly edits: Entry['edits'][number][] = [];
  readonly days = new Set<number>();
  private readonly blocks: Block[] = [];
  private readonly slotIndexes = new Map<Slots, number>();
  private dayStart = 0;
  private dayEnd = 0;

  constructor(readonly replica: Replica) {
    this.catalog = new DraftCatalog(replica.catalog, replica.lastSeriesId);
  }

  /** Gives the rows that were left out. Unless `partial`, the first refusal is thrown instead, and nothing is added. */
  addBatch(batch: Batch, partial: boolean): Refusal[] {
    const { savepoint } = this.catalog;
    let admitted: (Series | VarveError)[] = [];
    let isPlain = true;
    for (const layout of batch.layouts) {
      const series = this.admit(layout);
      isPlain &&= !(series instanceof VarveError) && series.retired.length === 0;
      admitted.push(series);
    }
    if (this.catalog.settle()) {
      admitted = admitted.map((series) => (series instanceof VarveError ? series : this.catalog.byId(series.id)!));
    }
    const refusals = isPlain ? [] : this.refusalsIn(batch, admitted);
    if (refusals.length === 0) {
      this.addBlock(batch, admitted as Series[]);
      return refusals;
    }
    this.catalog.rollBack(savepoint);
    if (!partial) throw new RowError(refusals[0]!);
    this.addBatch(withoutRows(batch, refusals), false);
    return refusals;
  }

  /** Undefined if there is nothing to log. */
  finish(at: number): Entry | undefined {
    const { catalog, former, edits, blocks } = this;
    const records = [...this.records];
    for (const [id, series] of catalog.changed) records.push([SERIES_TABLE, String(id), series]);
    if (catalog.lastId !== this.replica.lastSeriesId) records.push([SETTINGS_TABLE, 'lastSeriesId', catalog.lastId]);
    if (records.length + edits.length + blocks.length === 0) return undefined;
    const token = `${TOKEN_PREFIX}${(++tokenCount).toString(36)}`;
    return { token, at, records, former, edits, days: [...this.days], slots: [...this.slotIndexes.keys()], blocks };
  }

  private admit(layout: Layout): Series | VarveError {
    const { savepoint } = this.catalog;
    try {
      return this.catalog.admit(layout);
    } catch (error) {
      if (!(error instanceof VarveError)) throw error;
      this.catalog.rollBack(savepoint);
      return error;
    }
  }

  private refusalsIn({ layouts, rows }: Batch, admitted: readonly (Series | VarveError)[]): Refusal[] {
    const refusals = [];
    const { calendar } = this.replica;
    // One error serves all rows of a series and day, since making one is slow.
    const errors = new Map<string, VarveError>();
    for (let at = 0, row = 0; at < rows.length; row++) {
      const [time, layout] = [rows[at]!, rows[at + 1]!];
      const series = admitted[layout]!;
      if (series instanceof VarveError) {
        refusals.push({ row, error: series });
      } else if (retiredAt(series.retired, time)) {
        const key = `${series.id} ${calendar.grids.day.floor(time)}`;
        const error = errors.getOrInsertComputed(key, () => summaryOnlyError(series, time, calendar, 'write'));
        refusals.push({ row, error });
      }
      at += ROW_HEADER + layouts[layout]!.shape.fields.length;
    }
    return refusals;
  }

  private addBlock({ layouts, rows, rowCount, texts }: Batch, admitted: readonly Series[]): void {
    if (rowCount === 0) return;
    const resolved = new Int32Array(2 * layouts.length);
    let [lastSlots, index]: [Slots | undefined, number] = [undefined, 0];
    for (let n = 0; n < layouts.length; n++) {
      const slots = admitted[n]!.schema.slotsFor(layouts[n]!.shape)!;
      if (slots !== lastSlots) {
        index = this.slotIndexes.get(slots) ?? this.slotIndexes.size;
        this.slotIndexes.set((lastSlots = slots), index);
      }
      resolved[2 * n] = admitted[n]!.id;
      resolved[2 * n + 1] = index;
    }
    this.noteDays(rows, layouts);
    this.blocks.push({ layouts: resolved, rows, rowCount, texts });
  }

  private noteDays(rows: Float64Array, layouts: readonly Layout[]): void {
    const { shape } = layouts[0]!;
    // Looking up each row's width costs more than the rest of this loop.
    const width = layouts.every((layout) => layout.shape === shape) ? shape.fields.length : 0;
    for (let at = 0; at < rows.length; at += ROW_HEADER + (width || layouts[rows[at + 1]!]!.shape.fields.length)) {
      if (rows[at]! >= this.dayStart && rows[at]! < this.dayEnd) continue;
      ({ start: this.dayStart, end: this.dayEnd } = this.replica.calendar.periodAt('day', rows[at]!));
      this.days.add(this.dayStart);
    }
  }
}

function withoutRows(batch: Batch, refusals: readonly Refusal[]): Batch {
  const layouts: Layout[] = [];
  const indexes: number[] = [];
  let next = 0;
  const kept = keepRows(
    batch.rows,
    (layout) => ROW_HEADER + batch.layouts[layout]!.shape.fields.length,
    (layout, _, row) =>
      refusals[next]?.row === row ? -++next : (indexes[layout] ??= layouts.push(batch.layouts[layout]!) - 1),
  );
  return { ...kept, layouts, texts: batch.texts };
}
