import type { Database } from '../engine/database.ts';
import { overlaps, type Range } from '../model/range.ts';

/** The records table in which each flow that reads a database tells expiry what to wait for. */
export const FLOW_PROGRESS = 'flow-progress';

export interface FlowProgress {
  /** The flow has looked at every change up to this log position. */
  readonly position: number;
  /** What it has still to read; a `null` measurement is every one. */
  readonly needs: readonly (Range & { readonly measurement: string | null })[];
}

/** Whether a flow has yet to see the period's last change, or to read that measurement in it. */
export function awaitsFlow(db: Database, period: Range & { readonly position: number }, measurement: string): boolean {
  for (const { position, needs } of db.records<FlowProgress>(FLOW_PROGRESS).values()) {
    if (position < period.position) return true;
    if (needs.some((need) => (need.measurement ?? measurement) === measurement && overlaps(need, period))) return true;
  }
  return false;
}
