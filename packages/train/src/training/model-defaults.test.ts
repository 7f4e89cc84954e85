import { join } from 'node:path';
import { readCheckpoint } from '@det/models/internal';
import { expect, test } from 'vitest';
import { createTiny, data, recipe, stateOf } from './fixtures/small-runs.ts';
import { train } from './train.ts';

test.each([
  [{ ema: 0.9 }, {}, true],
  [{ ema: 0.9 }, { ema: 0 }, false],
  [{}, {}, false],
])('a network with %o, trained with %o, keeps a weight average: %s', async (own, asked, isKept) => {
  const options = recipe({ epochs: 1, ...asked });
  await train(await createTiny({}, own), data, options);
  const { tensors } = await readCheckpoint(join(options.out, 'last.safetensors'));
  expect(tensors.has('average.first.weight')).toBe(isKept);
});

test.each([
  [{}, { optimiser: 'muon', schedule: 'trapezoid' }],
  [
    { optimiser: 'adamw', schedule: '1cycle' },
    { optimiser: 'adamw', schedule: '1cycle' },
  ],
])("with %o, a network's own optimiser and schedule become %o", async (asked, expected) => {
  const options = recipe({ epochs: 1, ...asked });
  await train(await createTiny({}, { optimiser: 'muon', schedule: 'trapezoid' }), data, options);
  expect((await stateOf(options)).recipe).toMatchObject(expected);
});

test.each([
  [{}, 1],
  [{ weightDecay: 0 }, 0],
  [{ optimiser: 'sgd' }, undefined],
])("with %o, a network's own weight decay becomes %s", async (asked, expected) => {
  const options = recipe({ epochs: 1, ...asked });
  await train(await createTiny({}, { weightDecay: 1 }), data, options);
  const { metadata } = await readCheckpoint(join(options.out, 'last.safetensors'));
  expect(JSON.parse(metadata.run).recipe.weightDecay).toBe(expected);
});
