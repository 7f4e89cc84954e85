// What labelling tools have in common: shapes that people drew, of which several may make one object.
import {
  type Box,
  type ImageSize,
  isRle,
  type MaskPixels,
  maskBox,
  mergeMasks,
  type Polygons,
  type Rle,
  rasterise,
  type Segmentation,
} from '@det/core';
import { encodeRle, groupBy, SpanWriter } from '@det/core/internal';
import { readSegmentation } from '../segmentation.ts';
import type { StatedObject } from './labels.ts';

/** Keeps an ellipse's outline within 0.12% of its radius. A multiple of 4, so that it reaches the bounds. */
const ELLIPSE_CORNERS = 64;

export interface Shape extends StatedObject {
  /** Shapes of one class and one group are parts of one object. */
  group?: string | number;
}

export type Geometry = Pick<StatedObject, 'box' | 'segmentation' | 'extras'>;

/** The box of a centre and a size: x, y, width, height. */
export function centredBox(values: ArrayLike<number>): Box {
  const { 0: x, 1: y, 2: width, 3: height } = values;
  return { x1: x - width / 2, y1: y - height / 2, x2: x + width / 2, y2: y + height / 2 };
}

/** A polygon of x, y, x, y… in pixels. `report` hears why only its box is kept. */
export function polygonGeometry(points: number[], report: (message: string) => void): Geometry {
  const { segmentation, problem } = readSegmentation([points]);
  if (problem) report(problem);
  return { box: maskBox([points]), segmentation };
}

/** Points given as offsets from a centre, turned clockwise about it, as x, y, x, y… */
export function turnPoints([x, y]: readonly number[], offsets: number[][], degrees: number): number[] {
  const [cos, sin] = [Math.cos, Math.sin].map((ratio) => ratio((degrees * Math.PI) / 180));
  return offsets.flatMap(([across, down]) => [x + across * cos - down * sin, y + across * sin + down * cos]);
}

/** The bounds of a box that is turned clockwise about its centre. */
export function turnedBounds({ x1, y1, x2, y2 }: Box, degrees: number): Geometry {
  const offsets = [x1 - x2, x2 - x1].flatMap((width) =>
    [y1 - y2, y2 - y1].map((height) => [width / 2, height / 2]),
  );
  return { box: maskBox([turnPoints([(x1 + x2) / 2, (y1 + y2) / 2], offsets, degrees)]), extras: ['angles'] };
}

export function ellipsePoints(
  centre: readonly number[],
  [across, down]: readonly number[],
  degrees = 0,
): number[] {
  const offsets = Array.from({ length: ELLIPSE_CORNERS }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / ELLIPSE_CORNERS;
    return [across * Math.cos(angle), down * Math.sin(angle)];
  });
  return turnPoints(centre, offsets, degrees);
}

/** A painted patch whose first pixel is at `left`, `top` in an image of `size`. */
export function patchGeometry(patch: MaskPixels, left: number, top: number, size: ImageSize): Geometry {
  const writer = new SpanWriter();
  for (let x = Math.max(left, 0); x < Math.min(left + patch.width, size.width); x++) {
    for (let y = Math.max(top, 0); y < Math.min(top + patch.height, size.height); y++) {
      if (patch.data[(y - top) * patch.width + x - left] === 0) continue;
      writer.toggle(x * size.height + y);
      writer.toggle(x * size.height + y + 1);
    }
  }
  const segmentation = encodeRle(writer.finish(), size);
  return { box: maskBox(segmentation), segmentation };
}

function joinOutlines(outlines: Segmentation[]): Segmentation | undefined {
  const painted: Rle | undefined = outlines.find(isRle);
  if (!painted) return outlines.length > 0 ? (outlines as Polygons[]).flat() : undefined;
  const [height, width] = painted.size;
  return mergeMasks(outlines.map((outline) => rasterise(outline, { width, height })));
}

function joinParts(parts: Shape[]): Shape {
  if (parts.length === 1) return parts[0];
  const box: Box = maskBox(parts.map(({ box: { x1, y1, x2, y2 } }) => [x1, y1, x2, y2]));
  const outlines = parts.flatMap(({ segmentation }): Segmentation[] => (segmentation ? [segmentation] : []));
  return { ...parts[0], box, segmentation: joinOutlines(outlines) };
}

/** One object for each shape or group of shapes, in the order of their first shapes. */
export function groupShapes(shapes: readonly Shape[]): Shape[] {
  const keyOf = (shape: Shape) => (shape.group === undefined ? shape : `${shape.classId} ${shape.group}`);
  return [...groupBy(shapes, keyOf).values()].map(joinParts);
}
