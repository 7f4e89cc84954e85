import type { Box } from '@det/core';
import type { LabelledObject } from '../data/dataset.ts';

/** An object as a metric sees it. One that is `ignored` need not be found, but unlike a crowd excuses one detection only. */
export type ScoredObject = LabelledObject & { ignored?: boolean };

/** All that a metric knows of shapes, so that it serves boxes and instance fields alike. Indices are a `Ranking`'s. */
export interface Geometry {
  /** Square pixels, for each detection. */
  detectionAreas: Float64Array;
  /** Intersection over union; against a crowd, intersection over the detection's own area. */
  overlap(detection: number, object: number): number;
}

/**
 * (x + width) − x can miss the width of a COCO box by a rounding error, which would carry a 32×32 box
 * across the border of a size range. Rounding to nine decimals restores the width that the file gave.
 */
function side(from: number, to: number): number {
  return Math.round((to - from) * 1e9) / 1e9;
}

/** The numbers of an object: its corners, and its area or, for a crowd, NaN. */
const TRUTH = 5;

/** Box overlaps. With `inclusive`, both corners are pixels inside the box, so each side is one pixel longer. */
export function boxGeometry(
  { objects, detections }: { objects: readonly LabelledObject[]; detections: readonly { box: Box }[] },
  inclusive: boolean,
): Geometry {
  const extra = inclusive ? 1 : 0;
  const areaOf = (box: Box) => (side(box.x1, box.x2) + extra) * (side(box.y1, box.y2) + extra);
  const detectionAreas = new Float64Array(detections.length);
  for (let index = 0; index < detections.length; index++) {
    detectionAreas[index] = areaOf(detections[index].box);
  }
  // An image's objects are read for each of its detections, and here they lie side by side.
  const truths = new Float64Array(TRUTH * objects.length);
  objects.forEach(({ box, unclipped: truth = box, crowd }, object) => {
    const at = TRUTH * object;
    truths[at] = truth.x1;
    truths[at + 1] = truth.y1;
    truths[at + 2] = truth.x2;
    truths[at + 3] = truth.y2;
    truths[at + 4] = crowd ? Number.NaN : areaOf(truth);
  });
  return {
    detectionAreas,
    overlap(detection, object) {
      const found = detections[detection].box;
      const at = TRUTH * object;
      const width = Math.min(found.x2, truths[at + 2]) - Math.max(found.x1, truths[at]) + extra;
      if (width <= 0) return 0;
      const height = Math.min(found.y2, truths[at + 3]) - Math.max(found.y1, truths[at + 1]) + extra;
      if (height <= 0) return 0;
      const intersection = width * height;
      const area = detectionAreas[detection];
      return intersection / (Number.isNaN(truths[at + 4]) ? area : area + truths[at + 4] - intersection);
    },
  };
}
