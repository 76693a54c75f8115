import { quote } from '../../model/errors.ts';
import { ALL_TIME, intersect, MAX_TIME, MIN_TIME, type Range } from '../../model/range.ts';
import { shiftTime } from '../../time/duration.ts';
import { parseTime } from '../../time/parse-time.ts';
import type { Zone } from '../../time/zone.ts';
import { invalid } from '../context.ts';
import type { Binary, DurationLiteral, Expression, Ref } from '../syntax/ast.ts';
import { isComparison, leavesOf } from './expression.ts';

/** A WHERE clause, parted into its time range and the rest. */
export interface Condition {
  /** Holds every time that the clause lets through. */
  readonly range: Range;
  /** How far the bound that was written lies before `range.start`, which is a whole microsecond. */
  readonly nanosEarlier: number;
  /** All must hold. Times remain only beneath an OR, where `TIME` is compared with microseconds. */
  readonly terms: readonly Expression[];
}

export const TIME: Ref = { kind: 'ref', name: 'time', cast: undefined };

const MIRRORED: Partial<Record<string, Binary['operator']>> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' };
const DATE = /^(\d{4})-\d\d-\d\d(?:[T ][\d:]+(?:\.\d{1,6}(\d{0,3})\d*)?)?/;
/** Bounds far beyond all valid times are pulled in to here, where doubles are still exact. */
const [EARLIEST, LATEST] = [BigInt(MIN_TIME) * 1000n, BigInt(MAX_TIME) * 1000n];

export function isTime(expression: Expression): boolean {
  return expression.kind === 'ref' && expression.name.length === 4 && expression.name.toLowerCase() === 'time';
}

/** Months follow the zone's calendar. Days are 24 hours, as in InfluxDB. */
export function shiftBy(time: number, { nanos, months }: DurationLiteral, sign: 1 | -1, zone: Zone): number {
  if (!months || !Number.isFinite(time)) return time + sign * Number(nanos / 1000n);
  return shiftTime(time, { count: Math.abs(months), unit: 'mo' }, sign * months < 0 ? -1 : 1, zone);
}

function clamp(nanos: bigint): bigint {
  return nanos < EARLIEST ? EARLIEST : nanos > LATEST ? LATEST : nanos;
}

function microsFrom(nanos: bigint): number {
  const whole = nanos / 1000n;
  return Number(whole * 1000n < nanos ? whole + 1n : whole);
}

function parseDate(text: string, zone: Zone): bigint {
  const [, year, nanos = ''] = DATE.exec(text) ?? [];
  if (!year) throw invalid(`invalid timestamp string ${quote(text)}: write it like '2024-03-31T01:00:00Z'`);
  if (year < '1685' || year > '2254') return year < '1685' ? EARLIEST : LATEST;
  return BigInt(parseTime(text, zone, 0, 'timestamp')) * 1000n + BigInt(nanos.padEnd(3, '0'));
}

/** Works out a time or a duration in nanoseconds. */
export function nanosOf(expression: Expression, zone: Zone, now: number): bigint {
  if (expression.kind === 'integer') return expression.value;
  if (expression.kind === 'float') return BigInt(Math.trunc(expression.value));
  if (expression.kind === 'duration' && !expression.months) return expression.nanos;
  if (expression.kind === 'string') return parseDate(expression.value, zone);
  if (expression.kind === 'call' && expression.name === 'now' && !expression.args.length) return BigInt(now) * 1000n;
  if (expression.kind === 'binary') {
    const { operator, right } = expression;
    const left = nanosOf(expression.left, zone, now);
    const sign = operator === '+' ? 1 : operator === '-' ? -1 : undefined;
    if (sign && right.kind === 'duration' && right.months) {
      return BigInt(shiftBy(microsFrom(clamp(left)), right, sign, zone)) * 1000n;
    }
    if (sign) return left + BigInt(sign) * nanosOf(right, zone, now);
    const factor = right.kind === 'float' ? right.value : Number(nanosOf(right, zone, now));
    const scaled = operator === '*' ? Number(left) * factor : operator === '/' ? Number(left) / factor : NaN;
    if (Number.isFinite(scaled)) return BigInt(Math.trunc(scaled));
  }
  const found = expression.kind === 'ref' ? `the name ${quote(expression.name)}` : `this ${expression.kind} value`;
  throw invalid(`invalid operation: time and ${found} are not compatible; use now() - 1h or '2024-03-31T01:00:00Z'`);
}

