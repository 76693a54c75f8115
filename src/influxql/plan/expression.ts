import { invalid } from '../context.ts';
import type { Arithmetic, Binary, Call, Comparison, Expression, Ref } from '../syntax/ast.ts';
import { isNull, isNumeric, type Value, type Values, type ValueType } from '../table.ts';

/** An expression that is ready to be worked out for any row. */
export interface Formula {
  readonly type: ValueType;
  readonly at: (columns: readonly Values[], row: number) => Value;
  /** Set where the formula is just that column. */
  readonly column?: number;
}

/** Gives the formula for a name, or for a call that is not plain mathematics. */
export type Binder = (leaf: Ref | Call) => Formula;

export function columnFormula(column: number, type: ValueType): Formula {
  return { type, column, at: (columns, row) => columns[column]![row]! };
}

export function constant(value: Value, type: ValueType): Formula {
  return { type, at: () => value };
}

const bitwise = (operate: (a: bigint, b: bigint) => bigint) => (a: number, b: number) =>
  Number.isInteger(a) && Number.isInteger(b) ? Number(operate(BigInt(a), BigInt(b))) : NaN;

const ARITHMETIC: Record<Arithmetic, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => (b === 0 && !Number.isNaN(a) ? 0 : a / b),
  '%': (a, b) => a % b,
  '&': bitwise((a, b) => a & b),
  '|': bitwise((a, b) => a | b),
  '^': bitwise((a, b) => a ^ b),
};

const COMPARISONS: Record<Exclude<Comparison, '=~' | '!~'>, (a: Value, b: Value) => boolean> = {
  '=': (a, b) => a === b && a !== undefined,
  '!=': (a, b) => a !== b && !isNull(a) && !isNull(b),
  '<': (a, b) => a! < b!,
  '<=': (a, b) => a! <= b!,
  '>': (a, b) => a! > b!,
  '>=': (a, b) => a! >= b!,
};

