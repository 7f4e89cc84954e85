import { boxIou, type Tensor, where } from '@det/core';
import type { Predictions } from '../network/network.ts';

/** A box votes for a detection if it has more than this share of its score, and more than this IoU with it. */
export const leastVote = { share: 0.4, iou: 0.45 };

/**
 * Box voting (Gidaris and Komodakis, 2015): the boxes [N, K, 4] of `kept`, each as a weighted mean of the `candidates`
 * of its class. A weight rises from 0 at `leastVote`, so that rounding cannot make a box jump.
 */
export function voteBoxes(kept: Predictions, candidates: Predictions): Tensor {
  const voters = candidates.boxes.unsqueeze(1);
  const nearness = boxIou(kept.boxes.unsqueeze(2), voters).sub(leastVote.iou).relu();
  const trust = candidates.scores.unsqueeze(1).sub(kept.scores.mul(leastVote.share).unsqueeze(2)).relu();
  const isAlike = kept.classes.unsqueeze(2).equal(candidates.classes.unsqueeze(1));
  const weights = nearness.mul(trust).mul(isAlike).unsqueeze(3);
  const total = weights.sum(2);
  // An empty box does not overlap even itself.
  return where(total.greater(0), weights.mul(voters).sum(2).div(total), kept.boxes);
}
