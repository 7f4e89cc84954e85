import { DetError, type ImageSize, maskBox, maxImagePixels } from '@det/core';
import { decodeBinary } from '@thi.ng/rle-pack';
import { z } from 'zod';
import { jsonNumber } from '../fields.ts';
import { boxOutline } from '../segmentation.ts';
import { ellipsePoints, type Geometry, patchGeometry, polygonGeometry, turnPoints } from './shapes.ts';

const number = jsonNumber.optional();

/** Lengths are percentages of the image's sides. The other keys hold its class, or belong to other tools. */
export const regionValue = z.looseObject({
  x: number,
  y: number,
  width: number,
  height: number,
  radiusX: number,
  radiusY: number,
  /** Degrees clockwise, about a rectangle's first corner or an ellipse's centre. */
  rotation: number,
  points: z.array(z.tuple([jsonNumber, jsonNumber])).optional(),
  rle: z.array(z.number()).optional(),
});

/** A brush's bytes unpack to the whole image in RGBA, and start with the length of that. */
function brushGeometry(rle: number[], size: ImageSize): Geometry {
  const { width, height } = size;
  const bytes = Buffer.from(rle);
  const fits = Number.isInteger(width) && Number.isInteger(height) && width * height <= maxImagePixels;
  if (!fits || bytes.length < 8 || bytes.readUInt32BE() !== 4 * width * height) {
    throw new DetError('bad-dataset', `its brush mask does not fit a ${width}×${height} image`);
  }
  const rgba = decodeBinary(bytes);
  // Strokes have soft edges.
  const data = new Uint8Array(width * height).map((_, at) => Number(rgba[4 * at + 3] >= 128));
  const { box, segmentation } = patchGeometry({ data, width, height }, 0, 0, size);
  return { box: maskBox([toFractions(boxOutline(box), size)]), segmentation };
}

const toFractions = (points: number[], { width, height }: ImageSize): number[] =>
  points.map((value, at) => value / (at % 2 ? height : width));

/** A region's outline in fractions of the image's sides, or undefined if it has no area. */
export function regionGeometry(
  { x, y, width, height, radiusX, radiusY, rotation = 0, points, rle }: z.output<typeof regionValue>,
  size: ImageSize | undefined,
  report: (message: string) => void,
): Geometry | undefined {
  if (points)
    return polygonGeometry(
      points.flat().map((value) => value / 100),
      report,
    );
  if (!size && (rle || rotation !== 0))
    throw new DetError('bad-dataset', 'it needs "original_width" and "original_height"');
  // An angle holds in pixels, not in percentages.
  const frame = size ?? { width: 1, height: 1 };
  if (rle) return brushGeometry(rle, frame);
  if (x === undefined || y === undefined) return undefined;
  const toPixels = (across: number, down: number) => [
    (across * frame.width) / 100,
    (down * frame.height) / 100,
  ];
  if (radiusX !== undefined && radiusY !== undefined) {
    const outline = ellipsePoints(toPixels(x, y), toPixels(radiusX, radiusY), rotation);
    return polygonGeometry(toFractions(outline, frame), report);
  }
  // A keypoint has a width too.
  if (width === undefined || height === undefined) return undefined;
  const corners = [0, width].flatMap((across) => [0, height].map((down) => toPixels(across, down)));
  const box = maskBox([toFractions(turnPoints(toPixels(x, y), corners, rotation), frame)]);
  return rotation === 0 ? { box } : { box, extras: ['angles'] };
}
