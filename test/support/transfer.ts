import assert from 'node:assert/strict';
import { startTestService, type TestService } from './service.ts';

/** One service for a suite, and ways to import into a new database of it and to see what was stored. */
export function useImports() {
  let service: TestService;
  let databases = 0;
  before(async () => (service = await startTestService()));
  after(() => service.stop());

  const send = (file: string | Buffer, options: object) =>
    service.request.post('/api/v1/import').query(options).type('application/octet-stream').send(file);
  const exported = async (options: object): Promise<string> => {
    const reply = await fetch(`${service.url}/api/v1/export?${new URLSearchParams({ ...options })}`);
    const text = await reply.text();
    assert.equal(reply.status, 200, text);
    return text;
  };
  return {
    service: () => service,
    send,
    exported,
    /** `points` are like `2024-01-15T10:00:00Z room=a {"v":1.5}`, series after series. */
    load: async (file: string | Buffer, options = {}) => {
      const db = `db${++databases}`;
      const { status, body } = await send(file, { db, filename: 'm.csv', ...options });
      assert.equal(status, 200, body.error);
      const lines = (await exported({ db, format: 'jsonl' })).trim().split('\n');
      const points = lines.map((line) => {
        const { time, tags, fields } = JSON.parse(line);
        return [time, ...Object.entries(tags).map((tag) => tag.join('=')), JSON.stringify(fields)].join(' ');
      });
      return { db, report: body, points };
    },
    /** The import must be refused, with nothing stored. */
    refused: async (file: string | Buffer, pattern: RegExp, options = {}) => {
      const db = `db${++databases}`;
      const { status, body } = await send(file, { db, filename: 'm.csv', ...options });
      assert.equal(status, 400, JSON.stringify(body));
      assert.match(body.error, pattern);
      await assert.rejects(service.services.engine.database(db), { code: 'unknown_database' });
    },
  };
}
