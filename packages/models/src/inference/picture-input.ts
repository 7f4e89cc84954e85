// The forms in which a caller may hold a picture, beyond those that `loadImage` reads.
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import { ImageError, type ImageInput, type ImageSize, type Pixels } from '@det/core';
import { readFailure } from '@det/core/internal';
import sharp from 'sharp';

/** Packed 8-bit RGB or RGBA, row by row from the top. A canvas's `ImageData` is one. */
export interface RawPixels extends ImageSize {
  data: Uint8Array | Uint8ClampedArray;
}

/** A file's path or URL, the bytes of an encoded image, or raw pixels. */
export type PictureInput = ImageInput | URL | ArrayBuffer | Blob | RawPixels;

export const isUrl = (input: unknown): boolean =>
  input instanceof URL || (typeof input === 'string' && /^(file|https?):\/\//i.test(input));

/** The path that a file URL stands for. det fetches no address, so that a service cannot be made to. */
export function pathOfUrl(input: string): string {
  const url = new URL(input);
  if (url.protocol === 'file:') return fileURLToPath(url);
  throw new Error(`only file: URLs are read, not ${url.protocol} URLs. Fetch it, and pass its bytes.`);
}

/** Screen recorders leave the fourth byte at 0, under a picture that is meant to show. */
function hasUnusedAlpha(rgba: Uint8Array): boolean {
  for (let at = 3; at < rgba.length; at += 4) if (rgba[at] > 0) return false;
  return rgba.some((value) => value > 0);
}

/** RGBA pixels laid over white, exactly as a PNG of them is. */
export async function dropAlpha({ width, height, data: given }: RawPixels): Promise<Pixels> {
  const data = new Uint8Array(given.buffer, given.byteOffset, given.length);
  const image = sharp(data, { raw: { width, height, channels: 4 }, limitInputPixels: false });
  const opaque = hasUnusedAlpha(data) ? image.removeAlpha() : image.flatten({ background: 'white' });
  return { width, height, data: await opaque.raw().toBuffer() };
}

function isRgba(input: unknown): input is RawPixels {
  const { data, width, height } = Object(input);
  const hasSize = [width, height].every((side) => Number.isInteger(side) && side > 0);
  const hasBytes = types.isUint8Array(data) || types.isUint8ClampedArray(data);
  return hasSize && hasBytes && data.length === 4 * width * height;
}

/** The picture in a form that `loadImage` reads. What is no picture is passed on, for `loadImage` to refuse. */
export async function toImageInput(input: PictureInput): Promise<ImageInput> {
  try {
    if (isUrl(input)) return pathOfUrl(String(input));
    if (input instanceof Blob) return new Uint8Array(await input.arrayBuffer());
  } catch (cause) {
    throw new ImageError(readFailure('image', cause).message, 'unreadable', { cause });
  }
  if (types.isAnyArrayBuffer(input)) return new Uint8Array(input);
  return isRgba(input) ? dropAlpha(input) : (input as ImageInput);
}
