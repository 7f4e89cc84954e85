import { headerOfBytes, headerOfFile } from './header.ts';
import { isJpegWhole } from './jpeg-scan.ts';
import { type ImageInput, isEncoded, loadImage, openEncoded, toPixels } from './load.ts';

/** A thumbnail depends on every row, so the whole stream is read, and a JPEG decodes at an eighth. */
const thumbnail = { width: 16, height: 16 };

/** Sound camera files draw other warnings from libjpeg. */
const damageWarning = /premature end of data|bad Huffman code/;

/**
 * Throws what {@link loadImage} would throw for this image, without holding its full-size pixels. A JPEG that is
 * damaged in the middle still loads, with part of its picture wrong: for that, `damaged` is true.
 *
 * @param options.quick Passes a JPEG or PNG file that has a sound header and its closing mark, without decoding it.
 *   That still finds every file that is empty or cut short.
 */
export async function checkImage(input: ImageInput, { quick = false } = {}): Promise<{ damaged: boolean }> {
  if (quick && typeof input === 'string' && headerOfFile(input, { whole: true })) return { damaged: false };
  if (!isEncoded(input)) return loadImage(input).then(() => ({ damaged: false }));
  const { bytes, decode } = await openEncoded(input);
  await decode((image) => toPixels(image, thumbnail));
  if (quick || headerOfBytes(bytes)?.format !== 'jpeg') return { damaged: false };
  const isWhole = isJpegWhole(bytes);
  if (isWhole !== undefined) return { damaged: !isWhole };
  const warning = await decode((image) => toPixels(image, thumbnail).then(() => '', String), 'warning');
  return { damaged: damageWarning.test(warning) };
}
