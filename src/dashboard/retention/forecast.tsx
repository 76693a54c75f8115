import type { VNode } from 'preact';
import { type DryRun, type Level, LEVELS } from '../api/types.ts';
import { countOf, formatBytes } from '../format.ts';
import { Notice } from '../ui/feedback.tsx';

function countAt(level: Level, rows: number): string {
  return level === 'raw' ? countOf(rows, 'point') : countOf(rows, `${level} summary`, `${level} summaries`);
}

export const removesData = ({ wouldExpire }: DryRun): boolean => wouldExpire.series > 0;

/** What a dry run found. */
export function Forecast({ dryRun, isArchived }: { dryRun: DryRun; isArchived?: boolean }): VNode {
  const { levels, bytes, series } = dryRun.wouldExpire;
  const lost = LEVELS.filter((level) => levels[level].rows > 0).map((level) => countAt(level, levels[level].rows));
  return (
    <>
      {removesData(dryRun) ? (
        <Notice tone="warn">
          <span>
            <b>This would remove {new Intl.ListFormat('en').format(lost)}</b> from {countOf(series, 'series', 'series')}{' '}
            and free about {formatBytes(bytes)}.{' '}
            {isArchived !== undefined &&
              (isArchived ? 'Points are archived first, and can be restored.' : 'They cannot be brought back.')}
          </span>
        </Notice>
      ) : (
        <Notice tone="good">Nothing that is stored now would be removed.</Notice>
      )}
      {dryRun.notes?.map((note) => (
        <Notice>{note}</Notice>
      ))}
    </>
  );
}
