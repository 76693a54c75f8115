import assert from 'node:assert/strict';
import { startTestService, type TestService } from '../support/service.ts';

describe("the dashboard's files", () => {
  let service: TestService;
  before(async () => {
    service = await startTestService({ config: { tokens: [{ token: 'secret-admin', scopes: ['admin'] }] } });
  });
  after(() => service.stop());

  it('serves the page and all that it names without a token', async () => {
    const page = await service.request.get('/?from=a-mail-program').expect(200).expect('Content-Type', /html/);
    const files = [...page.text.matchAll(/"(dashboard\/[^"]+)"/g)].map(([, file]) => file);
    assert.equal(files.length, 3);
    for (const file of files) await service.request.get(`/${file}`).expect(200);
  });

  it('allows nothing inline or foreign, and works over plain HTTP', async () => {
    const policy = (await service.request.get('/')).headers['content-security-policy']!;
    assert.match(policy, /default-src 'none'/);
    assert.doesNotMatch(policy, /unsafe|upgrade|https?:|data:|\*/);
  });

  it('keeps the script under 150 KB gzipped, and sends it plain to a client that wants it so', async () => {
    const get = (encoding: string) => service.request.get('/dashboard/app.js').set('Accept-Encoding', encoding);
    const [gzipped, plain] = [await get('gzip, br').expect('Content-Encoding', 'gzip'), await get('identity')];
    assert.ok(Number(gzipped.headers['content-length']) < 150_000);
    assert.equal(plain.headers['content-encoding'], undefined);
    assert.equal(plain.text, gzipped.text);
  });
});
