import { compile, maskBox, rasterise, type Tensor } from '@det/core';
import { maskTargets } from '@det/models/parts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chain, invert, movePoints, rotation, scaling, translation } from '../geometry/transform.ts';
import { maskArgument } from './mask-targets.ts';

/** An L, which no flip or turn leaves the same. */
const outline = [20, 10, 40, 10, 40, 50, 80, 50, 80, 70, 20, 70];
const isInside = (x: number, y: number) => x > 20 && y > 10 && y < 70 && x < (y < 50 ? 40 : 80);
const side = 28;

const read = compile(({ masks, boxes, matches }: Record<string, Tensor>) =>
  maskTargets(masks, { boxes, matches }, { size: side, aligned: true }),
);

/** The targets of one region for each of `matches`, among one image's objects. */
const targetsOf = (objects, region, matches: number[]) =>
  read({
    masks: maskArgument([{ objects }], 4),
    boxes: { shape: [1, matches.length, 4], data: Float32Array.from(matches.flatMap(() => region)) },
    matches: { shape: [1, matches.length], data: Int32Array.from(matches) },
  });

test.each([
  ['polygons', [outline]],
  ['RLE', rasterise([outline], { width: 100, height: 80 })],
])('targets from %s follow any turn, flip and scale, and end at the box', async (_, segmentation) => {
  const factor = fc.constantFrom(-4, -1, 0.6, 1, 3);
  const property = fc.asyncProperty(
    fc.nat(23),
    factor,
    factor,
    fc.boolean(),
    async (turn, across, down, isCut) => {
      const transform = chain(
        rotation((turn * Math.PI) / 12),
        scaling(across, down),
        translation(500.3, 400.6),
      );
      const whole = maskBox([movePoints(outline, transform)]);
      const box = isCut ? { ...whole, x2: Math.round((whole.x1 + whole.x2) / 2) } : whole;
      const [width, height] = [whole.x2 - whole.x1, whole.y2 - whole.y1];
      const [left, top] = [whole.x1 - 0.1 * width, whole.y1 + 0.05 * height];
      const object = { box, crowd: false, source: { segmentation }, transform };
      const { shares } = await targetsOf([object], [left, top, left + width, top + height], [0]);
      const truthAt = (column: number, row: number) => {
        const point = [left + (column * width) / side, top + (row * height) / side];
        return point[0] < box.x2 && isInside(...movePoints(point, invert(transform)));
      };
      // Cells near the outline are partly covered. All others must be full or empty.
      const clear = [...shares.data].flatMap((share, at) => {
        const near = [-0.7, 0, 0.5, 1, 1.7];
        const around = near.flatMap((x) =>
          near.map((y) => truthAt((at % side) + x, Math.floor(at / side) + y)),
        );
        return new Set(around).size === 1
          ? { error: Math.abs(share - Number(around[0])), inside: around[0] }
          : [];
      });
      expect(clear.filter(({ inside }) => inside).length).toBeGreaterThan(20);
      expect(Math.max(...clear.map(({ error }) => error))).toBeLessThan(0.15);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('crowds, objects without an outline, padding and background have no target', async () => {
  const object = {
    box: maskBox([outline]),
    crowd: false,
    source: { segmentation: [outline] },
    transform: scaling(1, 1),
  };
  const objects = [{ ...object, crowd: true }, object, { ...object, source: {} }];
  const { known, shares } = await targetsOf(objects, [20, 10, 80, 70], [0, 1, 2, 3, -1]);
  expect([...known.data]).toEqual([0, 1, 0, 0, 0]);
  // The L fills 2,000 of its box's 3,600 pixels.
  expect(shares.data.reduce((sum, share) => sum + share) / side ** 2).toBeCloseTo(2000 / 3600, 1);
});
