import { checkedSeriesName } from '../../../model/batch.ts';
import { InputError, quote } from '../../../model/errors.ts';
import { isValidTime } from '../../../model/range.ts';
import type { Job, Reading } from '../job.ts';
import type { ColumnReport } from '../report.ts';
import { LocalClock } from '../time/local-clock.ts';
import { otherZoneNote } from '../time/other-zone.ts';
import { findTimeColumn } from '../time/time-column.ts';
import { convertTable } from './convert.ts';
import { type Field, FieldPlanner } from './fields.ts';
import { surveyTable } from './survey.ts';
import { columnIndex, noRows, type Table } from './table.ts';
import { chooseTags } from './tags.ts';

/** Some programs leave off empty cells at the end of a row. From this many rows on, that is a habit, not damage. */
const HABITUAL_SHORT_ROWS = { count: 3, share: 0.05 };

/** Settles what every column means in one pass over the table, and converts its rows in a second. */
export async function readTable(table: Table, job: Job): Promise<Reading> {
  const { options, measurement } = job;
  if (measurement === undefined) {
    throw new InputError('no_measurement', 'The file does not say what it measures. Name it with --measurement.');
  }
  checkedSeriesName(measurement, {});
  const time = findTimeColumn(table, job);
  const timeNames = time.indexes.map((index) => table.names[index]!);
  const survey = await surveyTable(table, time, job);
  if (survey.rows === 0) {
    const cause = `No cell of ${quote(timeNames.join())} can be read as a time; the first is ${quote(time.textOf(table.sample[0]!))}`;
    throw new InputError('bad_time', `${cause}. Give its pattern with --time-format, or another column with --time.`);
  }
  const format = time.survey.settle();
  const zone = (options.tz === undefined && time.zone) || job.zone;
  if (format.hasLocalTimes && options.tz === undefined && !time.zone) job.notes.push(...otherZoneNote(table, zone));

  const planner = new FieldPlanner(table, survey, job);
  const filled = table.names
    .map((_, index) => ({ index, type: planner.typeOf(index) }))
    .filter(({ type }) => type !== undefined);
  const wanted = options.fields?.map((name) => columnIndex(table, name, '--fields'));
  // Two rows in the hour that repeats are not a sign of two series.
  const rowsByTime = survey.rowsByTime.filter((rows) => {
    const moment = rows.length > 1 ? format.read(time.textOf(rows[0]!)) : undefined;
    return !moment?.isLocal || !isValidTime(moment.time) || zone.timesAt(moment.time).length < 2;
  });
  const tags = chooseTags(
    table,
    { ...survey, rowsByTime },
    job,
    filled.map(({ index, type }) => ({ index, isText: type === 'text' })),
  );
  const fields: Field[] = [];
  const columns = table.names.map((name, index): ColumnReport => {
    if (tags.includes(index)) return { name, role: 'tag' };
    if (time.indexes.includes(index)) return { name, role: 'time' };
    if (wanted && !wanted.includes(index)) return { name, role: 'ignored' };
    if (planner.typeOf(index) === undefined) return { name, role: 'empty' };
    const planned = planner.plan(index);
    fields.push(...planned.fields);
    return planned.report;
  });
  if (fields.length === 0) throw noRows();

  const isRagged = survey.shortRows >= Math.max(HABITUAL_SHORT_ROWS.count, survey.rows * HABITUAL_SHORT_ROWS.share);
  const leastWidth = isRagged ? 0 : columns.findLastIndex(({ role }) => role !== 'empty') + 1;
  const clock = new LocalClock(zone, survey.rises < 0);
  return {
    inferred: {
      ...table.inferred,
      time: { columns: timeNames, format: format.description, ...(format.hasLocalTimes && { tz: zone.name }) },
      columns,
    },
    pieces: convertTable(
      table,
      { measurement, time, format, clock, tags, fields, leastWidth, lastLine: survey.lastLine },
      job,
    ),
  };
}
