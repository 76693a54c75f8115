import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { InfluxDB as InfluxDb2, Point } from '@influxdata/influxdb-client';
import { InfluxDB } from 'influx';
import { startProcess, startVarve } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

const TOKEN = 'a-token-for-the-clients-test';

describe("InfluxDB's own clients", () => {
  let folder: string;
  let varve: Awaited<ReturnType<typeof startVarve>>;

  before(async () => {
    folder = await scratchFolder();
    const config = path.join(folder, 'varve.yaml');
    await writeFile(config, `tokens: [{ token: ${TOKEN}, scopes: [admin] }]`);
    varve = await startVarve(path.join(folder, 'data'), { args: ['--config', config] });
  });

  after(async () => {
    await varve?.stop();
    await removeFolder(folder);
  });

  async function shell(...args: string[]) {
    const address = ['-host', '127.0.0.1', '-port', String(varve.port), '-username', 'any', '-password', TOKEN];
    const influx = startProcess('influx', [...address, ...args], { env: { PATH: process.env.PATH, HOME: folder } });
    return { status: await influx.exited, output: influx.output() };
  }

  async function csv(database: string, statement: string) {
    const { status, output } = await shell('-database', database, '-format', 'csv', '-execute', statement);
    assert.equal(status, 0, output);
    return output.trim().split('\n');
  }

  describe('the influx shell', () => {
    it('creates, inserts and selects', async () => {
      const script = 'CREATE DATABASE shell\nuse shell\ninsert m,id=a v=1.5,n=3i,s="x y" 1711846800123456000';
      assert.equal((await shell('-execute', script)).status, 0);
      assert.deepEqual(await csv('shell', 'SELECT * FROM m'), [
        'name,time,id,n,s,v',
        'm,1711846800123456000,a,3,x y,1.5',
      ]);
      const { output } = await shell(
        '-database',
        'shell',
        '-precision',
        'rfc3339',
        '-execute',
        'SELECT v FROM m GROUP BY id',
      );
      assert.match(output, /name: m\ntags: id=a\ntime +v\n.*\n2024-03-31T01:00:00.123456Z 1.5/);
    });

    it('shows errors, and exits with 1', async () => {
      for (const [statement, cause] of [
        ['SELECT FROM', /error parsing query: found FROM/],
        ['SHOW SHARDS', /SHOW SHARDS is not supported/],
      ] as const) {
        const { status, output } = await shell('-execute', statement);
        assert.equal(status, 1);
        assert.match(output, cause);
      }
    });

    it('imports a compressed export, and reads it back in chunks', async () => {
      const points = Array.from({ length: 25_000 }, (_, n) => `m,id=${n % 2} v=${n} ${1_700_000_000 + n}000000000`);
      const head = [
        '# DDL',
        'CREATE DATABASE old WITH NAME year',
        '# DML',
        '# CONTEXT-DATABASE:old',
        '# CONTEXT-RETENTION-POLICY:year',
      ];
      const file = path.join(folder, 'export.gz');
      await writeFile(file, gzipSync(`${[...head, ...points].join('\n')}\n`));
      const { status, output } = await shell('-import', '-compressed', '-path', file);
      assert.equal(status, 0, output);
      assert.match(output, /Processed 25000 inserts[^]*Failed 0 inserts/);
      const rows = (await csv('old', 'SELECT v FROM year.m')).filter((row) => row.startsWith('m,'));
      assert.deepEqual(
        rows,
        points.map((_, n) => `m,${1_700_000_000 + n}000000000,${n}`),
      );
    });
  });

  it('npm influx manages, writes and queries', async () => {
    const influx = new InfluxDB({
      host: '127.0.0.1',
      port: varve.port,
      database: 'npm',
      username: 'any',
      password: TOKEN,
    });
    assert.ok((await influx.ping(5000))[0]!.online);
    await influx.createDatabase('npm');
    await influx.createRetentionPolicy('long', { duration: '5200w', replication: 1 });
    await influx.alterRetentionPolicy('long', { duration: 'inf', replication: 1, isDefault: true });
    const policies = (await influx.showRetentionPolicies()).map((policy) => [policy.name, policy.default]);
    assert.deepEqual(policies, [
      ['autogen', false],
      ['long', true],
    ]);
    assert.ok((await influx.getDatabaseNames()).includes('npm'));

    const timestamp = new Date('2024-03-31T01:00:00.250Z');
    await influx.writePoints([
      { measurement: 'm', tags: { id: 'a b' }, fields: { v: 1.5, ok: true, s: 'say "hi"' }, timestamp },
      { measurement: 'm', tags: { id: 'c' }, fields: { v: 2.5 }, timestamp },
    ]);
    const [row] = await influx.query<Record<string, unknown>>('SELECT * FROM m WHERE id = $id', {
      placeholders: { id: 'a b' },
    });
    assert.deepEqual(
      { ...row, time: Number(row!.time) },
      { time: Number(timestamp), id: 'a b', ok: true, s: 'say "hi"', v: 1.5 },
    );
    const [means, counts] = await influx.query<Record<string, number>>([
      'SELECT mean(v) FROM m',
      'SELECT count(v) FROM m GROUP BY id',
    ]);
    assert.deepEqual([means![0]!.mean, counts!.groups().length], [2, 2]);
    await assert.rejects(influx.query('SELECT f(v) FROM m'), /undefined function f\(\)/);

    await influx.dropSeries({ measurement: 'm', where: "id = 'c'" });
    assert.deepEqual(await influx.getSeries(), ['m,id=a\\ b']);
    await influx.dropMeasurement('m');
    assert.deepEqual(await influx.getMeasurements(), []);
    await influx.dropDatabase('npm');
    assert.ok(!(await influx.getDatabaseNames()).includes('npm'));
  });

  it('@influxdata/influxdb-client writes', async () => {
    const writer = new InfluxDb2({ url: varve.url, token: TOKEN }).getWriteApi('any', 'two/autogen', 'ms');
    for (let n = 0; n < 200; n++) {
      writer.writePoint(
        new Point('m').uintField('n', n).booleanField('ok', true).stringField('s', 'a\nb').timestamp(n),
      );
    }
    await writer.close();
    assert.deepEqual(await csv('two', 'SELECT sum(n), last(ok), last(s) FROM m'), [
      'name,time,sum,last,last_1',
      'm,0,19900,true,"a',
      'b"',
    ]);
  });
});
