// Each canvas is a program to compile, so a run keeps to a few: some scales of some shapes.
import type { ImageSize } from '@det/core';
import type { Augmentation, Preprocessing } from '@det/models';
import { resizedSize } from '@det/models/internal';
import type { Sample } from '../data/dataset.ts';

/** Samples of like shape. Its size holds any of them once resized. */
export interface ShapeGroup extends ImageSize {
  samples: Sample[];
}

const maxGroups = 4;
/** A program of its own must save this share of an epoch's pixels. */
const leastSaving = 0.02;
/** Shapes start out in steps of this share of the longer side. */
const shapeSteps = 16;

/** The smallest size that holds all of these. */
export const envelope = (sizes: readonly ImageSize[]): ImageSize => ({
  width: Math.max(...sizes.map(({ width }) => width)),
  height: Math.max(...sizes.map(({ height }) => height)),
});

const pixelsOf = ({ width, height }: ImageSize, count: number): number => width * height * count;

/** Groups samples from tall to wide, merging whichever neighbours add the least padding. */
export function groupByShape(samples: readonly Sample[], preprocessing: Preprocessing): ShapeGroup[] {
  const byShape = new Map<number, ShapeGroup>();
  for (const sample of samples) {
    const { width, height } = resizedSize(sample, preprocessing);
    const shape = Math.round((shapeSteps * (width - height)) / Math.max(width, height));
    const group = byShape.get(shape) ?? { width, height, samples: [] };
    [group.width, group.height] = [Math.max(group.width, width), Math.max(group.height, height)];
    group.samples.push(sample);
    byShape.set(shape, group);
  }
  const groups = [...byShape].sort(([a], [b]) => a - b).map(([, group]) => group);
  const total = groups.reduce((sum, group) => sum + pixelsOf(group, group.samples.length), 0);
  while (groups.length > 1) {
    const paddings = groups.slice(1).map((next, at) => {
      const pair = [groups[at], next];
      const added = (group: ShapeGroup): number =>
        pixelsOf(envelope(pair), group.samples.length) - pixelsOf(group, group.samples.length);
      return added(pair[0]) + added(pair[1]);
    });
    const least = Math.min(...paddings);
    if (groups.length <= maxGroups && least > leastSaving * total) break;
    const at = paddings.indexOf(least);
    const [first, second] = groups.slice(at, at + 2);
    groups.splice(at, 2, { ...envelope([first, second]), samples: first.samples.concat(second.samples) });
  }
  return groups;
}

/** Stretched images have one shape, which leaves room for more scales: as many as YOLO's 320 to 608, and two. */
const maxScales = { inside: 5, stretch: 12 };

/** The factors that a batch's size may take. A stretched image fills its canvas, so its sides stay multiples of the stride. */
export function listScales(
  { fit, size }: Preprocessing,
  stride: number,
  [least, greatest]: Augmentation['scale'],
): number[] {
  const spread = (first: number, last: number, count: number): number[] =>
    Array.from({ length: count }, (_, at) => first + ((last - first) * at) / Math.max(count - 1, 1));
  if (fit === 'inside') return spread(least, greatest, maxScales.inside);
  const unit = Math.max(stride, 32) / size;
  const [first, last] = [least, greatest].map((value) => Math.round((value - 1) / unit));
  return spread(first, last, Math.min(last - first + 1, maxScales.stretch)).map((steps) =>
    Math.max(1 + Math.round(steps) * unit, Math.min(unit, 1)),
  );
}

/** `size`, shrunk in proportion if `room` cannot hold it. */
export function shrinkInto(size: ImageSize, room: ImageSize): ImageSize {
  const factor = Math.min(1, room.width / size.width, room.height / size.height);
  const side = (extent: number): number => Math.max(1, Math.round(extent * factor));
  return { width: side(size.width), height: side(size.height) };
}
