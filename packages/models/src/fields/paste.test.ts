import { maskArea, maskBox, maskPixels } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pasteMask } from './paste.ts';

test('sets the pixels at whose centre bilinear interpolation exceeds a half', () => {
  const [side, image] = [4, { width: 23, height: 17 }];
  const hundredths = (min, max) => fc.integer({ min: 100 * min, max: 100 * max }).map((value) => value / 100);
  const cells = fc.array(hundredths(0, 1), { minLength: side ** 2, maxLength: side ** 2 });
  const [corner, length] = [hundredths(-8, 20), hundredths(0.5, 30)];
  const property = fc.property(cells, corner, corner, length, length, (values, x1, y1, width, height) => {
    const { data } = maskPixels(pasteMask(values, side, { x1, y1, x2: x1 + width, y2: y1 + height }, image));
    const tent = (distance) => Math.max(0, 1 - Math.abs(distance));
    return data.every((bit, at) => {
      const u = (((at % image.width) + 0.5 - x1) / width) * side - 0.5;
      const v = ((Math.floor(at / image.width) + 0.5 - y1) / height) * side - 0.5;
      const chance = values.reduce(
        (sum, value, cell) => sum + value * tent(u - (cell % side)) * tent(v - Math.floor(cell / side)),
        0,
      );
      return Math.abs(chance - 0.5) < 1e-9 || bit === Number(chance > 0.5);
    });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('fills a box of an image far too large for a bitmap, and gives an empty box no pixels', () => {
  const [ones, image] = [new Float32Array(28 * 28).fill(1), { width: 60_000, height: 60_000 }];
  const box = { x1: 50_000, y1: 100, x2: 54_000, y2: 59_000 };
  expect(maskBox(pasteMask(ones, 28, box, image))).toEqual(box);
  expect(maskArea(pasteMask(ones, 28, { ...box, x2: box.x1 }, image))).toBe(0);
});
