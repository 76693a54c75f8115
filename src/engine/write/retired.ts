import { ConflictError, quote } from '../../model/errors.ts';
import { type Range, subtract } from '../../model/range.ts';
import { type Calendar, LEVELS } from '../../time/calendar.ts';
import { formatDate } from '../../time/format-time.ts';
import { unitOf } from '../fold/seal.ts';
import type { Retired, Series } from '../series.ts';

/** The summary-only stretch that holds `time`. */
export function retiredAt(retired: readonly Retired[], time: number): Retired | undefined {
  if (retired.length === 0 || time >= retired.at(-1)!.end) return undefined;
  let [low, high] = [0, retired.length - 1];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (retired[middle]!.end <= time) low = middle + 1;
    else high = middle;
  }
  return retired[low]!.start <= time ? retired[low] : undefined;
}

export function retiredWithout(retired: readonly Retired[], range: Range): Retired[] {
  return retired.flatMap((stretch) => subtract(stretch, range));
}

/** What is coarser already stays so. Neighbours of one level are joined. */
export function retiredWith(retired: readonly Retired[], added: Retired): Retired[] {
  const isCoarser = (stretch: Retired): boolean => LEVELS.indexOf(stretch.level) > LEVELS.indexOf(added.level);
  const coarser = retired.filter(isCoarser);
  const others = retiredWithout(
    retired.filter((stretch) => !isCoarser(stretch)),
    added,
  );
  const joined: Retired[] = [];
  for (const stretch of [...coarser, ...others, ...coarser.reduce(retiredWithout, [added])].toSorted(
    (a, b) => a.start - b.start,
  )) {
    const last = joined.at(-1);
    if (last?.end === stretch.start && last.level === stretch.level)
      joined[joined.length - 1] = { ...last, end: stretch.end };
    else joined.push(stretch);
  }
  return joined;
}

export function summaryOnlyError(
  series: Series,
  time: number,
  calendar: Calendar,
  action: 'write' | 'delete',
): ConflictError {
  const unit = unitOf(retiredAt(series.retired, time)!.level);
  const cause = `The ${unit} of ${formatDate(time, calendar.zone)} survives only as a summary in ${quote(series.key)}`;
  const remedy = `Restore it from the archive first, or delete the whole ${unit}`;
  return new ConflictError('summary_only', `${cause}, so a ${action} cannot change part of it. ${remedy}.`);
}

export function checkCutsNoSummary(series: Series, range: Range, calendar: Calendar): void {
  for (const edge of [range.start, range.end]) {
    const stretch = retiredAt(series.retired, edge);
    if (stretch && calendar.grids[unitOf(stretch.level)].floor(edge) !== edge)
      throw summaryOnlyError(series, edge, calendar, 'delete');
  }
}
