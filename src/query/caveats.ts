import type { Range } from '../model/range.ts';
import { formatTime } from '../time/format-time.ts';
import type { Zone } from '../time/zone.ts';

const REASONS = {
  moved: 'only summaries survive, so the edge of the range that cut one was moved inward',
  cut: 'only summaries survive, and those that a row cuts are left out. Use longer buckets, or restore the detail',
  points: 'points have expired and are left out. Ask for aggregates without a condition on fields, or restore them',
  digest: 'points have expired, so percentiles are estimated from digests',
  noDigest:
    'points have expired, and percentiles need buckets of whole days (medians: of one hour), so summaries are left out',
  gapped: 'points have expired, so gaps longer than maxGap inside a summary are bridged',
  view: 'points had expired before this version of the view could summarize them, and are left out',
} as const;

export type Reason = keyof typeof REASONS;

/** Why an answer is not exact, and where. */
export class Caveats {
  private readonly stretches = new Map<Reason, Range>();

  get exact(): boolean {
    return this.stretches.size === 0;
  }

  add(reason: Reason, { start, end }: Range): void {
    const known = this.stretches.get(reason) ?? { start, end };
    this.stretches.set(reason, { start: Math.min(known.start, start), end: Math.max(known.end, end) });
  }

  notes(zone: Zone): string[] {
    return [...this.stretches].map(
      ([reason, { start, end }]) =>
        `Between ${formatTime(start, zone)} and ${formatTime(end, zone)} ${REASONS[reason]}.`,
    );
  }
}
