import { concat, Module, resize, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import { Fpn } from '../../parts/necks/fpn.ts';

/** Makes a trunk's maps stand in for HOG: two narrow ones, of strides 4 and 8, which both know what the last knows. */
export class Neck extends Module {
  readonly pyramid: Fpn;

  constructor(
    trunk: readonly FeatureShape[],
    readonly channels: number,
  ) {
    super();
    const [fine, coarse, last] = trunk.slice(-3);
    const joined = { ...coarse, channels: coarse.channels + last.channels };
    this.pyramid = new Fpn([fine, joined], { channels, finestStride: fine.stride, top: 'subsample' });
  }

  forward(trunk: readonly Tensor[]): Tensor[] {
    const [fine, coarse, last] = trunk.slice(-3);
    const joined = concat([coarse, resize(last, [coarse.shape[1], coarse.shape[2]], 'bilinear')], 3);
    // A cell is then about as long as one of HOG, so that a step moves a score as far.
    return this.pyramid
      .forward([fine, joined])
      .slice(0, 2)
      .map((map) => map.div(Math.sqrt(this.channels)));
  }
}
