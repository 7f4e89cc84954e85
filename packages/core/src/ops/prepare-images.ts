import { concat } from '../graph/layout.ts';
import { checkShape } from '../graph/shape.ts';
import { arange } from '../graph/sources.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';
import { gather } from './indexing.ts';

export interface PrepareOptions {
  /** The canvas's width, in pixels. */
  width: number;
  /** The canvas's height, in pixels. */
  height: number;
  /** What is subtracted from red, green and blue, on a scale of 0 to 255. */
  mean: readonly number[];
  /** What they are then divided by. */
  deviation: readonly number[];
  /** Whether the bilinear filter widens when it shrinks an image. */
  antialias: boolean;
  /**
   * [N, P, 25], in place of `placements`: each canvas is then the sum of up to 8 pieces, with one of `images` each.
   * A row is the source's width and height (0 for no piece); the affine map from the canvas's continuous pixels to
   * the source's, as two rows of three; the x1, y1, x2, y2 of the canvas that the piece shows in; its weight; and
   * for each channel, its factors of red, green and blue, and an offset.
   */
  variations?: Tensor;
}

/**
 * Resizes, mirrors, normalises and pads packed RGB `images` (u8 each) into [N, height, width, 3]. A row of
 * `placements` i32 [N, 5] is an image's width and height, its width and height on the canvas, and 1 to mirror it.
 */
export function prepareImages(
  images: readonly Tensor[],
  placements: Tensor,
  options: PrepareOptions,
): Tensor {
  const { width, height, mean, deviation, antialias, variations } = options;
  const pieces = variations?.shape[1] ?? 1;
  const batch = images.length / pieces;
  expectTensor('prepareImages', 'placements', placements, 'i32', [batch, 5]);
  if (variations) expectTensor('prepareImages', 'variations', variations, 'f32', [batch, pieces, 25]);
  for (const image of images) expectTensor('prepareImages', 'each image', image, 'u8', [-1]);
  return new Tensor(
    { kind: 'kernel', name: 'prepareImages' },
    [placements, ...images, variations],
    checkShape('prepareImages', [batch, height, width, 3]),
    'f32',
    { mean, deviation, antialias: Number(antialias) },
  );
}

/**
 * Moves each image of `pixels` [N, H, W, 3] into its padding, by `down` and any `right`, which are i32 [N, 1]. Pixels
 * that come straight from `prepareImages` are painted in their new place, at no cost.
 */
export function shiftImages(pixels: Tensor, down: Tensor, right?: Tensor): Tensor {
  const [batch, height, width] = pixels.shape;
  const [placements, ...others] = pixels.inputs as Tensor[];
  if (pixels.primitive.name === 'prepareImages' && placements.shape[1] === 5 && !others.at(-1))
    return pixels.withInputs([concat([placements, right ?? down.mul(0), down], 1), ...others]);
  // What leaves a row on the right is padding, so one shift of the whole image moves it along both axes.
  const moved = right
    ? gather(pixels.reshape([batch, -1, 3]), arange(height * width).sub(down.mul(width).add(right)))
    : gather(pixels.reshape([batch, height, -1]), arange(height).sub(down));
  return moved.reshape(pixels.shape);
}
