import { BatchNorm, Conv2d, conv2dTransposed, Module, type Tensor, Variable } from '@det/core';
import type { FeatureShape } from '../backbones/backbone.ts';

export interface UpsamplerOptions extends FeatureShape {
  /** Whether each stage adds the backbone's map of its own stride. */
  skips: boolean;
}

/** Changes a map's channels, and doubles its sides with a transposed convolution. */
class Stage extends Module {
  readonly reduce: Conv2d;
  /** [channels, 4, 4, channels] */
  readonly weight: Variable;
  readonly norm: BatchNorm;
  readonly lateral: Conv2d | undefined;

  constructor(inputs: number, channels: number, skip: FeatureShape | undefined) {
    super();
    this.reduce = new Conv2d(inputs, channels, 3, { norm: new BatchNorm(channels), activation: 'relu' });
    // An output pixel meets 4 of the 16 taps.
    this.weight = new Variable([channels, 4, 4, channels], { deviation: Math.sqrt(2 / (4 * channels)) });
    this.norm = new BatchNorm(channels);
    this.lateral = skip && new Conv2d(skip.channels, channels, 1, { norm: new BatchNorm(channels) });
  }

  forward(coarse: Tensor, skip: Tensor): Tensor {
    const doubled = conv2dTransposed(this.reduce.forward(coarse), this.weight, { stride: 2, padding: 1 });
    const fine = this.norm.forward(doubled);
    return (this.lateral ? fine.add(this.lateral.forward(skip)) : fine).relu();
  }
}

/** Brings a backbone's last map up to one fine map, of `stride` and `channels`. Each coarser stage is twice as wide. */
export class Upsampler extends Module {
  readonly stages: Stage[] = [];
  /** For each stage, the index of the backbone's map of its stride, or −1. */
  readonly #skips: number[] = [];

  constructor(backbone: readonly FeatureShape[], { channels, stride, skips }: UpsamplerOptions) {
    super();
    let coarse = backbone[backbone.length - 1];
    while (coarse.stride > stride) {
      const fine = { stride: coarse.stride / 2, channels: (channels * coarse.stride) / 2 / stride };
      const skip = backbone.findLastIndex((feature) => skips && feature.stride === fine.stride);
      this.stages.push(new Stage(coarse.channels, fine.channels, backbone[skip]));
      this.#skips.push(skip);
      coarse = fine;
    }
  }

  /** All of the backbone's maps → [N, H / stride, W / stride, channels] */
  forward(backbone: readonly Tensor[]): Tensor {
    return this.stages.reduce(
      (coarse, stage, index) => stage.forward(coarse, backbone[this.#skips[index]]),
      backbone[backbone.length - 1],
    );
  }
}
