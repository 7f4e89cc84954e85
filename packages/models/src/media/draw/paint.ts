import type { Box, Pixels } from '@det/core';
import { fields } from '../../fields/fields.ts';
import { bestFirst, type Colour, classColour, type DrawnDetection, layOutOverlay } from './overlay.ts';
import { type Lettering, letter } from './text.ts';

const ink: Colour = Buffer.from('0b1020', 'hex');
/** Opacities are in 256ths. */
const opaque = 256;
/** A dark pixel on each side of a line shows it against any background. */
const shadowOpacity = 77;

/** Lays `colour` over the pixel whose red byte is at `at`. */
function blend(data: Uint8Array, at: number, colour: Colour, opacity: number): void {
  data[at] += ((colour[0] - data[at]) * opacity) >> 8;
  data[at + 1] += ((colour[1] - data[at + 1]) * opacity) >> 8;
  data[at + 2] += ((colour[2] - data[at + 2]) * opacity) >> 8;
}

function fill({ data, width, height }: Pixels, box: Box, colour: Colour, opacity: number): void {
  const [left, right] = [Math.max(box.x1, 0), Math.min(box.x2, width)];
  for (let y = Math.max(box.y1, 0), bottom = Math.min(box.y2, height); y < bottom; y++) {
    for (let x = left; x < right; x++) blend(data, 3 * (y * width + x), colour, opacity);
  }
}

const inset = ({ x1, y1, x2, y2 }: Box, by: number): Box => ({
  x1: x1 + by,
  y1: y1 + by,
  x2: x2 - by,
  y2: y2 - by,
});

/** A line of `thickness` along the inside of `outer`. */
function stroke(pixels: Pixels, outer: Box, thickness: number, colour: Colour, opacity: number): void {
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
function write({ data, width }: Pixels, lettering: Lettering, left: number, place: Box): void {
  const { coverage } = lettering;
  const columns = Math.min(lettering.width, place.x2 - left);
  for (let y = 0; y < lettering.height; y++) {
    for (let x = 0; x < columns; x++) {
      const share = coverage[y * lettering.width + x];
      if (share > 0) blend(data, 3 * ((place.y1 + y) * width + left + x), ink, share + (share >> 7));
    }
  }
}

/** Draws each field in its class's colour, higher scores over lower. */
function paintFields(pixels: Pixels, detections: readonly DrawnDetection[]): void {
  for (const field of fields) {
    for (const detection of bestFirst(detections.filter((each) => each[field.name])).reverse()) {
      const colour = classColour(detection.classId);
      field.draw(detection[field.name], pixels, (box, opacity) => fill(pixels, box, colour, opacity));
    }
  }
}

/**
 * Draws detections on `pixels`, in place, and touches no other pixel. Captions lie over all boxes, and higher scores
 * over lower ones.
 */
export async function paintDetections(pixels: Pixels, detections: readonly DrawnDetection[]): Promise<void> {
  paintFields(pixels, detections);
  const { line, fontSize, marks } = layOutOverlay(pixels, detections);
  marks.reverse();
  for (const { outline, colour } of marks) {
    stroke(pixels, inset(outline, -1), 1, ink, shadowOpacity);
    stroke(pixels, inset(outline, line), 1, ink, shadowOpacity);
    stroke(pixels, outline, line, colour, opaque);
  }
  for (const { caption, colour } of marks) {
    if (!caption) continue;
    const letterings = await Promise.all(caption.pieces.map(({ text }) => letter(text, fontSize)));
    fill(pixels, caption.place, colour, opaque);
    for (const [at, { x }] of caption.pieces.entries()) write(pixels, letterings[at], x, caption.place);
  }
}