function timeComparison(comparison: Binary, zone: Zone, now: number): Condition {
  const mirrored = !isTime(comparison.left);
  const operator = mirrored ? (MIRRORED[comparison.operator] ?? comparison.operator) : comparison.operator;
  if (operator.startsWith('!') || operator.endsWith('~'))
    throw invalid(`invalid time comparison operator: ${operator}`);
  const bound = clamp(nanosOf(mirrored ? comparison.left : comparison.right, zone, now));
  const end = operator.startsWith('>') ? Infinity : microsFrom(operator === '<' ? bound : bound + 1n);
  if (operator.startsWith('<') || bound === EARLIEST) {
    return { range: { start: -Infinity, end }, nanosEarlier: 0, terms: [] };
  }
  const first = operator === '>' ? bound + 1n : bound;
  const start = microsFrom(first);
  return { range: { start, end }, nanosEarlier: Number(BigInt(start) * 1000n - first), terms: [] };
}

/** The condition as one expression, with its range. */
function spelledOut({ range, terms }: Condition): Expression {
  const bound = (operator: '>=' | '<', value: number): Expression[] =>
    Number.isFinite(value) ? [{ kind: 'binary', operator, left: TIME, right: { kind: 'float', value } }] : [];
  const whole = [...bound('>=', range.start), ...bound('<', range.end), ...terms];
  return whole.length === 1 ? whole[0]! : { kind: 'and', terms: whole };
}

export function isBounded({ start, end }: Range): boolean {
  return Number.isFinite(start) || Number.isFinite(end);
}

/**
 * Dashboards hold `a OR b AND time > x` and mean the range for both, as InfluxDB takes it. Any other OR with a time
 * in it, which InfluxDB gets wrong, follows logic.
 */
function either(parts: readonly Condition[]): Condition {
  const timed = parts.filter(({ range }) => isBounded(range));
  if (timed.length === 1 && timed[0]!.terms.length > 0) {
    const terms = parts.map((part) => spelledOut({ ...part, range: ALL_TIME }));
    return { ...timed[0]!, terms: [{ kind: 'or', terms }] };
  }
  const earliest = parts.reduce((a, b) => (b.range.start < a.range.start ? b : a));
  const end = parts.reduce((latest, { range }) => Math.max(latest, range.end), -Infinity);
  return { ...earliest, range: { ...earliest.range, end }, terms: [{ kind: 'or', terms: parts.map(spelledOut) }] };
}

function all(parts: readonly Condition[]): Condition {
  let { range, nanosEarlier } = parts[0]!;
  const terms = [];
  for (const part of parts) {
    if (part.range.start > range.start) ({ nanosEarlier } = part);
    range = intersect(range, part.range);
    for (const term of part.terms) terms.push(term);
  }
  return { range, nanosEarlier, terms };
}

export function splitCondition(where: Expression | undefined, zone: Zone, now: number): Condition {
  if (!where) return { range: ALL_TIME, nanosEarlier: 0, terms: [] };
  if (where.kind === 'and' || where.kind === 'or') {
    const parts = where.terms.map((term) => splitCondition(term, zone, now));
    return where.kind === 'and' ? all(parts) : either(parts);
  }
  if (where.kind !== 'boolean' && (where.kind !== 'binary' || !isComparison(where))) {
    const found = 'name' in where ? quote(where.name) : `a ${where.kind} value`;
    throw invalid(`invalid condition expression: ${found} is not a comparison`);
  }
  if (where.kind === 'binary' && (isTime(where.left) || isTime(where.right))) return timeComparison(where, zone, now);
  for (const leaf of leavesOf(where)) {
    if (leaf.kind === 'call') throw invalid(`invalid function call in condition: ${leaf.name}()`);
    if (isTime(leaf)) throw invalid('time must stand alone on its side of a comparison');
  }
  return { range: ALL_TIME, nanosEarlier: 0, terms: [where] };
}
