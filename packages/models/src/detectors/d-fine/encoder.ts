// D-FINE's blocks for the hybrid encoder.
import { type Conv2d, concat, Module, type Tensor } from '@det/core';
import { CrossStage, type EncoderBlocks, normed } from '../rt-detr/hybrid-encoder.ts';

export interface FusionOptions {
  encoderChannels: number;
  fusionChannels: number;
  fusionBlocks: number;
}

/** Fuses two maps as GELAN does (Wang et al., 2024): half of the channels pass two stages, and the end sees every step. */
class Aggregation extends Module {
  readonly input: Conv2d;
  readonly stages: CrossStage[];
  readonly transitions: Conv2d[];
  readonly output: Conv2d;

  constructor({ encoderChannels: channels, fusionChannels: inner, fusionBlocks }: FusionOptions) {
    super();
    this.input = normed(2 * channels, 2 * channels, 1, { activation: 'silu' });
    this.stages = [channels, inner].map((inputs) => new CrossStage(inputs, inner, inner, fusionBlocks));
    this.transitions = this.stages.map(() => normed(inner, inner, 3, { activation: 'silu' }));
    this.output = normed(2 * (channels + inner), channels, 1, { activation: 'silu' });
  }

  forward(arriving: Tensor, own: Tensor): Tensor {
    const joint = this.input.forwardJoined([arriving, own]);
    const channels = own.shape[3];
    const first = this.transitions[0].forward(this.stages[0].forward(joint.slice(3, channels, 2 * channels)));
    const second = this.transitions[1].forward(this.stages[1].forward(first));
    return this.output.forward(concat([joint, first, second], 3));
  }
}

/** Halves a map with a pointwise and a depthwise layer. */
class Downsampler extends Module {
  readonly pointwise: Conv2d;
  readonly depthwise: Conv2d;

  constructor(channels: number) {
    super();
    this.pointwise = normed(channels, channels, 1);
    this.depthwise = normed(channels, channels, 3, { stride: 2, groups: channels, deviation: 1 / 3 });
  }

  forward(map: Tensor): Tensor {
    return this.depthwise.forward(this.pointwise.forward(map));
  }
}

export const encoderBlocks = (options: FusionOptions): EncoderBlocks => ({
  lateral: () => normed(options.encoderChannels, options.encoderChannels, 1),
  fusion: () => new Aggregation(options),
  downsampler: () => new Downsampler(options.encoderChannels),
});
