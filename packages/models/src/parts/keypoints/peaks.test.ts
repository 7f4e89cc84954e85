// parity.test.ts compares the search on whole pixels with torchvision's.
import { compile } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findPeaks, scorePeaks } from './peaks.ts';

const side = 28;
const search = compile(
  ({ maps, sizes }) => {
    const peaks = findPeaks(maps, { sizes, starts: 1 });
    return { peaks, scores: scorePeaks(maps, peaks) };
  },
  { threads: 1 },
);

/** The logits of a normal distribution whose deviation is in cells, and whose centre is in shares of the sides. */
function searchBell(x: number, y: number, deviation: number) {
  const data = Float32Array.from({ length: side ** 2 }, (_, at) => {
    const distance = Math.hypot((at % side) + 0.5 - x * side, Math.floor(at / side) + 0.5 - y * side);
    return -0.5 * (distance / deviation) ** 2;
  });
  return search({
    maps: { shape: [1, side, side], data },
    sizes: { shape: [1, 2], data: Float32Array.of(448, 448) },
  });
}

test('a peak is found to a quarter of a cell', async () => {
  const share = fc.integer({ min: 60, max: 940 }).map((value) => value / 1000);
  const property = fc.asyncProperty(share, share, async (x, y) => {
    const { peaks } = await searchBell(x, y, 1);
    expect(Math.max(Math.abs(peaks.data[0] - x), Math.abs(peaks.data[1] - y)) * side).toBeLessThan(0.25);
  });
  await fc.assert(property, { seed: 23, numRuns: 50 });
});

test('a score is the probability near the peak', async () => {
  // Of a normal distribution, 68.3% lies within one deviation.
  expect((await searchBell(0.5, 0.5, 3)).scores.data[0]).toBeCloseTo(0.683 ** 2, 1);
  expect((await searchBell(0.5, 0.5, 0.5)).scores.data[0]).toBeCloseTo(1, 3);
});
