import assert from 'node:assert/strict';
import { simulate } from './simulation.ts';

// SIMULATION_SEEDS=2000 makes a long run. To look into a failure, give its seed as SIMULATION_FIRST_SEED, and the
// number of steps to print as SIMULATION_TRACE.
const SEEDS = Number(process.env.SIMULATION_SEEDS ?? 25);
const FIRST_SEED = Number(process.env.SIMULATION_FIRST_SEED ?? 1);

async function runSeeds(shared: boolean) {
  const totals = new Map<string, number>();
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    const { counts } = await simulate({ seed, shared });
    for (const [name, count] of Object.entries(counts)) totals.set(name, (totals.get(name) ?? 0) + count);
  }
  // A workload that never gets to a restore, say, would pass without proving anything.
  const unreached = [...totals].filter(
    ([name, count]) => count === 0 && (shared || !['lateCommit', 'pause'].includes(name)),
  );
  if (SEEDS >= 25) assert.deepEqual(unreached, []);
}

describe('simulation', function () {
  this.timeout(0);

  it('keeps its promises on an embedded store, through failures and crashes', () => runSeeds(false));

  it('keeps its promises on up to five instances, through pauses, unknown outcomes and late commits', () =>
    runSeeds(true));

  it('recovers from a crash at every operation of a run', async () => {
    // The first seed whose short run archives, expires and restores.
    for (let seed = FIRST_SEED; ; seed++) {
      const scenario = { seed, shared: false, actions: 14 };
      const { operations, counts } = await simulate({ ...scenario, crashAt: 'never' });
      if (!counts.archivedExpiries || !counts.restores || operations > 150) continue;
      for (let operation = 1; operation <= operations; operation++) {
        await simulate({ ...scenario, crashAt: operation });
      }
      return;
    }
  });

  it('replays a seed exactly', async () => {
    const [first, second] = [
      await simulate({ seed: FIRST_SEED, shared: true }),
      await simulate({ seed: FIRST_SEED, shared: true }),
    ];
    assert.deepEqual(second.trace, first.trace);
  });
});
