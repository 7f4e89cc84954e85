import {
  type Activation,
  activate,
  averagePool2d,
  Conv2d,
  conv2d,
  full,
  type Pair,
  type Tensor,
} from '@det/core';
import { type Freezing, unitNormalisation } from '../../network/backbone.ts';
import type { Layer } from '../chain.ts';
import { Branches, inceptionName } from './branches.ts';
import { type CreateLayer, maxPooling, normedLayers } from './layers.ts';
import { type BackboneStage, StagedBackbone } from './staged.ts';

/** Projects its branches back to the input's channels, and adds a small share of them to it. */
class ResidualInception extends Branches {
  readonly conv2d: Conv2d;

  constructor(
    branches: [Conv2d, ...Conv2d[][]],
    readonly scale: number,
    readonly activation: Activation = 'relu',
  ) {
    super(branches);
    const joined = branches.reduce((sum, branch) => sum + ([branch].flat().at(-1) as Conv2d).outputs, 0);
    this.conv2d = new Conv2d(joined, branches[0].weight.shape[3], 1);
  }

  override forward(map: Tensor): Tensor {
    // With the scale in the weights, the sum and the ReLU join the convolution.
    const [filter, bias] = [this.conv2d.weight, this.conv2d.bias as Tensor].map((part) =>
      part.mul(this.scale),
    );
    return activate(conv2d(super.forward(map), filter).add(bias).add(map), this.activation);
  }
}

/** The mean of the real pixels among each one's nine neighbours. */
const smoothing: Layer = {
  forward(map) {
    const mean = (values: Tensor): Tensor => averagePool2d(values, 3, { stride: 1, padding: 1 });
    return mean(map).div(mean(full([1, map.shape[1], map.shape[2], 1], 1)));
  },
};

type Step = [outputs: number, kernel: number | Pair, stride?: number];

function stagesOf(layer: CreateLayer): BackboneStage[] {
  const chain = (inputs: number, ...steps: Step[]): Conv2d[] =>
    steps.map(([outputs, kernel, stride], at) =>
      layer(steps[at - 1]?.[0] ?? inputs, outputs, kernel, { stride }),
    );
  const pool = maxPooling(3, { stride: 2, padding: 1 });
  const blockA = () =>
    new ResidualInception(
      [layer(320, 32, 1), chain(320, [32, 1], [32, 3]), chain(320, [32, 1], [48, 3], [64, 3])],
      0.17,
    );
  const blockB = () =>
    new ResidualInception([layer(1088, 192, 1), chain(1088, [128, 1], [160, [1, 7]], [192, [7, 1]])], 0.1);
  const blockC = (scale: number, activation?: Activation) =>
    new ResidualInception(
      [layer(2080, 192, 1), chain(2080, [192, 1], [224, [1, 3]], [256, [3, 1]])],
      scale,
      activation,
    );
  const [conv2d_1a, conv2d_2a, conv2d_2b] = chain(3, [32, 3, 2], [32, 3], [64, 3]);
  const mixed_5b = new Branches([
    layer(192, 96, 1),
    chain(192, [48, 1], [64, 5]),
    chain(192, [64, 1], [96, 3], [96, 3]),
    [smoothing, layer(192, 64, 1)],
  ]);
  const mixed_6a = new Branches([
    layer(320, 384, 3, { stride: 2 }),
    chain(320, [256, 1], [256, 3], [384, 3, 2]),
    pool,
  ]);
  const mixed_7a = new Branches([
    chain(1088, [256, 1], [384, 3, 2]),
    chain(1088, [256, 1], [288, 3, 2]),
    chain(1088, [256, 1], [288, 3], [320, 3, 2]),
    pool,
  ]);
  const repeat_2 = Array.from({ length: 9 }, () => blockC(0.2));
  return [
    { channels: 64, layers: { conv2d_1a, conv2d_2a, conv2d_2b } },
    { channels: 192, layers: { pool, conv2d_3b: layer(64, 80, 1), conv2d_4a: layer(80, 192, 3) } },
    { channels: 320, layers: { pool, mixed_5b, repeat: Array.from({ length: 10 }, blockA) } },
    { channels: 1088, layers: { mixed_6a, repeat_1: Array.from({ length: 20 }, blockB) } },
    {
      channels: 1536,
      layers: { mixed_7a, repeat_2, block8: blockC(1, 'linear'), conv2d_7b: layer(2080, 1536, 1) },
    },
  ];
}

/**
 * Inception-ResNet-v2 (Szegedy et al., 2017), with the layers and names of its published weights. As Huang et al. (2017)
 * did for detection, every window is padded, so that a map's cell lies over its own pixels.
 */
export class InceptionResNetV2 extends StagedBackbone {
  readonly normalisation = unitNormalisation;

  constructor({ epsilon = 1e-3, ...freezing }: Freezing = {}) {
    super(stagesOf(normedLayers({ ...freezing, epsilon })), freezing);
  }

  override publishedName(name: string): string {
    return inceptionName(super.publishedName(name), 0);
  }
}
