import type { Module, Tensor } from '@det/core';

export interface FeatureShape {
  channels: number;
  /** Pixels of the image to one pixel of the map. */
  stride: number;
}

export interface Backbone extends Module {
  /** One entry for each map that `forward` gives, finest first. */
  readonly features: readonly FeatureShape[];
  /** [N, H, W, 3] → maps of [N, H / stride, W / stride, channels] */
  forward(pixels: Tensor): Tensor[];
  /** The name in the published PyTorch weights of the variable that this backbone calls `name`. */
  publishedName(name: string): string;
}
