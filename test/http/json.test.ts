import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { parseJson, stringifyJson } from '../../src/http/json.ts';

const parse = (text: string, maxItems?: number) => parseJson(Buffer.from(text), maxItems);

describe('JSON bodies and replies', () => {
  it('bring any value back as it was', async () => {
    const doubles = fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }));
    const property = fc.property(fc.tuple(fc.jsonValue({ maxDepth: 5 }), doubles), (value) => {
      assert.deepEqual(parse(stringifyJson(value)), structuredClone(value));
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('keep the sign of zero', () => assert.equal(stringifyJson({ a: [0, -0], b: '-0' }), '{"a":[0,-0.0],"b":"-0"}'));

  it('nest 100 deep and no more, whatever the strings hold', () => {
    const nested = (depth: number) => `${'['.repeat(depth)}"\\"[[{\\\\"${']'.repeat(depth)}`;
    assert.ok(parse(nested(100)));
    assert.throws(() => parse(nested(101)), /nesting limit of 100/);
  });

  it('are limited in their number of items', () => {
    assert.deepEqual(parse('[1,2,3]', 5), [1, 2, 3]);
    assert.throws(() => parse('[1,2,3,4]', 5), /limit of 5 items/);
  });

  it('skip a byte order mark, and refuse bytes that are not UTF-8', () => {
    assert.deepEqual(parse('\uFEFF{}'), {});
    assert.throws(() => parseJson(Buffer.from('"\xB0C"', 'latin1')), /UTF-8/);
  });
});
