import { compile, type Tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toCorners } from '../../parts/transformer/sets.ts';
import { decodeEdges, encodeEdges } from './edges.ts';

const options = { bins: 32, reach: 0.5, curvature: 4 };

const roundTrip = compile(({ corners, reference }: Record<string, Tensor>) => {
  const chances = encodeEdges(corners, reference, options);
  const decoded = decodeEdges(chances.maximum(1e-20).log(), reference, options);
  return { found: toCorners(decoded), totals: chances.sum(3) };
});

const asBox = (values: number[]) => ({ shape: [1, 1, 4], data: Float32Array.from(values) });

test("the encoded edges decode to their box, or as far as the reference box's side reaches", async () => {
  const shifts = fc.array(fc.double({ min: -1.5, max: 1.5, noNaN: true }), { minLength: 4, maxLength: 4 });
  const shifted = (by: number[]): number[] => [
    0.4 - 0.2 * by[0],
    0.3 - 0.4 * by[1],
    0.6 + 0.2 * by[2],
    0.7 + 0.4 * by[3],
  ];
  const property = fc.asyncProperty(shifts, async (by) => {
    const { found, totals } = await roundTrip({
      corners: asBox(shifted(by)),
      reference: asBox([0.5, 0.5, 0.2, 0.4]),
    });
    const expected = shifted(by.map((shift) => Math.max(-1, Math.min(1, shift))));
    expect([...found.data]).toEqual(expected.map((corner) => expect.closeTo(corner, 5)));
    expect([...totals.data]).toEqual(by.map(() => expect.closeTo(1, 5)));
  });
  await fc.assert(property, { seed: 1 });
});
