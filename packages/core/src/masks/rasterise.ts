// COCO's rule for polygons. Corners are rounded to a grid five times as fine as the pixels, and each edge becomes a
// digital line on it. The mask turns on or off wherever such a line crosses the middle of a column of pixels.
import type { ImageSize } from '../image/load.ts';
import { mergeSpans } from './algebra.ts';
import { decodeRle, encodeRle, pixelCount, type Spans, SpanWriter } from './rle.ts';
import { isRle, type Rle, type Segmentation } from './segmentation.ts';

const fineness = 5;
/** A column's middle lies between this point of its five and the next. */
const beforeMiddle = 2;

/** Pixels. Further out, the fine grid's points pass 32 bits. */
export const maxCoordinate = 4e8;

/** Rounds towards zero after adding a half, which is not the nearest integer under −0.5. */
const round = (value: number): number => Math.trunc(value + 0.5);

/** For a digital line between two points of the fine grid: the upper y of its step from `x` to `x` + 1. */
function crossingOf(x1: number, y1: number, x2: number, y2: number): (x: number) => number {
  const isSteep = Math.abs(y2 - y1) > Math.abs(x2 - x1);
  // Both directions of an edge must give one line.
  if (isSteep ? y1 > y2 : x1 > x2) return crossingOf(x2, y2, x1, y1);
  if (!isSteep) {
    const slope = (y2 - y1) / (x2 - x1);
    return (x) => round(y1 + slope * (x - x1 + (slope < 0 ? 1 : 0)));
  }
  const slope = (x2 - x1) / (y2 - y1);
  return (x) => {
    const hasCrossed = (step: number): boolean => round(x1 + slope * step) > x === slope > 0;
    // The division may be a rounding error away from what stepping along the line gives.
    let step = Math.floor((x + 0.5 - x1) / slope);
    while (hasCrossed(step)) step--;
    while (!hasCrossed(step + 1)) step++;
    return y1 + step;
  };
}

/** Only the columns that an edge crosses are visited, so the cost does not grow with the image's area. */
function polygonSpans(points: ArrayLike<number>, { width, height }: ImageSize): Spans {
  const corner = (at: number): number => {
    const value = points[at % points.length];
    if (points.length % 2 === 0 && Math.abs(value) <= maxCoordinate) return round(fineness * value);
    throw new Error(`a polygon must be pairs of numbers within ±${maxCoordinate}`);
  };
  const pixelFrom = (fine: number, side: number): number =>
    Math.min(Math.max(Math.ceil((fine - beforeMiddle) / fineness), 0), side);
  const crossings: number[] = [];
  for (let at = 0; at < points.length; at += 2) {
    const [x1, y1, x2, y2] = [corner(at), corner(at + 1), corner(at + 2), corner(at + 3)];
    const crossing = crossingOf(x1, y1, x2, y2);
    const end = pixelFrom(Math.max(x1, x2), width);
    for (let column = pixelFrom(Math.min(x1, x2), width); column < end; column++) {
      crossings.push(column * height + pixelFrom(crossing(fineness * column + beforeMiddle), height));
    }
  }
  const writer = new SpanWriter(crossings.length);
  for (const position of new Uint32Array(crossings).sort()) writer.toggle(position);
  return writer.finish();
}

/** As `rasterise`, without encoding the result. */
export function toSpans(segmentation: Segmentation, size: ImageSize): Spans {
  pixelCount(size);
  if (!isRle(segmentation)) return mergeSpans(segmentation.map((part) => polygonSpans(part, size)));
  const [height, width] = segmentation.size;
  if (width === size.width && height === size.height) return decodeRle(segmentation);
  throw new Error(`the mask is ${width}×${height}, but the image is ${size.width}×${size.height}`);
}

/** The mask of a segmentation in an image of this size. Polygons give the union of their parts, as in pycocotools. */
export const rasterise = (segmentation: Segmentation, size: ImageSize): Rle =>
  encodeRle(toSpans(segmentation, size), size);
