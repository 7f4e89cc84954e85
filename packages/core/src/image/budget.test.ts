import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Budget } from './budget.ts';

test('work starts in order, stays within the limit unless it is alone, and frees its room when it fails', async () => {
  const job = fc.record({ size: fc.nat(14), turns: fc.nat(3), fails: fc.boolean() });
  const holds = fc.asyncProperty(fc.array(job), async (jobs) => {
    const budget = new Budget(10);
    const started: number[] = [];
    const excesses: number[] = [];
    let used = 0;
    const run = ({ size, turns, fails }, index) =>
      budget.run(size, async () => {
        started.push(index);
        if (used > 0 && used + size > 10) excesses.push(index);
        used += size;
        for (let turn = 0; turn < turns; turn++) await setImmediate();
        used -= size;
        if (fails) throw new Error('failed');
      });
    await Promise.allSettled(jobs.map(run));
    expect({ started, excesses }).toEqual({ started: [...jobs.keys()], excesses: [] });
  });
  await fc.assert(holds, { seed: 1 });
});

test('work that fits runs at once', async () => {
  const budget = new Budget(10);
  expect(await Promise.all([3, 3, 4].map((size) => budget.take(size)))).toHaveLength(3);
});
