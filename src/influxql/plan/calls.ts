import { approximateMicros } from '../../time/duration.ts';
import { SECOND } from '../../time/units.ts';
import { invalid } from '../context.ts';
import type { Call, Expression, Ref } from '../syntax/ast.ts';
import { isNumeric, type ValueType } from '../table.ts';
import { checkArity } from './expression.ts';
import type { Interval } from './grouping.ts';

interface Signature {
  /** Beyond numbers. */
  readonly takes?: 'booleans' | 'anything';
  /** The argument's type where it is left out. */
  readonly gives?: 'float' | 'integer';
  /** What follows the first argument. */
  readonly parameter?: 'unit' | 'count' | 'percent';
  /** Its result is one of the points, so it has a time and other fields. */
  readonly selects?: boolean;
}

/** These turn the points of a bucket into its rows. */
const REDUCTIONS = {
  count: { takes: 'anything', gives: 'integer' },
  distinct: { takes: 'anything' },
  mode: { takes: 'anything' },
  sum: {},
  spread: {},
  increase: {},
  mean: { gives: 'float' },
  median: { gives: 'float' },
  stddev: { gives: 'float' },
  time_weighted_mean: { gives: 'float' },
  integral: { gives: 'float', parameter: 'unit' },
  first: { takes: 'anything', selects: true },
  last: { takes: 'anything', selects: true },
  min: { takes: 'booleans', selects: true },
  max: { takes: 'booleans', selects: true },
  percentile: { parameter: 'percent', selects: true },
  top: { parameter: 'count', selects: true },
  bottom: { parameter: 'count', selects: true },
  sample: { takes: 'anything', parameter: 'count', selects: true },
} as const satisfies Record<string, Signature>;

/** These work along a series of points, or of a reduction's rows. */
const TRANSFORMS = {
  derivative: { gives: 'float', parameter: 'unit' },
  non_negative_derivative: { gives: 'float', parameter: 'unit' },
  difference: {},
  non_negative_difference: {},
  cumulative_sum: {},
  moving_average: { gives: 'float', parameter: 'count' },
  elapsed: { takes: 'anything', gives: 'integer', parameter: 'unit' },
} as const satisfies Record<string, Signature>;

const SIGNATURES = new Map<string, Signature>(Object.entries({ ...REDUCTIONS, ...TRANSFORMS }));
const UNSUPPORTED = /^(holt_winters|kaufmans_|chande_|relative_strength_index)|exponential_/;

export interface Transform {
  readonly name: keyof typeof TRANSFORMS;
  /** A unit in microseconds, or a number of rows. */
  readonly parameter: number;
  /** Where buckets and unit are both of calendar months, the average bucket: every bucket counts as that long. */
  readonly evenBucket: number | undefined;
}

/** One call of the SELECT clause: a reduction of an input, then transforms. */
export interface Computation {
  /** `points` leaves the input as it is. */
  readonly reduction: keyof typeof REDUCTIONS | 'count distinct' | 'points';
  readonly input: number;
  readonly parameter: number;
  /** The inputs within whose values `top` and `bottom` take one point each. */
  readonly partedBy: readonly number[];
  /** Innermost first. */
  readonly transforms: readonly Transform[];
  /** Of the reduction's rows, which is what a fill sees. */
  readonly reducedType: ValueType;
  readonly type: ValueType;
}

export interface CallScope {
  readonly interval: Interval | undefined;
  /** A subquery takes the outer statement's interval if it has none. */
  readonly isInherited: boolean;
  input(ref: Ref): { readonly index: number; readonly type: ValueType };
}

export function isSelector({ reduction, transforms }: Computation): boolean {
  return transforms.length === 0 && SIGNATURES.get(reduction)?.selects === true;
}

export function accepts(name: string, type: ValueType): boolean {
  const takes = SIGNATURES.get(name)?.takes;
  return isNumeric(type) || (type === 'boolean' && takes !== undefined) || (type === 'string' && takes === 'anything');
}

/** The tags in `top(field, tag, …, n)`. */
export function partingRefs({ name, args }: Call): Ref[] {
  if (name !== 'top' && name !== 'bottom') return [];
  return args.slice(1, -1).map((argument) => {
    if (argument.kind !== 'ref') throw invalid(`only fields or tags are allowed in ${name}()`);
    return argument;
  });
}

