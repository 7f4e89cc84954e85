import { boxIou, concat, type Tensor, where } from '@det/core';
import type { Predictions } from '../network/network.ts';

/** A box votes for a detection if it has more than this share of its score, and more than this IoU with it. */
export const leastVote = { share: 0.4, iou: 0.45 };

/** Every voter meets every box, so only this many of the best take part on each side. */
const mostBoxes = 1000;

function bestOf({ boxes, scores, classes }: Predictions): Predictions {
  const count = Math.min(scores.shape[1], mostBoxes);
  return {
    boxes: boxes.slice(1, 0, count),
    scores: scores.slice(1, 0, count),
    classes: classes.slice(1, 0, count),
  };
}

/**
 * Box voting (Gidaris and Komodakis, 2015): the boxes [N, K, 4] of `detections`, each as a weighted mean of the
 * `candidates` of its class. Both come best first. A weight rises from 0 at `leastVote`, so that rounding cannot make a
 * box jump.
 */
export function voteBoxes(detections: Predictions, candidates: Predictions): Tensor {
  const [kept, voters] = [detections, candidates].map(bestOf);
  const boxes = voters.boxes.unsqueeze(1);
  const nearness = boxIou(kept.boxes.unsqueeze(2), boxes).sub(leastVote.iou).relu();
  const trust = voters.scores.unsqueeze(1).sub(kept.scores.mul(leastVote.share).unsqueeze(2)).relu();
  const isAlike = kept.classes.unsqueeze(2).equal(voters.classes.unsqueeze(1));
  const weights = nearness.mul(trust).mul(isAlike).unsqueeze(3);
  const total = weights.sum(2);
  // An empty box does not overlap even itself.
  const voted = where(total.greater(0), weights.mul(boxes).sum(2).div(total), kept.boxes);
  const count = detections.boxes.shape[1];
  return count > mostBoxes ? concat([voted, detections.boxes.slice(1, mostBoxes, count)], 1) : voted;
}
