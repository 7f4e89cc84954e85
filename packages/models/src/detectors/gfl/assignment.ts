import { boxCentres, boxIou, boxSizes, gather, type Tensor, topK, where } from '@det/core';
import type { Targets } from '../../network/network.ts';
import { type Guesses, objectsOf, type Positives, winsClaims } from '../csp-yolo/assignment.ts';

/** How many locations an object considers for their place and level, and how many of those it claims. */
const counts = { candidates: 20, claims: 8 };
/** An object suits the level on which its side spans this many cells. */
const cellsAcross = 4;
/** The exponents of a location's score, its IoU and its prior in its alignment. */
const exponents = { score: 0.5, iou: 4, prior: 0.5 };
/** Among boxes that all miss their object, the score and the prior still decide. */
const leastIou = 0.02;

const column = (values: Tensor, at: number): Tensor => values.slice(-1, at, at + 1);

/**
 * [N, G, A]: the logarithm of how well each location suits each object, by its distance from the centre and by its
 * level. It is −∞ outside the object, whose sides count as at least two of the finest strides.
 */
function priorsOf(
  { boxes, labels }: Pick<Targets, 'boxes' | 'labels'>,
  squares: Tensor,
  strides: readonly number[],
): Tensor {
  const byLocation = (values: Tensor, axis: number): Tensor => column(values, axis).reshape([1, 1, -1]);
  const sizes = boxSizes(boxes).maximum(1);
  const [across, down] = [0, 1].map((axis) =>
    byLocation(boxCentres(squares), axis)
      .sub(column(boxCentres(boxes), axis))
      .div(column(sizes, axis).mul(0.5).maximum(strides[0]))
      .square(),
  );
  const side = column(sizes, 0).mul(column(sizes, 1)).sqrt();
  const ownStride = side.div(cellsAcross).clamp(Math.min(...strides), Math.max(...strides));
  const offLevel = ownStride
    .log()
    .sub(byLocation(boxSizes(squares), 0).log())
    .square();
  const isCandidate = labels.greaterEqual(0).unsqueeze(2).mul(across.maximum(down).less(1));
  return where(isCandidate, across.add(down).add(offLevel).neg(), -Infinity);
}

/**
 * Task-aligned assignment among a few candidates, which a static prior picks. The prior decides while the head knows
 * nothing, so every object, however small, trains from the first step. Later the head's own scores and boxes decide.
 * Each positive learns its box's IoU as its score. `boxesAt` gives the boxes [N, K, 4] of locations i32 [N, K].
 */
export function assignNearby(
  { logits, squares }: Omit<Guesses, 'boxes'>,
  boxesAt: (locations: Tensor) => Tensor,
  targets: Pick<Targets, 'boxes' | 'labels'>,
  strides: readonly number[],
): Positives {
  const [batch, count] = targets.labels.shape;
  const [, total, classCount] = logits.shape;
  const byObject = (values: Tensor): Tensor => values.reshape([batch * count, -1]);
  const byImage = (values: Tensor): Tensor => values.reshape([batch, -1]);
  const priors = byObject(priorsOf(targets, squares, strides));
  const candidates = topK(priors, Math.min(counts.candidates, total), -Infinity);
  const isReal = candidates.greaterEqual(0);

  const guessed = boxesAt(byImage(candidates)).detach().reshape([batch, count, -1, 4]);
  const overlaps = where(isReal, byObject(boxIou(guessed, targets.boxes.unsqueeze(2))), 0);
  const places = where(isReal, candidates.mul(classCount).add(byObject(targets.labels)), -1);
  const scores = byObject(gather(byImage(logits.detach()), byImage(places))).sigmoid();
  const alignments = scores
    .maximum(1e-6)
    .log()
    .mul(exponents.score)
    .add(overlaps.add(leastIou).log().mul(exponents.iou))
    .add(gather(priors, candidates).mul(exponents.prior));

  const picks = topK(where(isReal, alignments, -Infinity), Math.min(counts.claims, total), -Infinity);
  const claimed = gather(candidates, picks);
  const quality = gather(overlaps, picks);
  const wins = winsClaims(claimed, quality.add(leastIou), [batch, count, total]);
  const kept = where(wins, claimed, -1);
  return { locations: byImage(kept), objects: objectsOf(kept, batch), quality: byImage(quality.mul(wins)) };
}
