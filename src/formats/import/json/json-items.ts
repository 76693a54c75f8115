import { InputError, messageOf, quote } from '../../../model/errors.ts';
import { isObject } from '../../../model/json.ts';
import { LIMITS } from '../../../model/limits.ts';
import type { BadRows, Job } from '../job.ts';
import type { Inferred } from '../report.ts';
import { type Source, tooLong } from '../source.ts';
import { linePlace } from '../table/table.ts';
import { type Json, JsonStream, parseExactly } from './json-parser.ts';
import { hasOwnTime, holdsRows, isKeyedByTime, isScalar } from './json-records.ts';

export interface Item {
  readonly value: Json;
  /** The line, or the item's number. */
  readonly line: number;
  /** Its key, where the items are the members of an object. */
  readonly key?: string;
}

/** The values of a JSON file that stand for rows. */
export interface JsonItems {
  readonly inferred: Inferred;
  readonly placeOf: (line: number) => string;
  read(badRows: BadRows): AsyncIterable<Item[]>;
}

async function* lineItems(source: Source, badRows: BadRows): AsyncGenerator<Item[]> {
  let line = 0;
  const parse = (text: string): Item[] => {
    line++;
    if (text.trim() === '') return [];
    try {
      return [{ value: parseExactly(text), line }];
    } catch (error) {
      badRows.add(linePlace(line), `${quote(text)} is not valid JSON (${messageOf(error)}).`);
      return [];
    }
  };
  let rest = '';
  for await (const text of source.text()) {
    const lines = (rest + text).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop()!;
    yield lines.flatMap(parse);
    if (rest.length > LIMITS.lineBytes) throw tooLong(linePlace(line + 1));
  }
  yield parse(rest);
}

async function* documentItems(source: Source, path: string): AsyncGenerator<Item[]> {
  const items: Item[] = [];
  const at = { item: 0, line: 1, byte: 0, itemByte: 0 };
  const stream = new JsonStream({ paths: [path], keepStack: false }, ({ value, key }) => {
    at.itemByte = stream.offset;
    items.push({
      value: value as Json,
      line: ++at.item,
      ...(typeof key === 'string' && path.endsWith('*') && { key }),
    });
  });
  const linesIn = (bytes: Buffer): number => bytes.toString('latin1').split('\n').length - 1;
  const feed = (bytes: Buffer | undefined): Item[] => {
    try {
      if (bytes) stream.write(bytes);
      else stream.end();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const line = at.line + (bytes ? linesIn(bytes.subarray(0, Math.max(0, stream.offset - at.byte))) : 0);
      const cause = bytes ? `is not valid near line ${line}: ${messageOf(error)}` : 'is cut short';
      throw new InputError('bad_json', `The JSON ${cause}. Save it again as strict JSON.`);
    }
    at.line += bytes ? linesIn(bytes) : 0;
    at.byte += bytes?.length ?? 0;
    if (at.byte - at.itemByte > LIMITS.bodyBytes) {
      const cause = `One item of the JSON is past the limit of ${LIMITS.bodyBytes} bytes`;
      throw new InputError('item_too_large', `${cause}. Name the list of rows with --rows.`);
    }
    return items.splice(0);
  };
  for await (const text of source.text()) yield feed(Buffer.from(text));
  yield feed(undefined);
}

/** As much of the first value as the text holds. */
function startOfDocument(text: string): Json | undefined {
  let root: Json | undefined;
  const stream = new JsonStream(
    {},
    ({ value, parent, stack }) => (root ??= (stack[1]?.value ?? parent ?? value) as Json),
  );
  try {
    stream.write(text);
  } catch {
    // The full pass reports it, with its line.
  }
  return root;
}

interface Place {
  readonly path: string;
  readonly rows: number;
}

/** Every place below `path` that could hold rows. */
function placesIn(value: Json | undefined, path: string, now: number): Place[] {
  if (Array.isArray(value)) {
    // The World Bank sends the details of a page, then its rows.
    if (value.length === 2 && isObject(value[0]) && holdsRows(value[1]!)) return placesIn(value[1], `${path}.1`, now);
    const isNested = Array.isArray(value[0]) && isObject(value[0][0]);
    return value.every(isScalar) ? [] : [{ path: `${path}.*${isNested ? '.*' : ''}`, rows: value.length }];
  }
  if (!isObject(value) || isObject(value.fields)) return [];
  const members = Object.values(value);
  if (isKeyedByTime(value, now)) return [{ path: `${path}.*`, rows: members.length }];
  // Columns, and rows beside their headings, make sense only together.
  const isColumn = (member: Json): boolean =>
    isKeyedByTime(member, now) || (Array.isArray(member) && member.every(isScalar));
  const columns = members.filter((member) => isColumn(member) && Object.values(member!).every(isScalar));
  const size = columns.reduce<number>((most, column) => Math.max(most, Object.keys(column!).length), 0);
  // An object with a time is a row itself, unless that is only the time of the reply around the rows.
  const isRow = hasOwnTime(Object.entries(value));
  const below = Object.entries(value)
    .filter(([, member]) => !isRow || !Array.isArray(member) || holdsRows(member))
    .flatMap(([key, member]) => placesIn(member, `${path}.${/^[^.]+$/.test(key) ? key : '*'}`, now));
  const lists = members.filter((member) => Array.isArray(member) && Array.isArray(member[0]));
  if (lists.length > 0 && lists.length + columns.length > 1) return [{ path, rows: Infinity }];
  return size > 0 && (columns.length > 1 || below.length === 0) ? [{ path, rows: size }, ...below] : below;
}

function rowsPath({ source, options, notes, now }: Job): string {
  const root = startOfDocument(source.head);
  if (options.rows !== undefined) {
    const steps = options.rows
      .replace(/\[['"]?(.*?)['"]?\]/g, '.$1')
      .split('.')
      .filter((step) => step && step !== '$');
    const path = ['$', ...steps].join('.');
    const found = steps.reduce((value, step) => (value as Record<string, Json> | undefined)?.[step], root);
    return path.endsWith('*') ? path : (placesIn(found, path, now)[0]?.path ?? `${path}.*`);
  }
  const places = placesIn(root, '$', now).toSorted((a, b) => b.rows - a.rows);
  const [best, ...others] = places;
  if (!best) return Array.isArray(root) ? '$.*' : '$';
  const rivals = others.filter(({ path, rows }) => rows > 1 && best.path !== '$' && !path.startsWith(best.path));
  if (rivals.length > 0)
    notes.push(`Only ${best.path} was read; --rows picks another of ${quote(rivals.map(({ path }) => path))}.`);
  return best.path;
}

export function jsonItems(job: Job, format: 'json' | 'jsonl'): JsonItems {
  if (format === 'jsonl')
    return { inferred: { format }, placeOf: linePlace, read: (badRows) => lineItems(job.source, badRows) };
  const path = rowsPath(job);
  return {
    inferred: { format, rowsPath: path },
    placeOf: (item) => `Item ${item}`,
    read: () => documentItems(job.source, path),
  };
}