function unitOf({ name }: Call, unit: Expression | undefined, { interval }: CallScope): number {
  if (!unit) return name === 'elapsed' ? 0.001 : name === 'integral' ? SECOND : (interval?.micros ?? SECOND);
  if (unit.kind !== 'duration') throw invalid(`second argument to ${name} must be a duration, such as 1s`);
  const micros = Number(unit.nanos) / 1000 + approximateMicros({ count: unit.months, unit: 'mo' });
  if (micros <= 0) throw invalid(`duration argument must be positive in ${name}()`);
  return micros;
}

function parameterOf(call: Call, { parameter }: Signature, scope: CallScope): number {
  const { name, args } = call;
  if (parameter === undefined || parameter === 'unit') {
    checkArity(call, 1, parameter ? 2 : 1);
    return parameter ? unitOf(call, args[1], scope) : 0;
  }
  checkArity(call, 2, name === 'top' || name === 'bottom' ? Infinity : 2);
  const last = args.at(-1)!;
  if (parameter === 'percent') {
    if (last.kind !== 'integer' && last.kind !== 'float') throw invalid('expected float argument in percentile()');
    return Number(last.value);
  }
  const least = name === 'moving_average' ? 2 : 1;
  if (last.kind !== 'integer') throw invalid(`expected integer as last argument in ${name}()`);
  if (last.value < least) throw invalid(`the count (${last.value}) in ${name}() must be at least ${least}`);
  return Number(last.value);
}

/** A call on a name that is no field is no error, as in InfluxDB: it has no rows. */
function resultType(name: string, argument: ValueType): ValueType {
  const { gives } = SIGNATURES.get(name)!;
  if (!argument) return gives;
  if (argument === 'tag') return gives ?? (accepts(name, 'string') ? 'string' : undefined);
  if (!accepts(name, argument)) throw invalid(`unsupported ${name} iterator type: ${argument}; it needs numbers`);
  return gives ?? argument;
}

function reductionOf(reduction: Computation['reduction'], argument: Expression, name: string, scope: CallScope) {
  if (argument.kind !== 'ref') {
    throw invalid(`expected field argument in ${name}(); work an expression out in a subquery first`);
  }
  const { index, type } = scope.input(argument);
  const reducedType = reduction === 'points' ? type : resultType(name, type);
  return { reduction, input: index, parameter: 0, partedBy: [], transforms: [], reducedType, type: reducedType };
}

export function computationOf(call: Call, scope: CallScope): Computation {
  const { name } = call;
  const signature = SIGNATURES.get(name);
  if (!signature) {
    throw invalid(UNSUPPORTED.test(name) ? `${name}() is not supported` : `undefined function ${name.slice(0, 100)}()`);
  }
  const parameter = parameterOf(call, signature, scope);
  const argument = call.args[0]!;
  if (name === 'count' && argument.kind === 'call' && argument.name === 'distinct') {
    checkArity(argument, 1);
    return reductionOf('count distinct', argument.args[0]!, name, scope);
  }
  if (name in REDUCTIONS) {
    const partedBy = partingRefs(call).map((ref) => scope.input(ref).index);
    return { ...reductionOf(name as keyof typeof REDUCTIONS, argument, name, scope), parameter, partedBy };
  }
  if (argument.kind === 'call' && !scope.interval) throw invalid(`${name} aggregate requires a GROUP BY interval`);
  if (argument.kind !== 'call' && scope.interval && !scope.isInherited) {
    throw invalid(`aggregate function required inside the call to ${name}`);
  }
  const inner =
    argument.kind === 'call' ? computationOf(argument, scope) : reductionOf('points', argument, name, scope);
  const unit = call.args[1] ?? (name === 'elapsed' ? undefined : scope.interval?.length);
  const countsMonths =
    unit?.kind === 'duration' && unit.months && scope.interval?.length.months && argument.kind === 'call';
  const transform = {
    name: name as Transform['name'],
    parameter,
    evenBucket: countsMonths ? scope.interval!.micros : undefined,
  };
  return { ...inner, transforms: [...inner.transforms, transform], type: resultType(name, inner.type) };
}
