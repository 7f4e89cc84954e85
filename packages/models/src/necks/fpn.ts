import { Conv2d, Module, maxPool2d, resize, type Tensor } from '@det/core';
import type { FeatureShape } from '../backbones/backbone.ts';

export interface FpnOptions {
  channels: number;
  /** Finer maps of the backbone are left out. */
  finestStride: number;
  /** The levels above the backbone's: every other pixel of the last, or two strided convolutions. */
  top: 'subsample' | 'convolutions';
}

/** A feature pyramid (Lin et al., 2017): every level gets the coarser ones' meaning through a top-down path. */
export class Fpn extends Module {
  readonly laterals: Conv2d[];
  readonly outputs: Conv2d[];
  readonly top: Conv2d[];
  /** One entry for each map that `forward` gives, finest first. */
  readonly features: FeatureShape[];

  constructor(backbone: readonly FeatureShape[], { channels, finestStride, top }: FpnOptions) {
    super();
    const used = backbone.filter(({ stride }) => stride >= finestStride);
    const layer = (inputs: number, kernel: number, stride = 1): Conv2d =>
      new Conv2d(inputs, channels, kernel, { stride, deviation: Math.sqrt(1 / inputs) / kernel });
    this.laterals = used.map((feature) => layer(feature.channels, 1));
    this.outputs = used.map(() => layer(channels, 3));
    this.top = top === 'convolutions' ? [layer(channels, 3, 2), layer(channels, 3, 2)] : [];
    const length = used.length + (this.top.length || 1);
    this.features = Array.from({ length }, (_, level) => ({ channels, stride: used[0].stride << level }));
  }

  /** All of the backbone's maps → the pyramid. */
  forward(backbone: readonly Tensor[]): Tensor[] {
    const maps = backbone.slice(-this.laterals.length);
    const pyramid: Tensor[] = [];
    let merged: Tensor | undefined;
    for (let level = maps.length - 1; level >= 0; level--) {
      const lateral = this.laterals[level].forward(maps[level]);
      merged = merged ? lateral.add(resize(merged, [lateral.shape[1], lateral.shape[2]])) : lateral;
      pyramid[level] = this.outputs[level].forward(merged);
    }
    const coarsest = pyramid[maps.length - 1];
    if (this.top.length === 0) return [...pyramid, maxPool2d(coarsest, 1, { stride: 2 })];
    const next = this.top[0].forward(coarsest);
    return [...pyramid, next, this.top[1].forward(next.relu())];
  }
}
