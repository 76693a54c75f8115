import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { useService } from './support.ts';

const create = (select, name = 'cq') =>
  `CREATE CONTINUOUS QUERY ${name} ON "default" RESAMPLE FOR 2h BEGIN ${select} END`;

describe('continuous queries', () => {
  const t = useService({ jobs: false });
  const run = async (statement) => assert.equal((await t.influxql(statement)).error, undefined);
  beforeEach(() =>
    t.write('cpu,host=a x=1,n=2i,s="p" 0\ncpu,host=a x=3,n=5i,s="q" 60\ncpu,host=b x=8,n=1i 7200\nmem x=6 0'),
  );

  const selects = [
    'SELECT mean(*) INTO out FROM cpu GROUP BY time(1h), *',
    'SELECT count(x), count(n), last(s), sum(n) AS total INTO out FROM cpu GROUP BY time(1h)',
    "SELECT max(x) * 8 / min(n) AS ratio, round(mean(n)) INTO out FROM cpu WHERE host =~ /a/ OR host != 'c' GROUP BY time(1h), host",
    "SELECT median(x), spread(/n/) INTO out FROM cpu WHERE x > 1 GROUP BY time(1d, 1h) tz('Asia/Kolkata')",
    'SELECT mean(x) INTO out FROM cpu GROUP BY time(30m) fill(linear)',
  ];
  for (const select of selects) {
    it(`write what SELECT INTO does: ${select}`, async () => {
      await run(create(select));
      const bounded = select.replace(
        /(?:WHERE (.*) )?GROUP BY/,
        (_, where) => `WHERE ${where ? `(${where}) AND ` : ''}time >= 0 AND time < 3h GROUP BY`,
      );
      await run(bounded.replace('INTO out', 'INTO once').replace(/\((1h\))$/, '($1 fill(none)'));
      const rows = await t.rows('out');
      assert.ok(rows.length > 0);
      assert.deepEqual(rows, await t.rows('once'));
    });
  }

  it('take a rate across empty windows, and drop one that a late point makes negative', async () => {
    await run(create('SELECT non_negative_derivative(max(x), 1m) INTO out FROM net GROUP BY time(1m)'));
    await t.write('net x=10 0\nnet x=16 180\nnet x=20 240');
    assert.deepEqual(await t.rows('out'), ['180 2', '240 4']);
    await t.write('net x=30 60');
    assert.deepEqual(await t.rows('out'), ['60 20', '240 4']);
  });

  it('equal their SELECT after any writes and deletes, where a row rests on earlier ones', async () => {
    const shapes = [
      'non_negative_derivative(max(v), 1s), count(w) $ GROUP BY time(1m), id fill(none)',
      'moving_average(sum(v), 3) AS a, difference(last(w)) * 2 AS b $ GROUP BY time(1m) fill(none)',
      'derivative(mean(*)) $ AND v > 2 GROUP BY time(2m), id fill(none)',
      'difference(mean(v)) $ GROUP BY time(1m), id fill(linear)',
      'sqrt(sum(v) - 4) AS root $ GROUP BY time(1m), id fill(none)',
    ];
    const select = (shape, into, range) => `SELECT ${shape.replace('$', `INTO ${into} FROM m WHERE ${range}`)}`;
    const rounded = async (name) =>
      (await t.rows(name)).map((row) => row.replace(/-?\d+\.\d+(e-\d+)?/g, (n) => String(+Number(n).toFixed(8))));
    await t.write(['a', 'b'].flatMap((id) => [0, 60, 120].map((at) => `m,id=${id} v=5,w=1 ${at}`)).join('\n'));
    for (const [n, shape] of shapes.entries()) await run(create(select(shape, `out${n}`, 'time > 0'), `cq${n}`));
    const step = fc.record({
      id: fc.constantFrom('a', 'b'),
      field: fc.constantFrom('v', 'v', 'w'),
      minute: fc.integer({ min: 3, max: 20 }),
      value: fc.nat(12),
    });
    for (const [round, { id, field, minute, value }] of (await fc.sample(step, { seed: 3, numRuns: 40 })).entries()) {
      if (value > 9) await run(`DELETE FROM m WHERE id = '${id}' AND time >= ${minute}m AND time < ${minute + 4}m`);
      else await t.write(`m,id=${id} ${field}=${value} ${minute * 60}`);
      for (const [n, shape] of shapes.entries()) {
        await run(select(shape, `once${n}_${round}`, 'time >= 0 AND time < 1h'));
        assert.deepEqual(await rounded(`out${n}`), await rounded(`once${n}_${round}`), `${shape}, round ${round}`);
      }
    }
  });

  it('downsample every measurement, later ones too, into another retention policy', async () => {
    await run('CREATE RETENTION POLICY long ON "default" DURATION INF REPLICATION 1');
    await run(create('SELECT mean(*) INTO "default"."long".:MEASUREMENT FROM /.*/ GROUP BY time(1h), *'));
    await t.write('disk y=2 0');
    assert.deepEqual(await t.rows('cpu', 'default/long'), ['a 0 3.5 2', 'b 7200 1 8']);
    assert.deepEqual(await t.rows('disk', 'default/long'), ['0 2']);
    const back = create('SELECT max(*) INTO autogen.:MEASUREMENT FROM long./c/ GROUP BY time(1d)', 'back');
    assert.match((await t.influxql(back)).error, /feed itself/);
  });

  it('are shown and dropped, and may be created twice only with the same text', async () => {
    const statement = create(selects[0]);
    for (const _ of [1, 2]) await run(statement);
    assert.match((await t.influxql(create(selects[1]))).error, /already exists/);
    const shown = async () => (await t.influxql('SHOW CONTINUOUS QUERIES')).series;
    assert.deepEqual(await shown(), [{ name: 'default', columns: ['name', 'query'], values: [['cq', statement]] }]);
    await run('DROP CONTINUOUS QUERY cq ON "default"');
    assert.deepEqual(await shown(), [{ name: 'default', columns: ['name', 'query'] }]);
  });

  it('are listed by name', async () => {
    for (const name of ['b', 'c', 'a'])
      await run(create(`SELECT max(x) INTO ${name} FROM cpu GROUP BY time(1h)`, name));
    const [{ values }] = (await t.influxql('SHOW CONTINUOUS QUERIES')).series;
    assert.deepEqual(
      values.map(([name]) => name),
      ['a', 'b', 'c'],
    );
  });

  it('refuse by name what they cannot keep right', async () => {
    const refusals = [
      ['SELECT cumulative_sum(mean(x)) INTO out FROM cpu GROUP BY time(1h)', /cumulative_sum/],
      ['SELECT derivative(x) INTO out FROM cpu GROUP BY time(1h)', /without an aggregate/],
      ['SELECT derivative(last(s)) INTO out FROM cpu GROUP BY time(1h)', /string/],
      ['SELECT derivative(difference(max(x))) INTO out FROM cpu GROUP BY time(1h)', /difference/],
      ['SELECT moving_average(mean(x), 1001) INTO out FROM cpu GROUP BY time(1h)', /1000 rows/],
      ['SELECT mean(x) INTO out FROM cpu', /GROUP BY time/],
      ['SELECT mean(s) INTO out FROM cpu GROUP BY time(1h)', /string/],
      ['SELECT mean(x) INTO out FROM /.*/ GROUP BY time(1h)', /:MEASUREMENT/],
      ['SELECT mean(x) INTO :MEASUREMENT FROM /.*/ GROUP BY time(1h)', /feed itself/],
      ['SELECT mean(x) INTO nowhere..out FROM cpu GROUP BY time(1h)', /nowhere/],
      ['SELECT mean(x) INTO out FROM (SELECT x FROM cpu) GROUP BY time(1h)', /subquery/],
    ];
    for (const [select, pattern] of refusals)
      assert.match((await t.influxql(create(select))).error ?? '', pattern, select);
  });
});
