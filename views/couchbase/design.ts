/*
 * The `stats` view as a design document for Couchbase's own view engine, for people who read the bucket directly.
 * Its key is [series, field, year, month, day, hour] in UTC. The engine takes source text, and only ES5.
 */

export const DESIGN_NAME = 'varve';

/** Couchbase leaves out a document that emits more than 1 MB. A character takes three bytes at most. */
const MAX_EMITTED_CHARS = 330_000;
/** A reduction may not pass 64 KB. */
const MAX_TEXT_CHARS = 1000;

/** Summaries may come in any order. `sumError` is what rounding has taken from `sum`. */
const MERGE = `
  function merge(a, b) {
    var early = b.firstTime < a.firstTime ? b : a;
    var late = b.lastTime > a.lastTime ? b : a;
    var merged = {
      count: a.count + b.count, sum: null, sumError: null, min: null, max: null, avg: null,
      first: early.first, firstTime: early.firstTime, last: late.last, lastTime: late.lastTime
    };
    if (a.min === null) return merged;
    var sum = a.sum + b.sum;
    var fromB = sum - a.sum;
    var error = (a.sum - (sum - fromB)) + (b.sum - fromB) + a.sumError + b.sumError;
    merged.sum = sum + error;
    merged.sumError = error - (merged.sum - sum);
    merged.min = Math.min(a.min, b.min);
    merged.max = Math.max(a.max, b.max);
    merged.avg = merged.sum / merged.count;
    return merged;
  }`;

const map = `function (doc) {
  if (doc.type !== 'leaf') return;
  ${MERGE}

  function summaryOf(count, sum, min, max, first, firstTime, last, lastTime) {
    var isText = typeof first === 'string';
    return {
      count: count, sum: isText ? null : sum, sumError: isText ? null : 0,
      min: isText ? null : min, max: isText ? null : max, avg: isText ? null : sum / count,
      first: isText ? first.slice(0, ${MAX_TEXT_CHARS}) : first, firstTime: firstTime,
      last: isText ? last.slice(0, ${MAX_TEXT_CHARS}) : last, lastTime: lastTime
    };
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
      if (last && String(last[0]) === String(key)) last[1] = merge(last[1], row[1]);
      else groups.push([key, row[1]]);
    });
    return groups;
  }

  var rows = [];
  doc.fields.forEach(function (name, field) {
    // What has outlived its points. A period goes by its middle, which has its date in nearly every zone.
    var stats = doc.table.stats[field];
    doc.table.periods.forEach(function (period, row) {
      if (!stats || stats.count[row] === 0) return;
      function stat(name) { return Number(stats[name][row]); }
      function end(name, n) {
        if (doc.types[field] === 'string') return stats.texts[2 * row + n];
        return doc.types[field] === 'boolean' ? stat(name) !== 0 : stat(name);
      }
      var level = ['year', 'month', 'day', 'hour'].indexOf(period.scale) + 1;
      rows.push([keyOf(field, (period.start + period.end) / 2000, level), summaryOf(
        stat('count'), stat('sum') + stat('sumError'), stat('min'), stat('max'),
        end('first', 0), period.start + stat('firstTime'), end('last', 1), period.start + stat('lastTime')
      )]);
    });
    (doc.ts_data || []).forEach(function (point, row) {
      var value = point[field + 1];
      if (value === null || value === undefined) return;
      var time = point[0] * 1000 + (doc.micros ? doc.micros[row] : 0);
      var number = Number(value);
      rows.push([keyOf(field, point[0], 4), summaryOf(1, number, number, number, value, time, value, time)]);
    });
  });

  // A document with too many hours gives days, months or years, so that no point goes missing.
  var level = 4;
  do rows = grouped(rows, level);
  while (level-- > 1 && JSON.stringify(rows).length > ${MAX_EMITTED_CHARS});
  rows.forEach(function (row) { emit(row[0], row[1]); });
}`;

const reduce = `function (keys, values) {
  ${MERGE}
  return values.reduce(merge);
}`;

export const DESIGN_VIEWS = { stats: { map, reduce } };
