// YOLACT's masks (Bolya et al., 2019): each is a weighted sum of prototypes that the whole image shares.
import {
  binaryCrossEntropy,
  type Conv2d,
  concat,
  conv2d,
  conv2dTransposed,
  countRows,
  gather,
  globalCount,
  Module,
  resize,
  roiAlign,
  type Tensor,
  topK,
  uniform,
  Variable,
  where,
} from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import type { Targets } from '../../network/network.ts';
import { applyLayers } from '../../parts/chain.ts';
import { maskTargets } from '../../parts/masks/targets.ts';
import type { Positives } from './assignment.ts';
import { siluLayers } from './blocks.ts';
import type { MaskPlan } from './plan.ts';

/** The cells along a box's side, in a detection's mask and in the loss. */
const sides = { detection: 64, training: 28 };
/** As in YOLACT, the loss draws at most this many masks from an image. */
const maskDraws = 100;
const drawStream = 26;

export class Prototypes extends Module {
  /** If all levels are fused: a layer for each coarser one, to the finest one's width. */
  readonly laterals: Conv2d[];
  readonly before: Conv2d[];
  /** A transposed convolution, [inputs, 2, 2, outputs]. */
  readonly doublingWeight: Variable;
  readonly doublingBias: Variable;
  readonly after: Conv2d[];
  readonly #stride: number;

  constructor(
    [finest, ...coarser]: readonly FeatureShape[],
    { prototypes, prototypeWidth: width, fused }: MaskPlan,
  ) {
    super();
    const layer = siluLayers();
    this.laterals = fused ? coarser.map(({ channels }) => layer(channels, finest.channels, 1)) : [];
    this.before = [layer(finest.channels, width, 3), ...(fused ? [layer(width, width, 3)] : [])];
    this.doublingWeight = new Variable([width, 2, 2, width], { deviation: Math.sqrt(1 / width) });
    this.doublingBias = new Variable([width]);
    this.after = [layer(width, width, 3), layer(width, prototypes, 1)];
    this.#stride = finest.stride / 2;
  }

  /** The neck's maps give [N, H, W, prototypes], at twice the resolution of the finest. */
  forward([finest, ...coarser]: readonly Tensor[]): Tensor {
    const fused = this.laterals.reduce(
      (sum, lateral, at) => sum.add(resize(lateral.forward(coarser[at]), [sum.shape[1], sum.shape[2]])),
      finest,
    );
    const doubled = conv2dTransposed(applyLayers(this.before, fused), this.doublingWeight, { stride: 2 });
    return applyLayers(this.after, doubled.add(this.doublingBias));
  }

  /**
   * The chances [N, K, M, M] of the masks over `boxes` [N, K, 4] that have `coefficients` [N, K, prototypes]. `rows`
   * i32 [N, K] is negative for the padding at each list's end, which is skipped.
   */
  masks(prototypes: Tensor, coefficients: Tensor, boxes: Tensor, rows: Tensor): Tensor {
    return this.#logits(prototypes, coefficients, boxes, rows, sides.detection, countRows(rows)).sigmoid();
  }

  /** The mean cross-entropy inside an object's box, over a draw of the positives. `coefficients` are [N, A, prototypes]. */
  loss(
    prototypes: Tensor,
    coefficients: Tensor,
    { locations, objects }: Positives,
    targets: Targets,
  ): Tensor {
    if (!targets.masks) throw new Error("A mask head needs the objects' masks, but the batch has none.");
    const count = locations.shape[1];
    const lots = where(locations.less(0), -Infinity, uniform(targets.seeds, count, drawStream));
    const drawn = topK(lots, Math.min(count, maskDraws));
    const matches = gather(objects, drawn);
    const [boxes, size] = [gather(targets.boxes, matches), sides.training];
    const { shares, known } = maskTargets(targets.masks, { boxes, matches }, { size, aligned: true });
    const logits = this.#logits(
      prototypes,
      gather(coefficients, gather(locations, drawn)),
      boxes,
      drawn,
      size,
    );
    const losses = binaryCrossEntropy(logits.reshape(shares.shape), shares).mean([1, 2]);
    return losses.mul(known).sum().div(globalCount(known.sum()));
  }

  #logits(
    prototypes: Tensor,
    coefficients: Tensor,
    boxes: Tensor,
    rows: Tensor,
    size: number,
    counts?: Tensor,
  ): Tensor {
    const [batch, height, width, depth] = prototypes.shape;
    const whole = Array.from({ length: batch }, (_, image) => {
      const [points, filter] = [coefficients, prototypes].map((all) =>
        all.slice(0, image, image + 1).reshape([-1, 1, 1, depth]),
      );
      return conv2d(points, filter, { count: counts?.slice(0, image, image + 1), leaveUncounted: true });
    });
    const levels = where(rows.less(0), -1, 0).cast('i32').reshape([-1, 1]);
    const options = { size, scales: [1 / this.#stride], samples: 1 };
    const maps = concat(whole, 0).reshape([-1, height, width, 1]);
    return roiAlign([maps], boxes.reshape([-1, 1, 4]), levels, options).reshape([...rows.shape, size, size]);
  }
}
