import { binaryCrossEntropy, oneHot, type Tensor } from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import { AnchorGrid, type AnchorLevel } from './anchor-grid.ts';
import { perImage, type YoloHead } from './yolo.ts';

/** Logistic objectness, and an independent logistic for each class. */
export class YoloV3Head implements YoloHead {
  /** Objectness starts at this, so that the background does not swamp the first steps. */
  static readonly prior = 0.01;

  /** A prediction that overlaps an object by `ignoreIou` or more is not background, even if it answers for none. */
  constructor(
    readonly levels: readonly AnchorLevel[],
    readonly ignoreIou: number,
  ) {}

  loss(maps: readonly Tensor[], images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const grid = new AnchorGrid(maps, this.levels, images);
    const { assigned, predicted, wanted, boxWeights, background } = grid.assign(targets, this.ignoreIou);
    const centres = binaryCrossEntropy(predicted.centres, wanted.centres);
    const sizes = predicted.sizes.sub(wanted.sizes).square().mul(0.5);
    const classes = binaryCrossEntropy(predicted.classes, oneHot(targets.labels, predicted.classes.shape[2]));
    return {
      box: perImage(centres.add(sizes).mul(boxWeights)),
      object: perImage(predicted.objectness.neg().softplus().mul(assigned)),
      background: perImage(grid.all.objectness.softplus().mul(background)),
      class: perImage(classes.mul(assigned.unsqueeze(-1))),
    };
  }

  decode(maps: readonly Tensor[], images: ImageBatch, threshold: Tensor) {
    return new AnchorGrid(maps, this.levels, images).decode(threshold, (logits) => logits.sigmoid());
  }
}
