import type { Box } from '@det/core';
import type { LabelledObject } from '../data/dataset.ts';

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
  return {
    detectionAreas,
    overlap(detection, object) {
      const found = detections[detection].box;
      const { box, unclipped: truth = box, crowd } = objects[object];
      const width = Math.min(found.x2, truth.x2) - Math.max(found.x1, truth.x1) + extra;
      const height = Math.min(found.y2, truth.y2) - Math.max(found.y1, truth.y1) + extra;
      if (width <= 0 || height <= 0) return 0;
      const intersection = width * height;
      const area = detectionAreas[detection];
      return intersection / (crowd ? area : area + areaOf(truth) - intersection);
    },
  };
}
