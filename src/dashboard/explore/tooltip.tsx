import type { VNode } from 'preact';
import { formatNumber } from '../format.ts';
import { formatTime, patternFor } from '../steps.ts';
import { type Store, useStore } from '../store.ts';
import type { Answer } from './answer.ts';
import type { Line } from './charts.ts';

type Cell = number | null | undefined;

/** What is under the pointer. */
export interface Hover {
  readonly time: number;
  /** From the chart's left edge. */
  readonly leftPx: number;
  /** For each line, in the order of PARTS. */
  readonly cells: readonly (readonly Cell[])[];
}

export function Swatch({ color }: Pick<Line, 'color'>): VNode {
  return <i class="swatch" style={{ background: `var(--${color})` }} />;
}

/** Points are shown as they are stored, and aggregates rounded. */
function textsOf(cells: readonly Cell[], { step, isCandles }: Answer): [value?: string, more?: string] {
  const [value, min, max, first] = cells.map((cell) => (cell == null ? '' : step ? formatNumber(cell) : `${cell}`));
  return [value, isCandles ? `open ${first}, low ${min}, high ${max}` : min && `${min} to ${max}`];
}

export function Tooltip(props: { answer: Answer; width: number; hover: Store<Hover | undefined> }): VNode | null {
  const { answer, width } = props;
  const hover = useStore(props.hover);
  if (!hover) return null;
  const { time, leftPx, cells } = hover;
  const side = leftPx < width / 2 ? { left: `${leftPx + 14}px` } : { right: `${width - leftPx + 14}px` };
  return (
    <div class="tooltip" style={side}>
      <small>{formatTime(time, answer.zone, patternFor(answer.step?.ms ?? (time % 1000 ? 1 : 1000)))}</small>
      {answer.chart.lines.map(({ label, color }, n) => {
        const [value, more] = textsOf(cells[n] ?? [], answer);
        return (
          value && (
            <div>
              <Swatch color={color} /> {label} <b>{value}</b> <small>{more}</small>
            </div>
          )
        );
      })}
    </div>
  );
}
