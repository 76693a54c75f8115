import { setImmediate } from 'node:timers/promises';
import { cellOf, decoded, rowsOf, type TableRow } from '../documents/table.ts';
import { DamagedError, quote } from '../model/errors.ts';
import { summaryOf, viewsOf, ViewError } from '../rollup/run-view.ts';
import { Stat } from '../rollup/summaries.ts';
import type { View } from '../rollup/view.ts';
import type { Database } from './database.ts';
import type { Engine } from './engine.ts';
import { totalOf, totalOfLeaf } from './fold/totals.ts';
import type { Series } from './series.ts';
import { storedTree, type Visit } from './stored-tree.ts';

const MAX_PROBLEMS_SHOWN = 100;
/** Summaries that were added up in another order differ in their last digits. */
const TOLERANCE = 1e-9;

export interface VerifyReport {
  databases: number;
  series: number;
  documents: number;
  problemCount: number;
  readonly problems: { db: string; series: string; problem: string }[];
}

/** A row's numbers by name, each with the size of the terms that went into it; 0 for those that must be exact. */
function figuresOf({ table, row }: TableRow, field: number): Record<string, [value: unknown, scale: number]> {
  const stats = table.stats(field);
  const count = stats?.get(row, Stat.Count) ?? 0;
  if (!stats || count === 0) return { count: [0, 0] };
  const get = (stat: Stat): number => stats.get(row, stat);
  const size = Math.max(Math.abs(get(Stat.Min)), Math.abs(get(Stat.Max)));
  const area = size * (get(Stat.LastTime) - get(Stat.FirstTime));
  return {
    count: [count, 0],
    first: [stats.first(row), 0],
    'first time': [get(Stat.FirstTime), 0],
    last: [stats.last(row), 0],
    'last time': [get(Stat.LastTime), 0],
    ...(!stats.texts && {
      min: [get(Stat.Min), 0],
      'time of the min': [get(Stat.MinTime), 0],
      max: [get(Stat.Max), 0],
      'time of the max': [get(Stat.MaxTime), 0],
      sum: [stats.sum(row), size * Math.sqrt(count)],
      'sum of squares': [get(Stat.SquareSum), count * (get(Stat.Max) - get(Stat.Min)) ** 2],
      increase: [get(Stat.Increase), size * count],
      integral: [get(Stat.LinearIntegral), area],
      'step integral': [get(Stat.StepIntegral), area],
    }),
  };
}

function isClose(a: unknown, b: unknown, scale: number): boolean {
  return a === b || Object.is(a, b) || Math.abs(Number(a) - Number(b)) <= TOLERANCE * scale;
}

/** For a view's summaries, whose terms are unknown. */
function isSimilar(a: unknown, b: unknown): boolean {
  if (typeof a === 'number' && typeof b === 'number') return isClose(a, b, 1000 * Math.max(1, Math.abs(a)));
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  const entriesOf = (value: object): unknown[] =>
    Symbol.iterator in value
      ? [...(value as Iterable<unknown>)]
      : Object.entries(value).toSorted(([x], [y]) => (x < y ? -1 : 1));
  const [left, right] = [entriesOf(a), entriesOf(b)];
  return left.length === right.length && left.every((entry, n) => isSimilar(entry, right[n]));
}

/** How the parent's row for a document differs from what that document holds. */
function* differences(
  db: Database,
  series: Series,
  views: readonly View[],
  { period, document: { content }, parent }: Visit,
): Generator<string> {
  if (content.type === 'leaf' && content.damaged) yield 'it could not be read when new points were folded into it';
  if (!parent) return;
  const { id, measurement, tags, fields, types } = series;
  const context = { views, series: { database: db.id, id, measurement, tags, fields, types } };
  const rebuilt =
    content.type === 'leaf'
      ? totalOfLeaf(context, period, content)
      : totalOf(context, period, rowsOf(decoded(content.table)));
  for (const [place, field] of fields.entries()) {
    const stored = figuresOf(parent, place);
    const wrong = Object.entries(figuresOf(rebuilt, place)).find(
      ([name, [value, scale]]) => !isClose(value, stored[name]?.[0], scale),
    );
    if (wrong)
      yield `the ${wrong[0]} of ${quote(field)} is ${quote(wrong[1][0])}, but is stored above as ${quote(stored[wrong[0]]?.[0])}`;
  }
  for (const view of views) {
    const cells = [rebuilt, parent].map((row) => cellOf(row, view.id));
    if (!cells.every((cell) => cell.whole)) continue;
    try {
      const [made, stored] = cells.map(({ parts }) => (parts.length > 0 ? summaryOf(view, parts) : undefined));
      if (!isSimilar(made, stored)) yield `the view ${quote(view.name)} gives other than is stored above`;
    } catch (error) {
      if (!(error instanceof ViewError)) throw error;
      yield error.message;
    }
  }
}

/** Checks every stored summary against the document beneath it, and so in the end against the points. */
export async function verify(
  engine: Engine,
  databases: readonly Database[],
  signal?: AbortSignal,
): Promise<VerifyReport> {
  const report: VerifyReport = { databases: databases.length, series: 0, documents: 0, problemCount: 0, problems: [] };
  for (const db of databases) {
    const all = [...db.catalog.all()];
    await db.fold();
    const { checkpoint } = db;
    for (const { id, key } of all) {
      const series = db.catalog.byId(id);
      if (!series) continue;
      // After a rename, the views' summaries are made again only by the next fold.
      const views = series.key === key ? viewsOf(engine.views.values(), series.measurement) : [];
      const problems: string[] = [];
      for await (const visit of storedTree(engine.store, db, id)) {
        signal?.throwIfAborted();
        report.documents++;
        if (visit instanceof DamagedError) problems.push(visit.message);
        // A later fold may be between this document and its parent, or know the series by another name.
        else if (visit.document.position <= checkpoint) {
          for (const difference of differences(db, series, views, visit))
            problems.push(`In ${visit.key}, ${difference}.`);
        }
        await setImmediate();
      }
      report.series++;
      report.problemCount += problems.length;
      const shown = problems.slice(0, MAX_PROBLEMS_SHOWN - report.problems.length);
      report.problems.push(...shown.map((problem) => ({ db: db.name, series: series.key, problem })));
    }
  }
  return report;
}
