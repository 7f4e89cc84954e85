import { extname } from 'node:path';
import { types } from 'node:util';
import { DetError, type ImageInput, loadImage } from '@det/core';
import { Budget, pixelsIn, sealed, writeFileAtomically } from '@det/core/internal';
import sharp, { type Sharp } from 'sharp';
import type { DrawnDetection } from './overlay.ts';
import { paintDetections } from './paint.ts';

export type { DrawnDetection };

type Encoder = (image: Sharp) => Sharp;

// Chroma subsampling would smear thin coloured lines. Optimised codes would take 6 bytes of memory a pixel.
const jpeg: Encoder = (image) =>
  image.jpeg({ quality: 90, chromaSubsampling: '4:4:4', optimiseCoding: false });
const tiff: Encoder = (image) => image.tiff({ compression: 'lzw' });
const encoders: Record<string, Encoder> = {
  '.png': (image) => image.png(),
  '.jpg': jpeg,
  '.jpeg': jpeg,
  '.jfif': jpeg,
  '.webp': (image) => image.webp({ quality: 90, smartSubsample: true }),
  '.avif': (image) => image.avif({ quality: 70, effort: 2 }),
  '.tif': tiff,
  '.tiff': tiff,
  '.gif': (image) => image.gif(),
};

/** A drawing holds its picture at full size. */
const drawings = new Budget();

/**
 * Draws each detection's box, in pixels of the upright image, with its id, label and score, and tints its mask.
 *
 * @param file Where to write the picture, in the format of the extension. Its folder is created.
 * @returns The encoded picture: a PNG, unless `file` names another format.
 */
export async function drawDetections(
  input: ImageInput,
  detections: readonly DrawnDetection[],
  file?: string,
): Promise<Uint8Array> {
  const encode = encoders[file === undefined ? '.png' : extname(file).toLowerCase()];
  if (!encode) {
    throw new DetError(
      'bad-option',
      `Cannot write ${file}: expected a name ending in one of ${Object.keys(encoders).join(', ')}`,
    );
  }
  // The caller may reuse its buffer at once, also while the drawing waits for its turn.
  const own = types.isUint8Array(input)
    ? new Uint8Array(input)
    : typeof input === 'string'
      ? input
      : (await loadImage(input)).pixels;
  const bytes = await drawings.run(await pixelsIn(own), async () => {
    const { pixels, width, height } = await loadImage(own, { borrow: true });
    await paintDetections(pixels, detections);
    return encode(sharp(pixels.data, { raw: { width, height, channels: 3 } }))
      .toBuffer()
      .catch((cause: Error) => {
        throw new DetError(
          'cannot-write',
          `Cannot draw ${file ?? 'the detections'}: ${cause.message}. Try a smaller image or PNG.`,
          { cause },
        );
      });
  });
  if (file === undefined) return bytes;
  const output = sealed(bytes, file);
  await writeFileAtomically(file, [output]);
  return output;
}
