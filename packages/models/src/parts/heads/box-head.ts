import { type Conv2d, Linear, Module, type Shape, type Tensor } from '@det/core';
import { declareClassRows } from '../../network/class-rows.ts';
import type { Regions } from '../../network/network.ts';
import { applyDense, type DenseOptions, denseLayers } from './dense-layers.ts';
import { convolveRegions } from './region-convolutions.ts';
import type { RegionScores } from './region-scores.ts';

/** Fast R-CNN's head: two dense layers, then a softmax over background and the classes, and a box for each. */
export class BoxHead extends Module {
  readonly hidden: Linear[];
  readonly classifier: Linear;
  readonly deltas: Linear;

  /**
   * `pooled` is the shape of one region's features. With a `width` of 0 there are no hidden layers. Any `convolutions` keep
   * that shape, and take the first dense layer's place.
   */
  constructor(
    pooled: Shape,
    width: number,
    classCount: number,
    readonly convolutions: Conv2d[] = [],
  ) {
    super();
    this.hidden = width > 0 ? denseLayers(pooled, width).slice(0, convolutions.length > 0 ? 1 : 2) : [];
    this.classifier = new Linear(width || pooled, classCount + 1, { deviation: 0.01 });
    this.deltas = declareClassRows(new Linear(width || pooled, 4 * (classCount + 1), { deviation: 0.001 }), {
      width: 4,
    });
  }

  /** `pooled` is [N·R, …], for `regions` of [N, R]. */
  forward(pooled: Tensor, { valid }: Regions, options: DenseOptions = {}): RegionScores {
    const { count } = options;
    const hidden = applyDense(
      this.hidden,
      convolveRegions(this.convolutions, pooled, { count, valid }),
      options,
    );
    return {
      logits: this.classifier.forward(hidden, count).reshape([...valid.shape, -1]),
      deltas: this.deltas.forward(hidden, count).reshape([...valid.shape, -1, 4]),
    };
  }
}
