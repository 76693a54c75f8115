import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { Shape } from '../model/batch.ts';
import { LIMITS } from '../model/limits.ts';
import { intersect, overlaps, type Range, subtract } from '../model/range.ts';
import type { SeriesName } from '../model/series-key.ts';
import { readEach, seriesOf } from '../query/batches.ts';
import { hasRowConditions } from '../query/conditions.ts';
import type { Group, OutputColumn, Scan } from '../query/model.ts';
import { pace } from '../query/pace.ts';
import { summaryOnly } from '../query/plan.ts';
import { fractionOf } from '../query/quantile-aggregates.ts';
import { DAY, HOUR } from '../time/units.ts';
import { compute, type Computed, outputShape } from './compute.ts';
import type { Plan } from './definition.ts';
import type { Output } from './output.ts';
import { fieldsOf, nearest, reachesAcross } from './reach.ts';
import type { Windows } from './windows.ts';

/** What is held in memory at once. */
const ROWS_PER_SLICE = 32_768;
/** A wider row counts as several. */
const FIELDS_PER_ROW = 8;
const GROUPS_PER_SLICE = { least: 16, most: 1024 };
const SHORTEST = { hour: HOUR, day: 23 * HOUR, month: 27 * DAY, year: 364 * DAY } as const;

/** An output series. It has no group once nothing in the input belongs to it. */
export interface Destination {
  readonly name: SeriesName;
  readonly group: Group | undefined;
}

export interface Job extends Destination {
  readonly range: Range;
  /** Whether stored rows go where the query gives none. */
  readonly prunes: boolean;
  /** Only the values that the output lacks are written. */
  readonly keepsStored?: boolean;
  /** Rows whose own points may have left a condition on values. */
  readonly corrected?: readonly Range[];
  /** The input that the stored rows may have come from. */
  readonly sources: readonly Series[];
}

interface Piece extends Pick<Job, 'range' | 'prunes' | 'keepsStored'> {
  /** Its input survives only as summaries. */
  readonly isSummarized: boolean;
}

/** What holds through one pass over one input measurement. */
export interface Setting {
  readonly scan: Scan & { readonly db: Database; readonly signal: AbortSignal };
  /** Absent once the measurement is gone. */
  readonly plan: Plan | undefined;
  readonly windows: Windows;
  readonly output: Output;
  /** Where the query, run afresh, has rows whose windows are over. */
  readonly covered: Range;
  readonly ownFields: ReadonlySet<string>;
  /** The rows are only being checked: nothing says that their input has changed. */
  readonly isSweep?: boolean;
}

/** Parts a job where its input has expired, and leaves out the rows that the summaries are too coarse for. */
function piecesOf({ plan, windows }: Setting, { range, prunes, keepsStored, sources, group }: Job): Piece[] {
  let pieces: Piece[] = [{ range, prunes, keepsStored, isSummarized: false }];
  const usesSummaries = plan && !windows.isPerPoint && !hasRowConditions(plan.query.filter);
  for (const stretch of summaryOnly(sources, windows.inputOf(range))) {
    const rows = windows.rowsOf(stretch);
    const isAnswerable = usesSummaries && windows.step >= SHORTEST[stretch.level];
    pieces = pieces.flatMap((piece) => {
      if (!overlaps(piece.range, rows)) return piece;
      const rest = subtract(piece.range, rows).map((part) => ({ ...piece, range: part }));
      const inside = { ...piece, range: intersect(piece.range, rows), isSummarized: group !== undefined };
      return isAnswerable ? [...rest, inside] : rest;
    });
  }
  return pieces;
}

