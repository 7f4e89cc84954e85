import type { Field, FieldRow } from './field.ts';
import { keypointsField } from './keypoints.ts';
import { maskField } from './mask.ts';

/** In the order that they are drawn. */
export const fields: readonly Field[] = [maskField, keypointsField];

/** One of the rows of this `shape` that `data` holds. */
export function rowOf(data: Float32Array, shape: readonly number[], row: number): FieldRow {
  const length = shape.reduce((product, side) => product * side, 1);
  return { data: data.subarray(row * length, (row + 1) * length), shape };
}
