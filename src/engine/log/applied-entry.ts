import { type Batch, type Layout, ROW_HEADER } from '../../model/batch.ts';
import type { Range } from '../../model/range.ts';
import type { SeriesName } from '../../model/series-key.ts';
import type { Catalog } from '../catalog.ts';
import { type RecordChange, SERIES_TABLE } from '../records.ts';
import { type Schema, Series, type SeriesRecord, type Slots } from '../series.ts';
import type { Block, Entry } from './entry.ts';

export interface Deletion {
  readonly series: readonly Series[];
  readonly range: Range;
  /** It only makes way for the same points, brought back from the archive. */
  readonly isRestore?: boolean;
}

/**
 * An entry for those who follow the log, with series as the catalog has them now. Each part is worked out when first
 * asked for. The points of series that were dropped later are left out.
 */
export class AppliedEntry {
  readonly at: number;
  readonly records: readonly RecordChange[];
  private madeBatches: Batch[] | undefined = undefined;

  constructor(
    readonly position: number,
    private readonly entry: Entry,
    private readonly catalog: Catalog,
  ) {
    ({ at: this.at, records: this.records } = entry);
  }

  /** The `series` of their layouts are the catalog's. */
  get batches(): Batch[] {
    return (this.madeBatches ??= this.entry.blocks.map((block) => this.batchOf(block)));
  }

  /** Tells of each point's series and time without making batches, which for many series costs more than writing them. */
  eachPoint(visit: (series: Series, time: number) => void): void {
    const { slots, blocks } = this.entry;
    for (const { layouts, rows } of blocks) {
      for (let at = 0; at < rows.length;) {
        const layout = 2 * (rows[at + 1]! | 0);
        const series = this.catalog.byId(layouts[layout]!);
        if (series) visit(series, rows[at]!);
        at += ROW_HEADER + slots[layouts[layout + 1]!]!.fields.length;
      }
    }
  }

  get deletes(): Deletion[] {
    const former = this.formerSeries();
    return this.entry.edits.flatMap(({ series, edit }) => {
      if (edit.kind !== 'delete' || edit.isExpiry) return [];
      const known = series.flatMap((id) => this.catalog.byId(id) ?? former.get(id) ?? []);
      return [{ series: known, range: { start: edit.start, end: edit.end }, isRestore: edit.isRestore }];
    });
  }

  get renames(): { from: SeriesName; to: Series }[] {
    const former = this.formerSeries();
    return (former.size > 0 ? this.records : []).flatMap(([table, key, record]) => {
      const from = table === SERIES_TABLE && record ? former.get(Number(key)) : undefined;
      return from ? [{ from, to: Series.from(from.id, record as SeriesRecord) }] : [];
    });
  }

  private formerSeries(): Map<number, Series> {
    return new Map(this.entry.former.map(([id, record]) => [id, Series.from(id, record)]));
  }

  private batchOf(block: Block): Batch {
    const layouts: Layout[] = [];
    const indexes: number[] = [];
    let last: { schema: Schema; slots: Slots; shape: Layout['shape'] } | undefined;
    for (let at = 0; at < block.layouts.length; at += 2) {
      const series = this.catalog.byId(block.layouts[at]!);
      indexes.push(series ? layouts.length : -1);
      if (!series) continue;
      const { schema } = series;
      const slots = this.entry.slots[block.layouts[at + 1]!]!;
      if (last?.schema !== schema || last.slots !== slots) {
        const shape = {
          fields: slots.fields.map((n) => schema.fields[n]!),
          types: slots.fields.map((n) => schema.types[n]!),
        };
        last = { schema, slots, shape };
      }
      layouts.push({ series, shape: last.shape });
    }
    if (layouts.length === indexes.length) return { ...block, layouts };
    const widthOf = (layout: number): number =>
      ROW_HEADER + this.entry.slots[block.layouts[2 * layout + 1]!]!.fields.length;
    return { ...keepRows(block.rows, widthOf, (layout) => indexes[layout]!), layouts, texts: block.texts };
  }
}

/** Copies rows, giving each the layout index that `renumber` returns, and leaving out those for which it is negative. */
export function keepRows(
  source: Float64Array,
  widthOf: (layout: number) => number,
  renumber: (layout: number, time: number, row: number) => number,
): Pick<Batch, 'rows' | 'rowCount'> {
  const rows = new Float64Array(source.length);
  let [used, rowCount] = [0, 0];
  for (let at = 0, row = 0; at < source.length; row++) {
    const width = widthOf(source[at + 1]!);
    const layout = renumber(source[at + 1]!, source[at]!, row);
    if (layout >= 0) {
      for (let n = 0; n < width; n++) rows[used + n] = source[at + n]!;
      rows[used + 1] = layout;
      used += width;
      rowCount++;
    }
    at += width;
  }
  return { rows: rows.subarray(0, used), rowCount };
}
