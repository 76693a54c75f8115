import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { Dataset, fieldNames, MINUTE, SECOND } from '../dataset.ts';
import { assertRows, bucketRows, sum } from '../expected.ts';
import { timed } from '../measure.ts';
import { formatNumber } from '../report.ts';
import type { Suite } from '../run.ts';
import { checkStored } from '../trials.ts';

/** The first field's value, in a line of each format. */
const EXPORTED_VALUE = { csv: /Z,([\d.]+)/, jsonl: /"f0":([\d.]+)/, line: / f0=([\d.]+)/ };

function* csvOf(data: Dataset): Generator<string> {
  yield `time,device,region,${data.shape.fields.join(',')}\n`;
  for (let row = 0; row < data.shape.rows; row++) {
    const time = new Date(data.timeOf(0, row)).toISOString().replace('.000', '');
    yield Array.from({ length: data.shape.series }, (_, series) => {
      const { device, region } = data.tagsOf(series);
      return `${time},${device},${region},${data.rowOf(series, row).slice(1).join(',')}\n`;
    }).join('');
  }
}

async function countAndSum(file: string, pattern: RegExp): Promise<number[]> {
  let [rows, total] = [0, 0];
  for await (const line of createInterface(createReadStream(file))) {
    const found = pattern.exec(line);
    if (found) [rows, total] = [rows + 1, total + Number(found[1])];
  }
  return [rows, total];
}

export const files: Suite = {
  about: '`varve import` and `varve export`, against a running service',
  async perform(run) {
    const data = new Dataset(
      { series: 100, rows: run.scaled(50_000), fields: fieldNames(3), stepMs: MINUTE },
      run.settings.seed,
    );
    const file = path.join(run.folder(), `${data.measurement}.csv`);
    await writeFile(file, csvOf(data));
    run.notes.push(`The CSV has ${formatNumber(data.points)} rows of an ISO time, two tags and three numbers.`);

    const varve = await run.varve();
    const { ms, result } = await timed(() => varve.command('import', file, '--tags', 'device,region', '--json'));
    assert.equal(JSON.parse(result).rows, data.points);
    run.record(varve, 'import CSV', 'rows a second', (data.points / ms) * SECOND, { is: 'at least', value: 300_000 });
    run.record(varve, "import: the service's peak memory", 'MiB', varve.peakMib(), { is: 'under', value: 300 });
    await checkStored(varve, data);

    const expected = bucketRows(data, () => data.points, sum);
    for (const [format, pattern] of Object.entries(EXPORTED_VALUE)) {
      await rm(file);
      const exported = await timed(() => varve.command('export', '--format', format, '-o', file));
      run.record(varve, `export --format ${format}`, 'rows a second', (data.points / exported.ms) * SECOND);
      assertRows([await countAndSum(file, pattern)], expected);
    }
    run.record(varve, "after the exports: the service's peak memory", 'MiB', varve.peakMib());
  },
};
