import type { Pixels } from '@det/core';
import { toEightBits } from '@det/core/internal';

/**
 * The forms in which ffmpeg may hand frames over. It picks the one that loses least, which is `rgb24` for opaque colour
 * of any depth. Each has its own number of bytes a pixel. Without `gray`, 8-bit grey would be widened.
 */
export const frameFormats = 'rgb24|rgba|gray|gray16le';

/** Screen recorders leave the fourth byte at 0, under a picture that is meant to show. */
function hasUnusedAlpha(rgba: Uint8Array): boolean {
  for (let at = 3; at < rgba.length; at += 4) if (rgba[at] > 0) return false;
  return rgba.some((value) => value > 0);
}

/** A frame in any of `frameFormats` as 8-bit RGB, by the rule for pictures. `data` must have its memory to itself. */
export async function toRgb<Frame extends Pixels>(frame: Frame): Promise<Frame> {
  const { data, width, height } = frame;
  const bytes = data.length / (width * height);
  if (bytes === 3) return frame;
  const layout =
    bytes === 4
      ? ({ data, bands: 4, colours: 3, alpha: hasUnusedAlpha(data) ? undefined : 3 } as const)
      : ({ data: bytes === 2 ? new Uint16Array(data.buffer) : data, bands: 1, colours: 1 } as const);
  return { ...frame, ...(await toEightBits({ width, height, ...layout })) };
}
