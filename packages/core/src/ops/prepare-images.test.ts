import { expect, test } from 'vitest';
import { compile, Random } from '../index.ts';
import { prepareImages, shiftImages } from './prepare-images.ts';

test.for([
  { source: [40, 30], placed: [40, 30], right: 3 },
  { source: [57, 41], placed: [43, 29], right: 5 },
  { source: [57, 41], placed: [43, 29], right: 2, mirrored: 1 },
  { source: [9, 7], placed: [48, 30] },
])('an image that is painted in its new place equals one that is moved there: %j', async (row) => {
  const { source, placed, right, mirrored = 0 } = row;
  const random = new Random(1);
  const bytes = new Uint8Array(3 * source[0] * source[1]).map(() => 256 * random.next());
  const options = { width: 48, height: 32, mean: [1, 2, 3], deviation: [255, 255, 255], antialias: true };
  const run = compile(({ images, placements, offsets }) => {
    const pixels = prepareImages(images, placements, options);
    const shift = (x) => shiftImages(x, offsets.slice(1, 0, 1), right && offsets.slice(1, 1, 2));
    return { painted: shift(pixels), moved: shift(pixels.mul(1)) };
  });
  const { painted, moved } = await run({
    images: [{ bytes }],
    placements: { shape: [1, 5], data: Int32Array.of(...source, ...placed, mirrored) },
    offsets: { shape: [1, 2], data: Int32Array.of(2, right ?? 0) },
  });
  expect(moved.data.findIndex(Boolean)).toBe(3 * (2 * 48 + (right ?? 0)));
  expect(Math.max(...moved.data.map((value, at) => Math.abs(value - painted.data[at])))).toBeLessThan(2e-3);
});
