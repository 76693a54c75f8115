import { VarveError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';

/** Called while a body is read, so that one of millions of series is refused before it has filled the memory. */
export function checkSeriesPerWrite(count: number): void {
  if (count <= LIMITS.seriesPerWrite) return;
  const cause = `The write is past the limit of ${LIMITS.seriesPerWrite} series, each counted once for each set of fields`;
  const remedy = 'Send it in parts, and put values that never repeat into fields, not tags';
  throw new VarveError(413, 'too_many_series', `${cause}. ${remedy}.`);
}
