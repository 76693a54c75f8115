import assert from 'node:assert/strict';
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

  it('refuse by name what they cannot keep right', async () => {
    const refusals = [
      ['SELECT derivative(mean(x)) INTO out FROM cpu GROUP BY time(1h)', /derivative/],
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
