// Asks for one chart's data, at the detail that its width can show.
import { api } from '../api/request.ts';
import type { Level, QueryResult, Row } from '../api/types.ts';
import { isoTime, parseStep, type Range, type Step, stepFor, wholeBuckets } from '../steps.ts';
import type { Chart } from './charts.ts';
import { tagsId, type View } from './view.ts';

const PIXELS_PER_BUCKET = 1.5;
const PIXELS_PER_CANDLE = 7;
/** Up to this many points for each bucket that would fit, the points themselves are shown. */
const POINTS_PER_BUCKET = 3;
/** A chosen bucket size gives way where it would make more rows than a page draws with ease. */
const MAX_BUCKETS = 20_000;

const LEVEL_STEPS: Readonly<Record<Level, string>> = { raw: '1ms', hour: '1h', day: '1d', month: '1mo', year: '1y' };

/** Of a single point, these give its own value. */
const KEEPS_A_POINT = /^(mean|candles|min|max|first|last|median|p\d.*)$/;

export interface Answer extends Omit<QueryResult, 'series'> {
  readonly chart: Chart;
  /** The body that was posted. */
  readonly request: object;
  readonly range: Range;
  readonly zone: string;
  /** Without one, the rows are points. */
  readonly step?: Step;
  /** What the values of a row are. Empty for points. */
  readonly aggregates: readonly string[];
  readonly isCandles: boolean;
  /** For each line. */
  readonly rows: readonly (readonly Row[])[];
}

function aggregatesOf({ isText }: Chart, { aggregate }: View): string[] {
  if (isText) return ['last', 'count'];
  if (aggregate === 'candles') return ['last', 'min', 'max', 'first', 'count'];
  return aggregate === 'mean' ? ['mean', 'min', 'max', 'count'] : [...new Set([aggregate, 'count'])];
}

function longest(steps: readonly Step[]): Step {
  return steps.reduce((a, b) => (b.ms > a.ms ? b : a));
}

export async function loadAnswer(
  chart: Chart,
  view: View,
  range: Range,
  widthPx: number,
  signal: AbortSignal,
): Promise<Answer> {
  const { db, zone } = view;
  const { measurement, field, lines, isText } = chart;
  const wheres = lines.map(({ where }) => where);

  const ask = async (step?: Step, wanted = range): Promise<Answer> => {
    const asked = step ? wholeBuckets(wanted, step, zone) : wanted;
    const aggregates = step ? aggregatesOf(chart, view) : [];
    const fill = isText ? 'null' : view.fill === 'zero' ? 0 : view.fill;
    const request = {
      db,
      measurement,
      fields: [field],
      where: wheres.length === 1 ? wheres[0] : { or: wheres },
      start: isoTime(asked.start),
      end: isoTime(asked.end),
      tz: zone,
      ...(step && { aggregates, every: step.text, groupBy: ['*'], fill }),
    };
    const { series, ...rest } = await api<QueryResult>('POST', 'query', {
      body: { ...request, explain: true },
      signal,
    });
    const byTags = new Map(series.map(({ tags, values }) => [tagsId(tags), values]));
    const rows = lines.map(({ tags }) => byTags.get(tagsId(tags)) ?? []);
    // Inside one bucket there would be nothing to see.
    const shown = step && 2 * step.ms > range.end - range.start ? asked : range;
    const isCandles = step !== undefined && view.aggregate === 'candles';
    return { ...rest, chart, request, range: shown, zone, step, aggregates, isCandles, rows };
  };

  const room = widthPx / (view.aggregate === 'candles' ? PIXELS_PER_CANDLE : PIXELS_PER_BUCKET);
  const step = view.every ? longest([view.every, stepFor(range, MAX_BUCKETS)]) : stepFor(range, room);
  const answer = await ask(step);
  if (view.every) return answer;

  if (answer.summaryOnly.length > 0) {
    const surviving = longest([step, ...answer.summaryOnly.map(({ level }) => parseStep(LEVEL_STEPS[level])!)]);
    if (surviving === step) return answer;
    // A zoom past the detail that is left shows the neighbouring summaries too, so that there is a line.
    const margin = 2 * surviving.ms > range.end - range.start ? surviving.ms : 0;
    return ask(surviving, { start: range.start - margin, end: range.end + margin });
  }
  const pointsIn = (rows: readonly Row[]): number => rows.reduce((sum, row) => sum + Number(row.at(-1)), 0);
  const areFew = answer.rows.every((rows) => pointsIn(rows) <= POINTS_PER_BUCKET * room);
  return areFew && (isText || (view.fill === 'null' && KEEPS_A_POINT.test(view.aggregate))) ? ask() : answer;
}
