import { Clauses } from './clauses.ts';
import { SCHEMAS } from './data.ts';
import type { Random } from '../random.ts';

// What is left out here, and why, is listed under "Differences" in docs/influxdb.md.

function numericCall(c: Clauses) {
  const name = c.random.pick([
    'mean',
    'mean',
    'sum',
    'count',
    'min',
    'max',
    'first',
    'last',
    'median',
    'spread',
    'percentile',
  ]);
  const percent = name === 'percentile' ? `, ${c.random.pick([50, 75, 95, 99.9, 100])}` : '';
  return `${c.random.chance(0.1) ? name.toUpperCase() : name}(${c.number()}${percent})`;
}

function aggregate(c: Clauses): string {
  return c.random.pick([
    () => numericCall(c),
    () => numericCall(c),
    () => numericCall(c),
    () => c.arithmetic(() => numericCall(c)),
    () => `${c.random.pick(['count', 'first', 'last'])}(${c.field()})`,
    () => `count(distinct(${c.field()}))`,
    () => `stddev(${c.number()})`,
    () => `mode(${c.float()})`,
    () =>
      `${c.random.pick(['mean', 'count', 'max', 'last', 'sum', 'median'])}(${c.random.pick(['*', '/[ue]/', '*::field'])})`,
  ])();
}

function several(c: Clauses, make: () => string, most = 3) {
  return Array.from({ length: c.random.chance(0.5) ? 1 : c.random.between(1, most) }, make);
}

/** InfluxDB pages each call by itself, so only calls whose rows are in step are compared under LIMIT. */
function pagingFor(c: Clauses, calls: readonly string[]) {
  const text = calls.join();
  return text.split('(').length === 2 && !/[*/]/.test(text.slice(text.indexOf('('))) ? c.paging() : '';
}

function raw(c: Clauses) {
  const { random } = c;
  const column = () =>
    random.pick([
      () => c.field(),
      () => c.field(),
      () => c.tag(),
      () => c.arithmetic(() => c.number()),
      () => `${random.pick(['round', 'floor', 'ceil', 'exp', 'abs', 'sqrt'])}(${c.float()} / 7)`,
      () => `${c.number()} ${random.pick(['%', '/'])} ${random.pick([c.number(), '7', '0'])}`,
      () => `${random.pick(['ln', 'log2', 'log10'])}(${c.float()})`,
      () => `${c.name(random.pick(c.numbers))}::${random.pick(['integer', 'float'])}`,
    ])();
  const list = random.chance(0.25)
    ? random.pick(['*', '*', '*::field', '/e/', `time, ${c.field()}`])
    : c.aliased(several(c, column, 4));
  const clauses =
    c.where(c.someBounds(), { fields: 0.35 }) + c.groupBy(c.groupTags(true)) + random.maybe(0.1, () => ' fill(null)');
  return `SELECT ${list} FROM ${c.from()}${clauses}${c.order()}${c.paging(0.5)}${c.zone()}`;
}

