import type { Module, Tensor } from '@det/core';
import type { Preprocessing } from './preprocessing.ts';

export interface FeatureShape {
  /** The map's channels. */
  channels: number;
  /** Pixels of the image to one pixel of the map. */
  stride: number;
}

/** What training leaves alone in a backbone. */
export interface Freezing {
  /** Keeps every batch norm as it was trained. Small batches estimate its statistics badly. */
  frozenNorm?: boolean;
  /** How many stages do not train. The stem counts as the first. */
  frozenStages?: number;
  /** Batch norm's, where it is not the backbone's usual one. */
  epsilon?: number;
}

export interface Backbone extends Module {
  /** One entry for each map that `forward` gives, finest first. */
  readonly features: readonly FeatureShape[];
  /** The input that its weights expect, where that is not ImageNet's usual one. */
  readonly normalisation?: Pick<Preprocessing, 'mean' | 'deviation'>;
  /** [N, H, W, 3] → maps of [N, H / stride, W / stride, channels] */
  forward(pixels: Tensor): Tensor[];
  /** The layers after the map of stride 16, applied to any such map [N, H, W, C]. They halve its sides. */
  lastStage?(map: Tensor): Tensor;
  /** Its last map for `crops` [N, S, S, 3] of a classifier's size, where the classifier pads differently from `forward`. */
  forwardAsClassifier?(crops: Tensor): Tensor;
  /** Whether SSD puts its dense layers back as dilated convolutions, in the place of its coarsest map. */
  readonly denseAsConvolutions?: boolean;
  /** If this is a truncated backbone: the whole one, whose weights it loads. */
  readonly whole?: Backbone;
  /** The name in the published PyTorch weights of the variable that this backbone calls `name`. */
  publishedName(name: string): string;
}

/** The channels of a backbone's last map. */
export const lastChannels = ({ features }: Backbone): number => features[features.length - 1].channels;

/** The stride of a backbone's coarsest map. A truncated backbone gives that of the whole one. */
export function coarsestStride(backbone: Backbone): number {
  return Math.max(...(backbone.whole ?? backbone).features.map(({ stride }) => stride));
}

/** Takes pixels to the range from −1 to 1. */
export const unitNormalisation = { mean: [127.5, 127.5, 127.5], deviation: [127.5, 127.5, 127.5] };

/** A variable's name, with PyTorch's words for batch norm's statistics. */
export const runningName = (name: string): string =>
  name.replace(/mean$/, 'running_mean').replace(/variance$/, 'running_var');
