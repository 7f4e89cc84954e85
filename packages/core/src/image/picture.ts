import type { Metadata, Sharp } from 'sharp';
import { openBmp } from './bmp.ts';
import type { ImageFlaws } from './flaws.ts';
import { headerOfBytes } from './header.ts';
import { isJpegWhole } from './jpeg-scan.ts';
import { toEightBits } from './levels.ts';
import { openPixels, openWithLibvips, readValues, toPixels } from './libvips.ts';
import type { ImageSize, Pixels } from './load.ts';
import { hasRasterSignature } from './load-failure.ts';
import { bytesReader } from './reader.ts';
import type { Samples } from './samples.ts';
import { openTiff } from './tiff.ts';

/** What a format's header says: the upright size, and how to get the picture. */
export interface Encoded extends ImageSize, Pick<ImageFlaws, 'pages'> {
  /** Reads the values, where libvips would not make the right 8 bits of them. */
  samples?: { bytesPerPixel: number; read(): Promise<Samples> };
  /** Otherwise, what libvips must do to make RGB, with or without alpha. */
  toRgb?(image: Sharp): Sharp;
  /** Whether what libvips takes for alpha is not. */
  hasFalseAlpha?: boolean;
  isJpeg?: boolean;
}

export interface DecodeOptions {
  /** The size to shrink to. */
  size?: ImageSize;
  ignoreAlpha?: boolean;
  /** Whether to look for damage in a JPEG of which libjpeg does not warn. */
  thorough?: boolean;
}

/** The most that libjpeg shrinks by while decoding. */
const jpegBlock = 8;

/** Sound camera files draw other warnings from libjpeg. */
const damageWarning = /premature end of data|bad Huffman code/;

function fromMetadata(bytes: Uint8Array, metadata: Metadata): Encoded {
  const { format, autoOrient, pages, space, depth, channels } = metadata;
  // A HEIF's other items are thumbnails and depth maps. Its 10 or 12 bits are widened by libvips.
  if (format === 'heif') return autoOrient;
  if (format !== 'png' || depth !== 'ushort') return { ...autoOrient, pages, isJpeg: format === 'jpeg' };
  const colours = channels < 3 ? 1 : 3;
  const read = async (): Promise<Samples> => ({
    ...(await readValues(openWithLibvips(bytes), space, depth)),
    colours,
    alpha: channels > colours ? colours : undefined,
  });
  return { ...autoOrient, samples: { bytesPerPixel: 2 * channels, read } };
}

/** Reads the header of an image in any format. Decoding may change `bytes`, and can be done once. */
export async function openPicture(bytes: Uint8Array): Promise<Encoded> {
  if (!hasRasterSignature(bytes)) throw new Error('unsupported image format');
  const plain = headerOfBytes(bytes);
  // For most photos, one call into libvips is then enough.
  if (plain && !plain.isDeep) return { ...plain, isJpeg: plain.format === 'jpeg' };
  const read = bytesReader(bytes);
  return (
    openTiff(read, bytes) ??
    openBmp(read, bytes) ??
    fromMetadata(bytes, await openWithLibvips(bytes).metadata())
  );
}

/** Decodes a picture to upright 8-bit RGB. */
export async function decodePicture(
  bytes: Uint8Array,
  { width, height, samples, toRgb = (image) => image, hasFalseAlpha, isJpeg }: Encoded,
  { size, ignoreAlpha, thorough }: DecodeOptions,
): Promise<{ pixels: Pixels; damaged?: boolean }> {
  if (samples) {
    const values = await samples.read();
    const pixels = await toEightBits(ignoreAlpha ? { ...values, alpha: undefined } : values);
    return { pixels: size ? await toPixels(openPixels(pixels), size) : pixels };
  }
  const decode = (failOn: 'warning' | 'error'): Promise<Pixels> => {
    const image = toRgb(openWithLibvips(bytes, { failOn }));
    // Shrink-on-load drops a JPEG's partial last block, which would shift boxes. A crop turns it off.
    if (size && isJpeg && (width % jpegBlock > 0 || height % jpegBlock > 0))
      image.extract({ left: 0, top: 0, width, height });
    return toPixels(
      ignoreAlpha || hasFalseAlpha ? image.removeAlpha() : image.flatten({ background: 'white' }),
      size,
    );
  };
  if (!isJpeg) return { pixels: await decode('error') };
  const isSuspect = thorough || bytes.at(-1) === 0;
  try {
    return { pixels: await decode('warning'), damaged: isSuspect && isJpegWhole(bytes) === false };
  } catch (warning) {
    const pixels = await decode('error');
    return { pixels, damaged: !(isJpegWhole(bytes) ?? !damageWarning.test(String(warning))) };
  }
}
