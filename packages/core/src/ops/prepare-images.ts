import { checkShape } from '../graph/shape.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';

export interface PrepareOptions {
  /** The canvas, in pixels. */
  width: number;
  height: number;
  /** For red, green and blue, on a scale of 0 to 255. */
  mean: readonly number[];
  deviation: readonly number[];
  /** Whether the bilinear filter widens when it shrinks an image. */
  antialias: boolean;
  /**
   * [N, 16]: the window of each image that is shown (x, y, width and height in its pixels, which may reach outside
   * it), then for each channel its factors of red, green and blue, and an offset.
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
  expectTensor('prepareImages', 'placements', placements, 'i32', [images.length, 5]);
  if (variations) expectTensor('prepareImages', 'variations', variations, 'f32', [images.length, 16]);
  for (const image of images) expectTensor('prepareImages', 'each image', image, 'u8', [-1]);
  return new Tensor(
    { kind: 'kernel', name: 'prepareImages' },
    [placements, ...images, variations],
    checkShape('prepareImages', [images.length, height, width, 3]),
    'f32',
    { mean, deviation, antialias: Number(antialias) },
  );
}
