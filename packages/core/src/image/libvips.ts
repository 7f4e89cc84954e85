// Every call that hands a user's picture to sharp. It gets bytes and never a path: libvips's cache, which belongs to
// the host application, knows a file by its name alone, even once it is rewritten.
import sharp, { type Sharp, type SharpOptions } from 'sharp';
import type { ImageSize, Pixels } from './load.ts';
import type { SampleArray } from './samples.ts';

export const openWithLibvips = (bytes: Uint8Array, options?: SharpOptions): Sharp =>
  sharp(bytes, {
    autoOrient: true,
    // Many sound camera files draw a warning from libjpeg. Truncation still fails at this level. Warnings
    // cannot be told apart by their text, which libvips keeps in one buffer for all concurrent decodes.
    failOn: 'error',
    // Published weights were trained on the stored values, and a colour transform is a slow extra pass.
    ignoreIcc: true,
    // The loader holds every format to its own limits.
    limitInputPixels: false,
    limitInputChannels: false,
    ...options,
  });

const mostCachedPixels = 32e6;
let cachedPixels = 0;

/**
 * libvips's cache keeps the decoders of the last ten images or so, and does not count their memory: a progressive JPEG,
 * an AVIF or a GIF holds its whole picture. So the cache is emptied after every few large images, and stays on.
 */
export function countAsCached({ width, height }: ImageSize): void {
  cachedPixels += width * height;
  if (cachedPixels < mostCachedPixels) return;
  cachedPixels = 0;
  const { max } = sharp.cache().items;
  // It is off, or another thread is emptying it and will restore the limit.
  if (max === 0) return;
  sharp.cache({ items: 0 });
  sharp.cache({ items: max });
}

export const openPixels = ({ data, width, height }: Pixels): Sharp =>
  sharp(data, { raw: { width, height, channels: 3 }, limitInputPixels: false });

/** Runs a pipeline that ends in three bands of 8 bits, and stretches the result to `size`. */
export async function toPixels(image: Sharp, size?: ImageSize): Promise<Pixels> {
  if (size) image.resize({ ...size, fit: 'fill' });
  const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
  if (info.channels !== 3) throw new Error(`libvips gave ${info.channels} bands`);
  return { data, width: info.width, height: info.height };
}

const arrayTypes = {
  uchar: Uint8Array,
  char: Int8Array,
  ushort: Uint16Array,
  short: Int16Array,
  uint: Uint32Array,
  int: Int32Array,
  float: Float32Array,
};
export type Depth = keyof typeof arrayTypes;

/** An image's values unchanged, if `space` and `depth` are its own. */
export async function readValues(
  image: Sharp,
  space: string,
  depth: Depth,
): Promise<ImageSize & { data: SampleArray; bands: number }> {
  const { data, info } = await image
    .toColourspace(space)
    .raw({ depth })
    .toBuffer({ resolveWithObject: true });
  const Values = arrayTypes[depth];
  return {
    data: new Values(data.buffer as ArrayBuffer, data.byteOffset, data.length / Values.BYTES_PER_ELEMENT),
    width: info.width,
    height: info.height,
    bands: info.channels,
  };
}
