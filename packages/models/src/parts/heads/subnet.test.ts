import { evaluateTensors, gradients, type Tensor, tensor, Variable } from '@det/core';
import { expect, test } from 'vitest';
import { Subnet } from './subnet.ts';

const [batch, rows, columns, anchorsPerCell] = [2, 30, 26, 3];
const anchors = rows * columns * anchorsPerCell;

function relativeError(actual: ArrayLike<number>, expected: ArrayLike<number>) {
  const sumOfSquares = (values: number[]) => values.reduce((sum, value) => sum + value ** 2, 0);
  const reference = Array.from(expected);
  return Math.sqrt(sumOfSquares(reference.map((value, at) => value - actual[at])) / sumOfSquares(reference));
}

test.for([
  { channels: 16, precision: 'f32', tolerance: 1e-5 },
  { channels: 16, precision: 'f32', tolerance: 1e-5, groups: 4 },
  // Wide enough for 16-bit products. A tile's scale then depends on its skipped neighbours, and so does its rounding.
  { channels: 64, precision: 'auto', tolerance: 3e-3 },
])(
  'forwardAt gives the dense values and gradients: %j',
  async ({ channels, precision, tolerance, groups }) => {
    const subnet = new Subnet({ channels, depth: 3, groups, anchorsPerCell, values: 4 });
    const map = new Variable([batch, rows, columns, channels], { deviation: 1 });
    // Two corners, and both sides of a tile's edge.
    const picks = [0, (11 * columns + 12) * anchorsPerCell + 1, 2 * anchors - 1];
    const wanted = tensor(
      Array.from({ length: batch * anchors }, (_, at) => Number(picks.includes(at))),
      [batch, anchors],
    );
    const outcomes = (predicted: Tensor) => {
      const kept = predicted.mul(wanted.unsqueeze(-1));
      return [predicted, kept, ...gradients(kept.square().sum(), [map, ...subnet.variables().values()])];
    };
    const [, ...dense] = await evaluateTensors(outcomes(subnet.forward(map)), { device: 'cpu', precision });
    const [all, ...sparse] = await evaluateTensors(outcomes(subnet.forwardAt(map, wanted)), {
      device: 'cpu',
      precision,
    });
    for (const [at, expected] of dense.entries())
      expect(relativeError(sparse[at], expected)).toBeLessThan(tolerance);
    const skipped = [...all].filter((value) => value === 0).length / all.length;
    if (groups) expect(skipped).toBe(0);
    else expect(skipped).toBeGreaterThan(0.9);
  },
);
