import type { Pixels } from '@det/core';
import type { Brush } from '../../fields/field.ts';
import { fields } from '../../fields/fields.ts';
import type { Count } from '../tracking/counter.ts';
import { edgesOf, normalOf, type Point } from '../tracking/geometry.ts';
import { blurBox } from './blur.ts';
import { type Caption, type DrawnDetection, layOutOverlay, type Mark, type Scene } from './overlay.ts';
import { fill, inset, opaque, stroke, strokeSegment, write } from './raster.ts';
import { type Colour, type DrawStyle, ink, inkOn, paletteColour, shows, white } from './style.ts';
import { letter } from './text.ts';

/** A dark pixel on each side of a line shows it against any background. */
const shadowOpacity = 77;

function paintSegments(
  pixels: Pixels,
  segments: readonly Point[][],
  thickness: number,
  colour: Colour,
): void {
  for (const segment of segments) strokeSegment(pixels, segment, thickness + 2, ink, shadowOpacity);
  for (const segment of segments) strokeSegment(pixels, segment, thickness, colour, opaque);
}

/** `line` is the width of a box's outline. */
const brushOf = (pixels: Pixels, line: number, colour: Colour): Brush => ({
  image: pixels,
  fill: (box, opacity) => fill(pixels, box, colour, opacity),
  line: (from, to) => paintSegments(pixels, [[from, to]], line, colour),
  dot(at, number) {
    const diameter = 2 * line + 2;
    strokeSegment(pixels, [at, at], diameter + 2, ink, opaque);
    strokeSegment(pixels, [at, at], diameter, paletteColour(number), opaque);
  },
});

/** A zone's edges, or a line with an arrow of this `length` towards 'in'. */
function segmentsOf({ kind, points }: Count, length: number): Point[][] {
  if (kind === 'zone') return edgesOf(points);
  const [from, to] = points;
  const { x, y } = normalOf(from, to);
  const fromMiddle = (ahead: number, aside: number): Point => ({
    x: (from.x + to.x) / 2 + length * (ahead * x + aside * y),
    y: (from.y + to.y) / 2 + length * (ahead * y - aside * x),
  });
  const starts = [fromMiddle(0, 0), fromMiddle(0.65, 0.3), fromMiddle(0.65, -0.3)];
  return [points, ...starts.map((start) => [start, fromMiddle(1, 0)])];
}

/** A trail narrows towards its oldest point, which is its first. */
function paintTrail(pixels: Pixels, trail: readonly Point[], line: number, colour: Colour): void {
  for (let at = 1; at < trail.length; at++) {
    const thickness = line * (0.4 + at / trail.length);
    strokeSegment(pixels, [trail[at - 1], trail[at]], thickness, colour, opaque);
  }
}

async function paintCaption(
  pixels: Pixels,
  caption: Caption,
  fontSize: number,
  colour: Colour,
): Promise<void> {
  const { pieces, place } = caption;
  const letterings = await Promise.all(pieces.map(({ text }) => letter(text, fontSize)));
  fill(pixels, place, colour, opaque);
  for (const [at, { x }] of pieces.entries()) write(pixels, letterings[at], x, place, inkOn(colour));
}

/**
 * Draws detections on `pixels`, in place, and touches no other pixel. Captions lie over all boxes, and higher scores
 * over lower ones. `trailOf` gives the places that an object has been in.
 */
export async function paintDetections(
  pixels: Pixels,
  detections: readonly DrawnDetection[],
  style: DrawStyle = {},
  scene: Scene & { trailOf?(detection: DrawnDetection): readonly Point[] } = {},
): Promise<Mark[]> {
  const { line, fontSize, marks, borders } = layOutOverlay(pixels, detections, style, scene);
  marks.reverse();
  if (style.blur) for (const { box } of detections) blurBox(pixels, box);
  for (const field of fields.filter(({ output }) => shows(style, output))) {
    for (const { detection, colour } of marks.filter((mark) => mark.detection[field.name]))
      field.draw(detection[field.name], brushOf(pixels, line, colour), style);
  }
  for (const { count } of borders) paintSegments(pixels, segmentsOf(count, 1.5 * fontSize), line, white);
  for (const { detection, colour } of marks)
    paintTrail(pixels, scene.trailOf?.(detection) ?? [], line, colour);
  for (const { outline, colour } of shows(style, 'boxes') ? marks : []) {
    stroke(pixels, inset(outline, -1), 1, ink, shadowOpacity);
    stroke(pixels, inset(outline, line), 1, ink, shadowOpacity);
    stroke(pixels, outline, line, colour, opaque);
  }
  for (const { caption, colour } of marks)
    if (caption?.leader) paintSegments(pixels, [caption.leader], Math.max(1, line / 2), colour);
  for (const { caption, colour } of marks) if (caption) await paintCaption(pixels, caption, fontSize, colour);
  for (const { caption } of borders) if (caption) await paintCaption(pixels, caption, fontSize, white);
  return marks;
}
