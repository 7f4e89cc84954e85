import { expect, test } from 'vitest';
import {
  arange,
  concat,
  conv2d,
  conv2dTransposed,
  full,
  gather,
  gradients,
  matmul,
  maxPool2d,
  nms,
  resize,
  roiAlign,
  scatterAdd,
  tensor,
  topK,
} from '../index.ts';

const floats = (...shape: number[]) => full(shape, 1);
const integers = (...shape: number[]) => full(shape, 1, 'i32');
const map = floats(1, 4, 4, 3);

test.each<[string, () => unknown]>([
  ['add: shapes [2, 3] and [2] do not broadcast', () => floats(2, 3).add(floats(2))],
  ['mul: expected f32, but got i32[2]. Convert it with cast().', () => floats(2).mul(integers(2))],
  ['0.5 is not a value of type i32', () => integers(2).mul(0.5)],
  ['reshape: f32[2, 3] does not fit [4, -1]', () => floats(2, 3).reshape([4, -1])],
  ['slice: 1 to 4 is outside axis 1 of f32[2, 3]', () => floats(2, 3).slice(1, 1, 4)],
  ['transpose: [0, 0] is not an order of the axes', () => floats(2, 3).transpose([0, 0])],
  ['broadcastTo: f32[2, 3] does not stretch to [3]', () => floats(2, 3).broadcastTo([3])],
  ['sum: shape [2, 3] has no axis 2', () => floats(2, 3).sum(2)],
  ['concat: each part must be f32[2, *], but is f32[3, 3]', () => concat([floats(2, 3), floats(3, 3)], 1)],
  ['tensor: shape [2, 2] needs 4 values, but got 3', () => tensor([1, 2, 3], [2, 2])],
  ['tensor: the data must be a Float32Array', () => tensor(new Float64Array(2) as never)],
  ['arange: [-1] is not a shape', () => arange(-1)],
  ['conv2d: x must be f32[*, *, *, 5], but is f32[1, 4, 4, 3]', () => conv2d(map, floats(2, 3, 3, 5))],
  ['conv2d: a 5×5 window does not fit a 4×4 map', () => conv2d(map, floats(2, 5, 5, 3))],
  ['conv2d: stride must be one or two whole numbers', () => conv2d(map, floats(2, 1, 1, 3), { stride: 0 })],
  ['conv2d: 2 filters do not divide into 3 groups', () => conv2d(map, floats(2, 1, 1, 1), { groups: 3 })],
  [
    'outputPadding must be under the stride',
    () => conv2dTransposed(map, floats(3, 2, 2, 1), { outputPadding: [1, 0] }),
  ],
  ['matmul: b must be f32[3, *], but is f32[2, 3]', () => matmul(floats(2, 3), floats(2, 3))],
  ['maxPool2d: the padding must be smaller than the window', () => maxPool2d(map, 2, { padding: 2 })],
  ['resize: expected a positive size', () => resize(map, [0, 2])],
  ['gather: x must be f32[2, *], but is f32[3, 4]', () => gather(floats(3, 4), integers(2, 2))],
  ['scatterAdd: [1, -1, 3] is not a shape', () => scatterAdd(floats(1, 2, 3), integers(1, 2), -1)],
  ['topK: [1, 1.5] is not a shape', () => topK(floats(1, 4), 1.5)],
  [
    'nms: iou must be from 0 to 1, but is NaN',
    () => nms(floats(1, 2, 4), integers(1, 2), { iou: NaN, limit: 2 }),
  ],
  [
    'roiAlign: expected maps with one scale each',
    () => roiAlign([map], floats(1, 2, 4), integers(1, 2), { size: 2, scales: [] }),
  ],
  ['gradients: the loss must be f32[], but is f32[2]', () => gradients(floats(2), [])],
])('%s', (message, mistake) => {
  expect(mistake).toThrow(message);
});
