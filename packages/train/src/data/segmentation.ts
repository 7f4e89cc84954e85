import {
  type Box,
  type ImageSize,
  isRle,
  maskArea,
  type Polygons,
  type Rle,
  type Segmentation,
} from '@det/core';
import { decodeRle, encodeRle, maxCoordinate } from '@det/core/internal';
import { parseDecimal } from './fields.ts';

/** What could be read of an outline, and what is wrong with the rest, as a clause to follow the object's position. */
export interface ReadSegmentation {
  segmentation?: Segmentation;
  problem?: string;
}

/**
 * Polygons are views of shared blocks. That keeps the 100 million numbers of a large file out of the JavaScript
 * heap, without an allocation for each. Float32 would round some corners to another pixel than pycocotools does.
 */
const blockLength = 2 ** 15;
let block = new Float64Array(0);
let used = 0;

export function storePoints(points: readonly number[]): Float64Array {
  if (used + points.length > block.length) {
    block = new Float64Array(Math.max(blockLength, points.length));
    used = 0;
  }
  block.set(points, used);
  used += points.length;
  return block.subarray(used - points.length, used);
}

const toNumber = (value: unknown): unknown => (typeof value === 'string' ? parseDecimal(value) : value);
const isCoordinate = (value: unknown): value is number =>
  typeof value === 'number' && Math.abs(value) <= maxCoordinate;

/** A polygon's numbers, or what is wrong with it. Its points may also come as [x, y] pairs. */
function readPart(part: unknown): number[] | string {
  if (!Array.isArray(part)) return 'is not a list';
  const points = part.every(isCoordinate) ? part : part.flat().map(toNumber);
  if (points !== part && !points.every(isCoordinate)) return 'has a value that is not a coordinate';
  if (points.length % 2 === 1) return 'has an x without a y';
  return points.length < 6 ? 'has fewer than three points' : (points as number[]);
}

const boxOnly = (cause: string): ReadSegmentation => ({ problem: `${cause}, so only its box is kept` });

function readPolygons(list: unknown[]): ReadSegmentation {
  // Some tools write a single polygon without the list around it, flat or as pairs.
  const isSingle = !Array.isArray(list[0]) || list.every((item) => Array.isArray(item) && item.length === 2);
  const parts = (isSingle ? [list] : list.filter((part) => !Array.isArray(part) || part.length > 0)).map(
    readPart,
  );
  const sound = parts.filter((part) => typeof part !== 'string');
  const fault = parts.find((part) => typeof part === 'string');
  if (sound.length === 0) return fault ? boxOnly(`its polygon ${fault}`) : {};
  const segmentation = sound.map(storePoints);
  if (!fault) return { segmentation };
  return { segmentation, problem: `a part of its polygon ${fault}, so that part is dropped` };
}

function readRle(size: unknown, counts: unknown): ReadSegmentation {
  if (!(Array.isArray(size) && size.length === 2 && (typeof counts === 'string' || Array.isArray(counts)))) {
    return boxOnly('its segmentation is neither a list of polygons nor { size: [height, width], counts }');
  }
  try {
    const [height, width] = size.map(Number);
    if (typeof counts !== 'string') {
      return { segmentation: encodeRle(decodeRle({ size: [height, width], counts }), { width, height }) };
    }
    const segmentation: Rle = { size: [height, width], counts };
    // Measuring it checks it.
    maskArea(segmentation);
    return { segmentation };
  } catch (error) {
    return boxOnly((error as Error).message);
  }
}

/**
 * Reads the `segmentation` of a COCO annotation: polygons in any number of parts, or RLE with its counts as text or
 * as a list. An absent or empty one is no problem. Nothing but text of `value` is kept, so call it while streaming.
 */
export function readSegmentation(value: unknown): ReadSegmentation {
  if (!value || (typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length === 0))
    return {};
  if (Array.isArray(value)) return value.length === 0 ? {} : readPolygons(value);
  const { size, counts } = value as Record<string, unknown>;
  return readRle(size, counts);
}

/** An outline in pixels of its image, from one in the label file's `units`. An RLE must have the image's size. */
export function fitSegmentation(
  segmentation: Segmentation,
  { width, height }: ImageSize,
  units: 'pixels' | 'fractions',
): ReadSegmentation {
  if (isRle(segmentation)) {
    const [rows, columns] = segmentation.size;
    if (rows === height && columns === width) return { segmentation };
    return boxOnly(`its mask is ${columns}×${rows}, but the image is ${width}×${height}`);
  }
  if (units === 'pixels') return { segmentation };
  const scaled: Polygons = segmentation.map((part) =>
    storePoints(Array.from(part, (value, at) => value * (at % 2 ? height : width))),
  );
  return { segmentation: scaled };
}

/** A box as a polygon: x, y, x, y… */
export const boxOutline = ({ x1, y1, x2, y2 }: Box): number[] => [x1, y1, x2, y1, x2, y2, x1, y2];
