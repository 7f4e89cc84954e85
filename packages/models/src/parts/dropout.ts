import { type Tensor, uniform } from '@det/core';

/**
 * Zeroes each value of `x` with this `probability`, and scales up the rest. `seeds` i32 [N] each decide an equal
 * share of the rows, and `stream` keeps the draw independent of others from them.
 */
export function dropOut(x: Tensor, probability: number, seeds: Tensor, stream: number): Tensor {
  if (probability === 0) return x;
  const draws = uniform(seeds, x.size / seeds.size, stream).reshape(x.shape);
  return x.mul(draws.greaterEqual(probability).div(1 - probability));
}
