import { BatchNorm, Conv2d, type Conv2dOptions, maxPool2d, type Pair } from '@det/core';
import type { Freezing } from '../../network/backbone.ts';
import type { Layer } from '../chain.ts';

export type CreateLayer = (
  inputs: number,
  outputs: number,
  kernel: number | Pair,
  options?: Conv2dOptions,
) => Conv2d;

/** Makes convolutions with batch norm. A layer's own options override the `usual` ones, which by default are a ReLU. */
export const normedLayers =
  ({ frozenNorm, epsilon }: Freezing, usual: Conv2dOptions = { activation: 'relu' }): CreateLayer =>
  (inputs, outputs, kernel, options) =>
    new Conv2d(inputs, outputs, kernel, {
      ...usual,
      ...options,
      norm: new BatchNorm(outputs, { frozen: frozenNorm, epsilon }),
    });

/** `maxPool2d` as a layer. */
export const maxPooling = (kernel: number | Pair, options?: Parameters<typeof maxPool2d>[2]): Layer => ({
  forward: (map) => maxPool2d(map, kernel, options),
});
