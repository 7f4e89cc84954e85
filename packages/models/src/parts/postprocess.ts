import {
  arange,
  type BoxCoder,
  clipBoxes,
  concat,
  gather,
  nms,
  shorterSides,
  softmax,
  type Tensor,
  topK,
  type Value,
  where,
} from '@det/core';
import { z } from 'zod';
import type { ImageBatch, Predictions } from '../network/network.ts';
import { bestOfEach } from './picks.ts';

/** What a dense head predicts on one level of a pyramid. */
export interface DenseLevel {
  /** [N, anchors, classes] */
  logits: Tensor;
  /** [N, anchors, 4] */
  deltas: Tensor;
  /** [1, anchors, 4] */
  anchors: Tensor;
}

/** How many of a level's boxes go on to NMS in a one-stage detector. */
export const candidatesPerLevel = 1000;

/** A model's `usual` number of candidates for NMS, once for each thousand detections that are asked for. */
export const candidatesFor = (maxDetections: number, usual: number): number =>
  usual * Math.max(Math.floor(maxDetections / 1000), 1);

/** [N]: whether any of an image's lists of `picks` [N, lists, count] is full, if there were more to pick from. */
function overflowOf(picks: Tensor, available: number): Pick<Predictions, 'overflow'> {
  const count = picks.shape[2];
  return count < available
    ? {
        overflow: picks
          .slice(2, count - 1, count)
          .greaterEqual(0)
          .max([1, 2]),
      }
    : {};
}

/** The named fields of several lists, each [N, rows, …], joined along their rows. */
export function joinRows<Field extends string>(
  lists: readonly Record<NoInfer<Field>, Tensor>[],
  fields: readonly Field[],
): Record<Field, Tensor> {
  const join = (field: Field): Tensor =>
    concat(
      lists.map((list) => list[field]),
      1,
    );
  return Object.fromEntries(fields.map((field) => [field, join(field)])) as Record<Field, Tensor>;
}

/** The softmax of `logits` […, 1 + classes] without its first, the background's, as […, classes]. */
export const foregroundScores = (logits: Tensor): Tensor =>
  softmax(logits).slice(-1, 1, logits.shape[logits.shape.length - 1]);

const isByClass = (threshold?: Value): threshold is Tensor =>
  typeof threshold === 'object' && threshold.shape.length > 0;

/** `scores` […, classes] without those that do not exceed their class's threshold. */
const aboveOwn = (scores: Tensor, thresholds: Tensor): Tensor =>
  where(scores.greater(thresholds), scores, -Infinity);

/** `classes` i32 [N, K], with −1 where the score does not exceed `threshold`, which is a scalar or [classes]. */
export function classesAbove(
  { scores, classes }: Pick<Predictions, 'scores' | 'classes'>,
  threshold: Tensor,
): Tensor {
  const own = isByClass(threshold)
    ? gather(threshold.unsqueeze(0), classes.reshape([1, -1])).reshape(classes.shape)
    : threshold;
  return where(scores.greater(own), classes, -1);
}

/**
 * The best `count` of `scores` [N, rows, classes] over `threshold`, which is a scalar or [classes], with the row and
 * class of each, padded with −1.
 */
export function bestScores(
  scores: Tensor,
  count: number,
  threshold?: Value,
): { rows: Tensor } & Pick<Predictions, 'scores' | 'classes' | 'overflow'> {
  if (isByClass(threshold)) return bestScores(aboveOwn(scores, threshold), count);
  const [batch, , classCount] = scores.shape;
  const flat = scores.reshape([batch, -1]);
  const picks = topK(flat, Math.min(count, flat.shape[1]), threshold);
  const rows = picks.div(classCount);
  return {
    scores: gather(flat, picks),
    rows,
    classes: where(picks.less(0), -1, picks.sub(rows.mul(classCount))),
    ...overflowOf(picks.unsqueeze(1), flat.shape[1]),
  };
}

/** As `bestScores`, where a row has its best class alone. A row whose best class is filtered out gets no other. */
export function bestRows(scores: Tensor, count: number, threshold: Tensor): ReturnType<typeof bestScores> {
  const highest = scores.max(2, { keep: true });
  const best = isByClass(threshold)
    ? bestScores(
        where(aboveOwn(scores, threshold).max(2, { keep: true }).equal(highest), highest, -Infinity),
        count,
      )
    : bestScores(highest, count, threshold);
  return { ...best, classes: where(best.rows.less(0), -1, bestOfEach(gather(scores, best.rows))) };
}

/** As `bestScores`, with the best `count` of every class. */
export function bestOfEachClass(
  scores: Tensor,
  count: number,
  threshold?: Value,
): ReturnType<typeof bestScores> {
  if (isByClass(threshold)) return bestOfEachClass(aboveOwn(scores, threshold), count);
  const [batch, rows, classCount] = scores.shape;
  const byClass = scores.transpose([0, 2, 1]).reshape([batch * classCount, rows]);
  const picks = topK(byClass, Math.min(count, rows), threshold);
  const classes = where(picks.reshape([batch, classCount, -1]).less(0), -1, arange(classCount).unsqueeze(1));
  return {
    scores: gather(byClass, picks).reshape([batch, -1]),
    rows: picks.reshape([batch, -1]),
    classes: classes.reshape([batch, -1]),
    ...overflowOf(picks.reshape([batch, classCount, -1]), rows),
  };
}

/** A level's best boxes, scored by their logits. Only those are decoded. */
export function decodeLevel(
  { logits, deltas, anchors }: DenseLevel,
  coder: Pick<BoxCoder, 'decode'>,
  count: number,
  minLogit?: Value,
): Predictions {
  const { rows, ...best } = bestScores(logits, count, minLogit);
  return { ...best, boxes: coder.decode(gather(deltas, rows), gather(anchors, rows)) };
}

/** The `nms` option of an architecture: the default of `detect`, where that is not 0.5. */
export const nmsSchema = z.number().min(0).max(1).optional();

export interface SuppressOptions {
  /** Of two boxes of one class that overlap by more than this IoU, the lower is dropped. */
  iou: number;
  /** The most detections of an image. */
  limit: number;
  /** Boxes with a side under this many pixels, once clipped, are dropped. Inverted and NaN boxes always are. */
  minSide?: number;
}

/**
 * Joins lists of candidates, clips them to their images, and keeps the best of each class by NMS. `rows`, i32 [N, K],
 * is each one's place in the joined lists, or −1, so `gather(values, rows)` gives any other values of those kept.
 */
export function suppress(
  lists: readonly Predictions[],
  images: ImageBatch,
  { iou, limit, minSide = 0 }: SuppressOptions,
): Predictions & { rows: Tensor } {
  const { boxes, scores, classes } = joinRows(lists, ['boxes', 'scores', 'classes']);
  const [clipped, count, real] = [clipBoxes(boxes, images.sizes), scores.shape[1], classes.greaterEqual(0)];
  const usable = real.mul(shorterSides(clipped).greaterEqual(minSide));
  const order = topK(where(usable, scores, -Infinity), count);
  const kept = nms(gather(clipped, order), gather(classes, order), { iou, limit: Math.min(limit, count) });
  const rows = gather(order, kept);
  const overflows = lists.flatMap(({ overflow }) => overflow ?? []);
  return {
    boxes: gather(clipped, rows),
    scores: gather(scores, rows),
    classes: gather(classes, rows),
    rows,
    ...(overflows.length > 0 && { overflow: overflows.reduce((a, b) => a.maximum(b)) }),
  };
}
