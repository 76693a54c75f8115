import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { pino } from 'pino';
import { allRoutes } from '../../src/http/all-routes.ts';
import { Dispatcher } from '../../src/http/dispatcher.ts';
import { removeFolder, scratchFolder, startTestService, type TestService } from '../support/service.ts';

/** A request to each route there is, so that a new one is covered without being listed. */
function everyRoute({ services, request }: TestService) {
  return allRoutes(services, new Dispatcher(services)).map((route) => ({
    ...route,
    name: `${route.method} ${route.path}`,
    send: (query = '') =>
      request[route.method.toLowerCase() as 'get'](route.path.replace(/[{}]/g, '').replace(/[:*]\w+/g, 'x') + query),
  }));
}

describe('access without tokens', () => {
  let service: TestService;
  before(async () => (service = await startTestService()));
  after(() => service.stop());

  const foreign = [
    { Host: 'evil.example' },
    { Host: '127.0.0.1.evil.example' },
    { Origin: 'https://evil.example' },
    { Origin: 'http://127.0.0.1:1' },
    { Origin: 'null' },
    { 'Sec-Fetch-Site': 'cross-site' },
    { 'Sec-Fetch-Site': 'same-site' },
  ];
  for (const headers of foreign) {
    it(`refuses ${JSON.stringify(headers)} on every route`, async () => {
      for (const route of everyRoute(service)) {
        const { status, body } = await route.send().set(headers);
        assert.deepEqual([route.name, status, body.code], [route.name, 403, 'cross_site']);
      }
    });
  }

  it('lets a link from another site open a page, but not the API', async () => {
    const link = { 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Mode': 'navigate' };
    await service.request.get('/docs').set(link).expect(200);
    await service.request.get('/api/v1/databases').set(link).expect(403);
  });

  it('serves its own pages and local programs, and ignores their credentials', async () => {
    const own = [{ Origin: service.url, 'Sec-Fetch-Site': 'same-origin' }, { Host: 'LOCALHOST:1' }, { Host: '[::1]' }];
    for (const headers of own) await service.request.get('/api/v1/databases').set(headers).expect(200);
    await service.request.post('/write?u=root&p=root').auth('root', 'root').send('m v=1').expect(204);
  });

  it('grants no other origin anything in a preflight', async () => {
    const { headers } = await service.request.options('/write').set('Origin', 'https://evil.example');
    assert.equal(headers['access-control-allow-origin'], undefined);
  });

  it('refuses to listen beyond loopback', () =>
    assert.rejects(startTestService({ config: { host: '0.0.0.0' } }), /Add tokens/));
});

describe('access with tokens', () => {
  let service: TestService;
  let logged = '';
  const as = (name: string) => ({ Authorization: `Bearer secret-${name}` });
  before(async () => {
    const tokens = [
      ...(['read', 'write', 'admin'] as const).map((scope) => ({ token: `secret-${scope}`, scopes: [scope] })),
      { token: 'secret-farm', scopes: ['admin' as const], databases: ['farm'] },
      { token: 'secret-with:colon', scopes: ['write' as const] },
    ];
    const log = pino({ level: 'debug' }, { write: (line) => (logged += line) });
    service = await startTestService({ config: { tokens }, log });
  });
  after(() => service.stop());

  it('leaves only probes and pages open', async () => {
    for (const route of everyRoute(service)) {
      if (route.scope === 'open') {
        assert.equal(route.method, 'GET');
        assert.doesNotMatch(route.path, /^\/(api|service|query|write|metrics)/);
      } else {
        for (const headers of [{}, as('wrong'), as('admi'), { Authorization: 'Basic' }]) {
          assert.deepEqual([route.name, (await route.send().set(headers)).status], [route.name, 401]);
        }
      }
    }
    await service.request.get('/ping').expect(204);
  });

  it('asks for the scope of each route: write does not include read, nor read write', async () => {
    for (const route of everyRoute(service).filter(({ scope }) => scope !== 'open' && scope !== 'any')) {
      for (const held of ['read', 'write'].filter((scope) => scope !== route.scope)) {
        assert.deepEqual([route.name, (await route.send().set(as(held))).status], [route.name, 403]);
      }
    }
  });

  it('takes a token in each of the ways that clients send one', async () => {
    for (const token of ['secret-write', 'secret-with:colon']) {
      const write = (query = '') => service.request.post(`/write${query}`).send('m v=1');
      for (const header of [`Bearer ${token}`, `token ${token}`, `Token user:${token}`]) {
        await write().set('Authorization', header).expect(204);
      }
      await write().auth('anyone', token).expect(204);
      await write(`?u=anyone&p=${token}`).expect(204);
    }
  });

  it('holds a narrowed token to its database and the retention policies of that', async () => {
    const { request } = service;
    for (const url of ['/write?db=farm', '/write?db=farm&rp=week', '/api/v2/write?bucket=farm/week']) {
      await request.post(url).set(as('farm')).send('m v=1').expect(204);
    }
    for (const url of ['/write', '/write?db=farmer', '/write?rp=farm', '/api/v2/write?bucket=x/farm']) {
      await request.post(url).set(as('farm')).send('m v=1').expect(403);
    }
    await request.post('/api/v1/write?db=other').set(as('farm')).send([]).expect(403);
    for (const method of ['get', 'put', 'delete'] as const) {
      await request[method]('/api/v1/databases/default').set(as('farm')).expect(403);
    }
    for (const url of ['/metrics', '/api/v1/status']) await request.get(url).set(as('farm')).expect(403);
    const { body } = await request.get('/api/v1/databases').set(as('farm'));
    assert.deepEqual(
      body.databases.map(({ name }: { name: string }) => name),
      ['farm', 'farm/week'],
    );
  });

  it('serves any Host, and lets pages that bring a token call the InfluxDB paths', async () => {
    const page = { Host: 'varve.example', Origin: 'https://grafana.example' };
    await service.request.options('/write').set(page).expect(204).expect('Access-Control-Allow-Origin', '*');
    await service.request
      .post('/write')
      .set(page)
      .set(as('write'))
      .expect(204)
      .expect('Access-Control-Allow-Origin', '*');
  });

  it('never logs or repeats a token', async () => {
    const replies = await Promise.all(
      ['/write?p=secret-wrong', '/write?p=secret-read', '/write?p=secret-write&oops=1', '/none?p=secret-admin'].map(
        (url) => service.request.post(url).send('bad'),
      ),
    );
    const metrics = await service.request.get('/metrics').set(as('read')).expect(200);
    assert.match(logged, /unauthorized/);
    assert.doesNotMatch(logged + metrics.text + replies.map(({ text }) => text).join(), /secret-/);
  });
});

describe('TLS', () => {
  let folder: string;
  let tls: { cert: string; key: string };
  before(async () => {
    folder = await scratchFolder();
    tls = { cert: path.join(folder, 'cert.pem'), key: path.join(folder, 'key.pem') };
    const options = '-x509 -newkey rsa:2048 -nodes -subj /CN=varve -addext subjectAltName=IP:127.0.0.1'.split(' ');
    execFileSync('openssl', ['req', ...options, '-keyout', tls.key, '-out', tls.cert], { stdio: 'ignore' });
  });
  after(() => removeFolder(folder));

  it('serves with the configured certificate, and no plain HTTP', async () => {
    const service = await startTestService({ config: { tls } });
    try {
      const ca = await readFile(tls.cert);
      await service.request.post('/write').ca(ca).send('m v=1').expect(204);
      await assert.rejects(fetch(`${service.url.replace('https', 'http')}/ping`));
    } finally {
      await service.stop();
    }
  });

  it('refuses to start with a file that is no key', () =>
    assert.rejects(startTestService({ config: { tls: { ...tls, key: tls.cert } } }), /tls\.key must name/));
});
