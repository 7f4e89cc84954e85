import {
  boxSizes,
  type Conv2d,
  concat,
  conv2dTransposed,
  countRows,
  crossEntropy,
  full,
  gather,
  globalCount,
  Module,
  resize,
  type Tensor,
  Variable,
  where,
} from '@det/core';
import type { Predictions, Targets } from '../../network/network.ts';
import { declarePointAxis } from '../../network/point-rows.ts';
import {
  convolveRegions,
  type RegionConvolutionOptions,
  regionConvolutions,
} from '../heads/region-convolutions.ts';
import { findPeaks, scorePeaks } from './peaks.ts';
import { keypointTargets } from './targets.ts';

/** The side of a region's features. The head doubles it, and the loss doubles it again. */
export const keypointPooledSide = 14;
const mapSide = 2 * keypointPooledSide;
const lossSide = 2 * mapSide;
/** The places along a box's side at which a point may lie, unless it is put on a pixel's centre. */
const finePlaces = 16 * mapSide;
/** Enough that the search nearly always ends at the best of all pixels. */
const startsOnPixels = 8;

/** Keypoint R-CNN's head: 3×3 convolutions, and a transposed convolution with a heat map for each point. */
export class KeypointHead extends Module {
  readonly hidden: Conv2d[];
  /** [inputs, 4, 4, points] */
  readonly weight: Variable;
  /** A softmax over the map cancels it, but published weights have it. */
  readonly bias: Variable;

  constructor(inputs: number, points: number, options: RegionConvolutionOptions) {
    super();
    this.hidden = regionConvolutions(inputs, options);
    this.weight = declarePointAxis(new Variable([options.width, 4, 4, points], { deviation: 0.01 }), 3);
    this.bias = declarePointAxis(new Variable([points]), 0);
    this.bias.trainable = false;
  }

  /** The logits [R, 28, 28, P] of `pooled` [R, 14, 14, C]. `padding` says which regions are real. */
  forward(pooled: Tensor, padding: { count?: Tensor; valid: Tensor }): Tensor {
    const hidden = convolveRegions(this.hidden, pooled, padding);
    const { count } = padding;
    return conv2dTransposed(hidden, this.weight, { stride: 2, padding: 1, count }).add(this.bias);
  }

  /** The points [N, K, P, 3] of detections. With `onPixels`, each lies at the centre of a pixel of its box, as torchvision's do. */
  predict(
    pooled: Tensor,
    { boxes, classes }: Pick<Predictions, 'boxes' | 'classes'>,
    onPixels: boolean,
  ): Tensor {
    const padding = { count: countRows(classes), valid: classes.greaterEqual(0).reshape([-1]) };
    const maps = this.forward(pooled, padding).transpose([0, 3, 1, 2]).reshape([-1, mapSide, mapSide]);
    const shape = [...classes.shape, this.bias.size];
    const sides = boxSizes(boxes)
      .unsqueeze(2)
      .broadcastTo([...shape, 2])
      .reshape([-1, 2]);
    const covered = sides.maximum(1);
    const peaks = onPixels
      ? findPeaks(maps, { sizes: covered.neg().floor().neg(), starts: startsOnPixels })
      : findPeaks(maps, { sizes: full(sides.shape, finePlaces), starts: 1 });
    // torchvision's map covers at least one pixel.
    const shares = onPixels ? peaks.mul(covered).div(sides.maximum(1e-6)) : peaks;
    return concat([shares, scorePeaks(maps, peaks)], 1).reshape([...shape, 3]);
  }

  /** The mean cross-entropy of a point's cell among all 56×56, over the labelled points that lie in their `regions` [N, R]. */
  loss(pooled: Tensor, { boxes, matches }: { boxes: Tensor; matches: Tensor }, targets: Targets): Tensor {
    const truth = gather(keypointTargets(targets), matches);
    const places = truth.slice(3, 0, 2);
    const [starts, ends] = [0, 2].map((corner) => boxes.slice(2, corner, corner + 2).unsqueeze(2));
    const scales = full([], lossSide).div(ends.sub(starts).maximum(1e-6));
    const cells = where(places.equal(ends), lossSide - 1, places.sub(starts).mul(scales).floor());
    const isInside = cells.greaterEqual(0).mul(cells.less(lossSide)).sum(3, { keep: true }).equal(2);
    const counts = isInside.mul(truth.slice(3, 2, 3).greater(0));
    const labels = where(
      counts,
      cells
        .slice(3, 1, 2)
        .mul(lossSide)
        .add(cells.slice(3, 0, 1)),
      -1,
    );

    const maps = this.forward(pooled, { valid: matches.greaterEqual(0).reshape([-1]) });
    const logits = resize(maps, [lossSide, lossSide], 'bilinear').transpose([0, 3, 1, 2]);
    return crossEntropy(logits.reshape([labels.size, -1]), labels.reshape([-1]).cast('i32'))
      .sum()
      .div(globalCount(counts.sum()));
  }
}
