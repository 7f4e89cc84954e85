import { type BatchNorm, Conv2d, Module, maxPool2d, resize, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';

export interface FpnOptions {
  /** The width of every level. */
  channels: number;
  /** Finer maps of the backbone are left out. */
  finestStride: number;
  /** The levels above the backbone's: every other pixel of the last, or two strided convolutions. */
  top: 'subsample' | 'convolutions';
  /** Whether those convolutions start from the backbone's last map, and not from the pyramid's. */
  topFromBackbone?: boolean;
  /** Makes the norm that follows each convolution. */
  createNorm?: (channels: number) => BatchNorm;
}

/** The top-down path over `maps`, finest first: each level adds the enlarged sum of the coarser ones to its lateral. */
export function mergeDownwards(
  maps: readonly Tensor[],
  laterals: readonly Conv2d[],
  outputs: readonly Conv2d[],
): Tensor[] {
  const pyramid: Tensor[] = [];
  let merged: Tensor | undefined;
  for (let level = maps.length - 1; level >= 0; level--) {
    const lateral = laterals[level].forward(maps[level]);
    merged = merged ? lateral.add(resize(merged, [lateral.shape[1], lateral.shape[2]])) : lateral;
    pyramid[level] = outputs[level].forward(merged);
  }
  return pyramid;
}

/** A feature pyramid (Lin et al., 2017): every level gets the coarser ones' meaning through a top-down path. */
export class Fpn extends Module {
  readonly laterals: Conv2d[];
  readonly outputs: Conv2d[];
  readonly top: Conv2d[];
  /** One entry for each map that `forward` gives, finest first. */
  readonly features: FeatureShape[];
  readonly #topFromBackbone: boolean;

  constructor(backbone: readonly FeatureShape[], options: FpnOptions) {
    super();
    const { channels, finestStride, top, topFromBackbone = false, createNorm } = options;
    const used = backbone.filter(({ stride }) => stride >= finestStride);
    const last = used[used.length - 1];
    const layer = (inputs: number, kernel: number, stride = 1): Conv2d =>
      new Conv2d(inputs, channels, kernel, {
        stride,
        deviation: Math.sqrt(1 / inputs) / kernel,
        norm: createNorm?.(channels),
      });
    this.laterals = used.map((feature) => layer(feature.channels, 1));
    this.outputs = used.map(() => layer(channels, 3));
    this.top =
      top === 'convolutions'
        ? [layer(topFromBackbone ? last.channels : channels, 3, 2), layer(channels, 3, 2)]
        : [];
    const above = Array.from({ length: this.top.length || 1 }, (_, level) => last.stride << (level + 1));
    this.features = [...used.map(({ stride }) => stride), ...above].map((stride) => ({ channels, stride }));
    this.#topFromBackbone = topFromBackbone;
  }

  /** All of the backbone's maps → the pyramid. */
  forward(backbone: readonly Tensor[]): Tensor[] {
    const maps = backbone.slice(-this.laterals.length);
    const pyramid = mergeDownwards(maps, this.laterals, this.outputs);
    const coarsest = pyramid[maps.length - 1];
    if (this.top.length === 0) return [...pyramid, maxPool2d(coarsest, 1, { stride: 2 })];
    const next = this.top[0].forward(this.#topFromBackbone ? maps[maps.length - 1] : coarsest);
    return [...pyramid, next, this.top[1].forward(next.relu())];
  }
}
