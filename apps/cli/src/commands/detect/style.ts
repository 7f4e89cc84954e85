import { parseOptions } from '@det/core';
import type { VideoStyle } from '@det/models';
import { videoStyleSchema } from '@det/models/internal';
import { drawnParts } from '../../flags/detection.ts';

export interface StyleFlags extends VideoStyle {
  out?: string;
  hide?: string[];
}

/** The drawing flags, checked, in the library's form. */
export function styleOf(flags: StyleFlags): VideoStyle {
  const { out, hide = [], blur, lineWidth, fontSize, colourBy, trailSeconds } = flags;
  const hidden = hide.flatMap((list) => list.split(','));
  const unknown = hidden.find((part) => !drawnParts.includes(part));
  if (unknown !== undefined) throw new Error(`--hide takes ${drawnParts.join(', ')}, and not '${unknown}'.`);
  const parts = Object.fromEntries(hidden.map((part) => [part, false]));
  const style = { blur, lineWidth, fontSize, colourBy, trailSeconds, ...parts };
  if (!out && Object.values(style).some((value) => value !== undefined))
    throw new Error('--blur and the other drawing options need --out, the folder for the copies.');
  return parseOptions(videoStyleSchema, style, 'drawing');
}
