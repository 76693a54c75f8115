import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { layOut, NODE_WIDTH } from '../../src/dashboard/flows/layout.ts';

const place = (n: number) => ({ database: 'default', measurement: `m${n}` });

describe('the layout of the flow graph', () => {
  // Each worker reads only measurements with lower numbers than the one that it writes.
  const workers = fc.array(
    fc.tuple(fc.uniqueArray(fc.nat(5), { maxLength: 2 }), fc.nat(5)).map(([inputs, output]): any => ({
      inputs: inputs.filter((input) => input < output).map(place),
      outputs: [place(output)],
    })),
    { minLength: 1, maxLength: 10 },
  );

  it('points every edge down, and keeps nodes apart and inside', async () => {
    const property = fc.property(workers, (all) => {
      const { nodes, edges, width, height } = layOut(all);
      assert.equal(edges.length, all.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]).length);
      for (const { from, to } of edges) assert.ok(from.y + from.height < to.y);
      for (const node of nodes) {
        assert.ok(node.x + NODE_WIDTH <= width && node.y + node.height <= height);
        const atItsPlace = nodes.filter(({ x, y }) => y === node.y && Math.abs(x - node.x) < NODE_WIDTH);
        assert.equal(atItsPlace.length, 1);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
