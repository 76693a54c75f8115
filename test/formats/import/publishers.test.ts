import assert from 'node:assert/strict';
import { useImports } from '../../support/transfer.ts';

describe('importing the layouts of data publishers and loggers', () => {
  const { load, refused, send, exported } = useImports();

  /** Each point that has the field `v`, as time=value. */
  const valuesOf = async (file: string) =>
    (await load(file)).points.flatMap((point) => {
      const { v } = JSON.parse(point.slice(point.indexOf('{')));
      return v === undefined ? [] : `${point.split(' ')[0]!.replace(/(T00:00)?:00Z$/, '')}=${v}`;
    });

  const HOURS = ['2021-03-15=1', '2021-03-15T01:00=2'];
  const DAYS = ['2021-03-15=1', '2021-03-16=2'];
  const MONTHS = ['2021-03-01=1', '2021-04-01=2'];
  // prettier-ignore
  const cases: Record<string, [string, string[]]> = {
    'an id that looks like an epoch count': ['Id,Measured,v\n1600000001,3/15/2021 12:00 AM,1\n1600000001,3/15/2021 1:00 AM,2', HOURS],
    'an id that looks like a date': ['Site id,Measured,v\n20010101,2021-03-15,1\n20010101,2021-03-16,2', DAYS],
    'seconds and milliseconds in one column': ['unix,v\n1615766400,1\n1615770000000,2', HOURS],
    'compact milliseconds': ['time,v\n20210315 000000250,1', ['2021-03-15T00:00:00.250Z=1']],
    'intervals beside a date': ['Date,Slot,v\n2021-03-15,00:00-01:00,1\n2021-03-15,01:00-02:00,2', HOURS],
    'intervals after a date': ['time,v\n2021-03-15 01:00-02:00,2\n2021-03-15 00:00-01:00,1', HOURS],
    'intervals of hours': [',Hours,v\n15-03-2021,00 - 01,1\n15-03-2021,01 - 02,2', HOURS],
    'offsets that look like intervals': ['time,v\n2021-03-14 19:00-05:00,1\n2021-03-14 20:00-05:00,2', HOURS],
    'an offset that meets the next row': ['time,v\n2021-03-15 04:00-05:00,1\n2021-03-15 05:00-05:00,2', ['2021-03-15T09:00=1', '2021-03-15T10:00=2']],
    'midnight beside the real clock': ['Date,Time,v\n3/15/2021 12:00:00 AM,00:00,1\n3/15/2021 12:00:00 AM,01:00,2', HOURS],
    'French clocks': ['Date;Heure;v\n15/03/2021;00h00;1\n15/03/2021;01h00;2', HOURS],
    'clocks of four digits in UTC': ['Data;Hora UTC;v\n2021/03/15;0000 UTC;1\n2021/03/15;0100 UTC;2', HOURS],
    'hours saved as floats': ['Date,Hour,v\n2021-03-15,0.0,1\n2021-03-15,1.0,2', HOURS],
    'a clock far from its date': ['Date,Place,Start,v\n2021-03-15,a,00:00,1\n2021-03-15,a,01:00,2', HOURS],
    'a minimum after the hour': ['Year,Month,Day,Hour,Min,Max,v\n2021,3,15,0,5,9,1\n2021,3,15,1,7,9,2', HOURS],
    'initials for month and day': ['Year,m,d,Time,v\n2021,3,15,00:00,1\n2021,3,15,01:00,2', HOURS],
    'a year and its day': ['year,day,v\n2021,74,1\n2021,75,2', DAYS],
    'a year and its week': ['Year,Week,v\n2021,11,1', ['2021-03-15=1']],
    'a year and its period': ['Year,Period,v\n2021,M03,1\n2021,M04,2', MONTHS],
    'months with short years': ['Month,v\nMar-21,1\nApr-21,2', MONTHS],
    'compact months without a heading': [',v\n202103,1\n202104,2', MONTHS],
    'a date of last update': ['Year,Month,v,Updated\n2021,3,1,2024-01-09\n2021,4,2,2024-01-09', MONTHS],
    'labelled rows below the header': [',v,flag\nDecimals,0,\nunit,EUR,\nlast update,2024-01-09 10:00,\n2021-03-15,1,\n2021-03-16,2,', DAYS],
    'a spaced header behind #': ['# time w v\n1615766400 8 1\n1615770000 9 2', HOURS],
    'one decimal comma after much text': ['Datum;Ort;Art;Lage;v\n15.03.2021;a;b;c;1,0\n16.03.2021;a;b;c;2,0', DAYS],
    'codes for no value': ['time,v\n2021-03-11,M\n2021-03-12,ND\n2021-03-13,:\n2021-03-14,<NA>\n2021-03-15,1\n2021-03-16,2', DAYS],
    'remarks after aligned columns': ['Hilltop, 25 m\n  yyyy  mm   v\n            degC\n'.concat('  2021   2  ---\n'.repeat(20), '  2021   3  1\n  2021   4  2  Provisional'), MONTHS],
    'single quotes': ["'time','v'\n'2021-03-15','1'\n'2021-03-16','2'", DAYS],
    'cells saved as formulas': ['time,v\n="2021-03-15",="1"\n="2021-03-16",="2"', DAYS],
    'a page of JSON rows after its details': ['[{"page":1},[{"date":"2021-03","v":1},{"date":"2021-04","v":2}]]', MONTHS],
    'a duration beside daily dates': ['Date,Moving time,v\n2021-03-15,0:45:10,1\n2021-03-16,0:50:00,2', DAYS],
    'compact dates with the year last': ['date,v\n1032021,0\n15032021,1\n16032021,2', ['2021-03-01=0', ...DAYS]],
    'footnote marks': ['time,v\n2021-03-15,1*\n2021-03-16,2#', DAYS],
  };
  for (const [name, [file, values]] of Object.entries(cases))
    it(name, async () => assert.deepEqual(await valuesOf(file), values));

  it('does not take bad first rows for labels', () =>
    refused('time,v\nsoon,1\nlater,\n2021-03-15,1', /Line 2: "soon"/));

  it('does not take days without a year for months', () => refused('when,v\nMar-15,1\nMar-16,2', /--time/));

  describe('that name a zone', () => {
    const ROWS = 'time,v\n2021-03-15T00:00,1';
    const files = {
      'America/Argentina/Salta': `lat,timezone,abbreviation\n-24.8,America/Argentina/Salta,GMT-3\n\n${ROWS}`,
      '+05:30': `# All times are UTC+5:30\n${ROWS}`,
      CET: ROWS.replace('time', 'time (CET/CEST)'),
      'America/New_York': 'time,tz_cd,v\n2021-03-15T00:00,EDT,1',
      'Asia/Tokyo': '{"meta":{"Time Zone":"Asia/Tokyo"},"rows":[{"time":"2021-03-15T00:00","v":1}]}',
    };
    for (const [tz, file] of Object.entries(files)) {
      it(`points out ${tz} until it is given`, async () => {
        const { report } = await load(file);
        assert.equal(report.first, '2021-03-15T00:00:00Z');
        assert.ok(report.notes[0].endsWith(`read in UTC. If they are in the file's zone, give --tz ${tz}.`));
        assert.deepEqual((await load(file, { tz })).report.notes, []);
      });
    }

    it('is silent where the zone makes no difference', async () => {
      for (const file of [`zone,GMT\n${ROWS}`, `zone,Asia/Tokyo\n${ROWS.replace(':00', ':00Z')}`])
        assert.deepEqual((await load(file)).report.notes, []);
    });
  });

  it('keeps the series and types of annotated CSV', async () => {
    const table = (type: string, tag: string, row: string) =>
      `#group,false,false,false,false,true,true,true\r\n#datatype,string,long,dateTime:RFC3339,${type},string,string,string\r\n` +
      `#default,_result,,,,,,\r\n,result,table,_time,_value,_field,_measurement,${tag}\r\n,,0,1970-01-01T00:00:01Z,${row}\r\n\r\n`;
    const file = table('double', 'room', '1.5,t,air,a') + table('long', 'host', '7,n,cpu,b');
    await send(file + table('string', 'host', '"1,2",s,log,b'), { db: 'flux' }).expect(200);
    assert.equal(
      await exported({ db: 'flux', format: 'line' }),
      '# precision: ns\nair,room=a t=1.5 1000000000\ncpu,host=b n=7i 1000000000\nlog,host=b s="1,2" 1000000000\n',
    );
    assert.match((await send(file.replace('1.5', 'x'), { db: 'flux' })).body.error, /Line 5: "x"/);
  });
});
