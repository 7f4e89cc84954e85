import { statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { inspect, types } from 'node:util';
import { readFailure } from '../files/failure.ts';
import { openBmp } from './bmp.ts';
import { Budget } from './budget.ts';
import type { ImageFlaws } from './flaws.ts';
import { parseHeader } from './header.ts';
import { ImageError } from './image-error.ts';
import { countAsCached } from './libvips.ts';
import { explainDecodeFailure, maxImagePixels, tooManyPixels } from './load-failure.ts';
import { decodePicture, type Encoded, openPicture } from './picture.ts';
import { bytesReader, peekAtFile, type Reader } from './reader.ts';
import { shrunkSize } from './shrunk-size.ts';
import { openTiff } from './tiff.ts';

/** A size in whole pixels. */
export interface ImageSize {
  width: number;
  height: number;
}

/** Packed 8-bit RGB, row by row from the top: `data` is `[height, width, 3]`. */
export interface Pixels extends ImageSize {
  data: Uint8Array;
}

/** A file's path, the bytes of an encoded image, or raw pixels. */
export type ImageInput = string | Uint8Array | Pixels;

/** `width` and `height` are the upright original's. `pixels` covers the same extent, and may be smaller. */
export interface LoadedImage extends ImageSize, ImageFlaws {
  pixels: Pixels;
}

export interface LoadImageOptions {
  /**
   * Maps the upright size to the size that the caller will resize to. An encoded image at least four
   * times as large each way comes back at twice that size, which saves most of the decoding of a large JPEG.
   */
  needed?: (width: number, height: number) => ImageSize;
  /** Whether raw pixels come back without a copy. */
  borrow?: boolean;
  /** An image of more pixels is refused from its header. By default, {@link maxImagePixels}. */
  maxPixels?: number;
  /** Whether to keep the colours under transparent pixels, as a mask needs, rather than lay the picture over white. */
  ignoreAlpha?: boolean;
  /** Whether to look for damage of which a JPEG's decoder does not warn. It takes about 10 ms a megabyte. */
  thorough?: boolean;
}

/** The whole process shares these: the pixels that are being decoded, and the bytes of the files that wait for it. */
const decoding = new Budget();
const reading = new Budget(256e6);

/** Four bands of floats. An image that stores more for each pixel may have fewer pixels. */
const mostBytesPerPixel = 16;

function rawPixelsProblem(input: Pixels): string | undefined {
  if (!types.isUint8Array(input?.data) && !types.isUint8ClampedArray(input?.data)) {
    const received = inspect(input, { depth: 1, maxArrayLength: 3, breakLength: Infinity, compact: true });
    return `expected a path, encoded bytes or { data: Uint8Array, width, height } but received ${received}`;
  }
  const { data, width, height } = input;
  if (![width, height].every((side) => Number.isInteger(side) && side > 0)) {
    return `expected positive integers for width and height but received ${inspect(width)} and ${inspect(height)}`;
  }
  if (data.length === width * height * 3) return undefined;
  const remedy =
    data.length === width * height * 4 ? 'That is RGBA: drop the alpha channel.' : 'Pass packed RGB.';
  return `expected ${width * height * 3} bytes for ${width}×${height} RGB pixels but received ${data.length}. ${remedy}`;
}

function loadRaw(input: Pixels, { borrow, maxPixels = maxImagePixels }: LoadImageOptions): LoadedImage {
  const problem = rawPixelsProblem(input);
  if (problem) throw new ImageError(`Cannot read image: ${problem}`, 'unreadable');
  const { data, width, height } = input;
  if (width * height > maxPixels) throw tooManyPixels('image', maxPixels);
  const view = new Uint8Array(data.buffer, data.byteOffset, data.length);
  return { pixels: { data: borrow ? view : view.slice(), width, height }, width, height };
}

const isEncoded = (input: ImageInput): input is string | Uint8Array =>
  typeof input === 'string' || types.isUint8Array(input);

/** Runs `work` on a private copy of an encoded image and on its header, and explains any failure. */
async function withPicture<Result>(
  input: string | Uint8Array,
  maxPixels: number,
  work: (bytes: Uint8Array, picture: Encoded) => Promise<Result>,
): Promise<Result> {
  const subject = typeof input === 'string' ? `image ${input}` : `image of ${input.length} bytes`;
  const open = async (bytes: Uint8Array): Promise<Result> => {
    try {
      const picture = await openPicture(bytes);
      if (!(picture.width > 0 && picture.height > 0)) throw new Error('the image has no pixels');
      const share = Math.min(1, mostBytesPerPixel / (picture.samples?.bytesPerPixel ?? 1));
      const limit = Math.floor(share * maxPixels);
      if (picture.width * picture.height > limit) throw tooManyPixels(subject, limit);
      return await work(bytes, picture);
    } catch (cause) {
      if (cause instanceof ImageError) throw cause;
      const problem = explainDecodeFailure(bytes, cause as Error);
      throw new ImageError(`Cannot read ${subject}: ${problem}`, 'unreadable', { cause });
    }
  };
  if (typeof input !== 'string') return open(new Uint8Array(input));
  const unreadable = (cause: unknown): never => {
    throw new ImageError(readFailure(subject, cause).message, 'unreadable', { cause });
  };
  const { size } = await stat(input).catch(unreadable);
  return reading.run(size, () => readFile(input).then(open, unreadable));
}

/**
 * Decodes an image to upright 8-bit RGB, by the rule in docs/reference/media.md. EXIF orientation is applied, deeper values
 * keep their contrast, transparency is laid over white, colour profiles are ignored, and a file of several pages or
 * frames gives its first. Bytes and raw pixels are copied before this returns, so the caller may reuse its buffer at
 * once. Large images wait their turn, so that many calls at once need no more memory than a few.
 *
 * @throws An {@link ImageError} if the image is missing, empty, truncated, in an unknown format or over `maxPixels`.
 */
export async function loadImage(input: ImageInput, options: LoadImageOptions = {}): Promise<LoadedImage> {
  if (!isEncoded(input)) return loadRaw(input, options);
  return withPicture(input, options.maxPixels ?? maxImagePixels, async (bytes, picture) => {
    const { width, height, pages = 1, samples } = picture;
    // The stored values are held beside the three bytes of the result.
    const weight = width * height * (1 + (samples?.bytesPerPixel ?? 0) / 3);
    const { pixels, damaged } = await decoding.run(weight, () =>
      decodePicture(bytes, picture, { ...options, size: shrunkSize(picture, options) }).finally(() =>
        countAsCached(picture),
      ),
    );
    return { pixels, width, height, ...(damaged && { damaged }), ...(pages > 1 && { pages }) };
  });
}

/** The size of a format whose header is read without libvips. */
function peekAtSize(read: Reader): ImageSize | undefined {
  try {
    return parseHeader(read) ?? openTiff(read) ?? openBmp(read);
  } catch {
    return undefined;
  }
}

/** The upright size of an image, from its header alone: a truncated file may pass. It refuses as `loadImage` does. */
export async function probeImage(
  input: ImageInput,
  { maxPixels = maxImagePixels }: Pick<LoadImageOptions, 'maxPixels'> = {},
): Promise<ImageSize> {
  const sizeOf = ({ width, height }: ImageSize): ImageSize => ({ width, height });
  if (!isEncoded(input)) return sizeOf(loadRaw(input, { borrow: true, maxPixels }));
  const size = typeof input === 'string' ? peekAtFile(input, peekAtSize) : peekAtSize(bytesReader(input));
  if (size && size.width > 0 && size.height > 0 && size.width * size.height <= maxPixels) return sizeOf(size);
  // Other formats, and naming the cause of a refusal, take the file's bytes.
  return withPicture(input, maxPixels, async (_, picture) => sizeOf(picture));
}

/** An image's weight in a {@link Budget}. It is 0 for one that cannot be read, and for a pipe, which is read once. */
export async function pixelsIn(input: ImageInput): Promise<number> {
  try {
    if (typeof input === 'string' && !statSync(input).isFile()) return 0;
    const { width, height } = await probeImage(input);
    return width * height;
  } catch {
    return 0;
  }
}
