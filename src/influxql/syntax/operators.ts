import type { Binary, Expression } from './ast.ts';
import { parseError } from './tokens.ts';

// prettier-ignore
const PRECEDENCE = new Map(
  [['OR'], ['AND'], ['=', '!=', '<', '<=', '>', '>=', '=~', '!~'], ['+', '-', '|', '^'], ['*', '/', '%', '&']]
    .flatMap((operators, level) => operators.map((operator) => [operator, level] as const)),
);

/** Joins `a op b op c …` into a tree by the operators' precedence. */
export function combine(operands: readonly Expression[], images: readonly string[]): Expression {
  const operators = images.map((image) => (image === '<>' ? '!=' : image.length > 1 ? image.toUpperCase() : image));
  let next = 0;
  const climb = (lowest: number): Expression => {
    let left = operands[next]!;
    while (next < operators.length) {
      const operator = operators[next]!;
      const level = PRECEDENCE.get(operator)!;
      if (level < lowest) break;
      if (operator === 'AND' || operator === 'OR') {
        const terms = [left];
        while (operators[next] === operator) {
          next++;
          terms.push(climb(level + 1));
        }
        left = { kind: operator === 'AND' ? 'and' : 'or', terms };
        continue;
      }
      next++;
      const right = climb(level + 1);
      if (operator.endsWith('~') && right.kind !== 'regex') {
        throw parseError(`expected regex after ${operator}, such as /^web/`);
      }
      left = { kind: 'binary', operator: operator as Binary['operator'], left, right };
    }
    return left;
  };
  return climb(0);
}

export function negate(operand: Expression): Expression {
  if (operand.kind === 'float') return { kind: 'float', value: -operand.value };
  if (operand.kind === 'integer') return { kind: 'integer', value: -operand.value };
  if (operand.kind === 'duration') return { kind: 'duration', nanos: -operand.nanos, months: -operand.months };
  return { kind: 'binary', operator: '*', left: { kind: 'integer', value: -1n }, right: operand };
}
