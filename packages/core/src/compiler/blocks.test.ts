import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Conv2d, compile, type Tensor } from '../index.ts';
import { random, toHost } from '../ops/fixtures/plain.ts';

const activation = fc.constantFrom('linear', 'relu', 'relu6', 'leaky', 'hardSwish');
const plans = fc.record({
  inputs: fc.integer({ min: 1, max: 20 }),
  wide: fc.integer({ min: 46, max: 60 }),
  kernel: fc.constantFrom(2, 3, 5),
  stride: fc.constantFrom(1, 2),
  parts: fc.constantFrom([true, true], [true, false], [false, true]),
  activations: fc.tuple(activation, activation, activation),
  threads: fc.constantFrom(1, 3),
  precision: fc.constantFrom('f32', 'auto'),
});

test('a block is one call, with the bits of its separate convolutions', async () => {
  const property = fc.asyncProperty(
    plans,
    async ({ inputs, wide, kernel, stride, parts, activations, threads, precision }) => {
      const [expands, projects] = parts;
      const layers = [
        expands && new Conv2d(inputs, wide, 1, { activation: activations[0], bias: 0.2 }),
        new Conv2d(wide, wide, kernel, { stride, groups: wide, activation: activations[1], bias: -0.1 }),
        projects && new Conv2d(wide, inputs, 1, { activation: activations[2], bias: 0.3 }),
      ].filter((layer) => layer !== false);
      const build = (keepsMaps: boolean) =>
        compile(
          ({ x, residual }: { x: Tensor; residual: Tensor }) => {
            const maps = [x];
            for (const layer of layers) maps.push(layer.forward(maps[maps.length - 1]));
            return {
              y: maps[layers.length].add(residual),
              ...(keepsMaps && { first: maps[1], second: maps[layers.length - 1] }),
            };
          },
          { device: 'cpu', precision, threads },
        );
      const [rows, columns] = [21, 75].map((side) => side * stride);
      const slide = (side: number) => Math.floor((side + 2 * ((kernel - 1) >> 1) - kernel) / stride) + 1;
      const given = {
        x: toHost(random([2, rows, columns, expands ? inputs : wide])),
        residual: toHost(random([2, slide(rows), slide(columns), projects ? inputs : wide])),
      };
      const [joined, separate] = [build(false), build(true)];
      expect(`${joined.program(given)}`).toMatch(/^convolutionBlock [^\n]*$/);
      expect(`${separate.program(given)}`).not.toContain('convolutionBlock');
      const [actual, expected] = [await joined(given), await separate(given)].map(({ y }) =>
        Buffer.from(y.data.buffer),
      );
      expect(actual.equals(expected)).toBe(true);
    },
  );
  await fc.assert(property, { numRuns: 20, seed: 1 });
});
