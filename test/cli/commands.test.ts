import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { removeFolder, scratchFolder, startTestService, type TestService } from '../support/service.ts';

const MAIN = path.resolve('dist/varve.js');
const CSV = 'time,"room, floor",v\n2024-01-15 10:00,a,1\n2024-01-15 10:00,b,2\n2024-01-15 11:00,a,3.5\n';
const TOKEN = 'a-token-for-the-tests';

describe('the command line', () => {
  let service: TestService;
  let folder: string;

  function varve(words: string[], { input = '', env = {} } = {}) {
    const variables = { ...process.env, VARVE_URL: service.url, VARVE_TOKEN: TOKEN, ...env };
    return new Promise<{ code: number; out: string; err: string }>((resolve) => {
      execFile(process.execPath, [MAIN, ...words], { cwd: folder, env: variables }, (error, out, err) =>
        resolve({ code: Number(error?.code ?? 0), out, err }),
      )
        .stdin!.on('error', () => {})
        .end(input);
    });
  }

  before(async () => {
    service = await startTestService({ config: { tokens: [{ token: TOKEN, scopes: ['admin'] }] } });
    folder = await scratchFolder();
    await writeFile(path.join(folder, 'home.csv'), CSV);
    const { out, err } = await varve(['import', 'home.csv', '--tags', 'room\\, floor']);
    assert.match(out, /Tags +room, floor\n[^]*Stored 3 rows \(3 values, 2 series\) as home in database default/, err);
  });
  after(() => Promise.all([service.stop(), removeFolder(folder)]));

  it('has help with examples for every command', async () => {
    const names = [
      ...(await varve(['--help'])).out
        .split('Commands:')[1]!
        .split('Examples:')[0]!
        .matchAll(/^ {2}([a-z-]+)/gm),
    ];
    assert.ok(names.length >= 10);
    for (const [, name] of names.filter(([, word]) => word !== 'help')) {
      assert.match((await varve([name!, '--help'])).out, new RegExp(`Examples:\n.*varve ${name}`));
    }
  });

  it('queries with flags, as a table, CSV or JSON', async () => {
    const words = ['query', '-m', 'home', '--where', 'room, floor=a', '--aggregates', 'sum', '--every', '1d'];
    assert.equal(
      (await varve(words)).out,
      'time                  v_sum\n--------------------  -----\n2024-01-15T00:00:00Z    4.5\n',
    );
    assert.equal((await varve([...words, '--format', 'csv'])).out, 'time,v_sum\n2024-01-15T00:00:00Z,4.5\n');
    assert.equal(JSON.parse((await varve([...words, '--format', 'json'])).out).series[0].values[0][1], 4.5);
  });

  it('queries in InfluxQL', async () => {
    const { out, err } = await varve(['query', 'SELECT max(v) FROM home', '--format', 'csv']);
    assert.equal(out, 'time,max\n2024-01-15T11:00:00Z,3.5\n', err);
  });

  it('exports to a gzipped file, which a data folder imports from standard input', async () => {
    await varve(['export', '-o', 'all.lp.gz']);
    const input = gunzipSync(await readFile(path.join(folder, 'all.lp.gz'))).toString();
    assert.equal((await varve(['import', '--data', 'copy'], { input })).code, 0);
    const { out } = await varve(['export', '--data', 'copy', '--format', 'line']);
    assert.deepEqual([out, out.split('\n').length], [input, 4]);
  });

  it('leaves no file behind when an export fails', async () => {
    assert.equal((await varve(['export', '-m', 'nothing', '-o', 'none.csv'])).code, 1);
    assert.deepEqual(
      (await readdir(folder)).filter((name) => name.startsWith('none')),
      [],
    );
  });

  it('previews without storing, and keeps control characters from the terminal', async () => {
    const { out } = await varve(['import', '-m', 'm', '--db', 'dry', '--dry-run'], {
      input: 'time,note\n2024-01-15,\x1b[2J\n',
    });
    assert.match(out, /2024-01-15T00:00:00Z {2}\\x1b\[2J\n[^]*Nothing was written/);
    const status = (await varve(['status'])).out;
    assert.match(status, /default +UTC +1 +2\n/);
    assert.doesNotMatch(status, /dry/);
  });

  it('reports a bad row that is found after progress has begun', async () => {
    const rows = Array.from({ length: 400_000 }, (_, n) => `${1.7e9 + n},${n}\n`).join('');
    const { code, err } = await varve(['import', '-m', 'long'], { input: `time,v\n${rows}soon,1\n` });
    assert.deepEqual([code, /Line (\d+)/.exec(err)?.[1]], [1, '400002']);
  });

  it('keeps a backup when asked to replace it with that of a mistyped folder', async () => {
    await writeFile(path.join(folder, 'good.varve'), 'good');
    const { code, err } = await varve(['backup', 'good.varve', '--data', 'dtaa']);
    assert.deepEqual([code, await readFile(path.join(folder, 'good.varve'), 'utf8')], [1, 'good']);
    assert.match(err, /no data folder "dtaa"/);
    assert.ok(!(await readdir(folder)).includes('dtaa'));
  });

  it('tells failures apart by exit code', async () => {
    const stopped = await startTestService();
    await stopped.stop();
    const codeOf = async (words: string[], env = {}) => (await varve(words, { env })).code;
    assert.equal(await codeOf(['import', 'absent.csv']), 1);
    assert.equal(await codeOf(['query', 'SELEKT']), 1);
    assert.equal(await codeOf(['query', '--nonsense']), 2);
    assert.equal(await codeOf(['status', '--url', service.url, '--data', 'x']), 2);
    assert.equal(await codeOf(['status'], { VARVE_URL: stopped.url }), 3);
    assert.equal(await codeOf(['import', 'home.csv'], { VARVE_TOKEN: 'wrong' }), 4);
  });
});
