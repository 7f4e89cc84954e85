import { compile, type Tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { objectLists, targetsOf } from '../fixtures/objects.ts';
import { type Grid, plainHeatMap } from './fixtures/plain.ts';
import { drawHeatMap } from './heat-map.ts';

const drawOn = ({ rows, columns, classCount }: Grid) =>
  compile(({ boxes, labels }: { boxes: Tensor; labels: Tensor }) => ({
    heat: drawHeatMap(boxes.div(4), labels, [labels.shape[0], rows, columns, classCount]),
  }));

test.each([
  { capacity: 1, classCount: 2 },
  { capacity: 5, classCount: 1 },
  { capacity: 33, classCount: 3 },
  { capacity: 9, classCount: 20 },
  { capacity: 500, classCount: 1 },
  { capacity: 500, classCount: 80 },
])(
  'draws as plain loops do: up to $capacity objects of $classCount classes',
  async ({ capacity, classCount }) => {
    const grid = { rows: 18, columns: 25, classCount };
    const draw = drawOn(grid);
    const property = fc.asyncProperty(
      objectLists({ width: 100, height: 72, capacity, classCount }),
      async (images) => {
        const expected = images.flatMap((objects) => plainHeatMap(objects, grid));
        const { data } = (await draw(targetsOf(images, capacity))).heat;
        // The loss finds the centres by their being exactly 1.
        const isWrong = (value: number, at: number) =>
          !(Math.abs(data[at] - value) <= (value === 1 ? 0 : 1e-6));
        expect(expected.findIndex(isWrong)).toBe(-1);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 15 });
  },
);

test('takes about three maps for each object, with 80 classes and 500 objects', () => {
  const { arenaBytes } = drawOn({ rows: 128, columns: 128, classCount: 80 }).program(targetsOf([[]], 500));
  expect(arenaBytes).toBeLessThan(3 * 500 * 128 * 128 * 4);
});
