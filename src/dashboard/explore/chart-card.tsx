import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { curlCommand } from '../api/curl.ts';
import { send } from '../api/request.ts';
import { countOf } from '../format.ts';
import type { Range } from '../steps.ts';
import { Code } from '../ui/code.tsx';
import { Failure, Notice, Spinner } from '../ui/feedback.tsx';
import { Icon, IconButton } from '../ui/icon.tsx';
import { Dialog } from '../ui/layout.tsx';
import { useAction, useLoad } from '../use-load.ts';
import { type Answer, loadAnswer } from './answer.ts';
import { AnswerTable } from './answer-table.tsx';
import type { Chart } from './charts.ts';
import { LevelStrip } from './level-strip.tsx';
import { Plot } from './plot.tsx';
import { Swatch } from './tooltip.tsx';
import { rangeOf, showTraces, traceId, type View } from './view.ts';

const QUERY_PATH = 'api/v1/query';

async function downloadCsv({ request, chart }: Answer): Promise<void> {
  const response = await send('POST', QUERY_PATH, { body: { ...request, format: 'csv' } });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: `${chart.measurement}-${chart.field}.csv` }).click();
  URL.revokeObjectURL(href);
}

function detailOf({ step, rows, isCandles, aggregates: [aggregate] }: Answer): string {
  if (!step) return countOf(rows.flat().length, 'point');
  const what = isCandles ? 'A candle' : aggregate === 'mean' ? 'Mean, min and max' : `The ${aggregate}`;
  return `${what.replaceAll('_', ' ')} for every ${step.words.replace(/^1 /, '')}`;
}

function Legend({ chart, view }: { chart: Chart; view: View }): VNode {
  return (
    <div class="legend">
      {chart.lines.map((line) => (
        <span class="entry">
          <Swatch color={line.color} />
          {line.label}
          <IconButton
            icon="close"
            label={`Remove ${line.label}`}
            onClick={() => showTraces(view.traces.filter((trace) => traceId(trace) !== traceId(line)))}
          />
        </span>
      ))}
    </div>
  );
}

interface Props {
  readonly chart: Chart;
  readonly view: View;
  readonly extent?: Range;
  readonly width: number;
  readonly height: number;
}

export function ChartCard({ chart, view, extent, width, height }: Props): VNode {
  const { zone, every, aggregate, fill, fixed, last, refreshMs } = view;
  // A live range moves on by itself. Starting anew whenever it does would never let a slow answer arrive.
  const span = fixed ?? last ?? refreshMs ?? extent;
  const loading = useLoad(
    (signal) => loadAnswer(chart, view, rangeOf(view, extent), width, signal),
    [chart, span, zone, every, aggregate, fill, width],
    refreshMs,
  );
  const answer = loading.data;

  const [showsCurl, setShowsCurl] = useState(false);
  const download = useAction();
  const isEmpty = answer?.rows.every((rows) => rows.every((row) => row[1] === null));
  const isTable = view.isTable || chart.isText;
  return (
    <section class="card chart" aria-label={`${chart.field} of ${chart.measurement}`} aria-busy={loading.isBusy}>
      <div class="row spread head">
        {' '}
        <div class="row title">
          <h2>
            <span class="muted">{chart.measurement} /</span> {chart.field}
          </h2>
          <span class="muted detail">{answer && detailOf(answer)}</span>
        </div>
        <div class="row">
          <button class="quiet" disabled={!answer} onClick={() => download.run(() => downloadCsv(answer!))}>
            <Icon name="download" /> CSV
          </button>
          <button class="quiet" disabled={!answer} onClick={() => setShowsCurl(true)}>
            curl
          </button>
        </div>
      </div>
      <Legend chart={chart} view={view} />
      <Failure error={loading.error} retry={loading.reload} />
      <Failure error={download.error} />
      <div class="drawing" style={{ minHeight: isTable ? '' : `${height}px` }}>
        {!answer && !loading.error && <Spinner />}
        {answer && (isTable ? <AnswerTable answer={answer} /> : <Plot {...{ answer, width, height }} />)}
        {isEmpty && <p class={isTable ? 'muted' : 'muted over'}>No data in this range</p>}
        {answer && !isTable && <LevelStrip answer={answer} />}
      </div>
      {answer?.notes.map((note) => (
        <Notice tone="warn">{note}</Notice>
      ))}
      {showsCurl && answer && (
        <Dialog title="This request as a command" onClose={() => setShowsCurl(false)}>
          <Code text={curlCommand('POST', QUERY_PATH, answer.request)} />
        </Dialog>
      )}
    </section>
  );
}
