import {
  type Arguments,
  DetError,
  type HostTensor,
  type ImageInput,
  type ImageSize,
  type LoadedImage,
  type LoadImageOptions,
  loadImage,
  type Pixels,
  type PrepareOptions,
  prepareImages,
  roundUp,
  shorterSides,
  type Tensor,
} from '@det/core';
import { z } from 'zod';
import type { ImageBatch, Network } from './network.ts';
import { resizedSize } from './resized-size.ts';

export { resizedSize };

export const sizeSchema = z.int().min(32).max(16384);

export const preprocessingSchema = z.strictObject({
  /** The longer side of a resized image, in pixels. */
  size: sizeSchema,
  /** If given, an image is made smaller still, until its shorter side is no longer than this. */
  shorterSide: sizeSchema.optional(),
  /** 'inside' keeps an image's shape, and so does 'shrink', which enlarges none. 'stretch' makes a square of `size`. */
  fit: z.enum(['inside', 'shrink', 'stretch']),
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
    throw new DetError(
      'bad-option',
      `This model's size must be a multiple of ${network.stride}, but is ${size}.`,
      { option: 'size' },
    );
  }
  return { size, fit, antialias: true, ...(network.backbone.normalisation ?? imagenetNormalisation), ...own };
}

/** Refuses the size `asked` for a network that takes only its `own`. */
export function checkFixedSize({ fixedSize }: Network, own: number, asked: number): void {
  if (fixedSize && asked !== own)
    throw new DetError('bad-option', `This model takes only the size ${own}, not ${asked}.`, {
      option: 'size',
    });
}

/** Decodes an image. A very large one is shrunk on the way, where the resizing would average its pixels anyway. */
export function loadFor(
  input: ImageInput,
  preprocessing: Preprocessing,
  { zoom, ...options }: Omit<LoadImageOptions, 'needed'> & { zoom?: number } = {},
): Promise<LoadedImage> {
  const needed = (width: number, height: number): ImageSize =>
    resizedSize({ width, height }, preprocessing, zoom);
  return loadImage(input, preprocessing.antialias ? { ...options, needed } : options);
}

/** An image with the size that it takes on the canvas. */
export interface PlacedImage extends ImageSize {
  pixels: Pixels;
  mirrored?: boolean;
  /** x1, y1, x2, y2 of each, in pixels of the canvas, best first. */
  proposals?: Float32Array;
}

/** The inputs through which images enter a compiled function. */
export type ImageInputs = { images: Tensor[]; placements: Tensor; proposals?: Tensor };

/** Each image's first `rows` proposals, padded with empty boxes. */
function padProposals(images: readonly PlacedImage[], rows: number): HostTensor {
  const data = new Float32Array(images.length * rows * 4);
  images.forEach(({ proposals }, index) => {
    if (proposals) data.set(proposals.subarray(0, 4 * rows), 4 * rows * index);
  });
  return { shape: [images.length, rows, 4], data };
}

/** The arguments for `ImageInputs`. They borrow the pixels. `proposalRows` is for a network that takes proposals. */
export function imageArguments(images: readonly PlacedImage[], proposalRows = 0): Arguments<ImageInputs> {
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
    ...(proposalRows > 0 && { proposals: padProposals(images, proposalRows) }),
  };
}

/** Inside a compiled function: the images, resized and normalised on one canvas. */
export function toImageBatch(
  { images, placements, proposals, variations }: ImageInputs & Pick<PrepareOptions, 'variations'>,
  canvas: ImageSize,
  preprocessing: Preprocessing,
): ImageBatch {
  return {
    pixels: prepareImages(images, placements, { ...preprocessing, ...canvas, variations }),
    sizes: placements.slice(1, 2, 4).cast('f32'),
    proposals: proposals && { boxes: proposals, valid: shorterSides(proposals).greater(0) },
  };
}

/** Boxes, as x1, y1, x2, y2 of each, moved from an image of one size to the same image at another. */
export const scaleBoxes = (boxes: Float32Array, from: ImageSize, to: ImageSize): Float32Array =>
  boxes.map((value, at) => (at % 2 ? (value * to.height) / from.height : (value * to.width) / from.width));

/** Boxes, as x1, y1, x2, y2 of each, as they lie in the mirror image of an image of this `width`. */
export const mirrorBoxes = (boxes: Float32Array, width: number): Float32Array =>
  boxes.map((value, at) => (at % 2 ? value : width - boxes[at ^ 2]));

/** How one pass of test-time augmentation scales and mirrors an image. */
export interface Variation {
  zoom: number;
  mirrored: boolean;
}

/** An image on a canvas of its own size, so that its result never depends on others. */
export interface Placement {
  placed: PlacedImage;
  canvas: ImageSize;
  /** For `imageArguments`. */
  proposalRows: number;
}

/** `proposals` are in the image's own pixels, and are cut to the number that the network takes. */
export function placeImage(
  { stride, fixedSize, proposals: rows }: Network,
  preprocessing: Preprocessing,
  image: LoadedImage,
  proposals?: Float32Array,
  { zoom = 1, mirrored = false }: Partial<Variation> = {},
): Placement {
  const needed = resizedSize(image, preprocessing, fixedSize ? 1 : zoom);
  const canvas = { width: roundUp(needed.width, stride), height: roundUp(needed.height, stride) };
  // A network that stretches its images has never seen padding.
  const fills = zoom !== 1 && preprocessing.fit === 'stretch' && !fixedSize;
  const resized = fills ? canvas : resizedSize(image, preprocessing, zoom);
  const scaled = proposals && scaleBoxes(proposals, image, resized);
  // Padding may cost as much as a region does, and each number of rows is a program to compile.
  const enough = 2 ** Math.ceil(Math.log2(Math.max((proposals?.length ?? 0) / 4, 64)));
  return {
    placed: {
      pixels: image.pixels,
      ...resized,
      mirrored,
      proposals: scaled && mirrored ? mirrorBoxes(scaled, resized.width) : scaled,
    },
    canvas,
    proposalRows: Math.min(rows?.detection ?? 0, enough),
  };
}

/** One image, ready for a compiled function. */
export interface PreparedImage {
  inputs: Arguments<ImageInputs>;
  canvas: ImageSize;
  original: ImageSize;
  resized: ImageSize;
}

/** Decodes an image and places it, as `placeImage` does. Raw pixels are borrowed. */
export async function prepareImage(
  network: Network,
  preprocessing: Preprocessing,
  input: ImageInput,
  proposals?: Float32Array,
): Promise<PreparedImage> {
  const image = await loadFor(input, preprocessing, { borrow: true });
  const { placed, canvas, proposalRows } = placeImage(network, preprocessing, image, proposals);
  const [original, resized] = [image, placed].map(({ width, height }) => ({ width, height }));
  return { inputs: imageArguments([placed], proposalRows), canvas, original, resized };
}
