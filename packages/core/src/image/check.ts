import { headerOfFile } from './header.ts';
import { type ImageInput, loadImage } from './load.ts';

/** A thumbnail depends on every row, so the whole stream is read, and a JPEG decodes at an eighth. */
const thumbnail = () => ({ width: 8, height: 8 });

/**
 * Throws what {@link loadImage} would throw for this image, without keeping its pixels. A JPEG that is damaged in
 * the middle still loads, with part of its picture wrong: for that, `damaged` is true. `pages` is present for a file
 * of several pages or frames.
 *
 * @param options.quick Passes a JPEG or PNG file that has a sound header and its closing mark, without decoding it.
 *   That still finds every file that is empty or cut short.
 */
export async function checkImage(
  input: ImageInput,
  { quick = false } = {},
): Promise<{ damaged: boolean; pages?: number }> {
  const whole = quick && typeof input === 'string' && headerOfFile(input, { whole: true });
  if (whole && !whole.pages) return { damaged: false };
  const { damaged = false, pages } = await loadImage(input, {
    needed: thumbnail,
    borrow: true,
    thorough: !quick,
  });
  return { damaged, ...(pages && { pages }) };
}
