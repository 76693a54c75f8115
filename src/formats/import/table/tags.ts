import { InputError, quote } from '../../../model/errors.ts';
import type { Job } from '../job.ts';
import { plainName } from '../time/time-column.ts';
import { cellAt } from './cells.ts';
import { MAX_DISTINCT_WORDS } from './column-survey.ts';
import type { Survey } from './survey.ts';
import { columnIndex, type Table } from './table.ts';

/** Text under such a heading says whose reading a row is, even if no two rows share a time. */
const SOURCE_NAME =
  /^(entity|sensor|device|station|host|hostname|symbol|ticker|series|meter|metric|statistic)( (id|name))?$/;
/** Numbers under such a heading may tell rows apart. */
const ID_NAME = /(^| )(id|no|nr|code|key|sensor|device|station|meter|node|site|store|channel)$/;
/** Rows that share a time are the rule of a file from this share or count on; below, they are accidents. */
const COMMON = { share: 0.05, count: 20 };
/** Columns tell rows apart plainly if they leave no more than this share of the clashes. */
const LEFT_OVER = 0.1;
const MAX_CANDIDATES = 32;

/** The sampled rows that would replace a different row, were these columns the tags. */
function clashes({ rowsByTime }: Survey, tags: readonly number[]): number {
  let count = 0;
  for (const rows of rowsByTime) {
    if (rows.length === 1) continue;
    const distinct = new Set(rows.map((cells) => cells.join('\n'))).size;
    count += distinct - new Set(rows.map((cells) => tags.map((index) => cellAt(cells, index)).join('\n'))).size;
  }
  return count;
}

/** Adds the candidate that parts the most rows, for as long as one does. */
function separators(
  survey: Survey,
  tags: readonly number[],
  candidates: readonly number[],
): { added: number[]; left: number } {
  const added: number[] = [];
  let left = clashes(survey, tags);
  while (left > 0) {
    const counts = candidates.map((index) => clashes(survey, [...tags, ...added, index]));
    const fewest = Math.min(...counts);
    if (fewest >= left) break;
    added.push(candidates[counts.indexOf(fewest)]!);
    left = fewest;
  }
  return { added, left };
}

/** The columns that name a row's series: those given, else those that plainly do. `columns` are the ones with values. */
export function chooseTags(
  table: Table,
  survey: Survey,
  job: Job,
  columns: readonly { index: number; isText: boolean }[],
): number[] {
  const { options, existing, notes } = job;
  const nameOf = (index: number): string => table.names[index]!;
  const wordsOf = (index: number): number => survey.columns[index]!.distinctWords.size;
  const tags = options.tags
    ? [...new Set(options.tags.map((name) => columnIndex(table, name, '--tags')))]
    : columns
        .filter(({ index, isText }) => {
          const name = nameOf(index);
          return (
            existing?.tags.has(name) || (isText && SOURCE_NAME.test(plainName(name)) && !existing?.fields.has(name))
          );
        })
        .map(({ index }) => index);

  const before = clashes(survey, tags);
  const candidates = columns
    .filter(({ index, isText }) => !tags.includes(index) && (isText || ID_NAME.test(plainName(nameOf(index)))))
    .map(({ index }) => index)
    .toSorted((a, b) => (wordsOf(a) || Infinity) - (wordsOf(b) || Infinity) || a - b);
  const { added, left } = separators(survey, tags, candidates.slice(0, MAX_CANDIDATES));
  if (added.length === 0) return tags;

  const sampled = survey.rowsByTime.reduce((sum, rows) => sum + rows.length, 0);
  const isInBlocks = added.every((index) => survey.columns[index]!.runs === wordsOf(index));
  const isCommon = before >= sampled * COMMON.share || before >= COMMON.count || isInBlocks;
  const finding = `Rows with the same time differ in ${added.map((index) => quote(nameOf(index))).join(' and ')}`;
  const flag = `--tags ${quote([...tags, ...added].map(nameOf).join())}`;
  if (options.tags || !isCommon || left > before * LEFT_OVER) {
    notes.push(`${finding}; ${flag} would keep them apart.`);
    return tags;
  }
  if (added.some((index) => wordsOf(index) >= MAX_DISTINCT_WORDS)) {
    const remedy = `Give ${flag} to make a series of each, or --tags "" to let the last row win`;
    throw new InputError('ambiguous_series', `${finding}, which has thousands of values. ${remedy}.`);
  }
  notes.push(`${finding}, so that is taken as a tag (--tags).`);
  return [...tags, ...added];
}
