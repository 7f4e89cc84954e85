// RT-DETR's neck: attention within the coarsest map, then convolutions that fuse the levels downward and back up.
import {
  activate,
  BatchNorm,
  Conv2d,
  type Conv2dOptions,
  conv2d,
  Module,
  type Tensor,
  tensor,
} from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import { applyLayers, type Layer } from '../../parts/chain.ts';
import { EncoderLayer } from '../../parts/transformer/layers.ts';
import { absolutePositions } from '../../parts/transformer/positions.ts';

export interface HybridEncoderOptions {
  encoderChannels: number;
  heads: number;
  encoderHidden: number;
}

/** Joins a map that arrives from another level with a level's own. */
type Fusion = Module & { forward(arriving: Tensor, own: Tensor): Tensor };

/** Makes the layers between two levels. All keep the number of channels. */
export interface EncoderBlocks {
  lateral(): Conv2d;
  fusion(): Fusion;
  downsampler(): Module & Layer;
}

export const normed = (inputs: number, outputs: number, kernel: number, options?: Conv2dOptions): Conv2d =>
  new Conv2d(inputs, outputs, kernel, {
    norm: new BatchNorm(outputs),
    deviation: Math.sqrt(1 / inputs) / kernel,
    ...options,
  });

/** One tensor for all traces, so that the programs of all canvases share the filters that are made with it. */
const centreTap = tensor([0, 0, 0, 0, 1, 0, 0, 0, 0], [3, 3, 1]);

/** RepVGG's block (Ding et al., 2021). It trains as a 3×3 and a 1×1 branch, and detects as one convolution. */
class RepVggBlock extends Module {
  readonly wide: Conv2d;
  readonly pointwise: Conv2d;

  constructor(channels: number) {
    super();
    this.wide = normed(channels, channels, 3);
    this.pointwise = normed(channels, channels, 1);
  }

  forward(x: Tensor): Tensor {
    const [wide, pointwise] = [this.wide.folded(), this.pointwise.folded()];
    if (!(wide && pointwise)) return activate(this.wide.forward(x).add(this.pointwise.forward(x)), 'silu');
    const filter = wide.filter.add(pointwise.filter.mul(centreTap));
    return activate(conv2d(x, filter, { padding: 1 }).add(wide.bias.add(pointwise.bias)), 'silu');
  }
}

/** A cross-stage partial block, on one map or on a pair, of which the first may be smaller. */
export class CrossStage extends Module {
  readonly main: Conv2d;
  readonly bypass: Conv2d;
  readonly blocks: RepVggBlock[];
  readonly output: Conv2d | undefined;

  constructor(inputs: number, inner: number, outputs: number, blocks: number) {
    super();
    this.main = normed(inputs, inner, 1, { activation: 'silu' });
    this.bypass = normed(inputs, inner, 1, { activation: 'silu' });
    this.blocks = Array.from({ length: blocks }, () => new RepVggBlock(inner));
    this.output = inner === outputs ? undefined : normed(inner, outputs, 1, { activation: 'silu' });
  }

  forward(first: Tensor, second?: Tensor): Tensor {
    const enter = (layer: Conv2d): Tensor =>
      second ? layer.forwardJoined([first, second]) : layer.forward(first);
    const sum = applyLayers(this.blocks, enter(this.main)).add(enter(this.bypass));
    return this.output?.forward(sum) ?? sum;
  }
}

export class HybridEncoder extends Module {
  readonly projections: Conv2d[];
  readonly transformer: EncoderLayer;
  /** These two lists start at the coarsest level, and the next two at the finest. */
  readonly laterals: Conv2d[];
  readonly topDown: Fusion[];
  readonly downsamplers: (Module & Layer)[];
  readonly bottomUp: Fusion[];

  constructor(features: readonly FeatureShape[], options: HybridEncoderOptions, blocks: EncoderBlocks) {
    super();
    const { encoderChannels: channels, heads, encoderHidden: hidden } = options;
    const between = <Part>(create: () => Part): Part[] => features.slice(1).map(create);
    this.projections = features.map((feature) => normed(feature.channels, channels, 1));
    this.transformer = new EncoderLayer({ channels, heads, hidden }, 'gelu');
    this.laterals = between(blocks.lateral);
    this.topDown = between(blocks.fusion);
    this.downsamplers = between(blocks.downsampler);
    this.bottomUp = between(blocks.fusion);
  }

  /** All of the backbone's maps → one map for each of the features, finest first. */
  forward(backbone: readonly Tensor[]): Tensor[] {
    const maps = backbone
      .slice(-this.projections.length)
      .map((map, level) => this.projections[level].forward(map));
    const top = maps.length - 1;
    maps[top] = this.transformer.forward(maps[top], absolutePositions(maps[top]));
    this.topDown.forEach((fusion, step) => {
      const level = top - step;
      maps[level] = this.laterals[step].forward(maps[level]);
      maps[level - 1] = fusion.forward(maps[level], maps[level - 1]);
    });
    this.bottomUp.forEach((fusion, level) => {
      maps[level + 1] = fusion.forward(this.downsamplers[level].forward(maps[level]), maps[level + 1]);
    });
    return maps;
  }
}
