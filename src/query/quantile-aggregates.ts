import type { Series } from '../engine/catalog.ts';
import type { Reader } from '../engine/read/reader.ts';
import { lowerBound } from '../model/column.ts';
import { covers, type Range } from '../model/range.ts';
import { type Digest, quantileOf } from '../rollup/digest.ts';
import { HOUR } from '../time/units.ts';
import { readEach } from './batches.ts';
import { hasRowConditions } from './conditions.ts';
import { noteExpiredPoints, retiredIn } from './extent.ts';
import type { Aggregate, Group, Scan } from './model.ts';
import { pace } from './pace.ts';
import { quantile, rankedCopy, RankedWindow } from './ranks.ts';
import { byField, CellState, markExpired, setKnown, type Sheet } from './sheet.ts';
import type { Spans } from './spans.ts';
import { groupValues } from './values.ts';

/** A span shorter than this holds no whole day, and so no digest. */
export const SHORTEST_DAY = 22 * HOUR;
const ROWS_PER_TURN = 8192;

/** What stands for the expired points of a period: an hour's median, or the digest of a day or longer. */
interface Remnant extends Range {
  readonly median?: number | undefined;
  readonly digest?: Digest | undefined;
}

/** The fraction of the values that lie below a percentile; `undefined` for any other aggregate. */
export function fractionOf(aggregate: Aggregate | undefined): number | undefined {
  return aggregate === 'median' ? 0.5 : aggregate?.startsWith('p') ? Number(aggregate.slice(1)) / 100 : undefined;
}

/** Gives a function that lists the series' remnants which overlap a span. */
function readRemnants(reader: Reader, series: Series, field: string, spans: Spans): (span: Range) => Remnant[] {
  const finder = (remnants: Remnant[]): ((span: Range) => Remnant[]) => {
    const starts = remnants.map(({ start }) => start);
    const ends = remnants.map(({ end }) => end);
    return (span) => remnants.slice(lowerBound(ends, span.start + 1), lowerBound(starts, span.end));
  };
  const isShort = ({ start, end }: Range): boolean => end - start < SHORTEST_DAY;
  const short = [...spans.starts].map((start, n) => ({ start, end: spans.ends[n]! })).filter(isShort);
  const sealed =
    short.length > 0 ? reader.sealed(series, field, { start: short[0]!.start, end: short.at(-1)!.end }) : [];
  const sketches = short.length < spans.ends.length ? reader.sketches(series, spans.range) : [];
  const hours = finder(sealed.map(({ period: { start, end }, median }) => ({ start, end, median })));
  const days = finder(
    sketches.map(({ start, end, digests }) => ({ start, end, digest: digests.get(field) })).filter((one) => one.digest),
  );
  return (span) => (isShort(span) ? hours(span) : days(span));
}

/** A percentile of a span in which points have expired; `undefined` if nothing that fits the span survives. */
function fromRemnants(
  { caveats }: Scan,
  span: Range,
  remnants: readonly Remnant[],
  living: Float64Array,
  fraction: number,
): number | undefined {
  const only = remnants.length === 1 && living.length === 0 ? remnants[0]! : undefined;
  if (fraction === 0.5 && only?.median !== undefined && covers(span, only)) return only.median;
  const digests: Digest[] = [];
  for (const remnant of remnants) {
    const fits = remnant.digest !== undefined && covers(span, remnant);
    if (fits) digests.push(remnant.digest);
    caveats.add(fits ? 'digest' : 'noDigest', remnant);
  }
  if (living.length === 0) return digests.length > 0 ? quantileOf(digests, fraction) : undefined;
  if (digests.length === 0) return quantile(rankedCopy(living), fraction);
  return quantileOf([...digests, { count: living.length, values: living.toSorted() }], fraction);
}

/** Exact from living points. Of expired ones, an hour keeps its exact median and a day a digest. */
export async function putQuantileAggregates(
  scan: Scan,
  groups: readonly Group[],
  spans: Spans,
  sheets: readonly Sheet[],
): Promise<void> {
  const { starts, ends, range } = spans;
  for (const [field, own] of byField(sheets)) {
    const fractions = own.map(({ aggregate }) => fractionOf(aggregate)!);
    for (const [group, column] of (await groupValues(scan, groups, field, range)).entries()) {
      await pace(scan);
      const retired = retiredIn(groups[group]!.series, range);
      const isConditional = hasRowConditions(scan.filter);
      if (isConditional) {
        const stretches = await noteExpiredPoints(scan, retired, [field], range);
        for (const sheet of own) markExpired(sheet, group * ends.length, spans, stretches);
      }
      const finders = await readEach(scan, isConditional ? [] : retired, (reader, one) =>
        readRemnants(reader, one, field, spans),
      );
      const values = column.values as Float64Array;
      const window = spans.slide ? new RankedWindow(values) : undefined;
      for (let n = 0; n < ends.length; n++) {
        if (n % ROWS_PER_TURN === ROWS_PER_TURN - 1) await pace(scan);
        const cell = group * ends.length + n;
        const span = { start: starts[n]!, end: ends[n]! };
        const from = lowerBound(column.times, span.start);
        const to = lowerBound(column.times, span.end);
        const remnants = finders.flatMap((find) => find(span));
        if (remnants.length > 0) {
          own.forEach((sheet, s) => {
            const value = fromRemnants(scan, span, remnants, values.subarray(from, to), fractions[s]!);
            if (value === undefined) sheet.states[cell] = CellState.Expired;
            else setKnown(sheet, cell, value);
          });
        } else if (from < to) {
          const ranked = window?.moveTo(from, to) ?? rankedCopy(values.subarray(from, to));
          own.forEach((sheet, s) => setKnown(sheet, cell, quantile(ranked, fractions[s]!)));
        }
      }
    }
  }
}
