// Whether two lists of detections are the same, but for rounding.
import { type ImageSize, iouOf } from '@det/core';
import { fields } from '../fields/fields.ts';
import type { Detection } from '../inference/detections.ts';

/** So many of each list's best detections are looked for in all of the other. */
export const comparedDetections = 50;

/** Of the image's longer side. */
const boxTolerance = 2e-4;
/** Of the score, and at least what runtimes' sigmoids are off by. */
const scoreTolerance = { share: 2e-3, least: 1e-6 };

/** What weights of 16 or 8 bits may do to a detection: its box keeps this IoU, and its score moves no further. */
const roundingTolerance = { iou: 0.7, score: 0.1 };

export type Likeness = (a: Detection, b: Detection, image: ImageSize) => boolean;

/** Allows for float32's rounding. */
export const isSame: Likeness = (a, b, { width, height }) => {
  const slack = boxTolerance * Math.max(width, height);
  return (
    a.classId === b.classId &&
    Math.abs(a.score - b.score) <= Math.max(scoreTolerance.share * Math.abs(a.score), scoreTolerance.least) &&
    (['x1', 'y1', 'x2', 'y2'] as const).every((edge) => Math.abs(a.box[edge] - b.box[edge]) <= slack) &&
    fields.every((field) => {
      const [ours, theirs] = [a[field.name], b[field.name]];
      return ours && theirs ? field.isSame(ours, theirs) : ours === theirs;
    })
  );
};

/** Allows for rounded weights. */
export const isNear: Likeness = (a, b) =>
  a.classId === b.classId &&
  Math.abs(a.score - b.score) <= roundingTolerance.score &&
  iouOf(a.box, b.box) >= roundingTolerance.iou;

/** The best of `wanted`, and those of them that have no partner of their own in `others`. Both are best first. */
export function findMissing(
  wanted: readonly Detection[],
  others: readonly Detection[],
  image: ImageSize,
  isAlike: Likeness = isSame,
): { compared: Detection[]; missing: Detection[] } {
  const [compared, free] = [wanted.slice(0, comparedDetections), new Set(others)];
  const missing = compared.filter((detection) => {
    const partner = [...free].find((other) => isAlike(detection, other, image));
    return !(partner && free.delete(partner));
  });
  return { compared, missing };
}
