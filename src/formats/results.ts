import type { FieldValue } from '../model/batch.ts';
import type { Range } from '../model/range.ts';
import { type Answer, cellValue, type Chunk, type Group } from '../query/model.ts';
import type { Stretch } from '../query/plan.ts';
import { formatTime } from '../time/format-time.ts';
import type { Zone } from '../time/zone.ts';
import { csvCell } from './csv-cell.ts';
import { numberText } from './results-number.ts';

/** An answer up to this long goes out as one piece, with its length and, if it fails, a proper status. */
const WHOLE_ANSWER_CHARS = 1024 * 1024;
const PIECE_CHARS = 64 * 1024;
const UTC_NAMES = /^(Etc\/)?(UTC|UCT|GMT|Universal|Zulu)$/i;

/** Reads the start of a stream of text, and gives one string if that is all of it. */
export async function wholeIfSmall(stream: AsyncGenerator<string>): Promise<string | AsyncIterable<string>> {
  let start = '';
  while (start.length < WHOLE_ANSWER_CHARS) {
    const { done, value } = await stream.next();
    if (done) return start;
    start += value;
  }
  return (async function* () {
    yield start;
    yield* stream;
  })();
}

/** Writes an answer row by row, in pieces of bounded length however long the texts in it are. */
export async function* writeRows(
  answer: Answer,
  timeText: (time: number) => string,
  rowText: (chunk: Chunk, row: number, time: string) => string,
): AsyncGenerator<string> {
  // The groups of a slice share their times, so these are formatted once.
  let known: { times: Float64Array; texts: string[] } | undefined;
  let text = '';
  for await (const chunks of answer.chunks) {
    for (const chunk of chunks) {
      const { times } = chunk;
      if (known?.times !== times) known = { times, texts: [] };
      for (let row = 0; row < times.length; row++) {
        text += rowText(chunk, row, (known.texts[row] ??= timeText(times[row]!)));
        if (text.length < PIECE_CHARS) continue;
        yield text;
        text = '';
      }
    }
  }
  if (text) yield text;
}

function jsonCell(value: FieldValue | undefined): string {
  if (typeof value === 'number') return Number.isFinite(value) ? numberText(value) : 'null';
  return JSON.stringify(value) ?? 'null';
}

/** A row's cells, each after a comma. */
function cellsText(
  { columns }: Answer,
  chunk: Chunk,
  row: number,
  format: (value: FieldValue | undefined) => string,
): string {
  let text = '';
  for (let n = 0; n < columns.length; n++) text += `,${format(cellValue(chunk.columns[n]!, row, columns[n]!.type))}`;
  return text;
}

export function rangeJson(range: Range | undefined, zone: Zone): { start: string | null; end: string | null } {
  return range
    ? { start: formatTime(range.start, zone), end: formatTime(range.end, zone) }
    : { start: null, end: null };
}

export function stretchesJson(stretches: readonly Stretch[], zone: Zone): object[] {
  return stretches.map((stretch) => ({ level: stretch.level, ...rangeJson(stretch, zone) }));
}

/** `more` holds further keys for the reply. A tag that a group lacks is shown, as `''`, only if it is among `named`. */
export async function* jsonResults(
  answer: Answer,
  zone: Zone,
  { more = {}, named = [] }: { more?: object; named?: readonly string[] | undefined } = {},
): AsyncGenerator<string> {
  const columns = JSON.stringify(['time', ...answer.columns.map(({ name }) => name)]);
  const tagsText = ({ tags }: Group): string =>
    Object.values(tags).includes('')
      ? JSON.stringify(Object.fromEntries(Object.entries(tags).filter(([key, tag]) => tag || named.includes(key))))
      : JSON.stringify(tags);
  let current: Group | undefined;
  yield '{"series":[';
  yield* writeRows(
    answer,
    (time) => `["${formatTime(time, zone)}"`,
    (chunk, row, time) => {
      let start = ',';
      if (chunk.group !== current) {
        start = `${current ? ']},' : ''}{"tags":${tagsText(chunk.group)},"columns":${columns},"values":[`;
        current = chunk.group;
      }
      return `${start}${time}${cellsText(answer, chunk, row, jsonCell)}]`;
    },
  );
  const { range, partial, caveats } = answer;
  const rest = {
    ...rangeJson(range, zone),
    partial: partial.map((start) => formatTime(start, zone)),
    exact: caveats.exact,
    notes: caveats.notes(zone),
    ...more,
  };
  yield `${current ? ']}' : ''}],${JSON.stringify(rest).slice(1)}`;
}

/** The time, then the groups' tags, then the columns. */
export async function* csvResults(answer: Answer, zone: Zone): AsyncGenerator<string> {
  const keys = Object.keys(answer.groups[0]?.tags ?? {});
  yield `${['time', ...keys, ...answer.columns.map(({ name }) => name)].map(csvCell).join()}\n`;
  let current: { group: Group; tags: string } | undefined;
  yield* writeRows(
    answer,
    (time) => formatTime(time, zone),
    (chunk, row, time) => {
      const { group } = chunk;
      if (current?.group !== group) {
        current = { group, tags: keys.map((key) => `,${csvCell(group.tags[key] || undefined)}`).join('') };
      }
      return `${time}${current.tags}${cellsText(answer, chunk, row, csvCell)}\n`;
    },
  );
}

/** The minute, then seconds only if there are any, and an offset only outside UTC. */
function timeKey(time: number, zone: Zone): string {
  const text = formatTime(time, zone).replace(/:00(?=Z|[+-]\d\d:\d\d$)/, '');
  return text.replace('Z', zone.fixedOffset === 0 || UTC_NAMES.test(zone.name) ? '' : '+00:00');
}

/** One series' points as an object: a key for each time, holding the fields that the point has. */
export async function* pointsByTime(answer: Answer, zone: Zone): AsyncGenerator<string> {
  const keys = answer.columns.map(({ name }) => `${JSON.stringify(name)}:`);
  let separator = '';
  yield '{';
  yield* writeRows(
    answer,
    (time) => timeKey(time, zone),
    (chunk, row, time) => {
      let fields = '';
      for (let n = 0; n < keys.length; n++) {
        const value = cellValue(chunk.columns[n]!, row, answer.columns[n]!.type);
        if (value !== undefined) fields += `${fields && ','}${keys[n]!}${jsonCell(value)}`;
      }
      const text = `${separator}"${time}":{${fields}}`;
      separator = ',';
      return text;
    },
  );
  yield '}';
}
