// Shapes and letters, painted in place on pixels.
import type { Box, Pixels } from '@det/core';
import { awayFrom, lengthOf, type Point } from '../tracking/geometry.ts';
import type { Colour } from './style.ts';
import type { Lettering } from './text.ts';

/** Opacities are in 256ths. */
export const opaque = 256;

/** Lays `colour` over the pixel whose red byte is at `at`. */
function blend(data: Uint8Array, at: number, colour: Colour, opacity: number): void {
  data[at] += ((colour[0] - data[at]) * opacity) >> 8;
  data[at + 1] += ((colour[1] - data[at + 1]) * opacity) >> 8;
  data[at + 2] += ((colour[2] - data[at + 2]) * opacity) >> 8;
}

export function fill({ data, width, height }: Pixels, box: Box, colour: Colour, opacity: number): void {
  const [left, right] = [Math.max(box.x1, 0), Math.min(box.x2, width)];
  for (let y = Math.max(box.y1, 0), bottom = Math.min(box.y2, height); y < bottom; y++) {
    for (let x = left; x < right; x++) blend(data, 3 * (y * width + x), colour, opacity);
  }
}

export const inset = ({ x1, y1, x2, y2 }: Box, by: number): Box => ({
  x1: x1 + by,
  y1: y1 + by,
  x2: x2 - by,
  y2: y2 - by,
});

/** A line of `thickness` along the inside of `outer`. */
export function stroke(pixels: Pixels, outer: Box, thickness: number, colour: Colour, opacity: number): void {
  const { x1, y1, x2, y2 } = inset(outer, thickness);
  const sides =
    x1 < x2 && y1 < y2
      ? [
          { ...outer, y2: y1 },
          { ...outer, y1: y2 },
          { x1: outer.x1, y1, x2: x1, y2 },
          { x1: x2, y1, x2: outer.x2, y2 },
        ]
      : [outer];
  for (const side of sides) fill(pixels, side, colour, opacity);
}

/** Writes from column `left`, and only inside `place`. */
export function write(
  { data, width }: Pixels,
  lettering: Lettering,
  left: number,
  place: Box,
  ink: Colour,
): void {
  const { coverage } = lettering;
  const columns = Math.min(lettering.width, place.x2 - left);
  for (let y = 0; y < lettering.height; y++) {
    for (let x = 0; x < columns; x++) {
      const share = coverage[y * lettering.width + x];
      if (share > 0) blend(data, 3 * ((place.y1 + y) * width + left + x), ink, share + (share >> 7));
    }
  }
}

export const clamp = (value: number, high: number) => Math.max(0, Math.min(value, high));

/** A line at any angle, with round ends and smooth edges. Only the pixels near it are visited. */
export function strokeSegment(
  pixels: Pixels,
  [from, to]: readonly Point[],
  thickness: number,
  colour: Colour,
  opacity: number,
): void {
  const reach = (thickness + 1) / 2;
  const bottom = Math.min(Math.max(from.y, to.y) + reach, pixels.height);
  const rise = to.y - from.y;
  const xAt = (y: number, level: number) =>
    from.x + (to.x - from.x) * (rise === 0 ? level : clamp((y - from.y) / rise, 1));
  for (let y = Math.max(Math.floor(Math.min(from.y, to.y) - reach), 0); y < bottom; y++) {
    const above = xAt(y + 0.5 - reach, 0);
    const below = xAt(y + 0.5 + reach, 1);
    const right = Math.min(Math.max(above, below) + reach, pixels.width);
    for (let x = Math.max(Math.floor(Math.min(above, below) - reach), 0); x < right; x++) {
      const cover = Math.min(reach - lengthOf(awayFrom(from, to, { x: x + 0.5, y: y + 0.5 })), 1);
      if (cover > 0) blend(pixels.data, 3 * (y * pixels.width + x), colour, Math.round(cover * opacity));
    }
  }
}
