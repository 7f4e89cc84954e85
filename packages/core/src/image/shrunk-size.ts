// Browsers load this file.
import type { ImageSize, LoadImageOptions } from './load.ts';

/** The size to shrink to while decoding, or nothing where the saving would be small. */
export function shrunkSize(
  { width, height }: ImageSize,
  { needed }: LoadImageOptions,
): ImageSize | undefined {
  const target = needed?.(width, height);
  if (!target || width < 4 * target.width || height < 4 * target.height) return undefined;
  return {
    width: Math.max(1, Math.ceil(2 * target.width)),
    height: Math.max(1, Math.ceil(2 * target.height)),
  };
}
