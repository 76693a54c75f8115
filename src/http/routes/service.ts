import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import type { Series } from '../../engine/catalog.ts';
import type { Database } from '../../engine/database.ts';
import { parseSeriesKey } from '../../formats/line-protocol/parse.ts';
import { pointsByTime, rangeJson, stretchesJson } from '../../formats/results.ts';
import { InputError, NotFoundError, quote } from '../../model/errors.ts';
import type { Range } from '../../model/range.ts';
import { Caveats } from '../../query/caveats.ts';
import { parseRange, zoneOf } from '../../query/json-query.ts';
import { choices, fieldOf, onlySeries, seriesNamed } from '../../query/lookup.ts';
import type { Scan } from '../../query/model.ts';
import { planOf } from '../../query/plan.ts';
import { runQuery } from '../../query/run.ts';
import { statsOver } from '../../query/stats.ts';
import { FINEST_GROUP_LEVEL, statsSource, userSource, viewRows, type ViewSource } from '../../query/view-rows.ts';
import { ViewError } from '../../rollup/run-view.ts';
import { Calendar, type SummaryLevel } from '../../time/calendar.ts';
import { formatDate } from '../../time/format-time.ts';
import { parseTime } from '../../time/parse-time.ts';
import type { Zone } from '../../time/zone.ts';
import { DEFAULT_DATABASE } from '../exchange.ts';
import { stringifyJson } from '../json.ts';
import { jsonReply } from '../json-reply.ts';
import { countParameter, dbParameter, flagParameter, jsonParameter, tzParameter } from '../parameters.ts';
import { type Route, route } from '../route.ts';

const target = z.object({
  db: dbParameter,
  tz: tzParameter,
  series: z.string().optional().describe('Such as `dax` or `quote,symbol=DAX`; may be left out if there is no choice'),
  field: z.string().optional().describe('May be left out if there is no choice'),
});
const ranged = target.extend({
  start: z.string().describe('ISO 8601, epoch milliseconds, `now` or `now-6h`'),
  end: z.string().describe('Like `start`; not included'),
});
const explain = flagParameter.describe('Adds `plan`: the level that each part of the range is read from');
const key = z.string().optional().describe('JSON, such as `[2016,8,25]`');
const viewParameters = target.extend({
  group_level: countParameter(FINEST_GROUP_LEVEL).describe('0 for one row, then by year, month, day, hour or minute'),
  group: flagParameter.describe('The finest level'),
  startkey: key,
  endkey: key,
  start_key: key,
  end_key: key,
  key,
  inclusive_end: flagParameter,
  descending: flagParameter,
  skip: countParameter(),
  limit: countParameter(),
});

/** How each period is written, and the texts that are too coarse to name one. */
const PERIODS: Readonly<Record<SummaryLevel, { example: string; tooCoarse?: RegExp }>> = {
  hour: { example: '2016-08-25T13:00', tooCoarse: /^\d{4}(-\d\d)?$/ },
  day: { example: '2016-08-25', tooCoarse: /^\d{4}(-\d\d)?$/ },
  month: { example: '2016-08', tooCoarse: /^\d{4}$/ },
  year: { example: '2016' },
};

/** Such as 13 or 20160825. As epoch milliseconds they would name the start of 1970, which nobody means. */
const PART_OF_A_DATE = /^([1-9]\d?|(19|20)\d\d(\d\d){1,2})$/;

/** The period that holds the time which `text` names. */
function periodOf(db: Database, zone: Zone, level: SummaryLevel, text: string): Range {
  const { example, tooCoarse } = PERIODS[level];
  if (PART_OF_A_DATE.test(text) || tooCoarse?.test(text)) {
    throw new InputError(
      'bad_time',
      `The ${level} ${quote(text)} does not name one ${level}. Write it like ${example}.`,
    );
  }
  const time = parseTime(/^\d{4}$/.test(text) ? `${text}-01` : text, zone, db.clock(), level);
  // A date alone is the first time from its midnight on, which is in the next day where the zone skipped this one.
  if (/^\d{4}-\d\d-\d\d$/.test(text) && formatDate(time, zone) !== text) {
    throw new InputError('bad_time', `The day ${quote(text)} does not exist in ${zone.name}: its calendar skips it.`);
  }
  return (zone === db.calendar.zone ? db.calendar : new Calendar(zone)).periodAt(level, time);
}

async function* viewJson(
  scan: Scan,
  source: ViewSource,
  zone: Zone,
  given: z.output<typeof viewParameters>,
): AsyncGenerator<string> {
  const only = jsonParameter('key', given.key);
  const keys = {
    startkey: given.key === undefined ? jsonParameter('startkey', given.startkey ?? given.start_key) : only,
    endkey: given.key === undefined ? jsonParameter('endkey', given.endkey ?? given.end_key) : only,
    inclusiveEnd: given.inclusive_end ?? true,
    descending: given.descending ?? false,
  };
  const { group_level: level = given.group ? FINEST_GROUP_LEVEL : 0, skip = 0, limit = Infinity } = given;
  let seen = 0;
  yield '{"rows":[';
  for await (const page of viewRows(scan, source, zone, level, keys)) {
    const rows = page.slice(Math.max(0, skip - seen), skip + limit - seen);
    let text: string;
    try {
      text = stringifyJson(rows).slice(1, -1);
    } catch (error) {
      throw new ViewError(source.name, error);
    }
    if (text) yield seen > skip ? `,${text}` : text;
    seen += page.length;
    if (seen >= skip + limit) break;
  }
  yield `],"exact":${scan.caveats.exact},"notes":${JSON.stringify(scan.caveats.notes(zone))}}`;
}

