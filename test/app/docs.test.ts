import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { parseConfig } from '../../src/app/config.ts';
import { LIMITS } from '../../src/model/limits.ts';

const page = (name: string) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');
const UNITS: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, minute: 60_000 };

describe('the manual', () => {
  it('lists every limit with its value, and marks those that can be set', () => {
    const rows = [...page('limits').matchAll(/^\| `(\w+)` (⚙)? *\| ([\d,]+) (\w*?)s? *\|/gm)];
    const values = rows.map(([, name, , count, unit]) => [
      name,
      Number(count!.replaceAll(',', '')) * (UNITS[unit!] ?? 1),
    ]);
    assert.deepEqual(Object.fromEntries(values), LIMITS);
    const marked = rows.filter(([, , mark]) => mark).map(([, name]) => name);
    assert.deepEqual(new Set(marked), new Set(Object.keys(parseConfig({}).limits)));
  });

  it('shows configurations that are valid', () => {
    const examples = [...(page('configuration') + page('limits')).matchAll(/```yaml\n(.*?)```/gs)];
    assert.ok(examples.length > 0);
    for (const [, yaml] of examples) assert.doesNotThrow(() => parseConfig(parse(yaml!)));
  });
});
