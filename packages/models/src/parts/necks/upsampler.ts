import { BatchNorm, Conv2d, Module, resize, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';

export interface UpsamplerOptions extends FeatureShape {
  /** Whether the backbone's finer maps join in on the way. */
  skips: boolean;
}

/**
 * Brings a backbone's last map up to one fine map, of `stride` and `channels`. Each stage is a 3×3 convolution that
 * halves the channels, and a bilinear doubling of the sides. No skip joins after the last, so the map is smooth.
 */
export class Upsampler extends Module {
  readonly stages: Conv2d[] = [];
  readonly laterals: (Conv2d | undefined)[] = [];
  /** For each stage, the index of the backbone's map that joins its input, or −1. */
  readonly #skips: number[] = [];

  constructor(backbone: readonly FeatureShape[], { channels, stride, skips }: UpsamplerOptions) {
    super();
    const last = backbone[backbone.length - 1];
    let inputs = last.channels;
    for (let coarse = last.stride; coarse > stride; coarse /= 2) {
      const outputs = (channels * coarse) / 2 / stride;
      const skip =
        skips && coarse < last.stride ? backbone.findLastIndex((map) => map.stride === coarse) : -1;
      this.#skips.push(skip);
      this.laterals.push(
        backbone[skip] && new Conv2d(backbone[skip].channels, inputs, 1, { norm: new BatchNorm(inputs) }),
      );
      this.stages.push(new Conv2d(inputs, outputs, 3, { norm: new BatchNorm(outputs), activation: 'relu' }));
      inputs = outputs;
    }
  }

  /** All of the backbone's maps → [N, H / stride, W / stride, channels] */
  forward(backbone: readonly Tensor[]): Tensor {
    return this.stages.reduce(
      (coarse, stage, index) => {
        const map = stage.forward(
          this.laterals[index]?.forward(backbone[this.#skips[index]]).add(coarse) ?? coarse,
        );
        return resize(map, [2 * map.shape[1], 2 * map.shape[2]], 'bilinear');
      },
      backbone[backbone.length - 1],
    );
  }
}
