import { averagePool2d, type Conv2d, concat, Module, type Tensor } from '@det/core';
import type { Freezing } from '../../network/backbone.ts';
import { applyLayers, type Layer } from '../chain.ts';
import { type CreateLayer, maxPooling, normedLayers } from './layers.ts';
import { type BackboneStage, StagedBackbone } from './staged.ts';

/** Deals the channels of `groups` equal groups in turn, so that every later group reads some of each. */
const shuffle = (map: Tensor, groups: number): Tensor =>
  map
    .reshape([-1, groups, map.shape[3] / groups])
    .transpose([0, 2, 1])
    .reshape(map.shape);

const stemChannels = 24;

const depthwise = (layer: CreateLayer, channels: number, stride: number): Conv2d =>
  layer(channels, channels, 3, { stride, groups: channels, activation: 'linear' });

/** Zhang et al., 2018, figure 2, with three groups: a residual bottleneck whose 1×1 convolutions are grouped. */
class GroupedUnit extends Module {
  static readonly groups = 3;
  readonly reduction: Conv2d;
  readonly layers: Conv2d[];

  constructor(
    layer: CreateLayer,
    inputs: number,
    outputs: number,
    readonly stride: number,
  ) {
    super();
    const [{ groups }, inner] = [GroupedUnit, outputs / 4];
    this.reduction = layer(inputs, inner, 1, { groups: inputs === stemChannels ? 1 : groups });
    this.layers = [
      depthwise(layer, inner, stride),
      layer(inner, stride > 1 ? outputs - inputs : outputs, 1, { groups, activation: 'linear' }),
    ];
  }

  forward(map: Tensor): Tensor {
    const branch = applyLayers(this.layers, shuffle(this.reduction.forward(map), GroupedUnit.groups));
    if (this.stride === 1) return branch.add(map).relu();
    return concat([branch.relu(), averagePool2d(map, 3, { stride: 2, padding: 1 })], 3);
  }
}

/** Ma et al., 2018, figure 3: half of the channels pass by, and the two halves are then shuffled. */
class SplitUnit extends Module {
  readonly branch1: Conv2d[];
  readonly branch2: Conv2d[];

  constructor(layer: CreateLayer, inputs: number, outputs: number, stride: number) {
    super();
    const half = outputs / 2;
    this.branch1 = stride > 1 ? [depthwise(layer, inputs, stride), layer(inputs, half, 1)] : [];
    this.branch2 = [
      layer(stride > 1 ? inputs : half, half, 1),
      depthwise(layer, half, stride),
      layer(half, half, 1),
    ];
  }

  forward(map: Tensor): Tensor {
    const [, , , channels] = map.shape;
    const [first, second] =
      this.branch1.length > 0
        ? [map, map]
        : [map.slice(3, 0, channels / 2), map.slice(3, channels / 2, channels)];
    return shuffle(concat([applyLayers(this.branch1, first), applyLayers(this.branch2, second)], 3), 2);
  }
}

function stagesOf(version: 1 | 2, layer: CreateLayer): BackboneStage[] {
  const [Unit, width] = version === 1 ? [GroupedUnit, 240] : [SplitUnit, 116];
  const [stage2, stage3, stage4] = [4, 8, 4].map((length, stage): Layer[] => [
    new Unit(layer, stage === 0 ? stemChannels : width << (stage - 1), width << stage, 2),
    ...Array.from({ length: length - 1 }, () => new Unit(layer, width << stage, width << stage, 1)),
  ]);
  return [
    { channels: stemChannels, layers: { conv1: [layer(3, stemChannels, 3, { stride: 2 })] } },
    { channels: stemChannels, layers: { pool: maxPooling(3, { stride: 2, padding: 1 }) } },
    { channels: width, layers: { stage2 } },
    { channels: 2 * width, layers: { stage3 } },
    version === 1
      ? { channels: 4 * width, layers: { stage4 } }
      : { channels: 1024, layers: { stage4, conv5: [layer(4 * width, 1024, 1)] } },
  ];
}

/** ShuffleNet v1 or v2, at width 1. */
export class ShuffleNet extends StagedBackbone {
  readonly #version: number;

  constructor({ version, ...freezing }: Freezing & { version: 1 | 2 }) {
    super(stagesOf(version, normedLayers(freezing)), freezing);
    this.#version = version;
  }

  /** torchvision's v2, whose lists count each norm and each ReLU as a layer. */
  override publishedName(name: string): string {
    if (this.#version === 1) return super.publishedName(name);
    return super.publishedName(name).replace(/(branch\d|conv\d)\.(\d)(\.norm)?/, (_, list, index, norm) => {
      const places = list === 'branch2' ? [0, 3, 5] : [0, 2];
      return `${list}.${places[index] + (norm ? 1 : 0)}`;
    });
  }
}
