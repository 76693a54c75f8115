import type { Database } from '../engine/database.ts';
import type { Batch } from '../model/batch.ts';
import { VarveError } from '../model/errors.ts';
import type { Meter } from './meter.ts';

/** The data is at fault, so trying again would not help. */
export function isRefusal(error: unknown): boolean {
  return error instanceof VarveError && (error.status === 400 || error.status === 409);
}

/** Stores the rows that the database takes, and counts the others as errors. */
export async function writeAccepted(database: Database, batch: Batch, meter: Meter): Promise<void> {
  if (batch.rowCount === 0) return;
  const { refused } = await database.write(batch, { partial: true });
  meter.out.add(batch.rowCount - refused.length);
  if (refused.length > 0) meter.fail(refused.at(-1)!.error, refused.length);
}
