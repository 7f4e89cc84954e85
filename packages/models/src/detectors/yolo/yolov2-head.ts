import {
  binaryCrossEntropy,
  concat,
  crossEntropy,
  full,
  oneHot,
  softmax,
  type Tensor,
  topK,
  where,
} from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import type { AnchorSize } from '../../parts/anchor-clustering.ts';
import { markPicks } from '../../parts/picks.ts';
import type { WordTree } from '../../parts/word-tree.ts';
import { AnchorGrid } from './anchor-grid.ts';
import { type LossWeights, perImage, type YoloHead } from './yolo.ts';

export interface YoloV2HeadOptions {
  anchors: readonly AnchorSize[];
  /** A prediction that overlaps an object by this IoU or more is not background, even if it answers for none. */
  ignoreIou: number;
  /** Whether objectness learns the predicted box's IoU, rather than 1. */
  rescore: boolean;
  /**
   * Darknet takes the squared error of the objectness. The cross-entropy has the same optimum, and does not stall
   * on rare objects whose sigmoid has sunk toward 0.
   */
  objectness?: 'squared' | 'logistic';
  weights: LossWeights;
  /** Makes it YOLO9000's head. A detection descends the tree while its probability stays above `treeThreshold`. */
  tree?: WordTree;
  treeThreshold?: number;
}

/** For this many images, the predictors without an object are drawn gently toward their anchors. */
const settling = { images: 12_800, weight: 0.01 };

const halfSquare = (error: Tensor): Tensor => error.square().mul(0.5);

/** Squared errors on boxes and objectness, and a softmax over the classes or over each group of a tree. */
export class YoloV2Head implements YoloHead {
  /** Objectness starts at this. A squared error would be slow to raise a sigmoid from much lower. */
  static readonly prior = 0.1;
  readonly tree: WordTree | undefined;

  constructor(readonly options: YoloV2HeadOptions) {
    this.tree = options.tree;
  }

  loss(maps: readonly Tensor[], images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const { ignoreIou, rescore, weights } = this.options;
    const grid = new AnchorGrid(maps, [this.options], images);
    const { picks, assigned, predicted, wanted, boxWeights, ious, background } = grid.assign(
      targets,
      ignoreIou,
    );
    const isBoxed = targets.imageLabels.less(0).unsqueeze(1);
    const boxErrors = concat(
      [predicted.centres.sigmoid().sub(wanted.centres), predicted.sizes.sub(wanted.sizes)],
      2,
    );
    const objectLoss = (logits: Tensor, wanted: Tensor): Tensor =>
      this.options.objectness === 'logistic'
        ? binaryCrossEntropy(logits, wanted)
        : halfSquare(logits.sigmoid().sub(wanted));
    const strays = halfSquare(concat([grid.all.centres.sigmoid().sub(0.5), grid.all.sizes], 2)).sum(2);
    const isSettling = where(markPicks(picks, strays.shape[1]), 0, isBoxed).mul(
      targets.seen.less(settling.images),
    );
    return {
      box: perImage(halfSquare(boxErrors).mul(boxWeights)).mul(weights.box),
      object: perImage(objectLoss(predicted.objectness, rescore ? ious : full([], 1)).mul(assigned)).mul(
        weights.object,
      ),
      background: perImage(objectLoss(grid.all.objectness, full([], 0)).mul(background).mul(isBoxed)).mul(
        weights.background,
      ),
      class: perImage(this.#classLosses(predicted.classes, targets.labels).mul(assigned)).mul(weights.class),
      settling: perImage(strays.mul(isSettling)).mul(settling.weight),
      ...(this.tree && { imageLabel: this.#imageLabelLoss(grid, targets.imageLabels.unsqueeze(1)) }),
    };
  }

  decode(maps: readonly Tensor[], images: ImageBatch, threshold: Tensor) {
    const { tree, treeThreshold = 0.5 } = this.options;
    return new AnchorGrid(maps, [this.options], images).decode(threshold, (logits) =>
      tree ? tree.descend(logits, treeThreshold) : softmax(logits),
    );
  }

  /** In a tree, a label says nothing of the nodes below it. A negative label gives 0. */
  #classLosses(logits: Tensor, labels: Tensor): Tensor {
    if (!this.tree) return crossEntropy(logits, labels);
    return this.tree.logProbabilities(logits).mul(oneHot(labels, logits.shape[2])).sum(2).neg();
  }

  /**
   * An image with only a label, i32 [N, 1], trains the classes of the one predictor that scores that label highest.
   * The paper also raises its objectness, which Darknet leaves out: a patch of background would learn to win.
   */
  #imageLabelLoss(grid: AnchorGrid, labels: Tensor): Tensor {
    const surprise = this.#classLosses(grid.all.classes.detach(), labels).add(
      grid.all.objectness.neg().softplus(),
    );
    const best = grid.pick(topK(surprise.neg().detach(), 1));
    return perImage(this.#classLosses(best.classes, labels)).mul(this.options.weights.class);
  }
}
