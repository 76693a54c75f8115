import assert from 'node:assert/strict';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { startTestService, type TestService } from '../support/service.ts';
import { storedPoints } from '../support/stored-points.ts';

describe('writing over HTTP', () => {
  const NOW = 1_700_000_000_000_000;
  let service: TestService;
  let count = 0;
  let db: string;
  before(async () => (service = await startTestService({ clock: () => NOW })));
  after(() => service.stop());
  beforeEach(() => (db = `db${count++}`));

  const lines = (body: string | Buffer, query = '') => service.request.post(`/write?db=${db}${query}`).send(body);
  const json = (body: string | object) => service.request.post(`/api/v1/write?db=${db}`).send(body);
  const stored = (name = db) => storedPoints(service.services.engine, name, 'm', 'v');
  const isAbsent = () => service.request.get(`/api/v1/databases/${db}`).expect(404);
  const point = (time: string | number | undefined, v: unknown) => ({ measurement: 'm', time, fields: { v } });

  describe('JSON', () => {
    it('takes one point or a list, whatever the Content-Type says', async () => {
      await json(point(1, 1)).expect(204);
      await json([point(2, 2), point(undefined, 3)]).expect(204);
      await json('{"measurement":"m","time":3,"fields":{"v":-0}}').expect(204);
      assert.deepEqual(
        [...(await stored())],
        [
          [1000, 1],
          [2000, 2],
          [3000, -0],
          [NOW, 3],
        ],
      );
    });

    it("reads a time without an offset in the database's zone", async () => {
      await service.request.put(`/api/v1/databases/${db}`).send({ tz: 'Asia/Kolkata' }).expect(200);
      await json(point('1970-01-01T05:30', 1)).expect(204);
      assert.deepEqual([...(await stored())], [[0, 1]]);
    });

    it('reads it in tz instead, where one is given', async () => {
      await json(point('1970-01-01T05:30', 1)).query({ tz: 'Mars/Olympus' }).expect(400, /Mars/);
      await json(point('1970-01-01T05:30', 1)).query({ tz: 'Asia/Kolkata' }).expect(204);
      assert.deepEqual([...(await stored())], [[0, 1]]);
    });

    it('stores nothing of a list with a bad item, not even its database', async () => {
      await json([point(1, 1), point('yesterdayish', 2)]).expect(400, /yesterdayish/);
      await isAbsent();
    });

    it('stores nothing of a list with a type conflict', async () => {
      await json(point(1, 1)).expect(204);
      const { status, body } = await json([point(2, 2), point(3, 'text')]);
      assert.ok(status >= 400 && status < 500);
      assert.match(body.error, /^Item 2 of 2: field type conflict/);
      assert.deepEqual([...(await stored())], [[1000, 1]]);
    });

    it('refuses an integer that would lose digits', () =>
      json('{"measurement":"m","fields":{"v":9007199254740993}}').expect(400, /9007199254740993/));

    it('refuses a body that is empty, broken or too deep', async () => {
      for (const body of ['', '{"measurement":', '['.repeat(200_000)]) await json(body).expect(400, /JSON/);
    });
  });

  describe('line protocol', () => {
    const units = { '': 1, n: 1, ns: 1, u: 1e3, us: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
    for (const [precision, nanoseconds] of Object.entries(units)) {
      it(`reads times at the precision "${precision}"`, async () => {
        await lines(`m v=1 ${3600e9 / nanoseconds}`, `&precision=${precision}&rp=&consistency=all`).expect(204);
        assert.deepEqual([...(await stored())], [[3600e6, 1]]);
      });
    }

    it('refuses a misspelt parameter or precision, which would store wrong times', async () => {
      await lines('m v=1 1', '&precison=s').expect(400, /precison/);
      await lines('m v=1 1', '&precision=sec').expect(400, /sec/);
      await lines('m v=1 1', '&precision=s&precision=ms').expect(400, /precision/);
      await isAbsent();
    });

    it('takes the empty write with which clients test their connection', async () => {
      await service.request.post('/write').expect(204);
      await service.request.post('/write').set('Content-Encoding', 'gzip').expect(204);
      await lines('\n').expect(204).expect('X-Influxdb-Version', /^1\.8/).expect('Request-Id', /./);
    });

    it('decompresses, and stores nothing of a body that is cut short', async () => {
      const encoders = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
      for (const [n, [name, encode]] of Object.entries(encoders).entries()) {
        await lines(encode(`m v=${n} ${n}000`))
          .set('Content-Encoding', name)
          .expect(204);
        await lines(encode('m v=9 9000\n').subarray(0, -2))
          .set('Content-Encoding', name)
          .expect(400, /not valid/);
      }
      await lines('m v=9').set('Content-Encoding', 'zstd').expect(415, /zstd/);
      assert.deepEqual(
        [...(await stored())],
        [
          [0, 0],
          [1, 1],
          [2, 2],
        ],
      );
    });

    it("stores the good lines and names the others in InfluxDB's words", async () => {
      const { body, headers } = await lines('m v=1 1000\n°C v= 2000\nm v="text" 3000\nm v=4 4000').expect(400);
      assert.match(
        body.error,
        /^partial write: unable to parse '°C v= 2000'.*line 2.*type conflict.*line 3.* dropped=1$/s,
      );
      assert.match(headers['x-influxdb-error']!, /^partial write: unable to parse/);
      assert.deepEqual(
        [...(await stored())],
        [
          [1, 1],
          [4, 4],
        ],
      );
    });

    it('keeps the refusal of many bad lines short, and creates no database for them', async () => {
      const { body } = await lines('bad\n'.repeat(10_000)).expect(400);
      assert.match(body.error, /^unable to parse 'bad'.*and 9990 more$/s);
      await isAbsent();
    });

    it('takes a retention policy from rp or from the bucket', async () => {
      await lines('m v=1 1000').expect(204);
      await lines('m v=2 2000', '&rp=week').expect(204);
      await service.request.post(`/api/v2/write?org=x&bucket=${db}/week&precision=us`).send('m v=3 3').expect(204);
      await service.request.post(`/api/v2/write?org=x&bucket=${db}/autogen&precision=us`).send('m v=4 4').expect(204);
      assert.deepEqual([...(await stored()).values()], [1, 4]);
      assert.deepEqual([...(await stored(`${db}/week`)).values()], [2, 3]);
    });
  });

  describe('databases', () => {
    const url = () => `/api/v1/databases/${db}`;

    it('change their zone only while empty', async () => {
      const put = (tz: string) => service.request.put(url()).send({ tz });
      await put('Mars/Olympus').expect(400, /Mars\/Olympus/);
      await isAbsent();
      await service.request.put(url()).expect(200, /"tz":"UTC"/);
      await put('Europe/Prague').expect(200);
      await lines('m v=1').expect(204);
      await put('Europe/Prague').expect(200);
      await put('UTC').expect(409);
      await service.request.get(url()).expect(200, /"tz":"Europe\/Prague".*"series":1/);
    });

    it('refuse an unknown key', () =>
      service.request
        .put(url())
        .send({ zone: 'UTC' })
        .expect(400, /zone.*unknown/));

    it('are dropped with their data', async () => {
      await lines('m v=1 1000').expect(204);
      await service.request.post('/api/v1/flush').expect(204);
      await service.request.delete(url()).expect(204);
      await service.request.delete(url()).expect(404);
      await lines('m v=2 2000').expect(204);
      assert.deepEqual([...(await stored())], [[2, 2]]);
    });
  });
});
