import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import mqtt from 'mqtt';
import { eventually, freePort, startListening, startVarve } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('the MQTT source, with Mosquitto', () => {
  let folder, port, broker, varve;

  async function startBroker(settings = ['allow_anonymous true']) {
    const lines = [
      `user ${userInfo().username}`,
      'persistence true',
      `persistence_location ${folder}/`,
      'max_queued_messages 0',
      `listener ${port} 127.0.0.1`,
      ...settings,
    ];
    await writeFile(`${folder}/mosquitto.conf`, `${lines.join('\n')}\n`);
    broker = await startListening('mosquitto', ['-c', `${folder}/mosquitto.conf`], port);
  }

  async function startService(settings = {}) {
    const points = [{ topic: 'node/+/n', measurement: 'm', tags: { node: '$.topic[1]' }, fields: { n: '$.payload' } }];
    await writeFile(
      `${folder}/varve.yaml`,
      JSON.stringify({ mqtt: [{ url: `mqtt://127.0.0.1:${port}`, points, ...settings }] }),
    );
    varve = await startVarve(`${folder}/data`, { args: ['--config', `${folder}/varve.yaml`] });
  }

  /** Resolves once the broker has acknowledged them all. */
  async function publish(from, to, url = `mqtt://127.0.0.1:${port}`, options = {}) {
    const client = await mqtt.connectAsync(url, options);
    await Promise.all(
      Array.from({ length: to - from }, (_, n) => client.publishAsync(`node/${n % 7}/n`, String(from + n), { qos: 1 })),
    );
    await client.endAsync();
  }

  const get = async (path) => (await fetch(varve.url + path)).json();
  const status = async () => (await get('/api/v1/sources')).sources[0];
  const running = () => eventually(async () => assert.equal((await status()).state, 'running'));
  const received = (count) =>
    eventually(async () => {
      const { series } = await get('/api/v1/query?measurement=m');
      assert.equal(new Set(series.flatMap(({ values }) => values.map(([, n]) => n))).size, count);
    });

  beforeEach(async () => ([folder, port] = [await scratchFolder(), await freePort()]));

  afterEach(async () => {
    await Promise.all([varve?.stop('SIGKILL'), broker?.stop('SIGKILL')]);
    await removeFolder(folder);
  });

  for (const protocolVersion of [5, 4]) {
    it(`loses no QoS 1 message when the broker restarts and the service is killed, in protocol ${protocolVersion}`, async () => {
      await startBroker();
      await startService({ protocolVersion });
      await running();
      await publish(0, 4000);
      await broker.stop();
      await startBroker();
      await publish(4000, 5000);
      await running();
      const publishing = publish(5000, 15_000);
      await eventually(async () => assert.ok((await status()).eventsIn > 6000));
      await varve.stop('SIGKILL');
      await publishing;
      await publish(15_000, 16_000);
      await startService({ protocolVersion });
      await received(16_000);
      assert.equal(await varve.stop(), 0);
      await startService({ protocolVersion });
      await running();
      await publish(16_000, 16_001);
      await received(16_001);
      assert.equal((await status()).eventsIn, 1, 'what was stored had been acknowledged');
    });
  }

  it('connects with TLS and a password, and reports a wrong one without showing it', async () => {
    const [cert, key, passwords] = ['cert.pem', 'key.pem', 'passwords'].map((name) => `${folder}/${name}`);
    const subject = ['-subj', '/CN=broker', '-addext', 'subjectAltName=IP:127.0.0.1'];
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject],
      { stdio: 'ignore' },
    );
    execFileSync('mosquitto_passwd', ['-c', '-b', passwords, 'varve', 'right-s3cret'], { stdio: 'ignore' });
    await startBroker([`certfile ${cert}`, `keyfile ${key}`, `password_file ${passwords}`]);
    const url = `mqtts://127.0.0.1:${port}`;
    const failures = [
      [{ url: url.replace('//', '//varve:wrong-s3cret@'), tls: { ca: cert } }, /not authorized/i],
      [{ url, username: 'varve', password: 'right-s3cret' }, /certificate/],
    ];
    for (const [settings, pattern] of failures) {
      await startService(settings);
      await eventually(async () => assert.match((await status()).lastError.message, pattern));
      assert.doesNotMatch(varve.output() + JSON.stringify(await get('/api/v1/status')), /s3cret/);
      await varve.stop();
    }
    await startService({ url, username: 'varve', password: 'right-s3cret', tls: { ca: 'cert.pem' } });
    await running();
    await publish(0, 3, url, { username: 'varve', password: 'right-s3cret', rejectUnauthorized: false });
    await received(3);
  });
});
