import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { curlCommand } from '../api/curl.ts';
import { send } from '../api/request.ts';
import { countOf, formatNumber } from '../format.ts';
import { formatTime, patternFor, type Range } from '../steps.ts';
import { Store, useStore } from '../store.ts';
import { Code } from '../ui/code.tsx';
import { Failure, Notice, Spinner } from '../ui/feedback.tsx';
import { Icon, IconButton } from '../ui/icon.tsx';
import { Dialog } from '../ui/layout.tsx';
import { useAction, useLoad } from '../use-load.ts';
import { type Answer, loadAnswer } from './answer.ts';
import { AnswerTable } from './answer-table.tsx';
import type { Chart } from './charts.ts';
import { LevelStrip } from './level-strip.tsx';
import { type Hover, Plot } from './plot.tsx';
import { showTraces, traceId, type View } from './view.ts';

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

function Legend(props: { chart: Chart; view: View; answer?: Answer; hover: Store<Hover | undefined> }): VNode {
  const { chart, view, answer } = props;
  const hover = useStore(props.hover);
  const pattern = patternFor(answer?.step?.ms ?? (hover && hover.time % 1000 ? 1 : 1000));
  return (
    <div class="legend">
      {chart.lines.map((line, n) => (
        <span class="entry">
          <i class="swatch" style={{ background: `var(--${line.color})` }} />
          <span class="name">{line.label}</span>
          <b>{hover?.values[n] == null ? '' : formatNumber(hover.values[n])}</b>
          <IconButton
            icon="close"
            label={`Remove ${line.label}`}
            onClick={() => showTraces(view.traces.filter((trace) => traceId(trace) !== traceId(line)))}
          />
        </span>
      ))}
      <span class="muted when">{hover && formatTime(hover.time, view.zone, pattern)}</span>
    </div>
  );
}

interface Props {
  readonly chart: Chart;
  readonly view: View;
  readonly range: Range;
  /** Changes when the same question is to be asked again. */
  readonly round: number;
  readonly width: number;
  readonly height: number;
}

export function ChartCard({ chart, view, range, round, width, height }: Props): VNode {
  const { zone, every, aggregate, fill } = view;
  const loading = useLoad(
    (signal) => loadAnswer(chart, view, range, width, signal),
    [chart, range, zone, every, aggregate, fill, width, round],
  );
  const answer = loading.data;
  const hover = useMemo(() => new Store<Hover | undefined>(undefined), []);
  const [showsCurl, setShowsCurl] = useState(false);
  const download = useAction();
  const isEmpty = answer?.rows.every((rows) => rows.every((row) => row[1] === null));
  const isTable = view.isTable || chart.isText;
  return (
    <section class="card chart" aria-label={`${chart.field} of ${chart.measurement}`} aria-busy={loading.isBusy}>
      <div class="row spread">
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
      <Legend chart={chart} view={view} answer={answer} hover={hover} />
      <Failure error={loading.error} retry={loading.reload} />
      <Failure error={download.error} />
      <div class="drawing" style={{ minHeight: isTable ? '' : `${height}px` }}>
        {!answer && !loading.error && <Spinner />}
        {answer && (isTable ? <AnswerTable answer={answer} /> : <Plot {...{ answer, width, height, hover }} />)}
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
