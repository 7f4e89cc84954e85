import { gather, globalCount, IGNORED, type Tensor, tensor, where } from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import { matchCrowds } from '../../parts/crowds.ts';
import { distancesOf, distributionLoss } from '../../parts/heads/edge-distributions.ts';
import { markPicks } from '../../parts/picks.ts';
import { distanceCoder } from '../fcos/distances.ts';
import type { Guesses, Positives } from './assignment.ts';
import { completeIou } from './complete-iou.ts';

/** The weight of each loss. */
export const gains = {
  box: 7.5,
  class: 0.5,
  distance: 1.5,
  mask: 7.5,
  keypoint: 12,
  keypointDistance: 12,
  keypointScore: 1,
};

/** [N, A, 1]: 0 at the locations in a crowd that are no positives, whose scores no loss reads, and 1 at the others. */
export const countedLocations = (
  squares: Tensor,
  { locations }: Positives,
  targets: Pick<Targets, 'boxes' | 'labels'>,
): Tensor =>
  where(matchCrowds(squares, targets).equal(IGNORED), markPicks(locations, squares.shape[1]), 1).unsqueeze(2);

/** [N, K]: each positive's logit for its object's class, from `logits` [N, A, classes]. It is 0 for padding. */
export function logitsOf(logits: Tensor, { locations, objects }: Positives, labels: Tensor): Tensor {
  const [batch, , classCount] = logits.shape;
  const places = where(locations.less(0), -1, locations.mul(classCount).add(gather(labels, objects)));
  return gather(logits.reshape([batch, -1]), places);
}

/** One head's losses. `outputs` [N, A, 4·bins] are its box branches'. */
export function detectionLosses(
  { logits, squares, outputs }: Guesses & { outputs: Tensor },
  positives: Positives,
  {
    pixels: {
      shape: [, height, width],
    },
  }: ImageBatch,
  targets: Pick<Targets, 'boxes' | 'labels'>,
): Record<'box' | 'class' | 'distance', Tensor> {
  const { locations, objects, quality } = positives;
  const isPadding = locations.less(0);
  // Padding takes the first location's square, so that its distances are finite.
  const [truth, ownSquares] = [
    gather(targets.boxes, objects),
    gather(squares, where(isPadding, 0, locations)),
  ];
  const ownOutputs = gather(outputs, locations);
  const boxes = distanceCoder.decode(distancesOf(ownOutputs), ownSquares);
  const misses =
    outputs.shape[2] > 4
      ? distributionLoss(ownOutputs, distanceCoder.encode(truth, ownSquares))
      : boxes
          .sub(truth)
          .abs()
          .div(tensor([width, height, width, height], [4]))
          .mean(2);

  // Binary cross-entropy is softplus(logit) − logit · target, and only the positives have a target.
  const background = logits
    .softplus()
    .mul(countedLocations(squares, positives, targets))
    .sum();
  const crossEntropy = background.sub(logitsOf(logits, positives, targets.labels).mul(quality).sum());

  const weight = globalCount(quality.sum());
  return {
    box: completeIou(boxes, truth).neg().add(1).mul(quality).sum().mul(gains.box).div(weight),
    class: crossEntropy.mul(gains.class).div(weight),
    distance: misses.mul(quality).sum().mul(gains.distance).div(weight),
  };
}
