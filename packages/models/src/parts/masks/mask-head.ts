import {
  binaryCrossEntropy,
  Conv2d,
  conv2d,
  dotRows,
  gather,
  globalCount,
  Module,
  type Tensor,
  Variable,
  where,
} from '@det/core';
import type { Targets } from '../../network/network.ts';
import {
  convolveRegions,
  type RegionConvolutionOptions,
  regionConvolutions,
} from '../heads/region-convolutions.ts';
import { maskTargets } from './targets.ts';

/** The side of a region's features. Its mask has twice that. */
export const maskPooledSide = 14;
export const maskSide = 2 * maskPooledSide;

/** A transposed convolution of 2×2 at stride 2. Its windows do not overlap, so it is one matrix product. */
class Doubling extends Module {
  /** [inputs, 2, 2, outputs] */
  readonly weight: Variable;
  readonly bias: Variable;

  constructor(channels: number) {
    super();
    this.weight = new Variable([channels, 2, 2, channels], { deviation: Math.sqrt(2 / channels) });
    this.bias = new Variable([channels]);
  }

  /** [R, H, W, C] gives [R, H, W, 4·C]: each pixel's four, row by row. */
  forward(x: Tensor, count?: Tensor): Tensor {
    const [channels] = this.bias.shape;
    const filter = this.weight.transpose([1, 2, 3, 0]).reshape([4 * channels, 1, 1, channels]);
    return conv2d(x, filter, { count, leaveUncounted: true }).add(
      this.bias.broadcastTo([4, channels]).reshape([-1]),
    );
  }
}

/** Mask R-CNN's head: 3×3 convolutions, a doubling, and a 1×1 convolution with a mask for each class. */
export class MaskHead extends Module {
  readonly hidden: Conv2d[];
  readonly doubling: Doubling;
  /** Its first output is for the background, which published weights have and nothing reads. */
  readonly predictor: Conv2d;

  constructor(inputs: number, classCount: number, options: RegionConvolutionOptions) {
    super();
    const { width } = options;
    this.hidden = regionConvolutions(inputs, options);
    this.doubling = new Doubling(width);
    this.predictor = new Conv2d(width, classCount + 1, 1, { deviation: 0.01 });
  }

  /**
   * The logits [R, 28, 28] of the class that `classes` i32 [R] gives each of `pooled` [R, 14, 14, C]. No other
   * class is computed. `count` skips padded rows, as in `conv2d`, and their class must be −1.
   */
  forward(pooled: Tensor, classes: Tensor, count?: Tensor): Tensor {
    const hidden = convolveRegions(this.hidden, pooled, { count, valid: classes.greaterEqual(0) });
    const [slots, , , width] = this.predictor.weight.shape;
    const picks = where(classes.less(0), -1, classes.add(1));
    const points = this.doubling.forward(hidden, count).relu().reshape([picks.size, -1, width]);
    return dotRows(points, this.predictor.weight.reshape([slots, width]), picks)
      .add(gather((this.predictor.bias as Variable).unsqueeze(0), picks.unsqueeze(1)))
      .reshape([picks.size, maskPooledSide, maskPooledSide, 2, 2])
      .transpose([0, 1, 3, 2, 4])
      .reshape([picks.size, maskSide, maskSide]);
  }

  /** The mean cross-entropy of the true class's mask, over those of `regions` [N, R] whose object has a mask. */
  loss(
    pooled: Tensor,
    regions: { boxes: Tensor; matches: Tensor },
    { labels, masks }: Targets,
    aligned: boolean,
  ): Tensor {
    if (!masks) throw new Error("A mask head needs the objects' masks, but the batch has none.");
    const { shares, known } = maskTargets(masks, regions, { size: maskSide, aligned });
    const logits = this.forward(pooled, gather(labels, regions.matches).reshape([-1]));
    return binaryCrossEntropy(logits, shares).mean([1, 2]).mul(known).sum().div(globalCount(known.sum()));
  }
}
