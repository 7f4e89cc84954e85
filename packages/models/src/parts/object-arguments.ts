import { type HostTensor, IGNORED, type ImageSize, NOTHING } from '@det/core';
import { scaleBoxes } from '../network/preprocessing.ts';
import type { StageSample } from '../network/stage.ts';

/**
 * One image's objects as the `boxes` [1, rows, 4] and `labels` i32 [1, rows] of `Targets`, for a compiled function.
 * They move `from` the image's own size `to` its resized one.
 */
export function objectArguments(
  objects: StageSample['objects'],
  { rows, from, to }: { rows: number; from: ImageSize; to: ImageSize },
): Record<'boxes' | 'labels', HostTensor> {
  const [boxes, labels] = [new Float32Array(4 * rows), new Int32Array(rows).fill(NOTHING)];
  for (const [row, { box, classId, crowd }] of objects.entries()) {
    boxes.set([box.x1, box.y1, box.x2, box.y2], 4 * row);
    labels[row] = crowd ? IGNORED : classId;
  }
  return {
    boxes: { shape: [1, rows, 4], data: scaleBoxes(boxes, from, to) },
    labels: { shape: [1, rows], data: labels },
  };
}
