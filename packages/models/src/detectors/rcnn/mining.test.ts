import { Random } from '@det/core';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { drawFeatures, recorded, relativeError } from './fixtures/references.ts';
import { type ExampleSource, mineSvms } from './mining.ts';
import { Svm } from './svm.ts';

const [rows, width, classCount] = [1200, 48, 3];
const features = drawFeatures('svm', rows, width);
const signs = Int32Array.from(recorded('svm.signs'), (value) => value - 1);
const paper = { cost: 1e-3, positiveWeight: 2, biasFeature: 10, tolerance: 1e-4, passes: 200 };

function inBlocks(length: number, own = signs): ExampleSource {
  const cut = <T extends Float32Array | Int32Array>(all: T, block: number, columns: number) =>
    all.slice(block * length * columns, (block + 1) * length * columns) as T;
  return {
    width,
    classCount,
    blockCount: Math.ceil(rows / length),
    read: async (block) => ({ features: cut(features, block, width), signs: cut(own, block, classCount) }),
  };
}

test.each([
  ['paper', 1e-3],
  ['hard', 3e-2],
])("reaches scikit-learn's LinearSVC with the %s cost", async (name, cost) => {
  const { weight, bias } = await mineSvms(inBlocks(100), { ...paper, cost });
  expect(relativeError(weight, `svm.${name}.weight`)).toBeLessThan(1e-3);
  expect(relativeError(bias, `svm.${name}.bias`)).toBeLessThan(1e-3);
});

test("comes within 1% of it with the stage's tolerance and passes", async () => {
  const { weight } = await mineSvms(inBlocks(100), { ...paper, tolerance: 0.01, passes: 5 });
  expect(relativeError(weight, 'svm.paper.weight')).toBeLessThan(0.01);
});

test('reaches it with room for fewer examples than there are support vectors', async () => {
  const solve = Svm.prototype.solve;
  let most = 0;
  const spy = vi.spyOn(Svm.prototype, 'solve').mockImplementation(function (this: Svm, capacity) {
    most = Math.max(most, this.size);
    solve.call(this, capacity);
  });
  const { weight } = await mineSvms(inBlocks(100), { ...paper, capacity: 60 });
  spy.mockRestore();
  expect(most).toBe(120);
  expect(relativeError(weight, 'svm.paper.weight')).toBeLessThan(1e-3);
});

test('the solution depends on neither the blocks nor the seed', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 70, max: rows }), fc.nat(), async (length, seed) => {
      const { weight } = await mineSvms(inBlocks(length), { ...paper, seed });
      expect(relativeError(weight, 'svm.paper.weight')).toBeLessThan(1e-3);
    }),
    { seed: 1, numRuns: 4 },
  ));

test('ends when a pass finds nothing', async () => {
  const report = vi.fn();
  await mineSvms(inBlocks(rows), { ...paper, report });
  expect(report.mock.calls).toEqual([
    [0, 0],
    [1, 0],
  ]);
});

test('a class without positives scores every example as a negative', async () => {
  const { weight, bias } = await mineSvms(
    inBlocks(
      400,
      signs.map(() => -1),
    ),
    paper,
  );
  const row = Math.floor(new Random(0).next() * rows);
  const score = weight
    .slice(0, width)
    .reduce((sum, value, at) => sum + value * features[row * width + at], bias[0]);
  expect(score).toBeLessThan(-0.9);
});
