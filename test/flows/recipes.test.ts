import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { startTestService } from '../support/service.ts';

const page = (name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');
const block = (text, language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(text)?.[1];

describe('the recipes', () => {
  for (const recipe of page('recipes').split('\n## ').slice(1)) {
    it(`${recipe.split('\n')[0]} gives what the page shows`, async () => {
      // The configuration is checked, but its sources are not started: they name servers that are not this test's.
      const service = await startTestService({ config: parse(block(recipe, 'yaml') ?? '{}'), jobs: false });
      try {
        const script = block(recipe, 'sh')
          .replaceAll('localhost:9000', service.url)
          .replaceAll('curl -s', "curl -sSf --noproxy '*'");
        const { stdout } = await promisify(execFile)('sh', ['-ec', script]);
        assert.doesNotMatch(stdout, /"error"/);
        assert.equal(stdout.slice(stdout.lastIndexOf('time,')).replaceAll('\r', ''), block(recipe, 'csv'));
      } finally {
        await service.stop();
      }
    });
  }
});
