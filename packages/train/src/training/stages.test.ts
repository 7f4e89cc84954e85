import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import {
  createTiny,
  data,
  folder,
  linesOf,
  recipe,
  stopWhen,
  storedIn,
  weightsOf,
} from './fixtures/small-runs.ts';
import { train } from './train.ts';

/** Each stage adds to a bias, so that fitting one twice shows. */
async function createStaged(calls = []) {
  const stage = (name, amount) => ({
    name,
    cost: 1,
    async fit({ detector, samples, cache, report }) {
      calls.push([name, readdirSync(cache)]);
      writeFileSync(join(cache, name), '');
      const { bias } = detector.network.last;
      await bias.set((await bias.data()).map((value) => value + amount));
      for (const done of samples.keys()) report('fitting', done + 1, samples.length);
    },
  });
  return createTiny({}, { stages: [stage('svm', 1), stage('ridge', 10)] });
}

test('stages follow gradient descent from its best weights, and the model ends with them all', async () => {
  const [plain, staged, events] = [await createTiny(), await createStaged(), []];
  await train(plain, data, recipe());
  const options = recipe({ onProgress: (event) => events.push(event) });
  const { best } = await train(staged, data, options);
  const expected = (await plain.network.last.bias.data())
    .map((value) => value + 1)
    .map((value) => value + 10);
  expect(await staged.network.last.bias.data()).toEqual(expected);
  expect((await storedIn(options, 'best')).tensors.get('last.bias').data).toEqual(expected);
  expect(best.stage).toBe('ridge');
  expect((await linesOf(options)).map(({ stage }) => stage ?? '')).toEqual(['', '', '', 'svm', 'ridge']);
  expect(events).toContainEqual({ type: 'stage', stage: 'svm', activity: 'fitting', done: 7, total: 7 });
  expect(existsSync(join(options.out, '.stages'))).toBe(false);

  const [broken, calls] = [recipe(), []];
  for (const name of ['svm', 'ridge']) {
    const stop = stopWhen(({ stage, done }) => stage === name && done === 2);
    const resume = name === 'ridge';
    await expect(train(await createStaged(calls), data, { ...broken, ...stop, resume })).rejects.toThrow(
      'stopped',
    );
  }
  const resumed = await createStaged(calls);
  await train(resumed, data, { ...broken, resume: true });
  expect(calls).toEqual([
    ['svm', []],
    ['svm', ['svm']],
    ['ridge', ['svm']],
    ['ridge', ['ridge', 'svm']],
  ]);
  expect(await weightsOf(resumed)).toEqual(await weightsOf(staged));
});

test('proposals are found before the first step, except where the user gave them', async () => {
  vi.stubEnv('DET_CACHE', join(folder, 'cache'));
  const model = await createTiny({}, { proposals: { training: 5, detection: 5 } });
  const [first, ...others] = data.splits.train;
  const splits = { ...data.splits, train: [{ ...first, proposals: Float32Array.of(1, 1, 9, 9) }, ...others] };
  const events = [];
  await train(model, { ...data, splits }, recipe({ epochs: 1, onProgress: (event) => events.push(event) }));
  const before = events.findIndex(({ type }) => type === 'plan') - 1;
  expect(events[before]).toEqual({ type: 'task', task: 'proposing regions', done: 9, total: 9 });
  vi.unstubAllEnvs();
});

test('a mask model is refused on data without masks', async () => {
  const strip = (sample) => ({
    ...sample,
    objects: sample.objects.map(({ segmentation: _, ...object }) => object),
  });
  const boxed = { ...data, splits: { ...data.splits, train: data.splits.train.map(strip) } };
  const [model, options] = [await createTiny({}, { learnsFrom: ['boxes', 'masks'] }), recipe()];
  await expect(train(model, boxed, options)).rejects.toThrow(/learns masks, but no training object has one/);
  expect(readdirSync(options.out)).toEqual([]);
});
