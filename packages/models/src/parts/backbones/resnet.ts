import { type Conv2d, Module, maxPool2d, type Tensor } from '@det/core';
import { type Backbone, type FeatureShape, type Freezing, runningName } from '../../network/backbone.ts';
import { applyLayers } from '../chain.ts';
import { ResidualBlock } from '../residual-block.ts';
import { normedLayers } from './layers.ts';

export interface ResNetOptions extends Freezing {
  /** The number of layers, as in ResNet-50. */
  depth: 18 | 34 | 50 | 101;
  /** Makes a ResNeXt (Xie et al., 2017): a bottleneck's 3×3 convolution has `count` groups, `width` wide in C2. */
  groups?: { count: number; width: number };
  /** The stem's channels, to which every stage's are in proportion. Published weights have 64. */
  stemChannels?: number;
  /** Makes a ResNet-D (He et al., 2019): the stem is three 3×3 convolutions, and shortcuts average where they stride. */
  resnetD?: boolean;
}

const blocksByDepth = { 18: [2, 2, 2, 2], 34: [3, 4, 6, 3], 50: [3, 4, 6, 3], 101: [3, 4, 23, 3] };

/** ResNet (He et al., 2016), with the stride on a bottleneck's 3×3 convolution. It gives C2 to C5. */
export class ResNet extends Module implements Backbone {
  readonly stem: Conv2d;
  /** A ResNet-D's further layers of the stem. */
  readonly deepStem: Conv2d[];
  readonly stages: ResidualBlock[][];
  readonly features: FeatureShape[] = [];

  constructor({
    depth,
    groups = { count: 1, width: 64 },
    frozenNorm,
    stemChannels = 64,
    frozenStages = 0,
    epsilon,
    resnetD = false,
  }: ResNetOptions) {
    super();
    const layer = normedLayers({ frozenNorm, epsilon }, { activation: 'linear' });
    const isBottleneck = depth >= 50;
    let channels = stemChannels;
    const half = Math.ceil(channels / 2);
    this.stem = resnetD ? layer(3, half, 3, { stride: 2 }) : layer(3, channels, 7, { stride: 2 });
    this.deepStem = resnetD ? [layer(half, half, 3), layer(half, channels, 3)] : [];
    this.stages = blocksByDepth[depth].map((length, stage) => {
      const width = stemChannels << stage;
      const inner = (width * groups.count * groups.width) / 64;
      const outputs = isBottleneck ? 4 * width : width;
      this.features.push({ channels: outputs, stride: 4 << stage });
      return Array.from({ length }, (_, index) => {
        const inputs = channels;
        const stride = stage > 0 && index === 0 ? 2 : 1;
        const pools = resnetD && stride > 1;
        const projects = inputs !== outputs || (resnetD && index === 0);
        channels = outputs;
        return new ResidualBlock(
          isBottleneck
            ? [
                layer(inputs, inner, 1),
                layer(inner, inner, 3, { stride, groups: groups.count }),
                layer(inner, outputs, 1),
              ]
            : [layer(inputs, width, 3, { stride }), layer(width, outputs, 3)],
          projects ? layer(inputs, outputs, 1, { stride: pools ? 1 : stride }) : undefined,
          pools,
        );
      });
    });
    for (const part of [[this.stem, ...this.deepStem], ...this.stages].slice(0, frozenStages).flat())
      part.freeze();
  }

  forward(pixels: Tensor): Tensor[] {
    const stem = [this.stem, ...this.deepStem].reduce((map, layer) => layer.forward(map).relu(), pixels);
    let x = maxPool2d(stem, 3, { stride: 2, padding: 1 });
    return this.stages.map((blocks) => {
      x = applyLayers(blocks, x);
      return x;
    });
  }

  lastStage(map: Tensor): Tensor {
    return applyLayers(this.stages[3], map);
  }

  publishedName(name: string): string {
    return runningName(name)
      .replace(/^stem\./, 'layers.0.')
      .replace(/^stages\.(\d+)/, (_, stage) => `layer${Number(stage) + 1}`)
      .replace(/layers\.(\d+)(\.norm)?/, (_, index, norm) => `${norm ? 'bn' : 'conv'}${Number(index) + 1}`)
      .replace(/shortcut(\.norm)?/, (_, norm) => `downsample.${norm ? 1 : 0}`);
  }
}
