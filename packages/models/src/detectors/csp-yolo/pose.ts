// YOLO-Pose's keypoints (Maji et al., 2022): each location regresses its object's points, and scores each.
import {
  binaryCrossEntropy,
  boxAreas,
  boxCentres,
  boxSizes,
  concat,
  full,
  gather,
  globalCount,
  type Tensor,
  tensor,
} from '@det/core';
import { type KeypointLayout, oksSigmas } from '../../fields/keypoint-layout.ts';
import type { Targets } from '../../network/network.ts';
import { keypointTargets } from '../../parts/keypoints/targets.ts';
import type { Positives } from './assignment.ts';
import { gains } from './losses.ts';
import type { PosePlan } from './plan.ts';

/** A logit whose sigmoid is 1 in float32, for a head that scores no points. */
const certain = 20;

/** The outputs of a pose branch for each point. */
export const valuesPerPoint = ({ scored }: PosePlan): number => (scored ? 3 : 2);

/** A pose branch's `outputs` [N, K, P·values] at the locations `squares` [N or 1, K, 4], as x, y and logit [N, K, P, 3]. */
export function decodePose(outputs: Tensor, squares: Tensor, plan: PosePlan): Tensor {
  const [batch, count] = outputs.shape;
  const values = outputs.reshape([batch, count, -1, valuesPerPoint(plan)]);
  const origins = plan.centred ? boxCentres(squares) : squares.slice(2, 0, 2);
  const units = boxSizes(squares).mul(plan.centred ? 1 : 2);
  const places = values.slice(3, 0, 2).mul(units.unsqueeze(2)).add(origins.unsqueeze(2));
  return concat([places, plan.scored ? values.slice(3, 2, 3) : full(values.shape.with(3, 1), certain)], 3);
}

/** Decoded `points` as a network gives them: shares of their `boxes` [N, K, 4], and scores. */
export function relativeToBoxes(points: Tensor, boxes: Tensor): Tensor {
  const [corners, sizes] = [boxes.slice(2, 0, 2), boxSizes(boxes).maximum(1e-6)];
  const shares = points.slice(3, 0, 2).sub(corners.unsqueeze(2)).div(sizes.unsqueeze(2));
  return concat([shares, points.slice(3, 2, 3).sigmoid()], 3);
}

/**
 * The losses of the positives' decoded `points` [N, K, P, 3]. `keypoint` is the paper's 1 − OKS, with the box's area as
 * the scale. OKS has no gradient far from a point, where new points start, so `keypointDistance` draws them in.
 */
export function poseLosses(
  points: Tensor,
  { objects, quality }: Positives,
  targets: Targets,
  { layout, plan }: { layout: KeypointLayout; plan: PosePlan },
): Record<string, Tensor> {
  const truth = gather(keypointTargets(targets), objects);
  const isLabelled = truth.slice(3, 2, 3).greater(0).reshape(points.shape.slice(0, 3));
  const areas = boxAreas(gather(targets.boxes, objects)).maximum(1).unsqueeze(2);
  const squared = points
    .slice(3, 0, 2)
    .sub(truth.slice(3, 0, 2))
    .square()
    .sum(3)
    .div(areas);
  const spreads = oksSigmas(layout).map((sigma) => 2 * (2 * sigma) ** 2);
  const similarities = squared
    .div(tensor(spreads, [spreads.length]))
    .neg()
    .exp();

  // An object without any point was not labelled with points, so it says nothing about their scores either.
  const labelled = isLabelled.sum(2);
  const weights = quality.mul(labelled.greater(0));
  const overObjects = (each: Tensor): Tensor => each.mul(weights).sum().div(globalCount(weights.sum()));
  const overPoints = (each: Tensor): Tensor =>
    overObjects(each.mul(isLabelled).sum(2).div(labelled.maximum(1)));
  const logits = points.slice(3, 2, 3).reshape(isLabelled.shape);
  return {
    keypoint: overPoints(similarities.neg().add(1)).mul(gains.keypoint),
    keypointDistance: overPoints(squared.add(1e-6).sqrt()).mul(gains.keypointDistance),
    ...(plan.scored && {
      keypointScore: overObjects(binaryCrossEntropy(logits, isLabelled).mean(2)).mul(gains.keypointScore),
    }),
  };
}
