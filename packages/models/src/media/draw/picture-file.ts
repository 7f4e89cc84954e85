// Opening a picture to draw on or to cut from, and encoding the result.
import { extname } from 'node:path';
import { DetError, loadImage, type Pixels } from '@det/core';
import { Budget, pixelsIn } from '@det/core/internal';
import sharp, { type Sharp } from 'sharp';
import { type PictureInput, toImageInput } from '../../inference/picture-input.ts';
import { snapshot } from '../../inference/snapshot.ts';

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

/** What encodes pixels in the format of `file`'s extension. It carries over no metadata. */
export function encoderFor(file: string): (pixels: Pixels) => Promise<Buffer> {
  const encode = encoders[extname(file).toLowerCase()];
  if (!encode) {
    throw new DetError(
      'bad-option',
      `Cannot write ${file}: expected a name ending in one of ${Object.keys(encoders).join(', ')}`,
    );
  }
  return ({ data, width, height }) =>
    encode(sharp(data, { raw: { width, height, channels: 3 } }))
      .toBuffer()
      .catch((cause: Error) => {
        const message = `Cannot draw ${file}: ${cause.message}. Try a smaller image or PNG.`;
        throw new DetError('cannot-write', message, { cause });
      });
}

/** These pictures are held at full size. */
const open = new Budget();

/** Runs `work` on a private, upright copy of a picture, once there is room. The caller may reuse its buffer at once. */
export async function withPixels<Result>(
  input: PictureInput,
  work: (pixels: Pixels) => Promise<Result>,
): Promise<Result> {
  const own = await toImageInput(snapshot(input));
  return open.run(await pixelsIn(own), async () => work((await loadImage(own, { borrow: true })).pixels));
}
