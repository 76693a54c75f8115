import assert from 'node:assert/strict';
import { pino } from 'pino';
import { parseConfig } from '../../src/app/config.ts';
import { Meter } from '../../src/flows/meter.ts';
import { BatchBuilder, pointsOf } from '../../src/model/batch.ts';
import { sourcesConfig } from '../../src/sources/config.ts';
import { MessageMapper } from '../../src/sources/message-mapper.ts';
import { subscriptionsFor } from '../../src/sources/topics.ts';
import { readField, readTime } from '../../src/sources/values.ts';
import { UTC, Zone } from '../../src/time/zone.ts';

describe('a value of a feed', () => {
  const values = [
    ['10,512.33', 10512.33],
    ['+3.50', 3.5],
    ['−8.93', -8.93],
    ['1,23,456.7', 123456.7],
    ['-0.35%', -0.35],
    [' 1e3 ', 1000],
    ['', undefined],
    ['N/A', undefined],
    ['-', undefined],
    [null, undefined],
    ['Europe/Prague', 'Europe/Prague'],
    ['0x10', '0x10'],
    [true, true],
  ];
  for (const [given, expected] of values) {
    it(`${JSON.stringify(given)} is ${expected}`, () => assert.equal(readField(given, undefined, '.'), expected));
  }

  it('follows the configured decimal mark and type', () => {
    assert.equal(readField('10.512,33', undefined, ','), 10512.33);
    assert.equal(readField('0123', 'string', '.'), '0123');
    assert.equal(readField('OFF', 'boolean', '.'), false);
  });

  it('is refused rather than guessed', () => {
    for (const given of ['1,5', '0,123', '10.512,33', '9007199254740993', {}])
      assert.throws(() => readField(given, undefined, '.'));
  });

  it('is a time in any usual form', () => {
    const forms = [
      [1472130900],
      [1472130900_000],
      ['1472130900000000000'],
      ['2016-08-25 15:15'],
      ['25.08.2016 15:15', { timeFormat: 'dd.MM.yyyy HH:mm' }],
    ];
    for (const [given, options = {}] of forms)
      assert.equal(readTime(given, options, Zone.named('Europe/Prague'), 0), 1472130900e6);
  });
});

describe('MQTT messages', () => {
  const clock = () => 5_000_000;
  function map(points, messages) {
    const meter = new Meter(clock, pino({ level: 'silent' }));
    const mapper = new MessageMapper(
      sourcesConfig.parse({ mqtt: [{ url: 'mqtt://127.0.0.1', points }] }).mqtt[0].points,
      clock,
      meter,
    );
    const batch = new BatchBuilder();
    for (const [topic, payload, retain = false] of messages) mapper.map({ topic, payload, retain }, UTC, batch);
    const rows = [...pointsOf(batch.finish())].map(({ tags, time, fields }) => [
      ...Object.values(tags),
      time,
      ...Object.values(fields),
    ]);
    return { rows, ...meter.figures() };
  }
  const reading = { topic: 'node/+/t', measurement: 'm', tags: { id: '$.topic[1]' }, fields: { v: '$.payload' } };
  const event = { topic: 'door/#', measurement: 'e', fields: { count: 1 } };

  it('that cannot be mapped are counted with their cause, and the rest go on', () => {
    const { rows, errors, lastError } = map(
      [reading],
      [
        ['node/a/t', '{"v":1}'],
        ['node/a/t', 'broken'],
        ['node/b/t', '21.5'],
      ],
    );
    assert.deepEqual(rows, [['b', 5_000_002, 21.5]]);
    assert.equal(errors, 2);
    assert.match(lastError.message, /node\/a\/t.*"broken" is not a number/);
  });

  it('stay two events when they share an instant', () => {
    const twice = (payload) => [
      ['door', payload],
      ['door', payload],
    ];
    assert.equal(new Set(map([event], twice('')).rows.map(([time]) => time)).size, 2);
    assert.deepEqual(map([{ ...event, time: '$.payload.at' }], twice('{"at":7}')).rows, [
      [7000, 1],
      [7001, 1],
    ]);
  });

  it('that were retained count only with a time of their own', () => {
    assert.deepEqual(map([reading], [['node/a/t', '1', true]]).rows, []);
    const timed = { ...reading, time: '$.payload[0]', fields: { v: '$.payload[1]' } };
    assert.deepEqual(map([timed], [['node/a/t', '[3,4]', true]]).rows, [['a', 3000, 4]]);
  });

  it('may hold many rows', () => {
    const rule = { ...reading, rows: '$.payload.*', tags: { id: '$$.topic[1]', probe: '$key' }, fields: { v: '$' } };
    assert.deepEqual(map([rule], [['node/a/t', '{"x":1,"y":2}']]).rows, [
      ['a', 'x', 5_000_000, 1],
      ['a', 'y', 5_000_000, 2],
    ]);
  });

  it('are subscribed to once', () => {
    assert.deepEqual(subscriptionsFor(['a/+/t', 'a/#', 'a/#', 'a', '+/b', '$SYS/b']), ['a/#', '+/b', '$SYS/b']);
  });
});

describe('the configuration of a source', () => {
  const poller = { name: 'p', url: 'http://127.0.0.1/', schedule: '* * * * *', measurement: 'm', fields: { v: '$.v' } };
  const mistakes = [
    [{ schedule: 'often' }, /schedule/],
    [{ fields: { v: '$.[' } }, /JSONPath/],
    [{ keep: 'mean' }, /slot/],
    [{ slot: '0s' }, /zero/],
    [{ url: 'ftp://user:s3cret@127.0.0.1' }, /url/],
    [{ headers: { 'X-Key': 's3cret\nmore' } }, /X-Key/],
    [{ colour: 1 }, /colour/],
  ] as const;
  for (const [change, pattern] of mistakes) {
    it(`names a mistake in ${Object.keys(change)[0]}, without a secret`, () => {
      assert.throws(
        () => parseConfig({ pollers: [{ ...poller, ...change }] }),
        ({ message }) => (pattern.test(message) && !message.includes('s3cret')) || assert.fail(message),
      );
    });
  }
});
