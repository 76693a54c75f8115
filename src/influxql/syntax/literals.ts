import type { IToken, TokenType } from 'chevrotain';
import { messageOf, quote } from '../../model/errors.ts';
import { PatternCompiler } from '../../query/patterns.ts';
import { Zone } from '../../time/zone.ts';
import type { DurationLiteral, Expression, Regex } from './ast.ts';
import * as T from './tokens.ts';

/** Go's durations and integers have 64 bits. */
const MAX_INT64 = 2n ** 63n - 1n;
const MAX_MONTHS = 1200 * 12;

const SECOND = 1_000_000_000n;
const UNIT_NANOS = new Map([
  ['ns', 1n],
  ['u', 1000n],
  ['µ', 1000n],
  ['ms', 1_000_000n],
  ['s', SECOND],
  ['m', 60n * SECOND],
  ['h', 3600n * SECOND],
  ['d', 86_400n * SECOND],
  ['w', 604_800n * SECOND],
]);
const DURATION_PART = /(-?\d{1,19})([^\d]+)/y;

export function durationOf(text: string): DurationLiteral {
  let nanos = 0n;
  let months = 0;
  for (DURATION_PART.lastIndex = 0; DURATION_PART.lastIndex < text.length;) {
    const [, count = '', unit = ''] = DURATION_PART.exec(text) ?? [];
    if (unit === 'mo' || unit === 'y') months += Number(count) * (unit === 'y' ? 12 : 1);
    else if (UNIT_NANOS.has(unit)) nanos += BigInt(count) * UNIT_NANOS.get(unit)!;
    else throw T.parseError(`invalid duration ${quote(text)}: the units are ns, u, ms, s, m, h, d, w, mo and y`);
  }
  if (months && nanos) throw T.parseError(`invalid duration ${quote(text)}: mo and y do not mix with other units`);
  if (nanos > MAX_INT64 || months > MAX_MONTHS) {
    throw T.parseError(`overflowed duration ${quote(text)}: choose a smaller duration or INF`);
  }
  return { kind: 'duration', nanos, months };
}

function unquote(image: string): string {
  const text = image.slice(1, -1);
  if (!text.includes('\\')) return text;
  return text.replace(/\\(.)/g, (escape, char: string) => {
    if (char === 'n') return '\n';
    if (`\\'"`.includes(char)) return char;
    throw T.parseError(`bad escape ${escape} in ${quote(text)}: write a backslash as \\\\`);
  });
}

/** The name or string that a token stands for. A bound parameter carries it as its payload. */
export function textOf(token: IToken): string {
  if (token.payload !== undefined) return token.payload as string;
  return token.tokenType === T.QuotedName || token.tokenType === T.Text ? unquote(token.image) : token.image;
}

/** The regular expressions of one request. */
export class Patterns {
  private readonly compiler = new PatternCompiler();

  of(token: IToken): Regex {
    const source = (token.payload as string | undefined) ?? token.image.slice(1, -1).replaceAll('\\/', '/');
    try {
      return { kind: 'regex', pattern: this.compiler.compile(source) };
    } catch (error) {
      throw T.parseError(messageOf(error).slice(0, 200));
    }
  }
}

export function zoneNameOf(token: IToken): string {
  const name = textOf(token);
  try {
    return Zone.named(name).name;
  } catch {
    throw T.parseError(`unable to find time zone ${quote(name)}: use a name like 'Europe/Prague'`);
  }
}

export function constantOf(token: IToken): Expression {
  const text = textOf(token);
  if (token.tokenType === T.Text) return { kind: 'string', value: text };
  if (token.tokenType === T.Duration) return durationOf(text);
  if (token.tokenType === T.Integer && text.length <= 20) return { kind: 'integer', value: BigInt(text) };
  if (token.tokenType === T.Float && Number.isFinite(Number(text))) return { kind: 'float', value: Number(text) };
  if (token.tokenType === T.K.TRUE || token.tokenType === T.K.FALSE) {
    return { kind: 'boolean', value: token.tokenType === T.K.TRUE };
  }
  throw T.parseError(`unable to parse number ${quote(text)}: it is too large`);
}

/** The forms `{"identifier": "cpu"}` and so on, which InfluxDB has had since 1.7. */
const TYPED_PARAMETERS = new Map([
  ['identifier', T.QuotedName],
  ['ident', T.QuotedName],
  ['regex', T.Pattern],
  ['string', T.Text],
  ['float', T.Float],
  ['number', T.Float],
  ['integer', T.Integer],
  ['int', T.Integer],
  ['duration', T.Duration],
]);

function tokenFor(value: unknown): [TokenType, string] | undefined {
  if (typeof value === 'string') return [T.Text, value];
  if (typeof value === 'boolean') return [value ? T.K.TRUE : T.K.FALSE, String(value)];
  // The shortest digits of a double restore a time in nanoseconds to the microsecond.
  if (typeof value === 'number') return [/^-?\d+$/.test(String(value)) ? T.Integer : T.Float, String(value)];
  const entries = Object.entries(value ?? {});
  const [form = '', inner] = entries.length === 1 ? entries[0]! : [];
  const type = TYPED_PARAMETERS.get(form);
  if (!type || (typeof inner !== 'string' && typeof inner !== 'number')) return undefined;
  if (type === T.Integer && !/^-?\d+$/.test(String(inner))) return undefined;
  return [type, type === T.Duration && typeof inner === 'number' ? `${inner}ns` : String(inner)];
}

/** Turns each `$name` into the one token that its value stands for, so a value can never be read as syntax. */
export function bindParameters(tokens: readonly IToken[], parameters: Readonly<Record<string, unknown>>): void {
  for (const token of tokens) {
    if (token.tokenType !== T.Parameter) continue;
    const name = token.image.slice(1).replaceAll('"', '');
    if (!Object.hasOwn(parameters, name)) throw T.parseError(`missing parameter: ${name.slice(0, 100)}`);
    const bound = tokenFor(parameters[name]);
    if (!bound) throw T.parseError(`unable to bind parameter ${quote(name)}: give it a string, number or boolean`);
    T.retype(token, bound[0]);
    token.payload = bound[1];
  }
}
