import { compile, full, NOTHING, type Tensor, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Targets } from '../../network/network.ts';
import { mineRegions, sampleRegions } from './region-sampling.ts';

/** Boxes 10 pixels a side in one row, which their left edges name. The object's is 0. */
const rowOf = (lefts: number[]): Tensor =>
  tensor(
    lefts.flatMap((left) => [left, 0, left + 10, 10]),
    [1, lefts.length, 4],
  );

const targetsFor = (seeds: Tensor): Targets => ({
  boxes: rowOf([0]),
  labels: full([1, 1], 0, 'i32'),
  seeds,
  imageLabels: full([1], NOTHING, 'i32'),
  seen: full([], 0),
});

const leftEdges = (boxes: Tensor): Tensor => boxes.slice(2, 0, 1).reshape([1, -1]);
const [onObject, beside, away] = [
  [1, 2, 3],
  [4, 5, 6, 8],
  [9, 20, 30, 40, 50],
];
const all = [...away, ...beside, ...onObject];
const proposals = { boxes: rowOf([...all, 7]), valid: tensor([...all.map(() => 1), 0], [1, all.length + 1]) };

test.each([4, 8])('of %i regions, background under IoU 0.1 only makes up the count', async (count) => {
  const draw = compile(({ seeds }: { seeds: Tensor }) => ({
    lefts: leftEdges(sampleRegions(proposals, targetsFor(seeds), count, { backgroundFrom: 0.1 }).boxes),
  }));
  const property = fc.asyncProperty(fc.nat(), async (seed) => {
    const { lefts } = await draw({ seeds: { shape: [1], data: Int32Array.of(seed) } });
    const drawn = (group: number[]) => group.filter((left) => lefts.data.includes(left)).length;
    expect([[0, ...onObject], beside, away].map(drawn)).toEqual(count === 4 ? [1, 3, 0] : [2, 4, 2]);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('mining takes the highest losses, and one of the regions that overlap by more than 0.7', async () => {
  const targets = targetsFor(full([1], 0, 'i32'));
  const { boxes, matches } = mineRegions(proposals, targets, 8, (regions) => leftEdges(regions.boxes));
  // Neighbours one pixel apart overlap by 0.82, and two apart by 0.67. The 7 is padding.
  expect([...(await leftEdges(boxes).data())]).toEqual([50, 40, 30, 20, 9, 6, 4, 2]);
  expect([...(await matches.data())]).toEqual([...Array(7).fill(NOTHING), 0]);
});
