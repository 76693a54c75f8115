import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { pino } from 'pino';
import { sourcesConfig } from '../../src/sources/config.ts';
import { Sources } from '../../src/sources/sources.ts';
import { valuesOf } from '../flows/support.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { eventually } from '../support/process.ts';

const [CONNECT, PUBACK, SUBSCRIBE] = [0x10, 0x40, 0x82];

/** Just enough of an MQTT 3.1.1 broker, for packets of under 128 bytes. `refusal` answers a client of version 5. */
async function oldBroker(refusal) {
  const broker = { acknowledged: [], subscriber: undefined };
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.on('data', (bytes) => {
      for (let at = 0; at < bytes.length; at += 2 + bytes[at + 1]) {
        if (bytes[at] === CONNECT && bytes[at + 8] === 5) return void socket.end(Buffer.from(refusal));
        if (bytes[at] === CONNECT) socket.write(Buffer.from([0x20, 2, 0, 0]));
        if (bytes[at] === SUBSCRIBE)
          (broker.subscriber = socket).write(Buffer.from([0x90, 3, bytes[at + 2], bytes[at + 3], 1]));
        if (bytes[at] === PUBACK) broker.acknowledged.push(bytes.readUInt16BE(at + 2));
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const publish = (id, text) =>
    broker.subscriber.write(Buffer.from([0x32, 5 + text.length, 0, 1, 116, id >> 8, id & 255, ...Buffer.from(text)]));
  return Object.assign(broker, {
    publish,
    url: `mqtt://127.0.0.1:${server.address().port}`,
    close: () => server.close(),
  });
}

describe('the MQTT source, with a broker that knows only 3.1.1', () => {
  let broker, store, engine, sources;

  async function start(refusal) {
    broker = await oldBroker(refusal);
    engine = await openTestEngine({ store: (store = new MemoryStore()) });
    const points = [{ topic: 't', measurement: 'm', fields: { v: '$.payload' } }];
    sources = new Sources(
      engine,
      sourcesConfig.parse({ mqtt: [{ url: broker.url, points }] }),
      pino({ level: 'silent' }),
    );
    sources.start();
    await eventually(() => assert.equal(sources.status()[0].state, 'running'), 10_000);
  }

  afterEach(async () => {
    await sources.stop();
    await engine.close();
    broker.close();
  });

  it('falls back without an error when it hangs up on version 5', async () => {
    await start([]);
    assert.equal(sources.status()[0].errors, 0);
  });

  it('acknowledges in order, and only once the points are durable', async () => {
    await start([0x20, 2, 0, 1]);
    store.insert = () => Promise.reject(new Error('no space left'));
    ['1', 'nonsense', '3'].forEach((text, n) => broker.publish(300 + n, text));
    await eventually(() => assert.equal(sources.status()[0].state, 'failing'));
    assert.deepEqual(broker.acknowledged, []);
    delete store.insert;
    await eventually(() => assert.deepEqual(broker.acknowledged, [300, 301, 302]));
    assert.deepEqual([...(await valuesOf(await engine.database('default'), { measurement: 'm' })).values()], [1, 3]);
  });
});
