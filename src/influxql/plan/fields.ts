import { LIMITS } from '../../model/limits.ts';
import { invalid } from '../context.ts';
import type { Call, Cast, Expression, Field, Ref, Regex, Wildcard } from '../syntax/ast.ts';
import type { TableColumn } from '../table.ts';
import { accepts, partingRefs } from './calls.ts';
import { isComparison } from './expression.ts';

function isWild(expression: Expression | undefined): expression is Wildcard | Regex {
  return expression?.kind === 'wildcard' || expression?.kind === 'regex';
}

function innermost(call: Call): Call {
  const [first] = call.args;
  return first?.kind === 'call' ? innermost(first) : call;
}

function withArgument(call: Call, ref: Ref): Call {
  const [first, ...rest] = call.args;
  return { ...call, args: [first?.kind === 'call' ? withArgument(first, ref) : ref, ...rest] };
}

function defaultName(expression: Expression): string {
  if (expression.kind !== 'binary') return 'name' in expression ? expression.name : '';
  return [defaultName(expression.left), defaultName(expression.right)].filter(Boolean).join('_');
}

function checkOperators(expression: Expression): void {
  if ('terms' in expression || (expression.kind === 'binary' && isComparison(expression))) {
    const operator = 'terms' in expression ? expression.kind.toUpperCase() : expression.operator;
    throw invalid(`invalid operator ${operator} in SELECT clause; operator is intended for WHERE clause`);
  }
  if (isWild(expression)) throw invalid('unable to use a wildcard or regular expression inside an expression');
  if (expression.kind === 'binary') [expression.left, expression.right].forEach(checkOperators);
  if (expression.kind === 'call') expression.args.forEach(checkOperators);
}

/** Replaces each `*` and regular expression by a field for every column of `available` that it stands for. */
export function expandFields(fields: readonly Field[], available: () => readonly TableColumn[]): Field[] {
  const expanded: Field[] = [];
  for (const field of fields) {
    const { expression, alias } = field;
    const call = expression.kind === 'call' ? innermost(expression) : undefined;
    const wild = call ? call.args[0] : expression;
    if (!isWild(wild)) {
      checkOperators(expression);
      expanded.push(field);
      continue;
    }
    if (call && wild.kind === 'wildcard' && wild.cast === 'tag') {
      throw invalid(`unable to use tag wildcard in ${call.name}()`);
    }
    for (const { name, type } of available()) {
      const cast: Cast = type === 'tag' ? 'tag' : 'field';
      const otherKind = cast === 'tag' ? 'field' : 'tag';
      if (wild.kind === 'regex' ? !wild.pattern.test(name) : wild.cast === otherKind) continue;
      const ref: Ref = { kind: 'ref', name, cast };
      if (expression.kind !== 'call') expanded.push({ expression: ref, alias: undefined });
      else if (accepts(call!.name, type)) {
        expanded.push({ expression: withArgument(expression, ref), alias: `${alias ?? expression.name}_${name}` });
      }
    }
    if (expanded.length > LIMITS.columns) break;
  }
  if (expanded.length > LIMITS.columns) throw invalid(`the statement is past the limit of ${LIMITS.columns} columns`);
  return expanded;
}

/** The tags that `top` and `bottom` part by follow them as columns. */
export function partingFields({ expression }: Field): Field[] {
  return expression.kind === 'call'
    ? partingRefs(expression).map((ref) => ({ expression: ref, alias: undefined }))
    : [];
}

/** Aliases stay as they are; other names that repeat get `_1`, `_2` and so on. */
export function columnNames(fields: readonly Field[]): string[] {
  const uses = new Map<string, number>();
  for (const { alias } of fields) if (alias) uses.set(alias, 1);
  return fields.map(({ expression, alias }) => {
    if (alias) return alias;
    const plain = defaultName(expression);
    let name = plain;
    for (let count = uses.get(plain) ?? 0; uses.has(name); uses.set(plain, ++count)) name = `${plain}_${count}`;
    uses.set(name, 1);
    return name;
  });
}
