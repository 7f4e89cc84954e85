import { ImageError } from './image-error.ts';

/** The most pixels (width × height) that an image may have. A larger one is refused from its header. */
export const maxImagePixels = 200_000_000;

/** The refusal of `subject` ("image a.jpg") for having more pixels than `limit`. */
export function tooManyPixels(subject: string, limit: number): ImageError {
  const amount = limit < 1e6 ? `${limit} pixels` : `${limit / 1e6} megapixels`;
  return new ImageError(
    `Cannot read ${subject}: it has more than the limit of ${amount}. Shrink it or cut it into parts.`,
    'too-large',
  );
}

const startOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, 48));

/** MP4 and MOV start as AVIF and HEIC do, but for the brand after `ftyp`. */
const rasterSignature =
  /^(?:\xff\xd8|\x89PNG|RIFF.{4}WEBP|II[*+]\0|MM\0[*+]|GIF8|BM(?:.{4}\0{4}|.{9}\0)|.{4}ftyp(?:avi[fs]|hei[cxms]|hev[cxms]|m[is]f1))/s;

/**
 * Whether a file's first 12 bytes are those of a JPEG, PNG, WebP, TIFF, GIF, BMP, AVIF or HEIC image. sharp would also draw
 * SVG, in which a few hundred bytes can ask for hours of work.
 */
export const hasRasterSignature = (bytes: Uint8Array): boolean => rasterSignature.test(startOf(bytes));

/** The formats that are read, for messages. */
export const imageFormats = 'JPEG, PNG, WebP, TIFF, AVIF, GIF or BMP';

/** A sound file of a kind that is not decoded. The message names the kind, such as 'an OS/2 BMP'. */
export class UnsupportedImage extends Error {}

/** Formats that sharp's stock build cannot decode, by their first bytes read as Latin-1. */
const undecodable: [format: string, signature: RegExp][] = [
  ['HEIC', /^.{4}ftyp(?:.{4})*?(?:hei[cxms]|hev[cx])/s],
  ['JPEG XL', /^(?:\xff\n|.{4}JXL )/s],
  ['JPEG 2000', /^(?:\xff\x4f\xff\x51|.{4}jP {2})/s],
  ['Netpbm (PPM, PGM or PBM)', /^P[1-7Ff]\s/],
  ['OpenEXR', /^v\/1/],
  ['Photoshop', /^8BPS/],
  ['QOI', /^qoif/],
];

/** Sound files that libvips refuses, by its words. */
const unsupportedKinds: [kind: string, words: RegExp][] = [
  ['a JPEG of more than 8 bits, or a lossless one', /JPEG data precision|Unsupported JPEG process/],
  ['a TIFF with a rare compression, such as ZSTD, LZMA or JPEG 2000', /is not (?:configured|implemented)/],
  ['a TIFF whose tiles are in separate planes', /tiled separate planes/],
  [
    'a TIFF with a rare layout',
    /tiff2vips: .*(?:not supported|unsupported|whole number|tile size|is not \d)/,
  ],
];

const conversion =
  'which det cannot decode. Convert it to JPEG or PNG, for example with ImageMagick: `magick INPUT OUTPUT.png`.';

/** Why the encoded image `bytes` did not decode, and what to do about it. */
export function explainDecodeFailure(bytes: Uint8Array, failure: Error): string {
  if (bytes.length === 0) return 'it is empty. Replace or remove it.';
  const format = undecodable.find(([, signature]) => signature.test(startOf(bytes)))?.[0];
  if (format) return `it is in the ${format} format, ${conversion}`;
  const kind =
    failure instanceof UnsupportedImage
      ? failure.message
      : unsupportedKinds.find(([, words]) => words.test(failure.message))?.[0];
  if (kind) return `it is ${kind}, ${conversion}`;
  if (!hasRasterSignature(bytes)) return `it is not a ${imageFormats} image. Convert or remove it.`;
  return 'it is truncated or corrupt. Replace or remove it.';
}
