// Browsers load this file.
import type { ImageSize } from '@det/core/portable';
import type { Preprocessing } from './preprocessing.ts';

/** An image's size on the canvas. `zoom` multiplies it. */
export function resizedSize(
  { width, height }: ImageSize,
  { size, shorterSide = Infinity, fit, aspect = 1 }: Preprocessing,
  zoom = 1,
): ImageSize {
  const stretched = (share: number): number => Math.round(zoom * size * Math.min(share, 1));
  if (fit === 'stretch') return { width: stretched(aspect), height: stretched(1 / aspect) };
  const most = fit === 'shrink' ? 1 : Infinity;
  const scale = zoom * Math.min(size / Math.max(width, height), shorterSide / Math.min(width, height), most);
  return { width: Math.max(1, Math.floor(width * scale)), height: Math.max(1, Math.floor(height * scale)) };
}
