import { Ranks } from '@det/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Batches } from '../batches/batches.ts';
import { createTiny, data } from './fixtures/small-runs.ts';
import { Learner } from './learner.ts';
import { checkMemory } from './memory-check.ts';
import { stepSchema } from './options.ts';

const mebibyte = 2 ** 20;

/** What the caches of training and validation may hold, where the process has taken `used` of 4,096 MiB. */
async function cachesWith(used) {
  vi.spyOn(process, 'constrainedMemory').mockReturnValue(4096 * mebibyte);
  vi.spyOn(process, 'memoryUsage').mockReturnValue({ rss: used * mebibyte, arrayBuffers: 0 });
  onTestFinished(() => vi.restoreAllMocks());
  const [model, options] = [
    await createTiny({ device: 'cpu' }),
    { ...stepSchema.parse({}), ranks: Ranks.alone },
  ];
  const [learner, validation] = [
    new Learner(model, data.splits.train, options),
    new Batches(model, data.splits.val, options),
  ];
  await checkMemory(learner, validation);
  return [learner.batches, validation].map((batches) => batches.limitCache(Infinity));
}

test('the image caches shrink to what the process and the run leave, and a run that cannot fit is refused', async () => {
  expect((await cachesWith(0))[1]).toBe(512 * mebibyte);
  const [training, validation] = await cachesWith(3896);
  expect([training > 0, training < 100 * mebibyte, validation]).toEqual([true, true, 0]);
  await expect(cachesWith(4090)).rejects.toThrow(/needs 4\.1 GiB of memory, but there are 4\.0 GiB/);
});
