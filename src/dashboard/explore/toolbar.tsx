import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { changeParams } from '../address.ts';
import { formatTime, patternFor, type Range, STEPS } from '../steps.ts';
import { type Choice, Segments, Select } from '../ui/controls.tsx';
import { IconButton } from '../ui/icon.tsx';
import { RangeDialog } from './range-dialog.tsx';
import { showLast, showRange, type View } from './view.ts';

const PRESETS: Choice[] = [...['1h', '1d', '1w', '1mo', '1y'].map((text): Choice => [text, text]), ['all', 'All']];
const BUCKETS: Choice[] = [['', 'Fit the width'], ...STEPS.map(({ text, words }): Choice => [text, words])];
const ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((name): Choice => [name, name]);

const AGGREGATES: Choice[] = Object.entries({
  mean: 'Mean with range',
  candles: 'Candles',
  min: 'Minimum',
  max: 'Maximum',
  first: 'First',
  last: 'Last',
  sum: 'Sum',
  count: 'Count',
  median: 'Median',
  p95: '95th percentile',
  p99: '99th percentile',
  spread: 'Spread',
  stddev: 'Standard deviation',
  increase: 'Counter increase',
  time_weighted_mean: 'Time-weighted mean',
  integral: 'Integral',
});
const FILLS: Choice[] = Object.entries({ null: 'Show gaps', previous: 'Previous', linear: 'Linear', zero: 'Zero' });
const SHAPES: Choice[] = Object.entries({ chart: 'Chart', table: 'Table' });

function rangeText({ start, end }: Range, zone: string): string {
  const pattern = patternFor((end - start) / 10);
  const [from, to] = [start, end].map((time) => formatTime(time, zone, pattern));
  return `${from} – ${to!.replace(`${formatTime(start, zone, patternFor(Infinity))} `, '')}`;
}

export function Toolbar({ view, range }: { view: View; range: Range }): VNode {
  const [isChoosing, setChoosing] = useState(false);
  const isLive = view.refreshMs !== undefined;
  const span = range.end - range.start;
  const move = (byStart: number, byEnd: number): void =>
    showRange({ start: range.start + byStart * span, end: range.end + byEnd * span });
  // A fixed range keeps its length, and moves up to now.
  const toggleLive = (): void => {
    if (isLive) return changeParams({ live: undefined });
    changeParams({
      live: '1',
      ...(view.fixed && { from: undefined, to: undefined, last: `${Math.ceil(span / 1000)}s` }),
    });
  };
  return (
    <div class="toolbar">
      <div class="row spread">
        <div class="row">
          <Segments
            label="Range"
            choices={PRESETS}
            value={view.fixed ? '' : (view.last?.text ?? 'all')}
            onChange={(last) => showLast(last === 'all' ? undefined : last)}
          />
          <button class="live" aria-pressed={isLive} onClick={toggleLive}>
            Live
          </button>
        </div>
        <div class="row moves">
          <IconButton icon="left" label="Earlier" onClick={() => move(-0.5, -0.5)} />
          <button class="range" title="Choose a range" onClick={() => setChoosing(true)}>
            {rangeText(range, view.zone)}
          </button>
          <IconButton icon="right" label="Later" onClick={() => move(0.5, 0.5)} />
          <IconButton icon="minus" label="Zoom out" onClick={() => move(-1, 1)} />
          <IconButton icon="plus" label="Zoom in" onClick={() => move(1 / 3, -1 / 3)} />
        </div>
      </div>
      <div class="options">
        <Select
          label="Aggregate"
          choices={AGGREGATES}
          value={view.aggregate}
          onChange={(aggregate) => changeParams({ aggregate })}
        />
        <Select
          label="Bucket"
          choices={BUCKETS}
          value={view.every?.text ?? ''}
          onChange={(every) => changeParams({ every: every || undefined })}
        />
        <Select label="Fill" choices={FILLS} value={view.fill} onChange={(fill) => changeParams({ fill })} />
        <Select label="Time zone" choices={ZONES} value={view.zone} onChange={(tz) => changeParams({ tz })} />
        <Segments
          label="View"
          choices={SHAPES}
          value={view.isTable ? 'table' : 'chart'}
          onChange={(shape) => changeParams({ table: shape === 'table' ? '1' : undefined })}
        />
      </div>
      {isChoosing && <RangeDialog range={range} zone={view.zone} onClose={() => setChoosing(false)} />}
    </div>
  );
}
