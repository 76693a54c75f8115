/*
 * The `stats` view as a design document for Couchbase's own view engine, for people who read the bucket directly.
 * Its key is [series, field, year, month, day, hour] in UTC. The engine takes source text, and only ES5.
 */

export const DESIGN_NAME = 'varve';

/** Couchbase leaves out a document that emits more than 1 MB. */
const MAX_EMITTED_BYTES = 1_000_000;
/** A reduction may not pass 64 KB. */
const MAX_TEXT_CHARS = 1000;

/**
 * Summaries never overlap but may come in any order, so `earliest` and `latest` keep the times of the outermost.
 * `sumError` is what rounding has taken from `sum`. They are emitted as arrays, so that more fit into the limit.
 */
const SUMMARIES = `
  function summaryOf(time, count, first, last, sum, sumError, min, max) {
    var isText = typeof first === 'string';
    return {
      count: count, sum: isText ? null : sum, min: isText ? null : min, max: isText ? null : max,
      avg: isText ? null : sum / count, first: first, last: last,
      sumError: isText ? null : sumError, earliest: time, latest: time
    };
  }

  function merge(a, b) {
    var early = b.earliest < a.earliest ? b : a;
    var late = b.latest > a.latest ? b : a;
    var rough = a.sum + b.sum;
    var fromB = rough - a.sum;
    var error = (a.sum - (rough - fromB)) + (b.sum - fromB) + a.sumError + b.sumError;
    var sum = rough + error;
    var merged = summaryOf(early.earliest, a.count + b.count, early.first, late.last,
      sum, error - (sum - rough), Math.min(a.min, b.min), Math.max(a.max, b.max));
    merged.latest = late.latest;
    return merged;
  }`;

const map = `function (doc) {
  if (doc.type !== 'leaf') return;
  ${SUMMARIES}

  function cut(value) {
    return typeof value === 'string' ? value.slice(0, ${MAX_TEXT_CHARS}) : value;
  }

  function keyOf(field, ms, level) {
    var date = new Date(ms);
    var parts = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate(), date.getUTCHours()];
    return [doc.series, doc.fields[field]].concat(parts.slice(0, level));
  }

  // Joins neighbours whose keys agree down to a level.
  function grouped(rows, level) {
    var groups = [];
    rows.forEach(function (row) {
      var key = row[0].slice(0, 2 + level);
      var last = groups[groups.length - 1];
      if (last && last[0].join('\\n') === key.join('\\n')) last[1] = merge(last[1], row[1]);
      else groups.push([key, row[1]]);
    });
    return groups.map(function (group) {
      var s = group[1];
      return [group[0], [s.earliest, s.count, cut(s.first), cut(s.last), s.sum, s.sumError, s.min, s.max]];
    });
  }

  var rows = [];
  doc.fields.forEach(function (name, field) {
    var stats = doc.table.stats[field];
    // The summaries that have outlived their points.
    doc.table.periods.forEach(function (period, row) {
      if (!stats || stats.count[row] === 0) return;
      function stat(name) { return Number(stats[name][row]); }
      function end(name, n) {
        if (doc.types[field] === 'string') return stats.texts[2 * row + n];
        return doc.types[field] === 'boolean' ? stat(name) !== 0 : stat(name);
      }
      var sum = stat('sum') + stat('sumError');
      // A period goes by its middle, which has its date in nearly every zone.
      var middleMs = (period.start + period.end) / 2000;
      var key = keyOf(field, middleMs, ['year', 'month', 'day', 'hour'].indexOf(period.scale) + 1);
      rows.push([key, summaryOf(period.start, stat('count'), end('first', 0), end('last', 1),
        sum, stat('sumError') - (sum - stat('sum')), stat('min'), stat('max'))]);
    });
    (doc.ts_data || []).forEach(function (point, row) {
      var value = point[field + 1];
      if (value === null || value === undefined) return;
      var time = point[0] * 1000 + (doc.micros ? doc.micros[row] : 0);
      var number = Number(value);
      rows.push([keyOf(field, point[0], 4), summaryOf(time, 1, value, value, number, 0, number, number)]);
    });
  });

  // A document with too many hours gives days, months or years, so that no point goes missing.
  var level = 4, groups;
  do groups = grouped(rows, level);
  while (level-- > 1 && JSON.stringify(groups).replace(/[^ -~]/g, '...').length > ${MAX_EMITTED_BYTES});
  groups.forEach(function (group) { emit(group[0], group[1]); });
}`;

const reduce = `function (keys, values, rereduce) {
  ${SUMMARIES}
  return values.map(function (value) { return rereduce ? value : summaryOf.apply(null, value); }).reduce(merge);
}`;

export const DESIGN_VIEWS = { stats: { map, reduce } };
