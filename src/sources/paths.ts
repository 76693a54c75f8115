import type { JSONPathQuery, JSONValue } from 'json-p3';
import { messageOf, quote } from '../model/errors.ts';
import { loadJsonPath } from './libraries.ts';

/** One part of a reply or a message, which becomes one point. */
export interface Row {
  readonly value: JSONValue;
  /** Its name or index in what holds it. */
  readonly key?: string | number;
  readonly root: JSONValue;
}

export type Getter = (row: Row) => JSONValue;

export function isPath(spec: unknown): spec is string {
  return typeof spec === 'string' && spec.startsWith('$');
}

function compile(path: string): JSONPathQuery {
  try {
    return loadJsonPath().compile(path);
  } catch (error) {
    throw new Error(`${quote(path)} is not a JSONPath: ${messageOf(error)}`, { cause: error });
  }
}

/** `$…` starts at the row, `$$…` at the whole document, and `$key` is the row's key. Anything else is itself. */
export function compileValue(spec: string | number | boolean): Getter {
  if (!isPath(spec)) return () => spec;
  if (spec === '$key') return (row) => row.key;
  const start = spec.startsWith('$$') ? 'root' : 'value';
  const query = compile(start === 'root' ? spec.slice(1) : spec);
  return (row) => query.match(row[start])?.value;
}

export function compileRows(path: string | undefined): (root: JSONValue) => Row[] {
  if (path === undefined) return (root) => [{ value: root, root }];
  const query = compile(path);
  return (root) => Array.from(query.lazyQuery(root), ({ value, location }) => ({ value, key: location.at(-1), root }));
}
