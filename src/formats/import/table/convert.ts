import {
  BatchBuilder,
  checkedSeriesName,
  checkedShape,
  type FieldValue,
  type Layout,
  type Shape,
} from '../../../model/batch.ts';
import { InputError, quote } from '../../../model/errors.ts';
import { isValidTime } from '../../../model/range.ts';
import type { SeriesName } from '../../../model/series-key.ts';
import { BATCH_SIZE, type Job, type Piece } from '../job.ts';
import { checkSeriesCount } from '../stage.ts';
import type { LocalClock, Trail } from '../time/local-clock.ts';
import type { TimeColumn } from '../time/time-column.ts';
import type { Moment, TimeFormat } from '../time/time-format.ts';
import { cellAt, isMissing, writtenNumber } from './cells.ts';
import type { Field } from './fields.ts';
import { markerTest } from './survey.ts';
import type { Cells, Table } from './table.ts';

/** Everything that was settled about a table. */
export interface Plan {
  readonly measurement: string;
  readonly time: TimeColumn;
  readonly format: TimeFormat;
  readonly clock: LocalClock;
  readonly tags: readonly number[];
  readonly fields: readonly Field[];
  /** The fewest cells that a row may have. */
  readonly leastWidth: number;
  /** The last line with a time. */
  readonly lastLine: number;
}

interface SeriesState extends Trail {
  readonly name: SeriesName;
  /** Its cell in each column of tags. */
  readonly cells: readonly string[];
  /** The series whose row followed its own last time, as it mostly will again. */
  next: SeriesState | undefined;
  finer: string | undefined;
  /** The layout of its last row, and the fields which that row lacked. */
  layout: Layout | undefined;
  gaps: string;
}

const SUMMARY_WORD = /^(grand |sub)?(totals?|sum|summe|gesamt|average|avg|mean|median|min(imum)?|max(imum)?|count)\b/i;

/** Turns a table's rows into points. */
class Converter {
  builder = new BatchBuilder();
  size = 0;
  private readonly series = new Map<string, SeriesState>();
  private readonly shapes = new Map<string, Shape>();
  private readonly layouts = new Map<string, Layout>();
  private readonly isMarker: (text: string) => boolean;
  private readonly values: FieldValue[] = [];
  private lastSeries: SeriesState | undefined = undefined;
  private last: { text: string; moment: Moment | undefined } = { text: '', moment: undefined };

  constructor(
    private readonly table: Table,
    private readonly plan: Plan,
    job: Job,
  ) {
    this.isMarker = markerTest(job.options.missing);
  }

  take(): Piece {
    const batch = this.builder.finish();
    this.builder = new BatchBuilder();
    this.size = 0;
    this.shapes.clear();
    this.layouts.clear();
    return { batch };
  }

  /** Returns false for a row that is no data, such as a comment or a footer. Throws for a bad row. */
  add(cells: Cells, line: number): boolean {
    const { time, format, fields } = this.plan;
    const timeText = time.textOf(cells);
    if (timeText !== this.last.text) this.last = { text: timeText, moment: format.read(timeText) };
    const { moment } = this.last;
    if (!moment) {
      if (this.isRemark(cells, timeText, line)) return false;
      const problem = timeText ? `${quote(timeText)} is not a time` : 'The time is missing';
      throw new InputError('bad_time', `${problem}. Other times are ${format.description}.`);
    }
    this.checkWidth(cells);

    const { values } = this;
    let count = 0;
    let gaps = '';
    for (let n = 0; n < fields.length; n++) {
      const text = cellAt(cells, fields[n]!.index);
      const value = text === '' || this.isMarker(text) ? undefined : fields[n]!.read(text);
      if (value === undefined) gaps += String.fromCharCode(n);
      else values[count++] = value;
      if (typeof value === 'string') this.size += value.length >> 3;
    }
    const series = this.seriesOf(cells);
    // A row without values still shows which side of a clock change its series is on.
    const at = this.timeOf(moment, timeText, series, count > 0);
    if (count === 0) return true;
    if (values.length !== count) values.length = count;
    if (!series.layout || series.gaps !== gaps) {
      series.layout = this.layoutOf(series.name, gaps);
      series.gaps = gaps;
    }
    this.builder.addRow(series.layout, at, values);
    this.size += count + 2;
    return true;
  }

  private isRemark(cells: Cells, timeText: string, line: number): boolean {
    const texts = cells.map((_, index) => cellAt(cells, index));
    if (texts.every(isMissing) || texts[0]?.startsWith('#')) return true;
    if (line < this.plan.lastLine || /^\d[^ ]*( \d|$)/.test(timeText) || this.table.width === undefined) return false;
    return (
      texts.some((text) => SUMMARY_WORD.test(text)) || cells.length < this.table.width || !texts.some(writtenNumber)
    );
  }

