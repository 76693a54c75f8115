import assert from 'node:assert/strict';
import { assertHas, useService } from './support.ts';

describe('/service', () => {
  const t = useService();

  it('keys points by the minute, with seconds and offsets only where needed', async () => {
    await t.write({ '2016-01-25T13:15Z': 1, '2016-01-25T13:15:30Z': 2, '2016-01-25T13:16:00.250Z': 3 });
    const keys = async (tz: string) =>
      Object.keys(await t.get(`/service/by_time?start=2016-01-25&end=2016-01-26&tz=${tz}`));
    assert.deepEqual(await keys('UTC'), ['2016-01-25T13:15', '2016-01-25T13:15:30', '2016-01-25T13:16:00.250']);
    assert.equal((await keys('Europe/London'))[0], '2016-01-25T13:15+00:00');
    assert.deepEqual((await keys('America/New_York')).slice(0, 2), [
      '2016-01-25T08:15-05:00',
      '2016-01-25T08:15:30-05:00',
    ]);
  });

  it('gives each point the fields that it has, bit for bit', async () => {
    await t.lines('m a=-0,on=t 60\nm b=5e-324,note="say \\"hi\\"" 120');
    assert.deepEqual(await t.get('/service/by_time?start=0&end=now'), {
      '1970-01-01T00:01': { a: -0, on: true },
      '1970-01-01T00:02': { b: 5e-324, note: 'say "hi"' },
    });
    assert.deepEqual(await t.get('/service/by_time?start=0&end=now&field=a'), { '1970-01-01T00:01': { a: -0 } });
    assertHas(await t.get('/service/agg_by_year?year=1970&field=a'), { min: -0, first: -0 });
    assertHas(await t.get('/service/agg_by_year?year=1970&field=on'), { avg: 1, last: true });
    assertHas(await t.get('/service/agg_by_year?year=1970&field=note'), { count: 1, sum: null, last: 'say "hi"' });
  });

  it('follows the calendar of tz, and says whether a period is over', async () => {
    await t.write({ '2025-10-25T22:00Z': 2, '2025-10-26T22:30Z': 4, '2025-10-26T23:00Z': 8, now: 1 });
    assertHas(await t.get('/service/agg_by_day?day=2025-10-26&tz=Europe/Berlin'), {
      sum: 6,
      start: '2025-10-26T00:00:00+02:00',
      end: '2025-10-27T00:00:00+01:00',
      complete: true,
    });
    assertHas(await t.get('/service/agg_by_year?year=now'), { complete: false });
    assertHas(await t.get('/service/agg_by_hour?hour=2020-01-01T03:00'), {
      count: 0,
      sum: null,
      avg: null,
      last: null,
    });
  });

  it('plans the coarsest level for each part of a range', async () => {
    await t.write({ '2016-01-01': 1 });
    const { plan } = await t.get('/service/agg?start=2014-11-29T22:10&end=2017-01-03T00:05&explain=true');
    assert.deepEqual(
      plan.map(({ level, end }) => `${level} ${end.slice(0, 16)}`),
      [
        'raw 2014-11-29T23:00',
        'hour 2014-11-30T00:00',
        'day 2014-12-01T00:00',
        'month 2015-01-01T00:00',
        'year 2017-01-01T00:00',
        'day 2017-01-03T00:00',
        'raw 2017-01-03T00:05',
      ],
    );
  });

  it('lists the choices where a series or field must be named', async () => {
    await t.lines('quote,symbol=DAX bid=1,ask=2 0\nquote,symbol=N225 bid=3 0');
    const day = '/service/agg_by_day?day=1970-01-01';
    await t.refused(/quote,symbol=DAX.*quote,symbol=N225/, 'get', day);
    await t.refused(/"ask", "bid"/, 'get', `${day}&series=quote,symbol=DAX`);
    await t.refused(/"ask"/, 'get', `${day}&series=quote,symbol=N225&field=ask`);
    await t.refused(/nikkei/, 'get', `${day}&series=nikkei`);
    assertHas(await t.get(`${day}&series=quote,symbol=N225`), { sum: 3 });
  });

  for (const [url, pattern] of [
    ['by_time?start=2016-08-25', /"end" is required/],
    ['agg?start=2016-08-26&end=2016-08-25', /"2016-08-26" is after/],
    ['agg_by_day?day=2016-02-30', /2016-02-30/],
    ['agg_by_day?day=2016-08', /2016-08-25/],
    ['agg_by_day?day=20160825', /20160825/],
    ['agg_by_hour?hour=2024-03-31T02:00&tz=Europe/Berlin', /skip/],
    ['agg_by_day?day=2011-12-30&tz=Pacific/Apia', /"2011-12-30" does not exist/],
    ['agg_by_year?year=2016&tz=Mars', /Mars/],
    ['agg_by_year?year=2016&colour=red', /colour/],
  ] as const) {
    it(`refuses ${url}`, async () => {
      await t.write({ '2016-08-25': 1 });
      await t.refused(pattern, 'get', `/service/${url}`);
    });
  }
});

describe('/service with defaults', () => {
  const t = useService(() => ({ config: { service: { series: 'dax', field: 'l' } } }));

  it('uses them, but gives every field by time', async () => {
    await t.lines('dax l=1,c=2 0\nother x=5 0');
    assertHas(await t.get('/service/agg_by_year?year=1970'), { sum: 1 });
    assertHas(await t.get('/service/agg_by_year?year=1970&series=other'), { sum: 5 });
    assert.deepEqual(await t.get('/service/by_time?start=0&end=1'), { '1970-01-01T00:00': { l: 1, c: 2 } });
  });

  it('never answers with another series in place of the default', async () => {
    await t.lines('other x=5 0');
    await t.refused(/"dax"/, 'get', '/service/agg_by_year?year=1970');
  });
});
