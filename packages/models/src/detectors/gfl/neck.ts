import { BatchNorm, Conv2d, type Conv2dOptions, Module, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import { applyLayers } from '../../parts/chain.ts';
import { mergeDownwards } from '../../parts/necks/fpn.ts';

/** Those of the two layers that stand in for a backbone's last stage. */
const coarseChannels = 128;

/** A feature pyramid of strides 8, 16 and 32, on a backbone that may end at stride 16. */
export class LightPyramid extends Module {
  readonly coarse: Conv2d[];
  readonly laterals: Conv2d[];
  readonly outputs: Conv2d[];
  readonly strides = [8, 16, 32];
  /** Where each level's map is among the backbone's, and −1 for the map of `coarse`. */
  readonly #places: number[];

  constructor(features: readonly FeatureShape[], channels: number) {
    super();
    // Norms make the weights' scale irrelevant to the output, and small weights turn sooner.
    const layer = (inputs: number, outputs: number, kernel: number, options: Conv2dOptions = {}): Conv2d =>
      new Conv2d(inputs, outputs, kernel, {
        norm: new BatchNorm(outputs),
        activation: 'relu',
        deviation: Math.sqrt(0.5 / inputs) / kernel,
        ...options,
      });
    this.#places = this.strides.map((stride) => features.findLastIndex((map) => map.stride === stride));
    this.coarse = this.#places.includes(-1)
      ? [
          layer(features[this.#places[1]].channels, coarseChannels, 3, { stride: 2 }),
          layer(coarseChannels, coarseChannels, 3),
        ]
      : [];
    this.laterals = this.#places.map((place) =>
      layer(features[place]?.channels ?? coarseChannels, channels, 1, { activation: 'linear' }),
    );
    this.outputs = this.strides.map(() => layer(channels, channels, 3));
  }

  /** The backbone's maps → the pyramid, finest first. */
  forward(backbone: readonly Tensor[]): Tensor[] {
    const maps = this.#places.map(
      (place) => backbone[place] ?? applyLayers(this.coarse, backbone[this.#places[1]]),
    );
    return mergeDownwards(maps, this.laterals, this.outputs);
  }
}
