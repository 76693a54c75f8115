import type { VNode } from 'preact';
import { LEVEL_NAMES, LEVELS, type Policy } from '../api/types.ts';
import { parseStep } from '../steps.ts';

const MARKS = ['1d', '1mo', '1y', '10y'].map((text) => parseStep(text)!);
const [SHORTEST_MS, LONGEST_MS] = [parseStep('30m')!.ms, parseStep('100y')!.ms];

/** Age runs to the right on a logarithmic scale, so that days and decades both show. */
function percentOf(ms: number): string {
  return `${Math.max(2, Math.min(96, (100 * Math.log(ms / SHORTEST_MS)) / Math.log(LONGEST_MS / SHORTEST_MS)))}%`;
}

export function Timeline({ keep }: Pick<Policy, 'keep'>): VNode {
  return (
    <div class="bars timeline">
      {LEVELS.map((level) => {
        const step = parseStep(keep[level] ?? '');
        return (
          <>
            <span>{LEVEL_NAMES[level]}</span>
            <div class="track">
              <div class={`level-${level} ${step ? '' : 'endless'}`} style={{ width: step && percentOf(step.ms) }} />
            </div>
            <span class={step ? 'amount' : 'amount muted'}>{step?.words ?? 'for ever'}</span>
          </>
        );
      })}
      <div class="marks muted" aria-hidden="true">
        <span>now</span>
        {MARKS.map(({ ms, text }) => (
          <span style={{ left: percentOf(ms) }}>{text}</span>
        ))}
      </div>
    </div>
  );
}
