import type { Box, ImageFlaws, ImageSize, Results } from '@det/core';
import type { FieldValues } from '../fields/field.ts';
import { fields, rowOf } from '../fields/fields.ts';
import type { Network, Predictions } from '../network/network.ts';
import { mirrorBoxes } from '../network/preprocessing.ts';

export interface Detection extends FieldValues {
  label: string;
  /** The index of `label` in the detector's classes. */
  classId: number;
  score: number;
  /** In pixels of the upright image. */
  box: Box;
  /** Where classes form a tree: the names from its root down to `label`. */
  path?: string[];
}

export interface DetectionList {
  /** Best first. */
  detections: Detection[];
  /** Present if boxes over the threshold were left out for want of room. `maxDetections: Infinity` keeps them. */
  truncated?: true;
}

export interface DetectionResult extends ImageSize, ImageFlaws, DetectionList {}

/** The first `limit` of `detections`. `lacksSome` says that others were left out before. */
export const limitDetections = (
  detections: Detection[],
  limit: number,
  lacksSome: boolean,
): DetectionList => ({
  detections: detections.slice(0, limit),
  ...((lacksSome || detections.length > limit) && { truncated: true }),
});

/** One view's predictions, moved from its `resized` form on the canvas to its `region` of the `original`. */
export function toDetections(
  found: Results<Predictions>,
  {
    original,
    region,
    resized,
  }: { original: ImageSize; region: Box; resized: ImageSize & { mirrored?: boolean } },
  network: Network,
  names: readonly string[],
): Detection[] {
  const { boxes, scores, classes } = found;
  const { fieldSettings = {} } = network;
  const corners = resized.mirrored ? mirrorBoxes(boxes.data as Float32Array, resized.width) : boxes.data;
  const along = (from: number, to: number, length: number) => (at: number) =>
    Math.min(from + (corners[at] * (to - from)) / length, to);
  const [x, y] = [along(region.x1, region.x2, resized.width), along(region.y1, region.y2, resized.height)];
  return [...classes.data].flatMap((classId, row) => {
    if (classId < 0) return [];
    const box = { x1: x(4 * row), y1: y(4 * row + 1), x2: x(4 * row + 2), y2: y(4 * row + 3) };
    // A box that lay wholly in the canvas's padding has been clipped to nothing.
    if (!(box.x1 < box.x2 && box.y1 < box.y2)) return [];
    const detection: Detection = { label: names[classId], classId, score: scores.data[row], box };
    for (const field of fields) {
      const output = found[field.output];
      if (!output) continue;
      const seen = rowOf(output.data as Float32Array, output.shape.slice(2), row);
      const upright = resized.mirrored ? field.mirror(seen, fieldSettings) : seen;
      Object.assign(detection, { [field.name]: field.decode(upright, box, original, fieldSettings) });
    }
    if (network.pathOf) detection.path = network.pathOf(classId).map((node) => names[node]);
    return detection;
  });
}
