import assert from 'node:assert/strict';
import { Dataset, DAY, fieldNames, HOUR, MINUTE } from '../dataset.ts';
import { answerTo } from '../expected.ts';
import { bytesIn, MIB, timed } from '../measure.ts';
import type { Run, Suite } from '../run.ts';
import { check, checkStored, load } from '../trials.ts';

const DAYS = 30;

async function timeLifeCycle(run: Run): Promise<void> {
  const shape = { series: run.scaled(25), rows: (DAYS * DAY) / MINUTE, fields: fieldNames(4), stepMs: MINUTE };
  const data = new Dataset(shape, run.settings.seed);
  const archive = run.folder();
  const varve = await run.varve({ config: { archive: { dir: archive } } });
  await load(varve, data);

  async function time<T>(name: string, work: () => Promise<T>): Promise<T> {
    const { ms, result } = await timed(work);
    run.record(varve, name, 'ns a value', (ms * 1e6) / data.values);
    return result;
  }
  const size = (name: string, bytes: number): void => run.record(varve, name, 'bytes a value', bytes / data.values);
  async function expire(raw: string): Promise<any> {
    await varve.send('PUT', '/api/v1/policies/all', { keep: { raw }, archive: true });
    return varve.json('POST', '/api/v1/expire', { grace: '0s' });
  }

  const backup = await time('backup', () => varve.send('GET', '/api/v1/backup'));
  size('backup file', backup.length);
  await run.step('restoring a backup', async () => {
    const copy = await run.varve();
    await time('restoring the backup', () => copy.send('POST', '/api/v1/backup', backup, 'application/octet-stream'));
    await checkStored(copy, data);
  });
  await time('varve verify', () => varve.command('verify'));

  assert.equal((await time('archive', () => expire('100y'))).archivedFiles, DAYS);
  size('archive files', bytesIn(archive));
  const before = bytesIn(varve.folder);
  assert.equal((await time('expiry of archived days', () => expire('1d'))).expired.values, data.values);
  const after = bytesIn(varve.folder);
  size('disk before expiry', before);
  size('disk after expiry', after);
  run.record(varve, 'disk given back', '%', 100 * (1 - after / before));
  const hours = { aggregate: 'sum', everyMs: HOUR } as const;
  await check(varve.ask(data, hours), answerTo(data, hours));

  await time('restoring from the archive', () =>
    varve.send('POST', '/api/v1/restore', { start: data.start, end: data.end }),
  );
  await checkStored(varve, data);
  run.record(varve, 'peak memory in all of that', 'MiB', varve.peakMib());
}

async function timeCrash(run: Run): Promise<void> {
  // Just short of what starts a fold, so all of it is replayed from the log.
  const shape = { series: run.scaled(8000), rows: 120, fields: fieldNames(10), stepMs: MINUTE };
  const [varve, data] = [await run.varve(), new Dataset(shape, run.settings.seed)];
  await varve.stop();
  run.record(varve, 'start-up, empty', 'ms', (await timed(() => varve.start())).ms);
  await varve.write(data.bodies());
  const { engine } = await varve.json('GET', '/api/v1/status');
  await varve.stop('SIGKILL');
  const { ms } = await timed(() => varve.start().then(() => varve.send('GET', '/api/v1/series?limit=1')));
  run.record(varve, 'head at kill -9', 'MiB', engine.headBytes / MIB);
  run.record(varve, 'start-up after kill -9, to the first answer', 'ms', ms);
  await checkStored(varve, data);
}

export const upkeep: Suite = {
  about: 'a month of minute points through backup, archive, expiry and restore; then a crash',
  async perform(run) {
    await run.step('life cycle', () => timeLifeCycle(run));
    await run.step('crash', () => timeCrash(run));
  },
};
