// What the two stages learn from one image: its regions' features, with the paper's labels.
import {
  arange,
  concat,
  full,
  gather,
  IGNORED,
  match,
  NOTHING,
  oneHot,
  shorterSides,
  type Tensor,
  topK,
  uniform,
  where,
} from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import { matchFrom } from '../../parts/matching.ts';
import { proposalsOf } from './proposals.ts';
import { ridgeCoder } from './staged-head.ts';
import type { StagedNetwork } from './staged-network.ts';

export type Objects = Pick<Targets, 'boxes' | 'labels' | 'seeds'>;

/** A region that overlaps every object of a class by less is one of its negatives. */
const negativeIou = 0.3;
/** Convolutional features are many times wider than fc7, so only this many regions of an image keep theirs. */
const regressionsPerImage = 256;

/**
 * For one image's `boxes` [1, R, 4], [R, classes]: 1 where a box is a negative of the class. One that lies in a crowd
 * is a negative of none.
 */
function negativesOf(boxes: Tensor, objects: Objects, classCount: number): Tensor {
  const { labels } = objects;
  const isOwn = labels.equal(arange(classCount).unsqueeze(1)).add(labels.equal(IGNORED));
  const truth = objects.boxes.broadcastTo([classCount, labels.size, 4]);
  // No IoU reaches 2, so a box is either background or ignored.
  const options = { positive: 2, negative: negativeIou, keepBest: false };
  return match(boxes, truth, where(isOwn, labels, NOTHING), options)
    .equal(NOTHING)
    .transpose([1, 0]);
}

/** The sum of the norms of the `valid` [1, R] rows of `features` [1, R, width]. */
const sumOfNorms = (features: Tensor, valid: Tensor): Tensor =>
  features.square().sum(2).sqrt().mul(valid).sum();

/**
 * One image's true boxes and proposals as examples. The regressor's come first, in random order, and padding last.
 *
 * @returns For the SVMs, `hidden` [1, R, width] and `signs` i32 [R, classes], where only true boxes are positives. For
 * the regressor, `pooled` [1, K, width], `deltas` [1, K, 4] and `classes` i32 [1, K]. `counts` has the number of
 * examples of each, and `norms` the sums of their features' norms.
 */
export function describeExamples(network: StagedNetwork, images: ImageBatch, objects: Objects) {
  const [classCount] = network.head.svms.bias.shape;
  const proposals = proposalsOf(images);
  const all = concat([objects.boxes, proposals.boxes], 1);
  const isObject = objects.labels.greaterEqual(0).mul(shorterSides(objects.boxes).greater(0));
  const exists = concat([isObject, proposals.valid], 1);
  const nearest = matchFrom(network.config.regressionIou, all, objects);
  const [, total] = exists.shape;
  const priority = nearest.greaterEqual(0).add(uniform(objects.seeds, total, 0).mul(0.5));
  const order = topK(where(exists, priority, -Infinity), total);
  const regions = { boxes: gather(all, order), valid: order.greaterEqual(0) };

  const kept = Math.min(regressionsPerImage, total);
  const { hidden, pooled } = network.mapRegions(images, regions, ({ hidden, pooled, start }) => {
    const [rows] = pooled.shape;
    return {
      hidden,
      pooled: pooled.reshape([rows, -1]).slice(0, 0, Math.min(Math.max(kept - start, 0), rows)),
    };
  });

  const ownLabels = gather(concat([objects.labels, full(proposals.valid.shape, NOTHING, 'i32')], 1), order);
  const negatives = negativesOf(regions.boxes, objects, classCount).mul(regions.valid.reshape([total, 1]));
  const matches = gather(nearest, order.slice(1, 0, kept));
  const isMatched = matches.greaterEqual(0);
  return {
    hidden,
    signs: oneHot(ownLabels.reshape([total]), classCount)
      .sub(negatives)
      .cast('i32'),
    pooled,
    deltas: ridgeCoder.encode(gather(objects.boxes, matches), regions.boxes.slice(1, 0, kept)),
    classes: gather(objects.labels, matches),
    counts: concat([regions.valid.sum(1), isMatched.sum(1)], 0),
    norms: concat(
      [sumOfNorms(hidden, regions.valid).reshape([1]), sumOfNorms(pooled, isMatched).reshape([1])],
      0,
    ),
  };
}
