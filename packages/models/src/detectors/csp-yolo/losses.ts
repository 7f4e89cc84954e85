import { arange, gather, globalCount, IGNORED, logSoftmax, type Tensor, tensor, where } from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import { matchCrowds } from '../../parts/crowds.ts';
import { markPicks } from '../../parts/picks.ts';
import { distanceCoder } from '../fcos/distances.ts';
import type { Guesses, Positives } from './assignment.ts';
import { completeIou } from './complete-iou.ts';
import { distancesOf } from './head.ts';

/** The weight of each loss. */
export const gains = { box: 7.5, class: 0.5, distance: 1.5, mask: 7.5 };

/** GFL's distribution focal loss: the cross-entropy of `outputs` [N, K, 4·bins] with the two bins around `wanted`. */
function distributionLoss(outputs: Tensor, wanted: Tensor): Tensor {
  const bins = outputs.shape[2] / 4;
  const shares = wanted
    .clamp(0, bins - 1.01)
    .unsqueeze(3)
    .sub(arange(bins).cast('f32'))
    .abs()
    .neg()
    .add(1)
    .relu();
  return logSoftmax(outputs.reshape(shares.shape)).mul(shares).sum(3).neg().mean(2);
}

/** One head's losses. `outputs` [N, A, 4·bins] are its box branches'. */
export function detectionLosses(
  { logits, squares, outputs }: Guesses & { outputs: Tensor },
  { locations, objects, quality }: Positives,
  {
    pixels: {
      shape: [batch, height, width],
    },
  }: ImageBatch,
  targets: Pick<Targets, 'boxes' | 'labels'>,
): Record<'box' | 'class' | 'distance', Tensor> {
  const [, total, classCount] = logits.shape;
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
  const isCounted = where(matchCrowds(squares, targets).equal(IGNORED), markPicks(locations, total), 1);
  const places = where(isPadding, -1, locations.mul(classCount).add(gather(targets.labels, objects)));
  const ownLogits = gather(logits.reshape([batch, -1]), places);
  const crossEntropy = logits.softplus().mul(isCounted.unsqueeze(2)).sum().sub(ownLogits.mul(quality).sum());

  const weight = globalCount(quality.sum());
  return {
    box: completeIou(boxes, truth).neg().add(1).mul(quality).sum().mul(gains.box).div(weight),
    class: crossEntropy.mul(gains.class).div(weight),
    distance: misses.mul(quality).sum().mul(gains.distance).div(weight),
  };
}
