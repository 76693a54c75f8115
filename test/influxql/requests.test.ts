import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { startTestService, type TestService } from '../support/service.ts';

const NOW_MS = Date.UTC(2024, 2, 31, 2);
const minutesAgo = (minutes: number) => NOW_MS - minutes * 60_000;

describe("the requests of InfluxDB's clients", () => {
  let service: TestService;
  before(async () => void (service = await startTestService({ clock: () => NOW_MS * 1000 })));
  after(() => service.stop());

  describe('Telegraf, then Grafana on its data', () => {
    const lines = [30, 20, 10].flatMap((minutes) =>
      ['web-01', 'db/main'].map((host) => `cpu,host=${host} usage=${minutes},procs=7i ${minutesAgo(minutes)}000000\n`),
    );
    const panel = async (q: string) => {
      const parameters = { db: 'telegraf', epoch: 'ms' };
      const byGet = await service.request
        .get('/query')
        .query({ ...parameters, q })
        .expect(200);
      const byPost = await service.request
        .post('/query')
        .query({ ...parameters, rp: 'autogen' })
        .type('form')
        .send({ q });
      assert.deepEqual(byPost.body, byGet.body);
      return byGet.body.results;
    };

    before(async () => {
      const created = await service.request.post('/query').type('form').send('q=CREATE+DATABASE+%22telegraf%22');
      assert.deepEqual(created.body, { results: [{ statement_id: 0 }] });
      const write = async (path: string, some: string[]) => {
        const headers = {
          'content-encoding': 'gzip',
          'content-type': 'text/plain; charset=utf-8',
          authorization: 'Token x',
        };
        const body = new Blob([gzipSync(some.join(''))]).stream();
        assert.equal((await fetch(service.url + path, { method: 'POST', headers, body, duplex: 'half' })).status, 204);
      };
      await write('/write?db=telegraf', lines.slice(0, 3));
      await write('/api/v2/write?bucket=telegraf&org=any', lines.slice(3));
    });

    for (const [q, values] of [
      ['SHOW measurements', [['cpu']]],
      ['SHOW RETENTION POLICIES on "telegraf"', [['autogen', '0s', '168h0m0s', 1, true]]],
      ['SHOW MEASUREMENTS WITH MEASUREMENT =~ /(?i)CP/ WHERE "host"::tag = \'web-01\' LIMIT 100', [['cpu']]],
      [
        'SHOW FIELD KEYS FROM "autogen"."cpu"',
        [
          ['procs', 'integer'],
          ['usage', 'float'],
        ],
      ],
      ['SHOW TAG KEYS FROM "cpu" WHERE time > now() - 12h', [['host']]],
      [
        'SHOW TAG VALUES FROM "cpu" WITH KEY = "host" WHERE "host" =~ /^(web\\-01)$/ AND time > now() - 12h',
        [['host', 'web-01']],
      ],
      ['SELECT last("usage") FROM "cpu" WHERE time >= now() - 6h and time <= now()', [[minutesAgo(10), 10]]],
    ] as const) {
      it(q, async () => assert.deepEqual((await panel(q))[0].series[0].values, values));
    }

    it("answers the query builder's statement with every clause", async () => {
      const [{ series }] = await panel(
        `SELECT mean("usage"::field) *8 AS "a" FROM "autogen"."cpu" WHERE ("host"::tag =~ /^(db\\/main|other\\ host)$/) AND time >= ${minutesAgo(40)}ms and time <= ${NOW_MS}ms ` +
          `GROUP BY time(10m), "host"::tag fill(null) ORDER BY time ASC limit 3 slimit 2 tz('Europe/Prague')`,
      );
      const values = [
        [minutesAgo(40), null],
        [minutesAgo(30), 240],
        [minutesAgo(20), 160],
      ];
      assert.deepEqual(series, [{ name: 'cpu', tags: { host: 'db/main' }, columns: ['time', 'a'], values }]);
    });

    it('gives a result for each of several statements, in order', async () => {
      const results = await panel('SELECT "x" FROM "nosuch";SELECT sum("procs") FROM "cpu"');
      assert.deepEqual(results[0], { statement_id: 0 });
      assert.deepEqual(results[1].series[0].values, [[0, 42]]);
    });
  });

  it('Home Assistant: an empty write, states, then its sensors', async () => {
    const write = (body: string) =>
      service.request
        .post('/write?db=home_assistant')
        .auth('root', 'root')
        .type('application/octet-stream')
        .send(Buffer.from(body));
    const read = async (q: string) => {
      const request = service.request.get('/query').query({ db: 'home_assistant', q }).auth('root', 'root');
      return (await request.accept('application/x-msgpack').expect('content-type', 'application/json')).body.results[0]
        .series[0];
    };
    await write('\n').expect(204);
    await write(
      `°C,domain=sensor,entity_id=hall friendly_name_str="Hall",value=21.5 ${minutesAgo(5)}123000\n` +
        `°C,domain=sensor,entity_id=hall value=22.0 ${minutesAgo(2)}456000\n` +
        `binary_sensor.door,domain=binary_sensor,entity_id=door state="on",value=1.0 ${minutesAgo(1)}000000\n`,
    ).expect(204);
    assert.ok((await read('SHOW DATABASES;')).values.flat().includes('home_assistant'));
    const mean = await read(`select mean(value) as value from "°C" where "entity_id" = 'hall' and time > now() - 1h`);
    assert.deepEqual(mean.values, [['2024-03-31T01:00:00.000000001Z', 21.75]]);
    assert.deepEqual((await read('select first(value) as value from "°C"')).values, [
      ['2024-03-31T01:55:00.000123Z', 21.5],
    ]);
    assert.equal((await read('select last(state) from "binary_sensor.door"')).values[0][1], 'on');
  });
});
