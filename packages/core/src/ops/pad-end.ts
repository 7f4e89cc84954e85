import { concat } from '../graph/layout.ts';
import { full } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';

/** Lengthens one axis to `length` with `value`. */
export function padEnd(x: Tensor, axis: number, length: number, value = 0): Tensor {
  const missing = length - x.shape[axis];
  return missing === 0 ? x : concat([x, full(x.shape.with(axis, missing), value)], axis);
}
