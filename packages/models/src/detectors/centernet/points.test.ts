import { compile, full, gradients, Random, type Tensor, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { objectLists, targetsOf } from '../fixtures/objects.ts';
import { type Maps, plainLosses, plainPeaks } from './fixtures/plain.ts';
import { decodePeaks, pointLosses } from './points.ts';

const grid = { rows: 12, columns: 16, classCount: 3 };
const capacity = 12;
const names = ['heat', 'sizes', 'offsets'] as const;
type Inputs = Record<(typeof names)[number], Tensor>;

function randomMaps(seed: number): Maps[] {
  const random = new Random(seed);
  const map = (channels: number, low: number, high: number) =>
    Array.from({ length: grid.rows * grid.columns * channels }, () => Math.fround(random.between(low, high)));
  return [0, 1].map(() => ({
    heat: map(grid.classCount, -6, 3),
    sizes: map(2, 0, 12),
    offsets: map(2, -0.5, 1.5),
  }));
}

function argumentsOf(maps: Maps[]) {
  const [heat, sizes, offsets] = names.map((name) => ({
    shape: [maps.length, grid.rows, grid.columns, name === 'heat' ? grid.classCount : 2],
    data: Float32Array.from(maps.flatMap((image) => image[name])),
  }));
  return { heat, sizes, offsets };
}

test('the losses equal those of plain loops, and their gradients equal finite differences of those', async () => {
  const run = compile((inputs: Inputs & { boxes: Tensor; labels: Tensor }) => {
    const { heat, size, offset } = pointLosses(inputs, inputs);
    const found = gradients(
      heat.add(size).add(offset),
      names.map((name) => inputs[name]),
    );
    return {
      heat,
      size,
      offset,
      ...Object.fromEntries(names.map((name, at) => [`${name}Gradient`, found[at]])),
    };
  });
  const objects = objectLists({ width: 64, height: 48, capacity, classCount: grid.classCount });
  const property = fc.asyncProperty(objects, fc.nat(), async (images, seed) => {
    const maps = randomMaps(seed);
    const found = await run({ ...argumentsOf(maps), ...targetsOf(images, capacity) });
    for (const [name, loss] of Object.entries(plainLosses(maps, images, grid))) {
      expect(Math.abs(found[name].data[0] - loss), name).toBeLessThanOrEqual(1e-5 * loss);
    }

    const direction = randomMaps(seed + 1);
    for (const name of names) {
      const lossAt = (step: number) => {
        const moved = maps.map((image, index) => ({
          ...image,
          [name]: image[name].map((value, at) => value + step * direction[index][name][at]),
        }));
        return Object.values(plainLosses(moved, images, grid)).reduce((sum, term) => sum + term);
      };
      const expected = (lossAt(1e-6) - lossAt(-1e-6)) / 2e-6;
      const along = direction.flatMap((image) => image[name]);
      const slope = along.reduce((sum, value, at) => sum + value * found[`${name}Gradient`].data[at], 0);
      expect(Math.abs(slope - expected), name).toBeLessThanOrEqual(1e-4 * Math.abs(expected) + 1e-6);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 20, examples: [[[[], []], 0]] });
});

test.each([
  { threshold: 0, maxDetections: 25 },
  { threshold: 0.6, maxDetections: 1000 },
])('decodes the peaks that plain loops find: %o', async ({ threshold, maxDetections }) => {
  const imageSizes = [
    [64, 48],
    [45, 40],
  ];
  const decode = compile((maps: Inputs) => ({
    ...decodePeaks(maps, tensor(imageSizes.flat(), [2, 2]), {
      threshold: full([], threshold),
      maxDetections,
    }),
  }));
  const property = fc.asyncProperty(fc.nat(), async (seed) => {
    const maps = randomMaps(seed);
    const { boxes, scores, classes } = await decode(argumentsOf(maps));
    const [, count] = scores.shape;
    maps.forEach((image, index) => {
      const expected = plainPeaks(image, grid, imageSizes[index])
        .filter(({ score }) => score > threshold)
        .slice(0, maxDetections);
      const rows = Array.from({ length: count }, (_, at) => index * count + at).filter(
        (row) => classes.data[row] >= 0,
      );
      expect(expected.length).toBeGreaterThanOrEqual(20);
      expect(
        rows.map((row) => [classes.data[row], scores.data[row], ...boxes.data.slice(4 * row, 4 * row + 4)]),
      ).toEqual(
        expected.map(({ classId, score, box }) => [
          classId,
          expect.closeTo(score, 5),
          ...box.map((edge) => expect.closeTo(edge, 4)),
        ]),
      );
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 10 });
});
