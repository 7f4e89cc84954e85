import { Variable } from '@det/core';
import { expect, test } from 'vitest';
import { assignWeights } from './assign.ts';

const [outputs, inputs, rows, columns] = [65, 43, 3, 2];
const pytorch = { nameOf: (name: string) => name, channelsFirst: true, spare: /^$/ };
const counting = Float32Array.from({ length: outputs * inputs * rows * columns }, (_, at) => at);

function assign(filter: Variable, data: Float32Array): Promise<void> {
  const tensors = new Map([['w', { dtype: 'f32' as const, shape: [outputs, inputs, rows, columns], data }]]);
  return assignWeights(new Map([['w', filter]]), { path: 'file', tensors }, pytorch);
}

test("PyTorch's filters get their channels last", async () => {
  const filter = new Variable([outputs, rows, columns, inputs], { deviation: 1 });
  await assign(filter, counting);
  const taps = rows * columns;
  const expected = counting.map(
    (_, at) => at - (at % (taps * inputs)) + (at % inputs) * taps + (Math.floor(at / inputs) % taps),
  );
  expect(await filter.data()).toEqual(expected);
});

test('a large tensor is refused for one value that is not finite, and not for a sum that overflows', async () => {
  const filter = new Variable([outputs, rows, columns, inputs], { mean: 7 });
  for (const value of [NaN, Infinity, -Infinity])
    for (const place of [0, 9999, -1])
      await expect(assign(filter, counting.with(place, value))).rejects.toThrow(
        `holds ${value} in the tensor w`,
      );
  expect(new Set(await filter.data())).toEqual(new Set([7]));
  await assign(filter, new Float32Array(counting.length).fill(2 ** 127));
  expect(new Set(await filter.data())).toEqual(new Set([2 ** 127]));
});