  private checkWidth(cells: Cells): void {
    const { width } = this.table;
    if (width === undefined || cells.length === width) return;
    if (cells.length >= this.plan.leastWidth && !cells.slice(width).some((cell) => cell?.trim())) return;
    const remedy = cells.length > width ? 'Quote cells that hold the delimiter' : 'Check that the row is whole';
    throw new InputError(
      'bad_row',
      `${quote(cells)} has ${cells.length} cells where ${width} were expected. ${remedy}.`,
    );
  }

  private timeOf(moment: Moment, text: string, series: SeriesState, hasValues: boolean): number {
    const { clock } = this.plan;
    let time: number | undefined = moment.time;
    if (!isValidTime(time))
      throw new InputError('bad_time', `The time ${quote(text)} is outside the years 1685 to 2254.`);
    if (moment.isLocal) time = clock.timeOf(time, series);
    if (moment.isLocal && moment.isDate) time = clock.zone.firstTimeFrom(moment.time);
    if (time === undefined) {
      if (!hasValues) return NaN;
      const remedy = 'If the clock ignored daylight saving, give its offset, such as --tz +01:00';
      throw new InputError(
        'bad_time',
        `${quote(text)} does not exist in ${clock.zone.name}: the clocks skip it. ${remedy}.`,
      );
    }
    if (time !== series.time) series.step = time - series.time;
    else if (moment.finer !== series.finer && Number(`0.${moment.finer}`) !== Number(`0.${series.finer}`)) {
      throw new InputError('bad_time', `${quote(text)} differs from the time before it only below a microsecond.`);
    }
    series.time = time;
    series.finer = moment.finer;
    return time;
  }

  private seriesOf(cells: Cells): SeriesState {
    const { tags } = this.plan;
    let series = this.lastSeries?.next;
    for (let n = 0; series && n < tags.length; n++) if (series.cells[n] !== cellAt(cells, tags[n]!)) series = undefined;
    series ??= this.lookUpSeries(cells);
    if (this.lastSeries) this.lastSeries.next = series;
    return (this.lastSeries = series);
  }

  private lookUpSeries(cells: Cells): SeriesState {
    const { tags, measurement } = this.plan;
    let key = tags.length > 0 ? cellAt(cells, tags[0]!) : '';
    for (let n = 1; n < tags.length; n++) key += `\n${cellAt(cells, tags[n]!)}`;
    let series = this.series.get(key);
    if (!series) {
      // Copies, since a slice would keep its whole chunk of the file alive.
      const pairs = structuredClone(tags.map((index) => [this.table.names[index]!, cellAt(cells, index)] as const));
      const name = checkedSeriesName(measurement, Object.fromEntries(pairs.filter(([, value]) => value !== '')));
      series = {
        name,
        cells: pairs.map(([, cell]) => cell),
        next: undefined,
        time: NaN,
        step: NaN,
        finer: undefined,
        layout: undefined,
        gaps: '',
      };
      checkSeriesCount(this.series.set(structuredClone(key), series).size);
    }
    return series;
  }

  /** `gaps` has a character for each field that the row lacks. */
  private layoutOf(series: SeriesName, gaps: string): Layout {
    const key = `${series.key}\n${gaps}`;
    let layout = this.layouts.get(key);
    if (layout) return layout;
    let shape = this.shapes.get(gaps);
    if (!shape) {
      const lacking = new Set(gaps);
      const fields = this.plan.fields.filter((_, n) => !lacking.has(String.fromCharCode(n)));
      shape = { fields: fields.map(({ name }) => name), types: fields.map(({ type }) => type) };
      this.shapes.set(gaps, shape);
    }
    this.layouts.set(key, (layout = { series, shape }));
    return layout;
  }
}

export async function* convertTable(table: Table, plan: Plan, job: Job): AsyncGenerator<Piece> {
  checkedShape(
    plan.fields.map(({ name }) => name),
    plan.fields.map(({ type }) => type),
  );
  const converter = new Converter(table, plan, job);
  const remarks = { count: 0, first: '' };
  for await (const { cells, lines } of table.rows(job.badRows)) {
    for (let row = 0; row < cells.length; row++) {
      try {
        if (!converter.add(cells[row]!, lines[row]!) && remarks.count++ === 0) {
          remarks.first = `${table.placeOf(lines[row]!).toLowerCase()}: ${quote(cells[row]!.join(' ').trim())}`;
        }
      } catch (error) {
        if (!(error instanceof InputError) || error.code === 'too_many_series') throw error;
        job.badRows.add(table.placeOf(lines[row]!), error.message);
      }
      if (converter.size >= BATCH_SIZE) yield converter.take();
    }
  }
  yield converter.take();
  if (remarks.count)
    job.notes.push(`Left out as comments, totals or footers: ${remarks.count}, first ${remarks.first}.`);
}
