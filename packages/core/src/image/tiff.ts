// libvips decompresses a TIFF well, but guesses what its values mean. For all but plain pictures, the tags are
// rewritten so that it hands the values over untouched.
import type { Sharp } from 'sharp';
import { type Depth, openWithLibvips, readValues } from './libvips.ts';
import { UnsupportedImage } from './load-failure.ts';
import type { Encoded } from './picture.ts';
import type { Reader } from './reader.ts';
import type { Samples } from './samples.ts';
import { isQuarterTurn, TiffDirectory } from './tiff-directory.ts';
import { readPacked } from './tiff-packed.ts';

/** libvips knows nothing of `linearRaw`, and so converts nothing. */
const photometrics = {
  whiteIsZero: 0,
  blackIsZero: 1,
  rgb: 2,
  yCbCr: 6,
  lab: 8,
  mosaic: 32_803,
  linearRaw: 34_892,
};
const extraSamples = { premultipliedAlpha: 1, alpha: 2 };
const sampleFormats: Record<number, string> = { 1: 'unsigned', 2: 'signed', 3: 'float' };
const jpegCompressions = [6, 7];
/** The bits of a subfile's type that mark an overview or a mask. */
const notAPage = 0b101;

/** What libvips reads each kind of value as. */
const depths: Record<string, Depth> = {
  'unsigned 8': 'uchar',
  'unsigned 16': 'ushort',
  'unsigned 32': 'uint',
  'signed 8': 'char',
  'signed 16': 'short',
  'signed 32': 'int',
  'float 16': 'float',
  'float 32': 'float',
};

/** Red, green and blue from Y, Cb and Cr, by ITU-R BT.601. */
const yCbCrMatrix: Parameters<Sharp['recomb']>[0] = [
  [1, 0, 1.402],
  [1, -0.344136, -0.714136],
  [1, 1.772, 0],
];

function fromYCbCr(image: Sharp): Sharp {
  const offsets = yCbCrMatrix.map(([, blue, red]) => 0.5 - 128 * (blue + red));
  return image.recomb(yCbCrMatrix).linear([1, 1, 1], offsets);
}

/** The conversion that libvips leaves out, for the colour spaces that need one. */
function conversionOf(tiff: TiffDirectory): Encoded['toRgb'] {
  const photometric = tiff.value('photometric');
  // libvips packs 8-bit Lab into four bytes. sharp takes the last for alpha, and never finishes removing it.
  if (photometric === photometrics.lab) return (image) => image.pipelineColourspace('srgb');
  const isFullSize = tiff.values('subsampling').join() === '1,1';
  const isJpeg = jpegCompressions.includes(tiff.value('compression'));
  return photometric === photometrics.yCbCr && isFullSize && !isJpeg ? fromYCbCr : undefined;
}

const isAlpha = (kind: number): boolean => Object.values(extraSamples).includes(kind);

/** libvips takes the last band past the colours for alpha, whatever its mark, and garbles that of Lab integers. */
function hasSoundAlpha(tiff: TiffDirectory): boolean {
  const extras = tiff.values('extraSamples');
  const isGarbled = tiff.value('photometric') === photometrics.lab && tiff.value('bits') <= 16;
  return extras.length === 1 && isAlpha(extras[0]) && !isGarbled;
}

/** GDAL's mark for pixels that were not measured. In 8 bits it is a level like any other. */
function noDataOf(tiff: TiffDirectory): number | undefined {
  const value = Number.parseFloat(String.fromCharCode(...tiff.values('noData')));
  const bits = tiff.value('bits');
  if (bits <= 8) return undefined;
  return bits === 32 && sampleFormats[tiff.value('sampleFormat')] === 'float' ? Math.fround(value) : value;
}

/** How to read a grey or RGB picture's values, unless it has at most 8 bits, and no other band than alpha. */
function samplesOf(tiff: TiffDirectory, bytes: Uint8Array): Encoded['samples'] {
  const photometric = tiff.value('photometric', photometrics.blackIsZero);
  if (photometric > photometrics.rgb) return undefined;
  const bands = tiff.value('bands', 1);
  const bits = tiff.value('bits', 1);
  const format = sampleFormats[tiff.value('sampleFormat', 1)] ?? 'complex';
  const extras = tiff.values('extraSamples');
  const named = photometric === photometrics.rgb ? 3 : 1;
  const extra = extras.findIndex(isAlpha);
  const alpha = extra < 0 ? undefined : named + extra;
  const isPlain = bands === named || (bands === named + 1 && alpha === named);
  if (isPlain && format === 'unsigned' && (bits === 8 || (8 % bits === 0 && bands === 1))) return undefined;
  const meaning = {
    colours: (alpha ?? bands) >= 3 ? 3 : 1,
    alpha: alpha !== undefined && alpha < bands ? alpha : undefined,
    isPremultiplied: extras[extra] === extraSamples.premultipliedAlpha,
    isInverted: photometric === photometrics.whiteIsZero,
    noData: noDataOf(tiff),
  } as const;
  const changes = { photometric: photometrics.linearRaw, extraSamples: undefined };
  const read = async (): Promise<Samples> => {
    const depth = depths[`${format} ${bits}`];
    if (!depth) return { ...(await readPacked(tiff, bytes, format, changes)), ...meaning };
    tiff.rewrite(bytes, changes);
    return { ...(await readValues(openWithLibvips(bytes), 'multiband', depth)), ...meaning };
  };
  return { bytesPerPixel: bands * Math.ceil(bits / 8), read };
}

/** The header of a TIFF, or nothing for another format. Without `bytes`, it gives the size alone. */
export function openTiff(read: Reader, bytes?: Uint8Array): Encoded | undefined {
  const tiff = TiffDirectory.first(read);
  if (!tiff) return undefined;
  const isPage = (directory: TiffDirectory): boolean => (directory.value('subfileType') & notAPage) === 0;
  // The first picture of a camera's raw file is a thumbnail, or the sensor's mosaic.
  const isThumbnail = !isPage(tiff) && tiff.entry('subDirectories');
  if (isThumbnail || tiff.entry('dngVersion') || tiff.value('photometric') === photometrics.mosaic)
    throw new UnsupportedImage("a camera's raw file");
  const sides = [tiff.value('width'), tiff.value('height')];
  const [width, height] = isQuarterTurn(tiff.value('orientation')) ? sides.reverse() : sides;
  if (!bytes) return { width, height };
  let pages = 0;
  for (const directory of tiff.chain()) pages += Number(isPage(directory));
  return {
    width,
    height,
    pages,
    samples: samplesOf(tiff, bytes),
    toRgb: conversionOf(tiff),
    hasFalseAlpha: !hasSoundAlpha(tiff),
  };
}
