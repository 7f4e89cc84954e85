// Each step chooses the latent values and the hard negatives by the present scores, and descends their hinge loss.
import {
  arange,
  BoxCoder,
  boxIou,
  gather,
  globalCount,
  IGNORED,
  match,
  oneHot,
  scatterAdd,
  type Tensor,
  where,
} from '@det/core';
import type { Targets } from '../../network/network.ts';
import { boxLoss } from '../../parts/box-loss.ts';
import type { HardNegatives } from '../../parts/hard-negatives.ts';
import { bestOfEachClass, bestScores, joinRows } from '../../parts/postprocess.ts';
import { type Examples, gatherScores, type Search } from './search.ts';

export interface LatentSvmOptions extends HardNegatives {
  /** An object's positive is its best-scoring window from this IoU up, or else the one that overlaps it most. */
  positiveIou: number;
  /** From this IoU up, a window is no negative for the object's class. */
  negativeIou: number;
}

type Objects = Pick<Targets, 'boxes' | 'labels'>;

export const boxCoder = new BoxCoder(4, 4);
/** How many of an object's best-scoring windows learn its box. They are those that NMS will choose among. */
const boxExamples = 8;

/** The windows that teach each thing. `objects` is i32 [N, examples], and −1 for padding. */
export function chooseExamples(
  { windows, scores }: Pick<Search, 'windows' | 'scores'>,
  { boxes, labels }: Objects,
  { positiveIou, negativeIou, negativeRatio, minNegatives }: LatentSvmOptions,
): { positives: Examples; negatives: Examples; regressed: Examples & { objects: Tensor } } {
  const [[, count, classCount], [, capacity]] = [scores.shape, labels.shape];
  const [close, near] = [positiveIou, Math.min(negativeIou, positiveIou)].map((iou) =>
    match(windows, boxes, labels, { positive: iou, negative: iou, keepBest: 'claimed' }),
  );
  const nearClasses = gather(labels, near);
  const ownScores = gatherScores(scores, { rows: arange(count), classes: nearClasses });
  const bestOfEachObject = (matches: Tensor, most: number): Examples & { objects: Tensor } => {
    const isOwn = matches.unsqueeze(1).equal(arange(capacity).unsqueeze(1));
    const byObject = where(isOwn, ownScores.unsqueeze(1), -Infinity).transpose([0, 2, 1]);
    const { rows, classes: objects } = bestOfEachClass(byObject, most);
    return { rows, objects, classes: gather(labels, objects) };
  };

  const positives = bestOfEachObject(close, 1);
  // A window is matched to one object, but may overlap others of other classes, as it does a rider and a bicycle.
  const overlaps = boxIou(boxes.unsqueeze(2), windows.unsqueeze(1)).greaterEqual(negativeIou);
  const isSpared = scatterAdd(overlaps, labels, classCount)
    .transpose([0, 2, 1])
    .add(oneHot(nearClasses, classCount))
    .add(near.equal(IGNORED).unsqueeze(2));
  const most = Math.ceil(Math.max(negativeRatio * capacity, minNegatives));
  const hardest = bestScores(where(isSpared, -Infinity, scores), most);
  const quota = positives.rows
    .greaterEqual(0)
    .sum(1, { keep: true })
    .mul(negativeRatio)
    .maximum(minNegatives);
  const counts = arange(hardest.rows.shape[1]).cast('f32').less(quota);
  return {
    positives,
    negatives: { rows: where(counts, hardest.rows, -1), classes: where(counts, hardest.classes, -1) },
    regressed: bestOfEachObject(near, boxExamples),
  };
}

/**
 * The hinge loss and the boxes' loss, for each positive. Its negatives together weigh as much as it does. If they weighed
 * more, filters of zeros would cost less than any that are still learning.
 */
export function latentSvmLoss(
  search: Search,
  targets: Objects,
  options: LatentSvmOptions,
): Record<string, Tensor> {
  const { positives, negatives, regressed } = chooseExamples(search, targets, options);
  // One call for all, since each has a gradient as large as the parts' responses.
  const all = joinRows([positives, negatives, regressed], ['rows', 'classes']);
  const { scores, deltas } = search.place(all);
  const [positivesEnd, negativesEnd] = [positives.rows.shape[1], all.rows.shape[1] - regressed.rows.shape[1]];
  const hinge = (margins: Tensor, { rows }: Examples): Tensor =>
    margins.neg().add(1).relu().mul(rows.greaterEqual(0)).sum();
  const regression = {
    deltas: deltas.slice(1, negativesEnd, deltas.shape[1]),
    references: gather(search.windows, regressed.rows),
    matches: regressed.objects,
    truth: targets.boxes,
  };
  const count = globalCount(positives.rows.greaterEqual(0).sum());
  return {
    hinge: hinge(scores.slice(1, 0, positivesEnd), positives)
      .add(hinge(scores.slice(1, positivesEnd, negativesEnd).neg(), negatives).div(options.negativeRatio))
      .div(count),
    box: boxLoss(regression, boxCoder, 0.5).sum().div(count.mul(boxExamples)),
  };
}
