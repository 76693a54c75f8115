import { parse, stringify } from 'devalue';
import type { FieldType, FieldValue } from '../model/batch.ts';
import type { Column } from '../model/column.ts';
import { messageOf, quote, VarveError } from '../model/errors.ts';
import type { Tags } from '../model/series-key.ts';
import { MS } from '../time/units.ts';
import type { View } from './view.ts';

/** What a view made of one period. */
export interface Cell {
  /** Serialized summaries: one, or none where every point was skipped. Several only while no code can reduce them. */
  readonly parts: readonly string[];
  /** False where some of the period was never summarized by this version of the view. */
  readonly whole: boolean;
}

export const UNBUILT: Cell = { parts: [], whole: false };

/** What it takes to turn a series' columns back into points. */
export interface SeriesDetails {
  readonly measurement: string;
  readonly tags: Tags;
  readonly fields: readonly string[];
  readonly types: readonly FieldType[];
}

export class ViewError extends VarveError {
  constructor(name: string, cause: unknown) {
    super(422, 'view_failed', `The view ${quote(name)} failed: ${messageOf(cause)}. Mend its file and restart.`, {
      cause,
    });
  }
}

export function viewsOf(views: Iterable<View>, measurement: string): View[] {
  return [...views].filter((view) => view.measurement === undefined || view.measurement === measurement);
}

function guarded<T>(view: View, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new ViewError(view.name, error);
  }
}

/** Maps and reduces the points that the columns hold between them. */
export function cellOfPoints(view: View, series: SeriesDetails, columns: readonly Column[]): Cell {
  const cursors = columns.map(() => 0);
  const tags = Object.freeze({ ...series.tags });
  const mapped: unknown[] = [];
  return guarded(view, () => {
    for (;;) {
      let time = Infinity;
      columns.forEach(({ times }, field) => (time = Math.min(time, times[cursors[field]!] ?? Infinity)));
      if (time === Infinity) break;
      // Without a prototype, a field may have any name.
      const fields: Record<string, FieldValue> = Object.create(null);
      columns.forEach(({ times, values }, field) => {
        if (times[cursors[field]!] !== time) return;
        const value = values[cursors[field]!++]!;
        fields[series.fields[field]!] = series.types[field] === 'boolean' ? value !== 0 : value;
      });
      const value = view.map({ time: time / MS, tags, fields });
      if (value !== undefined) mapped.push(value);
    }
    return { parts: mapped.length ? [stringify(view.reduce(mapped, false))] : [], whole: true };
  });
}

/** Re-reduces serialized summaries. Each use parses them afresh, so a `reduce` that changes its input harms nothing. */
export function summaryOf(view: View, parts: readonly string[]): unknown {
  const summaries = parts.map((part): unknown => parse(part));
  return summaries.length === 1 ? summaries[0] : guarded(view, () => view.reduce(summaries, true));
}

/** Joins the cells of neighbouring periods. Without the view's code, or where it fails, the parts are kept as they are. */
export function mergeCells(view: View | undefined, cells: readonly Cell[]): Cell {
  const joined = { parts: cells.flatMap((cell) => cell.parts), whole: cells.every((cell) => cell.whole) };
  if (!view || joined.parts.length < 2) return joined;
  return (
    unlessViewFails(() => ({ ...joined, parts: [guarded(view, () => stringify(summaryOf(view, joined.parts)))] })) ??
    joined
  );
}

/** A fold must outlive a broken view. The failure is met again, and reported, when the period is read or due to expire. */
export function unlessViewFails(work: () => Cell): Cell | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof ViewError) return undefined;
    throw error;
  }
}
