import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bestOf, hasStalled } from '../history/best.ts';
import { createTiny, data, recipe, stopAt } from './fixtures/small-runs.ts';
import { findLearningRate } from './lr-find.ts';
import { train } from './train.ts';

const withObjects = (split, objectsOf) => ({
  ...data,
  splits: {
    ...data.splits,
    [split]: data.splits[split].map((sample, at) => ({ ...sample, objects: objectsOf(sample, at) })),
  },
});

/** The warnings of a run up to its first step. */
async function warningsOf(model, dataset) {
  const [warnings, { signal, onProgress }] = [[], stopAt(1)];
  const listen = (event) => (event.message ? warnings.push(event.message) : onProgress(event));
  await expect(train(model, dataset, recipe({ signal, onProgress: listen }))).rejects.toThrow('stopped');
  return warnings;
}

test('a split of only crowds never trains', async () => {
  const crowded = (split) =>
    withObjects(split, ({ objects }) => objects.map((object) => ({ ...object, crowd: true })));
  const model = await createTiny();
  for (const split of ['train', 'val'])
    await expect(train(model, crowded(split), recipe())).rejects.toThrow(
      `${split} split is marked as a crowd`,
    );
  await expect(findLearningRate(model, crowded('train'))).rejects.toThrow('nothing to learn');
  await expect(
    train(
      model,
      withObjects('train', () => []),
      recipe(),
    ),
  ).rejects.toThrow('nothing to learn');
});

test('objects past the queries are counted before the first step, and refused if they are over a tenth', async () => {
  const model = await createTiny({}, { config: { queries: 10 }, hasFreeQueries: false, queriesAt: () => 10 });
  const withFullest = (count) =>
    withObjects('train', ({ objects }, at) => Array(at ? 10 : count).fill(objects[0]));
  expect(await warningsOf(model, withFullest(10))).toEqual([]);
  expect(await warningsOf(model, withFullest(17))).toEqual([
    expect.stringContaining('leaves out 7 of the 77'),
  ]);
  await expect(train(model, withFullest(18), recipe())).rejects.toThrow(
    /leaves out 8 of the 78.*queries: 50/,
  );
});

test('a copy of a training image is reported in a set of any size', async () => {
  const [first, second] = data.splits.train;
  const splits = { train: [...Array(2000).fill(first), second], val: data.splits.val, test: [second] };
  expect(await warningsOf(await createTiny(), { ...data, splits })).toEqual([
    expect.stringContaining('this test image is identical to the train image'),
  ]);
});

test('a validation whose loss is not finite is never the best, nor counts as progress', () => {
  const scored = (ap, loss) => ({ box: { ap }, validationLosses: { box: loss } });
  const validations = [scored(0.2, 1), scored(0.9, Number.NaN), scored(0.9, null), scored(0.9, Infinity)];
  expect([bestOf(validations), bestOf(validations.slice(1))]).toEqual([validations[0], undefined]);
  expect(hasStalled(validations, 3)).toBe(true);
});

test('a run with no finite validation loss fails, and writes no best model', async () => {
  const model = await createTiny();
  const loss = model.network.loss.bind(model.network);
  // Validation counts as having seen 2³⁰ images.
  model.network.loss = (images, targets) => ({
    ...loss(images, targets),
    odd: targets.seen.neg().add(100).log(),
  });
  const events = [];
  const options = recipe({ epochs: 1, onProgress: (event) => events.push(event) });
  await expect(train(model, data, options)).rejects.toThrow(/No validation had a finite loss/);
  expect(events.slice(-2)).toMatchObject([
    { message: expect.stringContaining('not finite') },
    { isBest: false },
  ]);
  expect(existsSync(join(options.out, 'best.safetensors'))).toBe(false);
  expect(readFileSync(join(options.out, 'report.html'), 'utf8')).toContain('no best model');
});
