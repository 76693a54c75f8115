import type { FieldType } from '../model/batch.ts';
import { blankCells } from './cells.ts';
import { putCurveAggregates } from './curve-aggregates.ts';
import {
  type Aggregate,
  CURVE_AGGREGATES,
  type CurveAggregate,
  type Group,
  type OutputColumn,
  type PooledAggregate,
  type Query,
  type Scan,
  SUMMARY_AGGREGATES,
} from './model.ts';
import { fractionOf, putQuantileAggregates } from './quantile-aggregates.ts';
import type { Sheet } from './sheet.ts';
import type { Spans } from './spans.ts';
import { putSummaryAggregates } from './summary-aggregates.ts';

export interface TypedColumn extends OutputColumn {
  readonly type: FieldType;
}

export function suitsText(aggregate: Aggregate | undefined): boolean {
  return aggregate === undefined || aggregate === 'count' || aggregate === 'first' || aggregate === 'last';
}

/** Booleans count as 0 and 1 in every aggregate that does not pick one point's value. */
export function resultType(aggregate: Aggregate | undefined, fieldType: FieldType): FieldType {
  return aggregate === 'count' ? 'integer' : suitsText(aggregate) ? fieldType : 'float';
}

function isOfSummaries(sheet: Sheet): sheet is Sheet<PooledAggregate> {
  return sheet.aggregate === 'increase' || (SUMMARY_AGGREGATES as readonly string[]).includes(sheet.aggregate);
}

function isOfCurves(sheet: Sheet): sheet is Sheet<CurveAggregate> {
  return !isOfSummaries(sheet) && (CURVE_AGGREGATES as readonly string[]).includes(sheet.aggregate);
}

/** Works out each column's aggregate for each group and span, before any fill. */
export async function evaluate(
  scan: Scan,
  query: Query,
  columns: readonly TypedColumn[],
  groups: readonly Group[],
  spans: Spans,
): Promise<Sheet[]> {
  const size = groups.length * spans.labels.length;
  const sheets: Sheet[] = columns.map(({ field, aggregate, type }) => ({
    field,
    aggregate: aggregate!,
    cells: blankCells(size, type === 'string'),
    states: new Uint8Array(size),
  }));
  const ofSummaries = sheets.filter(isOfSummaries);
  const ofCurves = sheets.filter(isOfCurves);
  const ofRanks = sheets.filter(({ aggregate }) => fractionOf(aggregate) !== undefined);
  if (ofSummaries.length > 0) await putSummaryAggregates(scan, groups, spans, ofSummaries);
  if (ofCurves.length > 0) await putCurveAggregates(scan, query, groups, spans, ofCurves);
  if (ofRanks.length > 0) await putQuantileAggregates(scan, groups, spans, ofRanks);
  return sheets;
}
