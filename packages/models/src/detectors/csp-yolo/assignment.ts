// Task-aligned assignment, from TOOD (Feng et al., 2021), with the exponents of YOLOv10 (Wang et al., 2024).
import {
  arange,
  boxCentres,
  boxesFromCentres,
  boxSizes,
  gather,
  scatterAdd,
  type Tensor,
  topK,
  where,
} from '@det/core';
import type { Targets } from '../../network/network.ts';
import { bestOfEach } from '../../parts/picks.ts';
import { completeIou, edgesOf } from './complete-iou.ts';

/** What a head predicts at the locations of all levels. */
export interface Guesses {
  /** [N, A, classes] */
  logits: Tensor;
  /** [N, A, 4] */
  boxes: Tensor;
  /** [1, A, 4]: a square around each location, whose side is its stride. */
  squares: Tensor;
}

export interface AssignOptions {
  /** How many locations each object claims. */
  claims: number;
  /** How many of those it keeps, once each location has one object. */
  keeps: number;
  /** The finest level's. */
  stride: number;
}

/** The locations that learn an object. Each field is [N, G·keeps]. */
export interface Positives {
  /** i32, and −1 for padding. */
  locations: Tensor;
  /** i32: an index into the targets, and −1 for padding. */
  objects: Tensor;
  /** The score to learn, which also weighs the box's losses. It is 0 for padding. */
  quality: Tensor;
}

/** [N, G, A]: whether each location lies in each box. As in YOLO26, a side counts as at least two strides, so that small objects have some. */
function locationsInside(boxes: Tensor, squares: Tensor, stride: number): Tensor {
  const sizes = boxSizes(boxes);
  const grown = boxesFromCentres(boxCentres(boxes), sizes.maximum(2 * stride));
  const [x1, y1, x2, y2] = edgesOf(grown.unsqueeze(2));
  const [x, y] = [0, 1].map((axis) =>
    boxCentres(squares)
      .slice(2, axis, axis + 1)
      .reshape([1, 1, -1]),
  );
  return x.greater(x1).mul(x.less(x2)).mul(y.greater(y1)).mul(y.less(y2));
}

/** For the locations that objects have `claimed`, i32 [N·G, K]: 1 where the object's bid, which is positive, is the highest. */
export function winsClaims(
  claimed: Tensor,
  bids: Tensor,
  [batch, count, total]: [batch: number, objects: number, locations: number],
): Tensor {
  const all = scatterAdd(bids.unsqueeze(2), claimed, total).reshape([batch, count, total]);
  const owners = bestOfEach(gather(all.transpose([0, 2, 1]), claimed.reshape([batch, -1])), 0);
  return owners.reshape([batch, count, -1]).equal(arange(count).unsqueeze(1)).reshape(claimed.shape);
}

/** The object of each of the locations that objects have `kept`, i32 [N·G, K], as i32 [N, G·K]. */
export function objectsOf(kept: Tensor, batch: number): Tensor {
  const byObject = kept.reshape([batch, -1, kept.shape[1]]);
  return where(byObject.less(0), -1, arange(byObject.shape[1]).unsqueeze(1)).reshape([batch, -1]);
}

/** An object whose best alignment is this low has no location that is fit to learn it yet. */
const faintAlignment = 1e-9;

/** √score · IoU⁶ */
const alignmentOf = (logits: Tensor, overlaps: Tensor): Tensor =>
  logits.sigmoid().sqrt().mul(overlaps.square().mul(overlaps).square());

/**
 * Each object claims the locations inside it whose score and box fit it best. A location that several claim goes to
 * the object that its box overlaps most. An object's best location learns that object's best IoU as its score, and the
 * others learn less, in proportion to their alignment.
 */
export function assignAligned(
  guesses: Guesses,
  { boxes, labels }: Pick<Targets, 'boxes' | 'labels'>,
  { claims, keeps, stride }: AssignOptions,
): Positives {
  const [batch, count] = labels.shape;
  const total = guesses.logits.shape[1];
  const byObject = (values: Tensor): Tensor => values.reshape([batch * count, -1]);
  const byImage = (values: Tensor): Tensor => values.reshape([batch, -1]);
  const isCandidate = locationsInside(boxes, guesses.squares, stride).mul(
    labels.greaterEqual(0).unsqueeze(2),
  );
  const overlaps = byObject(
    completeIou(boxes.unsqueeze(2), guesses.boxes.detach().unsqueeze(1)).relu().mul(isCandidate),
  );
  const alignments = alignmentOf(
    byObject(gather(guesses.logits.detach().transpose([0, 2, 1]), labels)),
    overlaps,
  );

  const claimed = topK(alignments, Math.min(claims, total), 0);
  const wins = winsClaims(claimed, gather(overlaps, claimed), [batch, count, total]);
  const kept = gather(claimed, topK(gather(alignments, claimed).mul(wins), Math.min(keeps, total), 0));

  const [alignment, overlap] = [gather(alignments, kept), gather(overlaps, kept)];
  const best = alignment.max(1, { keep: true });
  const quality = alignment.div(best.add(faintAlignment)).mul(overlap.max(1, { keep: true }));
  return { locations: byImage(kept), objects: objectsOf(kept, batch), quality: byImage(quality) };
}
