import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawFeatures, recorded, relativeError } from './fixtures/references.ts';
import { fitRidge } from './ridge.ts';

test.each([
  ['tall', 400, 60, 1000],
  ['wide', 50, 200, 1000],
  ['weak', 80, 60, 1],
])("reaches scikit-learn's Ridge on a %s problem", async (name, rows, width, penalty) => {
  const targets = recorded(`ridge.${name}.targets`);
  const { weight, bias } = await fitRidge({
    rows,
    features: drawFeatures(name, rows, width),
    targets,
    penalty,
  });
  expect(relativeError(weight, `ridge.${name}.weight`)).toBeLessThan(1e-3);
  expect(relativeError(bias, `ridge.${name}.bias`)).toBeLessThan(1e-3);
});

test('targets that do not vary give their value as the bias, even from one row', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 9 }), fc.integer({ min: -3, max: 3 }), async (rows, value) => {
      const targets = new Float32Array(rows).fill(value);
      const fit = await fitRidge({ rows, features: drawFeatures('flat', rows, 5), targets, penalty: 10 });
      expect(Math.hypot(...fit.weight, fit.bias[0] - value)).toBeLessThan(1e-5);
    }),
    { seed: 1, numRuns: 8, examples: [[1, 2]] },
  ));
