// What every two-stage detector does with its judgement of regions: the loss, and the detections.
import {
  arange,
  BoxCoder,
  clipBoxes,
  crossEntropy,
  gather,
  globalCount,
  type Tensor,
  where,
} from '@det/core';
import type { ImageBatch, Predictions, PredictOptions, Regions, Targets } from '../../network/network.ts';
import { coordinateLosses } from '../box-loss.ts';
import { bestOfEach } from '../picks.ts';
import { bestScores, foregroundScores, suppress } from '../postprocess.ts';
import type { SampledRegions } from './region-sampling.ts';

export interface RegionScores {
  /** [N, R, 1 + classes], with the background first. */
  logits: Tensor;
  /** [N, R, 1 + classes, 4], or [N, R, 1, 4] where the classes share one box. */
  deltas: Tensor;
}

const regionCoder = new BoxCoder(10, 5);

/** A softmax has at most this many classes over the usual threshold of 0.05. */
const candidatesPerRegion = 20;

/** From `deltas` [N, R, slots or 1, 4], those at `rows` and `slots` i32 [N, K], as [N, K, 4]. */
function deltasAt(deltas: Tensor, rows: Tensor, slots: Tensor): Tensor {
  const [batch, , each] = deltas.shape;
  return gather(deltas.reshape([batch, -1, 4]), each === 1 ? rows : rows.mul(each).add(slots));
}

/** The deltas [N, R, 4] of each region at its own one of `slots` i32 [N, R]. */
const ownDeltas = (deltas: Tensor, slots: Tensor): Tensor =>
  deltasAt(deltas, arange(slots.shape[1]).unsqueeze(0).broadcastTo(slots.shape), slots);

/** Each region moved to the box of its likeliest class, and clipped to its image. */
export function refineRegions(
  { logits, deltas }: RegionScores,
  { boxes, valid }: Regions,
  images: ImageBatch,
): Regions {
  const best = bestOfEach(logits.slice(2, 1, logits.shape[2]));
  return { boxes: clipBoxes(regionCoder.decode(ownDeltas(deltas, best.add(1)), boxes), images.sizes), valid };
}

/** Each region's cross-entropy, and its box's smooth-L1 loss with this `beta`, as [N, R]. */
export function regionLosses(
  { logits, deltas }: RegionScores,
  { boxes, valid, matches }: SampledRegions,
  targets: Targets,
  beta = 1 / 9,
): { class: Tensor; box: Tensor } {
  const labels = gather(targets.labels, matches).add(1);
  const regression = { deltas: ownDeltas(deltas, labels), references: boxes, matches, truth: targets.boxes };
  return {
    class: crossEntropy(logits, where(valid, labels, -1)),
    box: coordinateLosses(regression, regionCoder, beta).sum(2),
  };
}

/** Fast R-CNN's multi-task loss: the means of `regionLosses` over the valid regions, as scalars. */
export function regionLoss(
  scores: RegionScores,
  regions: SampledRegions,
  targets: Targets,
  beta?: number,
): { class: Tensor; box: Tensor } {
  const each = regionLosses(scores, regions, targets, beta);
  const count = globalCount(regions.valid.sum());
  return { class: each.class.sum().div(count), box: each.box.sum().div(count) };
}

/**
 * The best boxes, from `probabilities` [N, R, classes] and `deltas` [N, R, classes or 1, 4]. A first slot of deltas
 * more, for the background, is passed over.
 */
export function detectRegions(
  { probabilities, deltas }: { probabilities: Tensor; deltas: Tensor },
  regions: Regions,
  images: ImageBatch,
  options: PredictOptions,
  coder: BoxCoder = regionCoder,
): Predictions {
  const [, count, classCount] = probabilities.shape;
  const { scores, rows, classes } = bestScores(
    where(regions.valid.unsqueeze(-1), probabilities, -Infinity),
    count * candidatesPerRegion,
    options.classThresholds ?? options.threshold,
  );
  const own = deltasAt(deltas, rows, classes.add(deltas.shape[2] - classCount));
  return suppress([{ boxes: coder.decode(own, gather(regions.boxes, rows)), scores, classes }], images, {
    iou: options.nms,
    limit: options.maxDetections,
    minSide: 1e-2,
  });
}

/** `detectRegions`, by the softmax of the logits. */
export function predictRegions(
  { logits, deltas }: RegionScores,
  regions: Regions,
  images: ImageBatch,
  options: PredictOptions,
): Predictions {
  return detectRegions({ probabilities: foregroundScores(logits), deltas }, regions, images, options);
}
