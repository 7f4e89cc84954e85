import type { Pixels } from '@det/core';
import { toEightBits } from '@det/core/internal';
import { dropAlpha } from '../../inference/picture-input.ts';

/**
 * The forms in which ffmpeg may hand frames over. It picks the one that loses least, which is `rgb24` for opaque colour
 * of any depth. Each has its own number of bytes a pixel. Without `gray`, 8-bit grey would be widened.
 */
export const frameFormats = 'rgb24|rgba|gray|gray16le';

/** A frame in any of `frameFormats` as 8-bit RGB, by the rule for pictures. `data` must have its memory to itself. */
export async function toRgb<Frame extends Pixels>(frame: Frame): Promise<Frame> {
  const { data, width, height } = frame;
  const bytes = data.length / (width * height);
  if (bytes === 3) return frame;
  if (bytes === 4) return { ...frame, ...(await dropAlpha(frame)) };
  const grey = bytes === 2 ? new Uint16Array(data.buffer) : data;
  return { ...frame, ...(await toEightBits({ width, height, data: grey, bands: 1, colours: 1 })) };
}
