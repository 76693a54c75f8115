import type { VNode } from 'preact';
import { LEVEL_NAMES, LEVELS, type Stretch } from '../api/types.ts';
import { wallClock } from '../format.ts';
import { parseTime } from '../steps.ts';
import type { Answer } from './answer.ts';

const nameOf = ({ level }: Pick<Stretch, 'level'>): string => LEVEL_NAMES[level].toLowerCase();

/** Which levels answered, and where only summaries are left. */
export function LevelStrip({ answer: { plan, summaryOnly, range } }: { answer: Answer }): VNode {
  const percent = (iso: string): number =>
    100 * Math.max(0, Math.min(1, (parseTime(iso) - range.start) / (range.end - range.start)));
  const piece = ({ start, end }: Stretch, look: string, text: string): VNode => (
    <span
      class={look}
      title={`${text}: ${wallClock(start)} to ${wallClock(end)}`}
      style={{ left: `${percent(start)}%`, right: `${100 - percent(end)}%` }}
    />
  );
  const levelsOf = (stretches: readonly Stretch[]): Pick<Stretch, 'level'>[] =>
    LEVELS.filter((level) => stretches.some((stretch) => stretch.level === level)).map((level) => ({ level }));
  return (
    <div class="levels">
      <div class="strip">
        {plan.map((stretch) => piece(stretch, `level-${stretch.level}`, `Answered from ${nameOf(stretch)}`))}
        {summaryOnly.map((stretch) => piece(stretch, 'expired', `Only ${nameOf(stretch)} and longer are left`))}
      </div>
      <p class="row muted">
        {levelsOf(plan).map((used) => (
          <span>
            <i class={`swatch level-${used.level}`} /> Answered from {nameOf(used)}
          </span>
        ))}
        {summaryOnly.length > 0 && (
          <span>
            <i class="swatch expired" /> Detail has expired: {levelsOf(summaryOnly).map(nameOf).join(' or ')} are left
          </span>
        )}
      </p>
    </div>
  );
}
