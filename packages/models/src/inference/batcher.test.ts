import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Batcher } from './batcher.ts';

/** A batcher that doubles numbers, and fails a batch that holds a negative one. */
function doubler() {
  const batches: number[][] = [];
  const batcher = new Batcher(async (inputs: number[]) => {
    batches.push(inputs);
    await setImmediate();
    if (inputs.some((input) => input < 0)) throw new Error('negative');
    return inputs.map((input) => 2 * input);
  });
  const add = (input: number, job = {}) => batcher.add({ input, key: '', limit: 4, bytes: 1, ...job });
  return { batches, batcher, add };
}

test('a lone job starts at once, and those that arrive meanwhile share batches', async () => {
  const { batches, add } = doubler();
  const first = add(0);
  expect(batches).toEqual([[0]]);
  await Promise.all([first, ...[1, 2, 3, 4, 5, 6, 7].map((input) => add(input))]);
  expect(batches).toEqual([[0], [1, 2, 3, 4], [5, 6], [7]]);
});

test('each job gets its own outcome, from a batch of its key, a power of two within its limit', async () => {
  const jobs = fc.array(
    fc.record({ key: fc.nat(2), fails: fc.nat(9).map((n) => n === 0), pauses: fc.boolean() }),
    {
      size: 'medium',
    },
  );
  const limits = [1, 3, 8];
  const holds = async (list) => {
    const { batches, add } = doubler();
    const outcomes = [];
    for (const [index, { key, fails, pauses }] of list.entries()) {
      const input = (fails ? -1 : 1) * (3 * (index + 1) + key);
      const outcome = add(input, { key: String(key), limit: limits[key] }).catch(({ message }) => message);
      outcomes.push(expect(outcome).resolves.toBe(fails ? 'negative' : 2 * input));
      if (pauses) await setImmediate();
    }
    await Promise.all(outcomes);
    for (const batch of batches) {
      const keys = [...new Set(batch.map((input) => Math.abs(input) % 3))];
      expect(keys).toHaveLength(1);
      expect([1, 2, 4, 8].filter((size) => size <= limits[keys[0]])).toContain(batch.length);
    }
  };
  await fc.assert(fc.asyncProperty(jobs, holds), { seed: 1 });
});

test('a job that is aborted while it waits never runs', async () => {
  const { batches, add } = doubler();
  const controller = new AbortController();
  const jobs = [add(1), add(2, { signal: controller.signal }).catch(String), add(3)];
  controller.abort('gone');
  expect(await Promise.all(jobs)).toEqual([2, 'gone', 6]);
  expect(batches).toEqual([[1], [3]]);
});

test.each([
  ['jobs', 1, 1 + 4 + 8],
  ['bytes', 2 ** 25, 1 + 2],
])('there is no room while too many %s wait', async (_, bytes, most) => {
  const { batcher, add } = doubler();
  let [open, peak] = [0, 0];
  for (let input = 0; input < 50; input++) {
    peak = Math.max(peak, ++open);
    add(input, { bytes }).then(() => open--);
    await batcher.room();
  }
  expect(peak).toBeGreaterThanOrEqual(most);
  expect(peak).toBeLessThanOrEqual(most + 3);
});
