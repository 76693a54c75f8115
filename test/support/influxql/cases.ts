import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { ask, writeLines } from './compare.ts';

const FOLDER = new URL('../../influxql/cases/', import.meta.url);

interface Result {
  error?: string;
  messages?: { text: string }[];
  series?: { name?: string; tags?: object; columns: string[]; values?: unknown[][] }[];
}

function cell(value: unknown) {
  return typeof value === 'number' ? String(Number(value.toPrecision(12))) : JSON.stringify(value);
}

/** A reply as the case files spell it: for each series its name, tags and columns, then a line a row. */
export function spell(text: string) {
  const reply = JSON.parse(text);
  const lines = ((reply.results ?? [reply]) as Result[]).flatMap(({ series = [], messages = [], error }) => [
    ...series.flatMap(({ name = '', tags = {}, columns, values = [] }) => [
      `${[name, ...Object.entries(tags).map((tag) => tag.join('='))].join()}: ${columns.join(' ')}`,
      ...values.map(
        (row) =>
          `  ${row
            .map(cell)
            .join(' ')
            .replace(/^"(\d{4}-[^"]+)"/, '$1')}`,
      ),
    ]),
    ...messages.map((message) => `warning: ${message.text}`),
    ...(error ? [`error: ${error}`] : []),
  ]);
  return lines.join('\n') || 'nothing';
}

/**
 * Declares a test for each statement in the files of a folder. A file is blocks between empty lines: `load` and line
 * protocol in seconds, or a statement and its answer. Lines that start with `#` are comments. Each file starts with an
 * empty database `db`.
 */
export function describeCases(folder: 'shared' | 'own', url: () => string) {
  for (const file of readdirSync(new URL(folder, FOLDER))) {
    describe(`${folder}/${file}`, () => {
      before(() => ask(url(), '', 'DROP DATABASE db; CREATE DATABASE db'));
      const text = readFileSync(new URL(`${folder}/${file}`, FOLDER), 'utf8');
      let lines: string[] = [];
      for (const block of text
        .replace(/^#.*\n/gm, '')
        .trim()
        .split(/\n\n+/)) {
        const [statement, ...rest] = block.split('\n');
        if (statement === 'load') {
          lines.push(...rest);
          continue;
        }
        const unwritten = lines;
        lines = [];
        it(statement!, async () => {
          await writeLines(url(), 'db=db&precision=s', unwritten.join('\n'));
          assert.equal(spell((await ask(url(), 'db', statement!)).text), rest.join('\n'));
        });
      }
    });
  }
}
