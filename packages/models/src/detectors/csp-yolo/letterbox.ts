import { concat, type Tensor, tensor } from '@det/core';
import { shiftImages } from '@det/core/internal';
import type { ImageBatch } from '../../network/network.ts';

/**
 * Moves each image to the middle of the canvas's shorter axis, as a letterbox has it. Gives the `pixels`, and the
 * `shifts` [N, 1, 4] that this adds to a box.
 */
export function centreImages({ pixels, sizes }: ImageBatch): { pixels: Tensor; shifts: Tensor } {
  const [, height, width] = pixels.shape;
  const shares = tensor([width <= height ? 0.5 : 0, height <= width ? 0.5 : 0], [2]);
  const offsets = tensor([width, height], [2]).sub(sizes).mul(shares).floor();
  const [left, top] = [0, 1].map((axis) => offsets.slice(1, axis, axis + 1).cast('i32'));
  return {
    pixels: shiftImages(pixels, top, height < width ? undefined : left),
    shifts: concat([offsets, offsets], 1).unsqueeze(1),
  };
}
