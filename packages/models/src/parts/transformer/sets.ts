// Set prediction: each query guesses one object or none, and training pairs queries with objects one to one.
import {
  assign,
  boxCentres,
  boxesFromCentres,
  boxSizes,
  concat,
  gather,
  generalisedIou,
  globalCount,
  NOTHING,
  type Tensor,
  where,
} from '@det/core';
import type { ImageBatch, Predictions, PredictOptions, Targets } from '../../network/network.ts';
import { overlapMisses } from '../box-loss.ts';
import { matchCrowds } from '../crowds.ts';
import { suppress } from '../postprocess.ts';

/** What the queries say after one layer. */
export interface Guesses {
  /** [N, Q, classes] */
  logits: Tensor;
  /** [N, Q, 4]: the centre's x and y, the width and the height, as shares of the image's sides. */
  boxes: Tensor;
}

/** The objects, with their corners as shares of the image's sides. */
export type Truth = Pick<Targets, 'boxes' | 'labels'>;

/** What the L1 distance and the generalised IoU weigh, both in matching and in the loss. */
const boxWeights = { distance: 5, overlap: 2 };

export const toCorners = (centred: Tensor): Tensor =>
  boxesFromCentres(centred.slice(-1, 0, 2), centred.slice(-1, 2, 4));

export const toCentred = (corners: Tensor): Tensor => concat([boxCentres(corners), boxSizes(corners)], -1);

const sidesOf = ({ sizes }: ImageBatch): Tensor => concat([sizes, sizes], 1).unsqueeze(1);

/** From the heads' outputs, which are lists of tokens [N, Q, 1, …]. */
export function guessesOf(logits: Tensor, boxes: Tensor): Guesses {
  const [batch, queries] = logits.shape;
  return { logits: logits.reshape([batch, queries, -1]), boxes: boxes.reshape([batch, queries, 4]) };
}

export const truthOf = (images: ImageBatch, { boxes, labels }: Targets): Truth => ({
  boxes: boxes.div(sidesOf(images)),
  labels,
});

/** A tensor [N, …] once for each of some layers, as [layers · N, …]. */
export const repeatFor = (layers: readonly unknown[], tensor: Tensor): Tensor =>
  tensor
    .broadcastTo([layers.length, ...tensor.shape])
    .reshape(tensor.shape.with(0, layers.length * tensor.shape[0]));

/** Makes one batch of several layers' guesses and their objects, so that each kernel is called once for them all. */
export function stackLayers(layers: readonly Guesses[], truth: Truth): { guesses: Guesses; truth: Truth } {
  const join = (field: keyof Guesses): Tensor =>
    concat(
      layers.map((layer) => layer[field]),
      0,
    );
  return {
    guesses: { logits: join('logits'), boxes: join('boxes') },
    truth: { boxes: repeatFor(layers, truth.boxes), labels: repeatFor(layers, truth.labels) },
  };
}

/** Marks as `IGNORED` the queries that have `NOTHING` among `matches` i32 [N, Q] and lie mostly in a crowd. */
export const spareCrowds = (matches: Tensor, { boxes }: Guesses, truth: Truth): Tensor =>
  where(matches.equal(NOTHING), matchCrowds(toCorners(boxes), truth), matches);

/**
 * Each query's object as i32 [N, Q], or `NOTHING` or `IGNORED`. `classCosts` [N, Q, classes] is what it costs to give a
 * query an object of each class.
 */
export function matchSets(guesses: Guesses, classCosts: Tensor, truth: Truth): Tensor {
  const distances = guesses.boxes
    .transpose([0, 2, 1])
    .unsqueeze(1)
    .sub(toCentred(truth.boxes).unsqueeze(3))
    .abs()
    .sum(2);
  const overlaps = generalisedIou(toCorners(guesses.boxes).unsqueeze(1), truth.boxes.unsqueeze(2));
  const costs = gather(classCosts.transpose([0, 2, 1]), truth.labels)
    .add(distances.mul(boxWeights.distance))
    .sub(overlaps.mul(boxWeights.overlap));
  return spareCrowds(assign(costs, truth.labels), guesses, truth);
}

/** The two losses of the matched boxes, weighted, summed and divided by `count`. */
export function setBoxLosses(
  { boxes }: Guesses,
  matches: Tensor,
  truth: Truth,
  count: Tensor,
): { box: Tensor; giou: Tensor } {
  const [wanted, matched] = [gather(truth.boxes, matches), matches.greaterEqual(0)];
  const distances = boxes.sub(toCentred(wanted)).abs().mul(matched.unsqueeze(-1));
  const misses = overlapMisses(toCorners(boxes), matches, truth.boxes);
  return {
    box: distances.sum().mul(boxWeights.distance).div(count),
    giou: misses.sum().mul(boxWeights.overlap).div(count),
  };
}

/** The number of objects among `labels` or of matched queries, as `globalCount` gives it. */
export const countObjects = (labels: Tensor): Tensor => globalCount(labels.greaterEqual(0).sum());

/** Detections from candidates whose boxes are centred shares. A set needs no NMS, so its networks' default IoU is 1. */
export function toPredictions(
  { boxes, ...rest }: Predictions,
  images: ImageBatch,
  { nms, maxDetections }: PredictOptions,
): Predictions {
  const candidates = { ...rest, boxes: toCorners(boxes).mul(sidesOf(images)) };
  return suppress([candidates], images, { iou: nms, limit: maxDetections });
}
