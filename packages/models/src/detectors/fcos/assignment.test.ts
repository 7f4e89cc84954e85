import { compile, IGNORED, NOTHING, type Tensor, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crowdShare, objectLists, type TestObject, targetsOf } from '../fixtures/objects.ts';
import { assignLocations } from './assignment.ts';

const strides = [8, 16, 32, 64, 128];

function pointsOf(width: number, height: number, stride: number) {
  const [rows, columns] = [Math.ceil(height / stride), Math.ceil(width / stride)];
  const points = Array.from({ length: rows * columns }, (_, at) => [at % columns, Math.floor(at / columns)]);
  return { rows, columns, points: points.map((point) => point.map((value) => value * stride)) };
}

const squareAround = ([x, y]: number[], side: number) => [
  x - side / 2,
  y - side / 2,
  x + side / 2,
  y + side / 2,
];

const levelsOf = (width: number, height: number) =>
  strides.map((stride) => {
    const { rows, columns, points } = pointsOf(width, height, stride);
    return {
      stride,
      squares: tensor(
        points.flatMap((point) => squareAround(point, stride)),
        [1, rows, columns, 4],
      ),
    };
  });

/** The paper's rule, with its table of ranges. */
function assignPlainly(objects: TestObject[], [x, y]: number[], level: number) {
  const ranges = [0, 64, 128, 256, 512, Infinity];
  const stride = strides[level];
  let best = { index: NOTHING, area: Infinity };
  objects.forEach(({ box: [x1, y1, x2, y2], label }, index) => {
    const distances = [x - x1, y - y1, x2 - x, y2 - y];
    const farthest = Math.max(...distances);
    const area = (x2 - x1) * (y2 - y1);
    if (
      label < 0 ||
      Math.min(...distances) <= 0 ||
      farthest <= ranges[level] ||
      farthest >= ranges[level + 1]
    )
      return;
    if (Math.max(Math.abs(x - (x1 + x2) / 2), Math.abs(y - (y1 + y2) / 2)) >= 1.5 * stride) return;
    if (area < best.area) best = { index, area };
  });
  return best.index < 0 && crowdShare(squareAround([x, y], stride), objects) > 0.5 ? IGNORED : best.index;
}

const assignOn = (width: number, height: number) =>
  compile((targets: { boxes: Tensor; labels: Tensor }) => ({
    matches: assignLocations(levelsOf(width, height), targets, 1.5),
  }));

test('assigns as plain loops do, on every level', async () => {
  const [width, height, capacity] = [1152, 256, 24];
  const assign = assignOn(width, height);
  const levelsUsed = new Set();
  const property = fc.asyncProperty(
    objectLists({ width, height, capacity, classCount: 3 }),
    async (images) => {
      const expected = images.flatMap((objects) =>
        strides.flatMap((stride, level) => {
          const matches = pointsOf(width, height, stride).points.map((point) =>
            assignPlainly(objects, point, level),
          );
          if (matches.some((index) => index >= 0)) levelsUsed.add(level);
          return matches;
        }),
      );
      expect((await assign(targetsOf(images, capacity))).matches.data).toEqual(Int32Array.from(expected));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 15 });
  expect(levelsUsed.size).toBe(strides.length);
});

test('takes under one number for each pair of a location and an object, with 500 objects at 1333 pixels', () => {
  const locations = levelsOf(1344, 800).reduce((sum, { squares }) => sum + squares.size / 4, 0);
  expect(assignOn(1344, 800).program(targetsOf([[]], 500)).arenaBytes).toBeLessThan(4 * locations * 500);
});
