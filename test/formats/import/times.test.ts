import assert from 'node:assert/strict';
import { useImports } from '../../support/transfer.ts';

describe('importing times', () => {
  const { load, refused, service, send } = useImports();
  const fileOf = (times: string[], heading = 'time') =>
    `${heading};v\n${times.map((time, n) => `${time};${n}`).join('\n')}`;
  const timesOf = async (times: string[], options = {}, heading?: string) =>
    (await load(fileOf(times, heading), options)).points.map((point) => point.split(' ')[0]);

  // prettier-ignore
  const spellings = {
    '2024-01-25T13:05:00Z': [
      '2024-01-25T13:05', '2024/1/25 13:05:00', '25.01.2024, 13:05', '25. 1. 2024 13:05', '1/25/2024 1:05 PM',
      '25-01-2024 13.05.00', '25 Jan 2024 13:05', 'January 25th, 2024 at 1:05 p.m.', '25. Januar 2024 13:05',
      '25JAN2024:13:05:00', '25-Jan-24 13:05', 'Thu, 25 Jan 2024 14:05:00 +0100', 'Thu Jan 25 08:05:00 EST 2024',
      'Thu Jan 25 2024 14:05:00 GMT+0100 (Central European Standard Time)', '25/Jan/2024:18:35:00 +0530',
      '2024-01-25 13:05:00 +0000 UTC', '2024-01-25 13:05:00.000 UTC', '13:05 25/01/2024', '2024年1月25日 13:05',
      '20240125T130500Z', '202401251305', '20240125130500', '20240125:1305', '25.01.2024 13:05 - 25.01.2024 14:05',
      '1706187900', '1706187900000', '1706187900000000', '1706187900000000000', '1.7061879e9',
    ],
    '2024-01-25T00:00:00Z': [
      '20240125', '2024012500', 'Jan 25, 2024', '1/25/2024 12:00 AM', '2024-01-24 24:00', '2024-01-25 12-AM',
      '2024-W04-4', '2024-025',
    ],
    '2024-04-01T00:00:00Z': ['2024-04', '202404', 'Apr 2024', '04/2024', '2024-Q2', '2024M04'],
    '2024-01-25T13:05:00.123456Z': ['2024-01-25 13:05:00,123456789', '1706187900.123456', '1706187900123456789'],
    '1958-01-01T00:00:00Z': ['1958', '1958-01-01', '-378691200', '01-Jan-58'],
  };
  for (const [expected, texts] of Object.entries(spellings)) {
    for (const text of texts) it(text, async () => assert.deepEqual(await timesOf([text]), [expected]));
  }

  const joined = [
    ['Date;Time', '25/01/2024;1:00:00 PM'],
    ['<DATE>;<TIME>', '20240125;130000'],
    ['day;hr', '2024-01-25;13'],
    ['YEAR;MO;DY;HR', '2024;1;25;13'],
    ['#YY;MM;DD;hh;mm', '2024;01;25;13;00'],
    ['Day;Month;Year;Time', '25;Jan;2024;13:00'],
    ['year;DOY;hour', '2024;25;13'],
    ['Date Time, GMT-05:00', '2024-01-25 08:00'],
    ['Date', '45316,541667'],
  ];
  for (const [heading, cells] of joined) {
    it(`${heading}: ${cells}`, async () => {
      assert.deepEqual((await load(fileOf([cells!], heading))).points, ['2024-01-25T13:00:00Z {"v":0}']);
    });
  }

  it('prefers the column that tells rows apart', async () => {
    const file =
      '_start,date,unix_time,v\n2024-01-01T00:00Z,2024-01-25,1706187900,1\n2024-01-01T00:00Z,2024-01-25,1706187960,2\n';
    assert.deepEqual((await load(file)).report.time.columns, ['unix_time']);
  });

  it('settles day and month by a row far down the column', async () => {
    const early = Array.from({ length: 3000 }, (_, n) =>
      `01/02/2024 00:${Math.floor(n / 60)}:${n % 60}`.replace(/:(\d)\b/g, ':0$1'),
    );
    assert.equal((await timesOf([...early, '13/02/2024']))[0], '2024-02-01T00:00:00Z');
    assert.equal((await timesOf([...early, '01/13/2024']))[0], '2024-01-02T00:00:00Z');
    await refused(fileOf(early), /Line 2: the date "01\/02\/2024" is ambiguous.*--date-order dmy/);
    assert.equal((await timesOf(early, { date_order: 'mdy' }))[0], '2024-01-02T00:00:00Z');
    await refused(fileOf(['13/02/2024', '14/02/2024', '02/15/2024']), /Line 4: "02\/15\/2024" is not a time/);
  });

  it('does not take a short year for a day', async () => {
    assert.deepEqual(await timesOf(['30/01/24', '31/01/24']), ['2024-01-30T00:00:00Z', '2024-01-31T00:00:00Z']);
    await refused(fileOf(['24-01-15', '24-01-16']), /--date-order ymd/);
  });

  it('reads years of first days as months', async () => {
    const firsts = Array.from({ length: 14 }, (_, n) => `01/${(n % 12) + 1}/${2020 + Math.floor(n / 12)}`);
    assert.equal((await timesOf(firsts))[1], '2020-02-01T00:00:00Z');
  });

  it('stops at numbers and zones that could mean several things', async () => {
    await refused(fileOf(['0', '60']), /--time-format/);
    await refused(fileOf(['1706187900', '170618796000']), /Line 3: "170618796000" is not a time/);
    await refused(fileOf(['2024-01-25 13:05 IST']), /"IST".*--tz/);
    await refused(fileOf(['1706187900000000100', '1706187900000000200']), /Line 3: .* below a microsecond/);
    await refused(fileOf(['2024-01-25', '9999-12-31']), /Line 3: .* outside the years/);
    assert.deepEqual(await timesOf(['60'], { time_format: 's' }), ['1970-01-01T00:01:00Z']);
    assert.deepEqual(await timesOf(['2024-01-25 13:05 IST'], { tz: 'Asia/Kolkata' }), ['2024-01-25T07:35:00Z']);
  });

  it('does not take stamps with a short year for epoch counts', async () => {
    await refused(fileOf(['2401251305']), /"2401251305".*--time-format yyMMddHHmm or --time-format s/);
    await refused(fileOf(['240125130500']), /--time-format yyMMddHHmmss or --time-format ms/);
    const hours = Array.from({ length: 10 }, (_, n) => `1503150${n}00`);
    await refused(fileOf(hours), /--time-format yyMMddHHmm /);
    assert.equal((await timesOf(hours, { time_format: 'yyMMddHHmm' }))[1], '2015-03-15T01:00:00Z');
    assert.equal((await timesOf(hours, { time_format: 's' }))[1], '2017-08-19T13:41:40Z');
    for (const step of [1, 60, 300]) {
      const counts = Array.from({ length: 12 }, (_, n) => `${1503150000 + n * step}`);
      assert.equal((await timesOf(counts))[0], '2017-08-19T13:40:00Z');
    }
  });

  it('does not give a day the time of one of its values', async () => {
    const { report } = await load('Date,High,Time,Low,Time\n2024-01-25,9,14:10,1,05:30\n2024-01-26,8,13:40,2,06:00');
    assert.deepEqual([report.time.columns, report.first], [['Date'], '2024-01-25T00:00:00Z']);
    const unclear = 'Date,Time,High,Time,Low\n2024-01-25,14:10,9,05:30,1\n2024-01-26,13:40,8,06:00,2';
    await refused(unclear, /--time "Date" or --time "Date,Time"/);
    assert.equal((await load(unclear, { time: 'Date,Time' })).report.first, '2024-01-25T14:10:00Z');
  });

  it('takes a pattern', async () => {
    assert.deepEqual(await timesOf(['250124_13'], { time_format: 'ddMMyy_HH' }), ['2024-01-25T13:00:00Z']);
    await refused(fileOf(['13:05']), /has no year/, { time_format: 'HH:mm' });
  });

  describe('at a clock change', () => {
    const prague = { tz: 'Europe/Prague' };
    const local = (clocks: string) => clocks.split(' ').map((clock) => `2024-10-27 ${clock}`);
    const valuesOf = async (times: string[]) =>
      (await load(fileOf(times), prague)).points.map((point) => `${point.slice(11, 16)}=${point.at(-2)}`).join(' ');

    it('tells the repeated hour apart by row order', async () => {
      assert.equal(await valuesOf(local('01:00 02:00 02:00 03:00')), '23:00=0 00:00=1 01:00=2 02:00=3');
      assert.equal(await valuesOf(local('02:30 02:45 02:00 02:15')), '00:30=0 00:45=1 01:00=2 01:15=3');
      assert.equal(await valuesOf(local('02:00 02:30 02:00 02:30')), '00:00=0 00:30=1 01:00=2 01:30=3');
      assert.equal(
        await valuesOf(local('03:00 02:30 02:00 02:30 02:00 01:30')),
        '23:30=5 00:00=4 00:30=3 01:00=2 01:30=1 02:00=0',
      );
      assert.equal(await valuesOf(local('01:30 02:00 02:00 02:30 02:00')), '23:30=0 00:00=2 00:30=3 01:00=4');
    });

    it('does so for each series', async () => {
      const rows = local('01:00 02:00 02:00').flatMap((time) => [`${time},a,1`, `${time},b,2`]);
      const { report } = await load(`time,room,v\n${rows.join('\n')}`, prague);
      assert.deepEqual([report.series, report.overwritten], [2, 0]);
    });

    it('does not take the repeat for a second series', async () => {
      const { points } = await load('time,note\n2024-10-27 02:30,first\n2024-10-27 02:30,second', prague);
      assert.deepEqual(points, ['2024-10-27T00:30:00Z {"note":"first"}', '2024-10-27T01:30:00Z {"note":"second"}']);
    });

    it('refuses a time that the clocks skip', () =>
      refused(fileOf(['2024-03-31 02:30']), /Line 2: .* skip it/, prague));
  });

  it("reads local times in the database's zone", async () => {
    await service().request.put('/api/v1/databases/india').send({ tz: 'Asia/Kolkata' });
    const { body } = await send(fileOf(['2024-01-25']), { db: 'india', measurement: 'm' });
    assert.equal(body.first, '2024-01-25T00:00:00+05:30');
  });
});
