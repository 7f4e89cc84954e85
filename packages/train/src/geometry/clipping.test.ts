import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clipOutline } from './clipping.ts';

test('a staircase is clipped to the squares of it that lie in the cell', () => {
  const heights = fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 8 });
  // Quarters keep the cell's edges off the staircase's.
  const edges = fc
    .uniqueArray(fc.integer({ min: -2, max: 8 }), { minLength: 2, maxLength: 2 })
    .map((pair) => pair.map((value) => value + 0.25).sort((a, b) => a - b));
  fc.assert(
    fc.property(heights, edges, edges, (columns, [x1, x2], [y1, y2]) => {
      const ring = [0, 0, ...columns.flatMap((height, x) => [x, height, x + 1, height]), columns.length, 0];
      const shown = columns
        .map((height, x) => [Math.max(x, x1), Math.max(0, y1), Math.min(x + 1, x2), Math.min(height, y2)])
        .filter(([left, top, right, bottom]) => left < right && top < bottom);
      const part = clipOutline([ring], { x1, y1, x2, y2 });
      if (shown.length === 0) return void expect(part).toBeUndefined();
      const extreme = (pick, at) => expect.closeTo(pick(...shown.map((square) => square[at])));
      expect(Object.values(part.box)).toEqual([Math.min, Math.min, Math.max, Math.max].map(extreme));
      const area = shown.reduce(
        (sum, [left, top, right, bottom]) => sum + (right - left) * (bottom - top),
        0,
      );
      expect(part.share).toBeCloseTo(area / columns.reduce((sum, height) => sum + height));
    }),
    { seed: 1, numRuns: 500 },
  );
});
