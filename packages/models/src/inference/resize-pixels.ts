import type { ImageSize, Pixels } from '@det/core';
import sharp from 'sharp';

/** `pixels` at another size: stretched or, with 'contain', between black bars. At their own size they are not copied. */
export async function resizePixels(
  pixels: Pixels,
  { width, height }: ImageSize,
  fit: 'fill' | 'contain' = 'fill',
): Promise<Pixels> {
  if (width === pixels.width && height === pixels.height) return pixels;
  const image = sharp(pixels.data, { raw: { width: pixels.width, height: pixels.height, channels: 3 } });
  return { width, height, data: await image.resize({ width, height, fit }).raw().toBuffer() };
}
