// Work on large arrays of JavaScript's, which `compile` would copy first. Leave them unchanged until it is done.

import type { Shape } from '../graph/shape.ts';
import { argument, storageOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import type { Variable } from '../graph/variable.ts';
import { Program } from './program.ts';
import { resolveTarget } from './target.ts';

const borrow = (position: number, shape: Shape): Tensor =>
  argument(position, { shape, dtype: 'f32', ragged: false });

/** The sum of each array, in float32. */
export async function sumsOf(arrays: readonly Float32Array[]): Promise<number[]> {
  const sums = arrays.map(({ length }, position) => borrow(position, [length]).sum());
  const results = await Program.once(sums, resolveTarget({ device: 'cpu', threads: 1 })).run(arrays);
  return results.map(([sum]) => sum);
}

/** Sets each variable to its `data`, which has this `shape`, transposed by `axes`. */
export async function setTransposed(
  all: readonly { variable: Variable; data: Float32Array; shape: Shape }[],
  axes: readonly number[],
): Promise<void> {
  for (const { variable } of all) storageOf(variable)?.skipFirstContents();
  const updates = new Map(
    all.map(({ variable, shape }, position) => [variable, borrow(position, shape).transpose(axes)]),
  );
  await Program.compile([], updates, resolveTarget({ device: 'cpu' })).run(all.map(({ data }) => data));
}
