import { checkedSeriesName } from '../../model/batch.ts';
import { InputError, quote } from '../../model/errors.ts';
import type { SeriesName } from '../../model/series-key.ts';

/** Takes the escapes out of a measurement or a field key. */
export function unescapeName(text: string): string {
  return text.replace(/\\([, ="])/g, '$1');
}

function unescapeTag(text: string): string {
  return text.includes('\\') ? text.replace(/\\([, =])/g, '$1') : text;
}

function unescapedIndex(text: string, sign: string, from: number): number {
  let at = text.indexOf(sign, from);
  while (at > 0 && text[at - 1] === '\\') at = text.indexOf(sign, at + 1);
  return at;
}

/** Gives InfluxDB's words for a fault of syntax, and throws for a name that cannot be stored. */
export function readSeriesKey(text: string): SeriesName | string {
  const [measurement, ...pairs] = text.split(text.includes('\\') ? /(?<!\\),/ : ',');
  if (!measurement) return 'missing measurement';
  const tags: Record<string, string> = Object.create(null);
  for (const pair of pairs) {
    const equals = unescapedIndex(pair, '=', 0);
    if (pair === '' || equals === 0) return 'missing tag key';
    if (equals < 0 || equals === pair.length - 1) return 'missing tag value';
    // InfluxDB lets a value start with a bare equals sign.
    if (unescapedIndex(pair, '=', equals + 2) >= 0) return 'invalid tag format';
    const key = unescapeTag(pair.slice(0, equals));
    if (key in tags) return 'duplicate tags';
    tags[key] = unescapeTag(pair.slice(equals + 1));
  }
  return checkedSeriesName(unescapeName(measurement), tags);
}

/** Reads `quote,symbol=DAX`, with the tags in any order. A space needs no escape here. */
export function parseSeriesKey(text: string): SeriesName {
  const name = readSeriesKey(text);
  if (typeof name !== 'string') return name;
  const remedy = 'Write it as measurement,tag=value, with a backslash before a comma or = in a name';
  throw new InputError('bad_series', `The series ${quote(text)} cannot be read: ${name}. ${remedy}.`);
}