/** The first part of `range` that may have rows, of about `rows` rows a destination; none if there is no such part. */
export async function nextSlice(
  { scan, plan, windows, output, covered }: Setting,
  destinations: readonly Destination[],
  { range, prunes }: Pick<Piece, 'range' | 'prunes'>,
  rows: number,
): Promise<Range | undefined> {
  if (range.start >= range.end) return undefined;
  if (!windows.isPerPoint && range.end - range.start <= rows * windows.step) return range;
  const inputs = seriesOf(destinations.flatMap(({ group }) => group ?? []));
  const stored = prunes ? destinations.flatMap(({ name }) => output.db.catalog.byKey(name.key) ?? []) : [];
  const fields = plan && fieldsOf(plan.query);
  const outputScan = { ...scan, db: output.db };
  const least = (times: number[]): number => times.reduce((a, b) => Math.min(a, b), Infinity);
  const from = windows.inputOf(range).start;
  let first = least(await readEach(scan, inputs, (reader, one) => nearest(reader, [one], fields, from, 'from')));
  const firstFilled = Math.max(range.start, covered.start);
  // No query could fill a longer gap, and a sensor whose clock was reset to 1970 must not fill the disk.
  const isFillable = Math.min(first, covered.end) - firstFilled <= LIMITS.buckets * windows.step;
  if (plan && reachesAcross(plan.query) && inputs.length > 0 && firstFilled < covered.end && isFillable)
    first = firstFilled;
  const firstStored = await readEach(outputScan, stored, (reader, one) =>
    nearest(reader, [one], undefined, range.start, 'from'),
  );
  first = Math.min(first, least(firstStored));
  if (first >= range.end) return undefined;
  const start = Math.max(range.start, windows.grid.floor(first));
  if (!windows.isPerPoint) return intersect(range, windows.around({ start, end: start + rows * windows.step }));
  const rest = { start, end: range.end };
  const ends = async (where: Scan, series: readonly Series[]): Promise<number[]> =>
    readEach(where, series, (reader, one) =>
      least(one.fields.map((field) => reader.points(one, field, rest, { limit: rows + 1 }).times[rows] ?? Infinity)),
    );
  return { start, end: Math.min(range.end, least(await ends(scan, inputs)), least(await ends(outputScan, stored))) };
}

const isNoPercentile = ({ aggregate }: OutputColumn): boolean => fractionOf(aggregate) === undefined;

async function reworkSlice(setting: Setting, destinations: readonly Destination[], piece: Piece): Promise<void> {
  const { scan, plan, output, covered, ownFields } = setting;
  const slice = { groups: destinations.flatMap(({ group }) => group ?? []), range: intersect(piece.range, covered) };
  let computed: Computed = { rows: new Map(), exact: true };
  if (plan && slice.groups.length > 0) computed = await compute(scan.db, plan, slice, scan.signal);
  // An answer that lacks expired detail never takes away, or stands in for, a value that had it.
  const prunes = piece.prunes && (computed.exact || !(piece.isSummarized || setting.isSweep));
  if (piece.isSummarized && !computed.exact) {
    computed = await compute(scan.db, plan!, slice, scan.signal, isNoPercentile);
    if (!computed.exact) return;
  }
  const shape: Shape = plan ? outputShape(scan.db, plan) : { fields: [], types: [] };
  const fresh = destinations.map(({ name, group }) => ({
    name,
    rows: (group && computed.rows.get(group)) ?? new Map(),
  }));
  await output.reconcile(fresh, shape, piece.range, {
    prunable: prunes ? ownFields : undefined,
    keepsStored: piece.keepsStored,
  });
}

/** Works the jobs out again in bounded slices. Those with the same range share their queries. */
export async function rework(setting: Setting, jobs: Iterable<Job>): Promise<void> {
  const alike = new Map<string, { piece: Piece; destinations: Destination[] }>();
  for (const job of jobs) {
    if (job.range.start >= job.range.end) continue;
    for (const piece of piecesOf(setting, job)) {
      const key = `${piece.range.start} ${piece.range.end} ${piece.prunes} ${piece.keepsStored} ${piece.isSummarized}`;
      alike.getOrInsertComputed(key, () => ({ piece, destinations: [] })).destinations.push(job);
    }
  }
  const budget = ROWS_PER_SLICE / Math.max(1, setting.ownFields.size / FIELDS_PER_ROW);
  for (const { piece, destinations } of alike.values()) {
    const buckets = (piece.range.end - piece.range.start) / setting.windows.step;
    const size = Math.floor(Math.max(GROUPS_PER_SLICE.least, Math.min(GROUPS_PER_SLICE.most, budget / buckets)));
    for (let from = 0; from < destinations.length; from += size) {
      const some = destinations.slice(from, from + size);
      const rows = Math.ceil(budget / some.length);
      let range = await nextSlice(setting, some, piece, rows);
      while (range) {
        await reworkSlice(setting, some, { ...piece, range });
        await pace(setting.scan);
        range = await nextSlice(setting, some, { ...piece, range: { start: range.end, end: piece.range.end } }, rows);
      }
    }
  }
}
