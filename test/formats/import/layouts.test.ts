import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { useImports } from '../../support/transfer.ts';

const HEADER = 'time,T (°C),n';
const ROWS = '2024-01-15 10:00,21.5,1200\n2024-01-16 13:30,-3.75,14\n';
const CLEAN = `${HEADER}\n${ROWS}`;
const POINTS = ['2024-01-15T10:00:00Z {"T (°C)":21.5,"n":1200}', '2024-01-16T13:30:00Z {"T (°C)":-3.75,"n":14}'];

describe('importing a table however it was saved', () => {
  const { load, refused } = useImports();

  const same: Record<string, string | Buffer | [string | Buffer, object]> = {
    clean: CLEAN,
    gzipped: gzipSync(CLEAN),
    'Windows line ends': CLEAN.replaceAll('\n', '\r\n'),
    'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
    'mixed line ends': CLEAN.replace('\n', '\r\n'),
    'no last line end': CLEAN.trim(),
    'quoted, with a byte-order mark': `\ufeff${CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll('\n', '\r\n')}`,
    'quotes after spaces': CLEAN.replace(/,([^,\n]+)/g, ', "$1"'),
    'UTF-16': iconv.encode(CLEAN.replaceAll(',', '\t'), 'utf-16'),
    'Latin-1': iconv.encode(CLEAN, 'latin1'),
    'a named encoding': [iconv.encode(CLEAN, 'cp437'), { encoding: 'cp437' }],
    'sep=;': `sep=;\n${CLEAN.replaceAll(',', ';')}`,
    'semicolons and decimal commas': CLEAN.replaceAll(',', ';').replaceAll('.', ','),
    pipes: CLEAN.replaceAll(',', ' | '),
    'aligned with spaces': 'date  time "T (°C)"  n\n 2024-01-15 10:00   21.5  1200\n 2024-01-16 13:30  -3.75    14\n',
    'trailing separators': CLEAN.replaceAll('\n', ',,\n'),
    'a header behind #': `# logger 7, roof\n# "firmware 2\n#${CLEAN}`,
    'a title with an open quote': `"Roof station\n\n${CLEAN}`,
    'details above that look like data': `Station,Roof,7\n2024-02-01 08:00,exported,3\n\n${CLEAN}`,
    'a row of groups above the header': `,Readings,\n${CLEAN}`,
    'rows of units below the header': `${HEADER}\nTS,degC,count\n,Avg,Tot\n${ROWS}`,
    'comments and empty rows among the data': CLEAN.replace('1200\n', '1200\n\n# restarted\n,,\n'),
    'a row of widths below the header': `${HEADER}\n20d,14n,5s\n${ROWS}`,
    'a repeated header': CLEAN.replace('1200\n', `1200\n${HEADER}\n`),
    'totals and a footer': `${CLEAN}Total,17.75,1214\n\nSource: our logger\n`,
    'newest first': `${HEADER}\n${ROWS.trim().split('\n').toReversed().join('\n')}`,
    'no header, and names given': [ROWS, { columns: HEADER }],
    'a header that is replaced': [`a,b,c\n${ROWS}`, { columns: HEADER }],
    'lines skipped by count': [`date,x,y\n${CLEAN}`, { skip: 1 }],
  };
  for (const [name, input] of Object.entries(same)) {
    const [file, options] = Array.isArray(input) ? input : [input];
    it(name, async () => assert.deepEqual((await load(file, options)).points, POINTS));
  }

  const refusals: [string, string | Buffer, RegExp][] = [
    ['an empty file', '', /no rows/],
    ['a header alone', `${HEADER}\n`, /no rows/],
    ['no header', ROWS, /--columns/],
    ['no times', 'a,b\nx,1\ny,2\n', /--time/],
    ['one column', 'a\n1\n2\n', /--delimiter/],
    ['a workbook', Buffer.from('PK\x03\x04\x14\0\0\0\x08\0'), /save it as CSV/],
    ['cut gzip', gzipSync(CLEAN).subarray(0, 30), /gzip file is damaged/],
    ['an open quote', CLEAN.replace('21.5', '"21.5'), /Line 2 has a quote/],
    ['too many cells', CLEAN.replace('1200', '1,200'), /Line 2: .* has 4 cells where 3/],
    ['a row cut short', `${CLEAN}2024-01-17 10:00,2`, /Line 4: .* has 2 cells/],
    ['a bad first time', CLEAN.replace('2024-01-15 10:00', 'soon') + ROWS, /Line 2: "soon" is not a time/],
    ['a bad last time', `${CLEAN}2024-13-45 10:00,1,2\n`, /Line 4: "2024-13-45 10:00" is not a time/],
    ['a bad row after a cell of two lines', 'time,v,note\n2024-01-15,1,"a\nb"\n2024-01-16,x,c\n', /Line 4: "x"/],
    ['an endless line', gzipSync('a'.repeat(3_000_000)), /Line 1 is longer than the limit/],
  ];
  for (const [name, file, pattern] of refusals) it(`refuses ${name}`, () => refused(file, pattern));

  it('numbers the columns of a file without a header', async () => {
    const { points } = await load(ROWS, { header: false, fields: '3' });
    assert.deepEqual(points, ['2024-01-15T10:00:00Z {"column3":1200}', '2024-01-16T13:30:00Z {"column3":14}']);
  });

  it('keeps repeated and awkward names apart', async () => {
    const { points } = await load('timestamp,v,v,__proto__,time,0.5\n2024-01-15T00:00Z,1,2,3,x,4\n');
    assert.deepEqual(points, ['2024-01-15T00:00:00Z {"0.5":4,"__proto__":3,"time_2":"x","v":1,"v_2":2}']);
  });

  it('lines up a header that leaves out the row numbers', async () => {
    const { points } = await load('"date","v"\n"1","2024-01-15",5\n');
    assert.deepEqual(points, ['2024-01-15T00:00:00Z {"column1":1,"v":5}']);
  });

  it('takes the names from the top of a header of three rows', async () => {
    const { points } = await load('Price,Close,High,Low\nTicker,X,X,X\nDate,,,\n2024-01-15,2,3,1\n');
    assert.deepEqual(points, ['2024-01-15T00:00:00Z {"Close":2,"High":3,"Low":1}']);
  });

  it('stores the good rows on request, and names the others', async () => {
    const { points, report } = await load(CLEAN.replace('1200\n', '1200\nnever,1,2\n'), { skip_bad_rows: true });
    assert.deepEqual([points, report.skipped], [POINTS, 1]);
    assert.match(report.notes.join(), /Line 3: "never"/);
  });

  it('reads rows across chunks, with the first letter beyond ASCII far into the file', async () => {
    const rows = Array.from({ length: 9000 }, (_, n) => `${1.7e9 + n},${n},"${n < 8990 ? 'a,\r\nb' : 'Zürich'}"`);
    const { points } = await load(`time,v,note\r\n${rows.join('\r\n')}\r\n`);
    assert.equal(points.length, 9000);
    assert.equal(points.filter((point, n) => point.endsWith(`{"note":"a,\\r\\nb","v":${n}}`)).length, 8990);
    assert.match(points.at(-1)!, /Zürich/);
  });
});
