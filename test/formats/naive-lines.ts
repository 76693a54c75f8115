// Line protocol by regular expressions and BigInt: slow and plain, to hold the real parser against.
import { checkedSeriesName, checkedShape } from '../../src/model/batch.ts';
import { isValidTime } from '../../src/model/range.ts';

const upTo = (signs) => String.raw`(?:[^${signs}\n]|(?<=\\)[${signs}\n])`;
const BLANKS = String.raw`[ \t\0]*(?![ \t\0])`;
const STRING = String.raw`"(?:[^"\\]|\\[^])*"`;
const NANOS_IN = { ns: 1n, us: 1000n, ms: 10n ** 6n, s: 10n ** 9n, m: 60n * 10n ** 9n, h: 3600n * 10n ** 9n };

const unescaped = (text, signs) => text.replace(new RegExp(String.raw`\\([${signs}])`, 'g'), '$1');

function valueOf(text) {
  if (new RegExp(`^${STRING}$`).test(text)) return ['string', unescaped(text.slice(1, -1), '"\\\\')];
  if (/^(t|T|true|True|TRUE|f|F|false|False|FALSE)$/.test(text)) return ['boolean', /^t/i.test(text)];
  if (/^(-?\d+i|\d+u)$/.test(text)) {
    const whole = BigInt(text.slice(0, -1));
    if (whole <= 2n ** 53n && whole >= -(2n ** 53n)) return ['integer', Number(whole)];
  }
  if (/^-?[\d.][-+.\deE]*$/.test(text) && Number.isFinite(Number(text))) return ['float', Number(text)];
  throw new Error('bad value');
}

function pointOf(key, pairs, rest, { precision, now }) {
  const [measurement, ...tagTexts] = key.split(/(?<!\\),/);
  const tagPattern = new RegExp(`^(${upTo('=')}+)=(?<!\\\\=)([^]${upTo('=')}*)$`);
  const tags = tagTexts.map((text) => [1, 2].map((group) => unescaped(tagPattern.exec(text)[group], ', =')));
  if (new Map(tags).size < tags.length) throw new Error('repeated tag');
  const series = checkedSeriesName(unescaped(measurement, ', ="'), Object.fromEntries(tags));

  if (pairs.some(([name]) => /(?<!\\),/.test(name))) throw new Error('bad field key');
  const fields = new Map(pairs.map(([name, value]) => [unescaped(name, ', ="'), valueOf(value)]));
  if (fields.size > 1) fields.delete('time');
  checkedShape([...fields.keys()], []);

  const [, digits] = /^(?: [ \t\0]*(?:(-?\d+) *)?)?$/.exec(rest);
  const nanos = digits ? BigInt(digits) * NANOS_IN[precision] : BigInt(now) * 1000n;
  const time = Number((nanos - (((nanos % 1000n) + 1000n) % 1000n)) / 1000n);
  if (!isValidTime(time)) throw new Error('bad time');
  return { key: series.key, time, nanos, fields: [...fields] };
}

/** Gives `{ line, key, time, fields: [name, [type, value]][] }` for each good line, and the numbers of the bad ones. */
export function naiveParse(text, options) {
  const points = [];
  const badLines = [];
  const seen = new Map();
  let at = 0;
  const take = (pattern) => {
    const found = Object.assign(new RegExp(pattern, 'y'), { lastIndex: at }).exec(text);
    at += found?.[0].length ?? 0;
    return found;
  };
  for (; at < text.length; at++) {
    const line = text.slice(0, at).split('\n').length;
    take(`\ufeff?${BLANKS}`);
    if (take('(#[^\\n]*|\\r?)(?=\\n|$)')) continue;
    const [, key] = take(`(${upTo(' ')}*)${BLANKS}`);
    const pairs = [];
    let isComplete = false;
    do {
      const [name] = take(`${upTo(' =')}*`);
      const value = take(`=((?:${STRING}|"[^]*)?[^, \\n]*)`);
      isComplete = value !== null;
      if (value) pairs.push([name, /[, ]/.test(text[at] ?? '') ? value[1] : value[1].replace(/\r$/, '')]);
    } while (isComplete && take(','));
    const rest = take('[^\\n]*')[0].replace(/\r$/, '');
    try {
      if (!isComplete) throw new Error('no field');
      const { nanos, ...point } = pointOf(key, pairs, rest, options);
      const identity = `${point.key} ${point.time}`;
      if ((seen.get(identity) ?? nanos) !== nanos) throw new Error('differs below a microsecond');
      seen.set(identity, nanos);
      points.push({ line, ...point });
    } catch {
      badLines.push(line);
    }
  }
  return { points, badLines };
}