const ONE_ARGUMENT = ['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'exp', 'log2', 'log10', 'sqrt'] as const;
const KEEP_INTEGERS = new Set(['abs', 'floor', 'ceil', 'round']);
const MATHEMATICS = new Map<string, (a: number, b: number) => number>([
  ...[...ONE_ARGUMENT, ...(['abs', 'floor', 'ceil', 'atan2'] as const)].map((name) => [name, Math[name]] as const),
  ['ln', Math.log],
  ['round', (a) => Math.sign(a) * Math.round(Math.abs(a))],
  ['log', (a, base) => Math.log(a) / Math.log(base)],
  ['pow', (a, b) => (Number.isNaN(a) ? NaN : a ** b)],
]);

export function isMathematics(call: Call): boolean {
  return MATHEMATICS.has(call.name);
}

export function isComparison(binary: Binary): boolean {
  return !(binary.operator in ARITHMETIC);
}

/** The names and the other calls that an expression is worked out from. */
export function leavesOf(expression: Expression): (Ref | Call)[] {
  if (expression.kind === 'binary') return [...leavesOf(expression.left), ...leavesOf(expression.right)];
  if ('terms' in expression) return expression.terms.flatMap(leavesOf);
  if (expression.kind === 'call' && isMathematics(expression)) return expression.args.flatMap(leavesOf);
  return expression.kind === 'call' || expression.kind === 'ref' ? [expression] : [];
}

export function checkArity({ name, args }: Call, least: number, most = least): void {
  if (args.length >= least && args.length <= most) return;
  const upTo = most === Infinity ? '' : ` but no more than ${most}`;
  const expected = least === most ? least : `at least ${least}${upTo}`;
  throw invalid(`invalid number of arguments for ${name}, expected ${expected}, got ${args.length}`);
}

function mathematics(call: Call, bind: Binder): Formula {
  const operate = MATHEMATICS.get(call.name)!;
  checkArity(call, operate.length);
  const [first, second] = call.args.map((argument) => {
    const formula = compile(argument, bind);
    if (formula.type && !isNumeric(formula.type)) {
      throw invalid(`invalid argument type in ${call.name}(): ${formula.type}`);
    }
    return formula.type ? formula : constant(NaN, undefined);
  });
  const [a, b] = [first!.at, second?.at];
  return {
    type: KEEP_INTEGERS.has(call.name) && first!.type === 'integer' ? 'integer' : 'float',
    at: (columns, row) => operate(a(columns, row) as number, b?.(columns, row) as number),
  };
}

/** Adding zero turns -0, which integers do not have, into 0. */
const ON_INTEGERS: Partial<typeof ARITHMETIC> = {
  '*': (a, b) => a * b + 0,
  '/': (a, b) => Math.trunc(ARITHMETIC['/'](a, b)),
  '%': (a, b) => (a % (b === 0 ? 1 : b)) + 0,
};

/** As in InfluxDB, a quotient of integers is a float in the SELECT clause, but whole in a condition. */
function arithmetic(operator: Arithmetic, left: Formula, right: Formula, inCondition: boolean): Formula {
  if (!left.type || !right.type) return constant(NaN, left.type ?? right.type);
  const shared = left.type === right.type ? left.type : undefined;
  const fits = '&|^'.includes(operator)
    ? shared === 'integer' || shared === 'boolean'
    : isNumeric(left.type) && isNumeric(right.type);
  if (!fits) throw invalid(`type error: incompatible types for ${operator}: ${left.type} and ${right.type}`);
  const type = operator === '/' && !inCondition ? 'float' : (shared ?? 'float');
  const operate = (type === 'integer' && ON_INTEGERS[operator]) || ARITHMETIC[operator];
  const [a, b] = [left.at, right.at];
  return { type, at: (columns, row) => operate(a(columns, row) as number, b(columns, row) as number) };
}

function family(type: ValueType): ValueType {
  return type === 'integer' ? 'float' : type === 'tag' ? 'string' : type;
}

/** As in InfluxDB, a null or a value of another type is neither equal nor unequal. */
function comparison({ operator, left: leftSide, right: rightSide }: Binary, bind: Binder): Formula {
  const left = compile(leftSide, bind, true);
  if (rightSide.kind === 'regex') {
    if (operator !== '=~' && operator !== '!~') throw invalid(`a regular expression needs =~ or !~, not ${operator}`);
    const { pattern } = rightSide;
    const at: Formula['at'] = (columns, row) => {
      const text = left.at(columns, row);
      return Number(typeof text === 'string' && pattern.test(text) === (operator === '=~'));
    };
    return { type: 'boolean', at };
  }
  const right = compile(rightSide, bind, true);
  if (!left.type || family(left.type) !== family(right.type)) return constant(0, 'boolean');
  const holds = COMPARISONS[operator as keyof typeof COMPARISONS];
  const [a, b] = [left.at, right.at];
  return { type: 'boolean', at: (columns, row) => Number(holds(a(columns, row), b(columns, row))) };
}

export function compile(expression: Expression, bind: Binder, inCondition = false): Formula {
  switch (expression.kind) {
    case 'ref':
      return bind(expression);
    case 'call':
      return isMathematics(expression) ? mathematics(expression, bind) : bind(expression);
    case 'binary': {
      if (isComparison(expression)) return comparison(expression, bind);
      const { operator, left, right } = expression;
      const [a, b] = [compile(left, bind, inCondition), compile(right, bind, inCondition)];
      const areLiterals = left.kind === 'integer' && right.kind === 'integer';
      return arithmetic(operator as Arithmetic, a, b, inCondition && !areLiterals);
    }
    case 'and':
    case 'or': {
      const terms = expression.terms.map((term) => compile(term, bind).at);
      const decisive = expression.kind === 'or';
      const at: Formula['at'] = (columns, row) => {
        for (const term of terms) if ((term(columns, row) === 1) === decisive) return Number(decisive);
        return Number(!decisive);
      };
      return { type: 'boolean', at };
    }
    case 'string':
      return constant(expression.value, 'string');
    case 'float':
    case 'integer':
    case 'boolean':
      return constant(Number(expression.value), expression.kind);
    default:
      throw invalid(`unable to use a ${expression.kind} in an expression`);
  }
}
