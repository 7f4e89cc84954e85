import { type ImageInput, type ImageSize, loadImage, type Pixels, Random } from '@det/core';
import { resizePixels } from '../inference/resize-pixels.ts';
import type { ExportMetadata } from './metadata.ts';

/** Patches of random colours at several scales. No two places look alike, so no two scores tie. */
function patchwork({ width, height }: ImageSize): Pixels {
  const random = new Random('patchwork', width, height);
  const data = new Uint8Array(width * height * 3);
  for (const [patches, strength] of [
    [3, 120],
    [8, 70],
    [27, 40],
    [Infinity, 25],
  ]) {
    const side = Math.max(1, Math.floor(Math.max(width, height) / patches));
    const columns = Math.ceil(width / side);
    const colours = new Uint8Array(3 * columns * Math.ceil(height / side)).map(
      () => strength * random.next(),
    );
    for (let at = 0; at < data.length; at++) {
      const pixel = Math.floor(at / 3);
      const patch = Math.floor(pixel / width / side) * columns + Math.floor((pixel % width) / side);
      data[at] += colours[3 * patch + (at % 3)];
    }
  }
  return { data, width, height };
}

/** Pictures to check a file on: a wide one that it shrinks, and a tall one that it enlarges. */
export function generatePictures({ preprocessing: { size }, imageSize }: ExportMetadata): Pixels[] {
  const sized = (across: number, down: number): ImageSize => ({
    width: Math.round(across * size),
    height: Math.round(down * size),
  });
  return (imageSize ? [imageSize] : [sized(1.3, 0.9), sized(0.5, 0.8)]).map(patchwork);
}

/** A photo to check a file on, stretched to `imageSize` where the file takes no other. */
export async function loadPicture(photo: ImageInput, imageSize?: ImageSize): Promise<Pixels> {
  const { pixels } = await loadImage(photo);
  return resizePixels(pixels, imageSize ?? pixels);
}