function total(c: Clauses) {
  const calls = several(c, () => aggregate(c)).map((call) =>
    call.replace(/percentile\([^,]+/gi, `percentile(${c.float()}`),
  );
  return `SELECT ${c.aliased(calls)} FROM ${c.from()}${c.where(c.someBounds())}${c.groupBy(c.groupTags(/first|last/i.test(calls.join())))}${c.order()}${c.zone()}`;
}

function buckets(c: Clauses) {
  const { random } = c;
  const calls = several(c, () => aggregate(c));
  const tags = c.groupTags();
  const order = c.order();
  // It also puts a fill's number into a column of booleans that has no rows.
  const mayHaveBooleans = c.schema.booleans.length > 0 && /(first|last|max)\((\*|\/|"?o)/.test(calls.join());
  const fills = ['', 'null', 'none', ...(mayHaveBooleans ? [] : ['0', '-1.5', '100'])];
  // InfluxDB's fill(previous) works from the future when descending.
  const isPlain = !order.includes('DESC') && !/stddev/.test(calls.join());
  if (isPlain) fills.push('linear', 'previous', 'previous');
  const fill = random.pick(fills).replace(/.+/, ' fill($&)');
  const interval = c.interval();
  const bounds = c.bounds().slice(random.chance(0.1) && isPlain && !interval.includes(',') ? 1 : 0);
  const dimensions = random.chance(0.5) ? [interval, ...tags] : [...tags, interval];
  return `SELECT ${c.aliased(calls)} FROM ${c.from()}${c.where(bounds)}${c.groupBy(dimensions)}${fill}${order}${pagingFor(c, calls)}`;
}

function zonedBuckets(c: Clauses) {
  const interval = `time(${c.random.pick(['1d', '1d', '1h', '30m', '6h', '12h'])})`;
  const fill = c.random.pick(['', ' fill(none)', ' fill(0)']);
  return `SELECT ${numericCall(c)} FROM ${c.from()}${c.where(c.bounds())}${c.groupBy([interval, ...c.groupTags()])}${fill}${c.zone(1)}`;
}

function selector(c: Clauses) {
  const { random } = c;
  const call = random.pick([
    () => `${random.pick(['min', 'max', 'first', 'last'])}(${c.schema.sharesTimes ? c.float() : c.number()})`,
    () => `${random.pick(['first', 'last'])}(${c.schema.sharesTimes ? c.float() : c.field()})`,
    () => `percentile(${c.float()}, ${random.between(50, 100)})`,
    () =>
      `${random.pick(['top', 'bottom'])}(${c.schema.sharesTimes ? c.float() : c.number()}, ${random.between(1, 3)})`,
    () => `${random.pick(['top', 'bottom'])}(${c.float()}, ${random.pick(c.tags)}, ${random.between(1, 3)})`,
  ])();
  const beside = random.maybe(
    0.6,
    () => `, ${random.chance(0.2) ? '*' : several(c, () => (random.chance(0.5) ? c.tag() : c.field())).join(', ')}`,
  );
  const inBuckets = random.chance(0.4);
  const where = c.where(inBuckets ? c.bounds() : c.someBounds());
  const groupBy = c.groupBy([
    ...(inBuckets ? [c.interval()] : []),
    ...c.groupTags(!inBuckets && /^(first|last)/.test(call)),
  ]);
  const fill = inBuckets ? random.pick(['', ' fill(none)']) : '';
  const ending = /^(top|bottom)/.test(call) ? '' : c.order() + c.paging(0.2);
  return `SELECT ${call}${beside} FROM ${c.from()}${where}${groupBy}${fill}${ending}`;
}

function distinct(c: Clauses) {
  const inBuckets = c.random.chance(0.4);
  const groupBy = c.groupBy([...(inBuckets ? [c.interval()] : []), ...c.groupTags(true)]);
  const call = c.random.pick([`distinct(${c.field()})`, `DISTINCT ${c.random.pick(c.schema.floats.slice(0, 1))}`]);
  return `SELECT ${call} FROM ${c.from()}${c.where(c.bounds())}${groupBy}${c.order()}${c.paging()}`;
}

function transform(c: Clauses, argument: string) {
  const { random } = c;
  const unit = () => random.maybe(0.7, () => `, ${random.pick(['1s', '1m', '1h', '1d', '500ms'])}`);
  return random.pick([
    () => `${random.pick(['', 'non_negative_'])}derivative(${argument}${unit()})`,
    () => `${random.pick(['', 'non_negative_'])}difference(${argument})`,
    () => `moving_average(${argument}, ${random.between(2, 5)})`,
    () => `cumulative_sum(${argument})`,
    () => `elapsed(${argument}${unit()})`,
  ])();
}

/** With every tag selected, InfluxDB's order of the points of one moment is fixed. */
function pooledPoints(c: Clauses) {
  return `SELECT * FROM ${c.from()}${c.where(c.someBounds())}${c.order()}${c.paging(0.7)}`;
}

function transformedPoints(c: Clauses) {
  const calls = several(c, () => transform(c, c.number()) + c.random.maybe(0.2, () => ' * 8'), 2);
  const clauses = c.where(c.someBounds()) + c.groupBy(c.groupTags(true));
  return `SELECT ${c.aliased(calls)} FROM ${c.from()}${clauses}${c.order()}${pagingFor(c, calls)}`;
}

function transformedBuckets(c: Clauses) {
  const { random } = c;
  const calls = several(c, () => transform(c, numericCall(c)) + random.maybe(0.2, () => ' / 1000'), 2);
  if (random.chance(0.2)) calls.unshift(numericCall(c));
  const order = c.order();
  const fill = random.pick([
    '',
    '',
    ' fill(null)',
    ' fill(none)',
    ' fill(0)',
    calls.length > 1 || order ? '' : ' fill(previous)',
  ]);
  const clauses = c.where(c.bounds()) + c.groupBy([c.interval(), ...c.groupTags()]) + fill;
  return `SELECT ${c.aliased(calls)} FROM ${c.from()}${clauses}${order}${calls.length === 1 ? c.paging() : ''}`;
}

/** One series or none at all in GROUP BY, and no empty bucket: InfluxDB's integral goes wrong otherwise. */
function integral(c: Clauses) {
  const call = `integral(${c.name(c.schema.floats[0]!)}${c.random.pick(['', ', 1h', ', 1m'])})`;
  const one = c.schema.sharesTimes ? ["host = 'a'", "core = '1'"] : [];
  if (c.random.chance(0.6)) return `SELECT ${call} FROM ${c.from()}${c.where([...one, ...c.someBounds()])}`;
  return `SELECT ${call} FROM ${c.from()}${c.where([...one, ...c.bounds()], { fields: 0, tags: 0 })} GROUP BY time(2d)`;
}

function subquery(c: Clauses) {
  const { random } = c;
  const bounds = c.bounds();
  const tags = c.schema.sharesTimes || random.chance(0.7) ? c.tags : [];
  const outerTags = tags.length > 0 && random.chance(0.5) ? [random.pick(tags)] : [];
  const outerCall = () =>
    `${random.pick(['mean', 'sum', 'count', 'median', 'spread'])}(v)${random.pick(['', '', ', max(v)', ', min(v) * 2'])}`;
  const filter = random.maybe(0.3, () => `v ${random.pick(['>', '<'])} ${random.between(0, 25)}`);
  const where = (terms: readonly string[]) =>
    [filter, ...terms].filter(Boolean).join(' AND ').replace(/.+/, ' WHERE $&');
  const step = random.pick(['2h', '3h', '6h']);
  const bucketed = (call: string, innerBounds: readonly string[]) =>
    `(SELECT ${call} AS v FROM ${c.from()}${c.where(innerBounds)}${c.groupBy([`time(${step})`, ...tags])}${random.pick(['', '', ' fill(none)', tags.length > 0 || call.includes('))') || call.includes('),') ? '' : ' fill(0)'])})`;
  const wholeDays = [`time >= '2024-03-${random.between(28, 30)}'`, `time < '2024-04-0${random.between(1, 4)}'`];
  const outerBuckets = c.groupBy([`time(${random.pick(['6h', '12h', '1d'])})`, ...outerTags]);
  const totals = `(SELECT ${numericCall(c).replace(/percentile\([^,]+/i, `percentile(${c.float()}`)} AS v FROM ${c.from()}${c.where(c.someBounds())}${c.groupBy(tags)})`;
  const points = `(SELECT ${c.arithmetic(() => c.name(c.schema.floats[0]!))} AS v, ${c.field()} AS w FROM ${c.from()}${c.where([])})`;
  return random.pick([
    () => `SELECT ${outerCall()} FROM ${totals}${where([])}${c.groupBy(outerTags)}`,
    () => `SELECT ${random.pick(['*', 'v', 'v * 2 AS twice'])} FROM ${totals}${where([])}${c.groupBy(tags)}`,
    () => `SELECT top(v, ${random.pick(c.tags)}, 2) FROM (SELECT mean(${c.float()}) AS v FROM ${c.from()} GROUP BY *)`,
    () => `SELECT ${outerCall()} FROM ${bucketed(numericCall(c), bounds)}${where([])}${c.groupBy(outerTags)}`,
    () =>
      `SELECT ${outerCall()} FROM ${bucketed(numericCall(c), random.pick([[], wholeDays]))}${where(wholeDays)}${outerBuckets}`,
    () =>
      `SELECT ${outerCall()} FROM ${bucketed(transform(c, numericCall(c)), wholeDays)}${where(wholeDays)}${outerBuckets}`,
    () => `SELECT * FROM ${bucketed(numericCall(c), bounds)}${where([])}${c.groupBy(tags)}${c.paging()}`,
    () => `SELECT ${transform(c, 'v')} FROM ${bucketed(numericCall(c), bounds)}${c.groupBy(tags)}`,
    () => `SELECT ${outerCall()} FROM ${points}${where(bounds)}${random.pick([outerBuckets, ''])}`,
    () =>
      `SELECT ${random.pick(['v', 'v + 1, w', '*', 'w'])} FROM ${points}${where(bounds)}${c.groupBy(
        c
          .groupTags(true)
          .filter((tag) => tag !== '*')
          .concat(c.schema.sharesTimes ? c.tags : []),
      )}${c.order()}${c.paging()}`,
    () => `SELECT * FROM (SELECT max(${c.float()}) FROM ${c.from()}${c.where(c.someBounds())}${c.groupBy(tags)})`,
    () => `SELECT count(distinct(${c.tags[0]})) FROM (SELECT * FROM ${c.from()}${c.where(bounds)})`,
    () => `SELECT max(m) FROM (SELECT mean(v) AS m FROM ${points}${where(bounds)} GROUP BY time(${step}))`,
    () =>
      `SELECT sum(v) FROM (SELECT ${numericCall(c)} AS v FROM ${c.from()}${c.groupBy(tags)})${where(wholeDays)}${outerBuckets}`,
  ])();
}

function seriesLimit(c: Clauses) {
  const list = c.random.pick([
    c.name(c.schema.floats[0]!),
    numericCall(c).replace(/percentile\([^,]+/i, `percentile(${c.float()}`),
  ]);
  const limits = ` LIMIT 2 SLIMIT ${c.random.between(1, 3)}${c.random.maybe(0.5, () => ` SOFFSET ${c.random.between(0, 3)}`)}`;
  return `SELECT ${list} FROM ${c.from()}${c.where([], { fields: 0 })} GROUP BY *${c.order()}${limits}`;
}

function measurements(c: Clauses) {
  const { random } = c;
  const from = random.pick(['air, "°C"', '/^(air|meter|°C)$/', 'meter, air', '"°C", nosuch']);
  const list = random.pick(['temp', '*', 'mean(temp)', 'last(*)', 'count(temp), max(power)', 'max(temp), id']);
  const where = c.bounds().join(' AND ') + random.pick(['', " AND id != 'in'", ' AND temp > 10']);
  return `SELECT ${list} FROM ${from} WHERE ${where}${random.pick(['', ' GROUP BY *', ' GROUP BY id'])}${c.order()}${list.includes('(') ? '' : c.paging(0.8)}`;
}

function show(c: Clauses) {
  const { random } = c;
  const on = random.maybe(0.2, () => ' ON random');
  const from = random.maybe(
    0.7,
    () => ` FROM ${random.pick([c.name(c.schema.name), '/a/', `autogen.${c.name(c.schema.name)}`])}`,
  );
  const where = c.where([], { fields: 0, tags: 0.5 });
  const tag = () => `"${random.pick(c.tags)}"`;
  const key = random.pick([`= ${tag()}`, `= ${tag()}`, `IN (${tag()}, ${tag()})`, '=~ /o/', `!= ${tag()}`, '!~ /r/']);
  const paging = random.maybe(0.3, () => ` LIMIT ${random.between(1, 4)}${random.maybe(0.5, () => ' OFFSET 1')}`);
  const named = random.pick(['', ' WITH MEASUREMENT =~ /(?i)A/', ` WITH MEASUREMENT = "${random.pick(SCHEMAS).name}"`]);
  const comparisons = ["= 'a'", "= 'hall'", "= ''", "!= 'a'", "!= ''", '=~ /[0-9a]/', '=~ /.*/', '!~ /^h/'];
  const compared = () => `${tag()} ${random.pick(comparisons)}`;
  const hasTag = random.maybe(
    0.6,
    () => ` WHERE ${compared()}${random.maybe(0.4, () => ` ${random.pick(['AND', 'OR'])} ${compared()}`)}`,
  );
  return random.pick([
    `SHOW MEASUREMENTS${on}${named}${hasTag}${paging}`,
    `SHOW FIELD KEYS${on}${from}${paging}`,
    `SHOW TAG KEYS${on}${from}${where}${paging}`,
    `SHOW TAG VALUES${on}${from} WITH KEY ${key}${where}${paging}`,
    `SHOW TAG VALUES${on}${from} WITH KEY = ${tag()} WHERE time > '2024-03-01'`,
    `SHOW SERIES${on}${from}${where}${paging}`,
    `SHOW TAG VALUES EXACT CARDINALITY${on}${from} WITH KEY ${key}`,
    `SHOW ${random.pick(['SERIES', 'TAG KEY', 'FIELD KEY', 'MEASUREMENT'])} EXACT CARDINALITY${on}${from}`,
  ]);
}

// prettier-ignore
const KINDS = [
  raw, raw, raw, pooledPoints, total, total, buckets, buckets, buckets, buckets, zonedBuckets, selector, selector, distinct,
  transformedPoints, transformedBuckets, transformedBuckets, integral, subquery, subquery, subquery, seriesLimit,
  measurements, show, show,
];

/** A statement about the generated data in the database `random`; now and then two. */
export function randomStatement(random: Random): string {
  const statement = random.pick(KINDS)(new Clauses(random));
  return random.chance(0.02) ? `${statement}; ${randomStatement(random)}` : statement;
}
