import {
  type Arguments,
  type ImageInput,
  type ImageSize,
  type LoadedImage,
  loadImage,
  type Pixels,
  type PrepareOptions,
  prepareImages,
  type Tensor,
} from '@det/core';
import { z } from 'zod';
import type { ImageBatch, Network } from './network.ts';

export const sizeSchema = z.int().min(32).max(16384);

export const preprocessingSchema = z.strictObject({
  /** The longer side of a resized image, in pixels. */
  size: sizeSchema,
  /** If given, an image is made smaller still, until its shorter side is no longer than this. */
  shorterSide: sizeSchema.optional(),
  /** 'inside' keeps an image's shape. 'stretch' makes it a square of `size`. */
  fit: z.enum(['inside', 'stretch']),
  /** With 'stretch': the width over the height, where the result is not a square. */
  aspect: z.number().positive().optional(),
  /** Whether shrinking averages all the pixels. Without it, resizing is plain bilinear. */
  antialias: z.boolean(),
  /** For red, green and blue, on a scale of 0 to 255. */
  mean: z.array(z.number()).length(3),
  deviation: z.array(z.number().positive()).length(3),
});

/** How an image becomes a network's input. */
export type Preprocessing = z.output<typeof preprocessingSchema>;

export const imagenetNormalisation = {
  mean: [0.485, 0.456, 0.406].map((value) => value * 255),
  deviation: [0.229, 0.224, 0.225].map((value) => value * 255),
};

/** A network's input at `size`. It is an error if the network cannot take that size. */
export function preprocessingOf(network: Network, size: number): Preprocessing {
  const { fit = 'inside', ...own } = network.preprocessing ?? {};
  if (fit === 'stretch' && size % network.stride !== 0) {
    throw new Error(`This model's size must be a multiple of ${network.stride}, but is ${size}.`);
  }
  return { size, fit, antialias: true, ...(network.backbone.normalisation ?? imagenetNormalisation), ...own };
}

/** An image's size on the canvas. `zoom` multiplies it. */
export function resizedSize(
  { width, height }: ImageSize,
  { size, shorterSide = Infinity, fit, aspect = 1 }: Preprocessing,
  zoom = 1,
): ImageSize {
  const stretched = (share: number): number => Math.round(zoom * size * Math.min(share, 1));
  if (fit === 'stretch') return { width: stretched(aspect), height: stretched(1 / aspect) };
  const scale = zoom * Math.min(size / Math.max(width, height), shorterSide / Math.min(width, height));
  return { width: Math.max(1, Math.floor(width * scale)), height: Math.max(1, Math.floor(height * scale)) };
}

/** Decodes an image. A very large one is shrunk on the way, where the resizing would average its pixels anyway. */
export function loadFor(input: ImageInput, preprocessing: Preprocessing): Promise<LoadedImage> {
  const needed = (width: number, height: number): ImageSize => resizedSize({ width, height }, preprocessing);
  return loadImage(input, preprocessing.antialias ? { needed } : {});
}

/** An image with the size that it takes on the canvas. */
export interface PlacedImage extends ImageSize {
  pixels: Pixels;
  mirrored?: boolean;
}

/** The inputs through which images enter a compiled function. */
export type ImageInputs = { images: Tensor[]; placements: Tensor };

/** The arguments for `ImageInputs`. They borrow the pixels. */
export function imageArguments(images: readonly PlacedImage[]): Arguments<ImageInputs> {
  const rows = images.flatMap(({ pixels, width, height, mirrored = false }) => [
    pixels.width,
    pixels.height,
    width,
    height,
    Number(mirrored),
  ]);
  return {
    images: images.map(({ pixels }) => ({ bytes: pixels.data })),
    placements: { shape: [images.length, 5], data: Int32Array.from(rows) },
  };
}

/** Inside a compiled function: the images, resized and normalised on one canvas. */
export function toImageBatch(
  { images, placements, variations }: ImageInputs & Pick<PrepareOptions, 'variations'>,
  canvas: ImageSize,
  preprocessing: Preprocessing,
): ImageBatch {
  return {
    pixels: prepareImages(images, placements, { ...preprocessing, ...canvas, variations }),
    sizes: placements.slice(1, 2, 4).cast('f32'),
  };
}
