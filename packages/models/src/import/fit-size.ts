import type { LabelledImage } from '../network/network.ts';
import type { Blueprint } from './importer.ts';

const defaultSize = 640;
const sizeStep = 64;
/** All but this `share` of the objects should span this many `pixels`, below which COCO calls an object small. */
const small = { share: 0.05, pixels: 32 };

/** A model's own size, or as far down to its `leastSize` as leaves the objects of `samples` large enough. */
export function fitSize(
  { size = defaultSize, leastSize = size }: Pick<Blueprint, 'size' | 'leastSize'>,
  samples: readonly LabelledImage[] = [],
): number {
  if (leastSize === size) return size;
  const sides = Float64Array.from(
    samples.flatMap(({ width, height, objects }) =>
      objects.flatMap(({ box: { x1, y1, x2, y2 }, crowd }) =>
        crowd ? [] : Math.sqrt((x2 - x1) * (y2 - y1)) / Math.max(width, height),
      ),
    ),
  ).sort();
  if (sides.length === 0) return size;
  const needed = small.pixels / sides[Math.floor(small.share * sides.length)];
  return Math.min(size, Math.max(leastSize, sizeStep * Math.ceil(needed / sizeStep)));
}