export function serviceRoutes({ config, engine }: Services): Route[] {
  /** With a `measurement`, only its series come into question for one that is left out. */
  const seriesOf = (db: Database, named: string | undefined, measurement?: string): Series => {
    if (named !== undefined) return seriesNamed(db, parseSeriesKey(named));
    const usual = config.service.series === undefined ? undefined : parseSeriesKey(config.service.series);
    const applies =
      usual &&
      (measurement ?? usual.measurement) === usual.measurement &&
      (db.name === DEFAULT_DATABASE || db.catalog.byKey(usual.key));
    return applies ? seriesNamed(db, usual) : onlySeries(db, measurement);
  };

  const aggregate = async (
    db: Database,
    zone: Zone,
    given: z.output<typeof target> & { explain?: boolean | undefined },
    asked: Range,
  ): Promise<object> => {
    const series = seriesOf(db, given.series);
    const caveats = new Caveats();
    const field = fieldOf(series, given.field, config.service.field);
    const { stats, range } = await statsOver({ db, caveats }, series, field, asked);
    return {
      ...stats,
      ...rangeJson(range, zone),
      complete: asked.end <= db.clock(),
      exact: caveats.exact,
      notes: caveats.notes(zone),
      plan: given.explain ? stretchesJson(planOf(db.calendar, range), zone) : undefined,
    };
  };

  const sourceOf = (scan: Scan, name: string, given: z.output<typeof target>): ViewSource => {
    const view = engine.views.get(name);
    if (!view && name !== 'stats') {
      throw new NotFoundError(
        'unknown_view',
        `There is no view ${quote(name)}. ${choices(['stats', ...engine.views.keys()])}`,
      );
    }
    if (view?.loadError) throw new ViewError(name, view.loadError);
    const series = seriesOf(scan.db, given.series, view?.measurement);
    if (!view) return statsSource(scan, series, fieldOf(series, given.field, config.service.field));
    if (given.field !== undefined) fieldOf(series, given.field);
    if ((view.measurement ?? series.measurement) === series.measurement) return userSource(scan, series, view);
    const cause = `The view ${quote(name)} covers the measurement ${quote(view.measurement)}, not ${quote(series.key)}`;
    throw new InputError('wrong_measurement', `${cause}. Name a series of that measurement.`);
  };

  const byPeriod = (level: SummaryLevel): Route =>
    route({
      method: 'GET',
      path: `/service/agg_by_${level}`,
      summary: `The count, sum, minimum, maximum, average, first and last value of one ${level}.`,
      scope: 'read',
      query: target.extend({ explain, [level]: z.string().describe(`Such as \`${PERIODS[level].example}\``) }),
      async handle(call) {
        const { query } = call;
        const given = query as z.output<typeof target> & Record<SummaryLevel, string>;
        const db = await call.database(given.db);
        const zone = zoneOf(db, given.tz);
        return aggregate(db, zone, given, periodOf(db, zone, level, given[level]));
      },
    });

  return [
    route({
      method: 'GET',
      path: '/service/by_time',
      summary: "One series' points in a range, keyed by time.",
      scope: 'read',
      query: ranged,
      async handle(call) {
        const { query, signal } = call;
        const db = await call.database(query.db);
        const zone = zoneOf(db, query.tz);
        const range = parseRange(db, zone, query);
        const series = seriesOf(db, query.series);
        const fields = query.field === undefined ? series.fields : [fieldOf(series, query.field)];
        const columns = fields.map((field) => ({ field, name: field }));
        const groups = [{ tags: series.tags, series: [series] }];
        const answer = await runQuery(db, { measurement: series.measurement, groups, columns, range, zone }, signal);
        const headers = { 'Varve-Exact': `${answer.caveats.exact}` };
        return jsonReply(pointsByTime(answer, zone), headers);
      },
    }),
    ...(Object.keys(PERIODS) as SummaryLevel[]).map(byPeriod),
    route({
      method: 'GET',
      path: '/service/agg',
      summary: 'The count, sum, minimum, maximum, average, first and last value of any range.',
      scope: 'read',
      query: ranged.extend({ explain }),
      async handle(call) {
        const { query } = call;
        const db = await call.database(query.db);
        const zone = zoneOf(db, query.tz);
        return aggregate(db, zone, query, parseRange(db, zone, query));
      },
    }),
    route({
      method: 'GET',
      path: '/service/views/:view',
      summary: "A map-reduce view of one series, by group level, with CouchDB's keys.",
      scope: 'read',
      query: viewParameters,
      async handle(call) {
        const { query, params, signal } = call;
        const db = await call.database(query.db);
        const scan = { db, signal, caveats: new Caveats() };
        const source = sourceOf(scan, params.view!, query);
        return jsonReply(viewJson(scan, source, zoneOf(db, query.tz), query));
      },
    }),
  ];
}
