import { boxIou, clipBoxes, concat, full, scatterAdd, where } from '@det/core';
import type { ImageBatch, Predictions } from '../network/network.ts';
import { bestOfEach } from './picks.ts';
import { type SuppressOptions, suppress } from './postprocess.ts';

/**
 * Merges `candidates`, whose scores are probabilities, where NMS would drop them (Sermanet et al., 2014). The boxes that
 * NMS keeps each gather those of their class that overlap them most, if by more than `iou`. A group's box is its mean,
 * weighted by score, and its score is the sum, so that many windows that agree outweigh one that is sure.
 */
export function accumulate(
  candidates: Predictions,
  images: ImageBatch,
  options: SuppressOptions,
): Predictions {
  const leaders = suppress([candidates], images, options);
  const [boxes, [, groups]] = [clipBoxes(candidates.boxes, images.sizes), leaders.scores.shape];
  const isAlike = candidates.classes.unsqueeze(2).equal(leaders.classes.unsqueeze(1));
  const overlaps = where(isAlike, boxIou(boxes.unsqueeze(2), leaders.boxes.unsqueeze(1)), 0);
  const chosen = bestOfEach(overlaps, options.iou);
  const weights = candidates.scores.unsqueeze(2);
  const sums = scatterAdd(concat([boxes, full(weights.shape, 1)], 2).mul(weights), chosen, groups);
  const totals = sums.slice(2, 4, 5);
  return {
    boxes: sums.slice(2, 0, 4).div(totals.maximum(1e-30)),
    scores: totals.reshape(leaders.scores.shape),
    classes: leaders.classes,
  };
}
