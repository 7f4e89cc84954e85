import { evaluateTensors, Random, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LayerStack } from './layer-stack.ts';
import { maxPool } from './layers.ts';

test('a max pool of any size, stride and padding matches plain loops', async () => {
  const [side, upTo] = [fc.integer({ min: 5, max: 9 }), (max) => fc.integer({ min: 1, max })];
  const property = fc.asyncProperty(
    side,
    side,
    upTo(5),
    upTo(3),
    fc.nat(),
    async (height, width, size, stride, seed) => {
      const [random, padding] = [new Random(seed), seed % (2 * size - 1)];
      const values = Array.from({ length: height * width }, () => Math.fround(random.between(-2, 1)));
      const windows = (extent) =>
        Array.from({ length: Math.floor((extent + padding - size) / stride) + 1 }, (_, position) =>
          Array.from({ length: size }, (_, tap) => position * stride - Math.floor(padding / 2) + tap).filter(
            (at) => at >= 0 && at < extent,
          ),
        );
      const expected = windows(height).flatMap((rows) =>
        windows(width).map((columns) =>
          Math.max(...rows.flatMap((y) => columns.map((x) => values[y * width + x]))),
        ),
      );
      const inputs = [tensor(values, [1, height, width, 1])];
      const [found] = await evaluateTensors(
        new LayerStack(inputs, [maxPool(size, stride, padding)]).forward(inputs),
      );
      expect([...found]).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
