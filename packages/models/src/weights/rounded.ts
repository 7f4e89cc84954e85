// How a quantized checkpoint stores a weight: as whole numbers, with the tensors `NAME:scales` and `NAME:grid`.

import { DetError, type StoredTensor } from '@det/core';
import type { Rounding, WritableTensor } from '@det/core/internal';

const unitSteps = Float32Array.of(1);

/** Fills `to` with each of `from` times its filter's and its channel's factor, and through `finish`. */
function rescale<To extends { [index: number]: number }>(
  from: ArrayLike<number>,
  to: To,
  filters: ArrayLike<number>,
  channels: ArrayLike<number>,
  finish: (value: number) => number,
): To {
  const length = from.length / filters.length;
  for (let filter = 0, at = 0; filter < filters.length; filter++) {
    for (const end = at + length; at < end; ) {
      for (let channel = 0; channel < channels.length; channel++, at++)
        to[at] = finish(from[at] * filters[filter] * channels[channel]);
    }
  }
  return to;
}

const reciprocals = (values: Float32Array): Float64Array =>
  Float64Array.from(values, (value) => (value === 0 ? 0 : 1 / value));

/** The weight that whole `numbers` stand for. */
export const fromNumbers = (numbers: ArrayLike<number>, { scales, grid }: Rounding): Float32Array =>
  rescale(
    numbers,
    new Float32Array(numbers.length),
    scales,
    reciprocals(grid?.steps ?? unitSteps),
    Math.fround,
  );

/** The tensors that store a rounded weight. */
export function storeRounded(
  name: string,
  { shape, data }: StoredTensor,
  { bits, scales, grid }: Rounding,
): [string, WritableTensor][] {
  const numbers = bits === 8 ? new Int8Array(data.length) : new Int16Array(data.length);
  rescale(data, numbers, reciprocals(scales), grid?.steps ?? unitSteps, Math.round);
  const entries: [string, WritableTensor][] = [
    [name, { dtype: `i${bits}`, shape, data: numbers }],
    [`${name}:scales`, { dtype: 'f32', shape: [scales.length], data: scales }],
  ];
  if (!grid) return entries;
  const both = Float32Array.from([grid.steps, grid.zeros].flatMap((row) => Array.from(row)));
  return [...entries, [`${name}:grid`, { dtype: 'f32', shape: [2, grid.steps.length], data: both }]];
}

const isByte = (value: number): boolean => Number.isInteger(value) && value >= 0 && value <= 255;

function readRounding(
  weight?: StoredTensor,
  scales?: StoredTensor,
  grid?: StoredTensor,
): Rounding | undefined {
  if (!(weight?.data instanceof Int32Array && scales?.data instanceof Float32Array)) return undefined;
  if (scales.data.length !== weight.shape[0]) return undefined;
  if (!grid)
    return { bits: weight.data.some((value) => Math.abs(value) > 127) ? 16 : 8, scales: scales.data };
  const channels = grid.data.length / 2;
  if (!(grid.data instanceof Float32Array) || (weight.data.length / weight.shape[0]) % channels !== 0)
    return undefined;
  const [steps, zeros] = [grid.data.subarray(0, channels), grid.data.subarray(channels)];
  const isSound = steps.every((step) => step > 0 && step < Infinity) && zeros.every(isByte);
  return isSound ? { bits: 8, scales: scales.data, grid: { steps, zeros } } : undefined;
}

/** Turns a file's rounded weights back into float32 ones, in place, and gives how each was rounded. */
export function restoreRounded(path: string, tensors: Map<string, StoredTensor>): Map<string, Rounding> {
  const roundings = new Map<string, Rounding>();
  for (const key of [...tensors.keys()].filter((name) => name.endsWith(':scales'))) {
    const name = key.slice(0, key.lastIndexOf(':'));
    const weight = tensors.get(name);
    const rounding = readRounding(weight, tensors.get(key), tensors.get(`${name}:grid`));
    if (!weight || !rounding)
      throw new DetError(
        'bad-file',
        `${path} is damaged: the scales of ${name} do not fit it. Quantize the model again.`,
      );
    tensors.set(name, { dtype: 'f32', shape: weight.shape, data: fromNumbers(weight.data, rounding) });
    tensors.delete(key);
    tensors.delete(`${name}:grid`);
    roundings.set(name, rounding);
  }
  return roundings;
}
