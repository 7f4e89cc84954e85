import { Conv2d, Module, roundUp, type Tensor } from '@det/core';
import {
  type Backbone,
  type FeatureShape,
  type Freezing,
  runningName,
  unitNormalisation,
} from '../../network/backbone.ts';
import { type CreateLayer, normedLayers } from './layers.ts';
import { type BlockPlan, planV1, planV2, planV3 } from './mobilenet-plans.ts';

export interface MobileNetOptions extends Freezing {
  /** MobileNet's generation. */
  version: 1 | 2 | 3;
  /** In version 3, halves the channels at stride 32. No ImageNet weights have that shape. */
  reducedTail?: boolean;
  /** In versions 2 and 3, gives just two maps, both of stride 32: the first bottleneck there, and the last map. */
  tailMaps?: boolean;
}

/** Weighs each channel by what the whole map holds (Hu et al., 2018). */
class SqueezeExcitation extends Module {
  readonly reduce: Conv2d;
  readonly expand: Conv2d;

  constructor(channels: number) {
    super();
    const squeezed = roundUp(channels / 4, 8);
    this.reduce = new Conv2d(channels, squeezed, 1, { activation: 'relu' });
    this.expand = new Conv2d(squeezed, channels, 1, { activation: 'hardSigmoid' });
  }

  forward(x: Tensor): Tensor {
    return x.mul(this.expand.forward(this.reduce.forward(x.mean([1, 2], { keep: true }))));
  }
}

/** A depthwise-separable convolution or, with an expansion before it, an inverted residual block. */
class MobileBlock extends Module {
  readonly expansion: Conv2d | undefined;
  readonly depthwise: Conv2d;
  readonly excitation: SqueezeExcitation | undefined;
  readonly projection: Conv2d;
  readonly stride: number;
  readonly #isResidual: boolean;

  constructor(inputs: number, plan: BlockPlan, layer: CreateLayer) {
    super();
    const { expanded = inputs, outputs, kernel, stride, activation, outputActivation } = plan;
    this.expansion = plan.expanded ? layer(inputs, expanded, 1, { activation }) : undefined;
    this.depthwise = layer(expanded, expanded, kernel, { stride, groups: expanded, activation });
    this.excitation = plan.excited ? new SqueezeExcitation(expanded) : undefined;
    this.projection = layer(expanded, outputs, 1, { activation: outputActivation });
    this.stride = stride;
    this.#isResidual = stride === 1 && inputs === outputs && outputActivation === 'linear';
  }

  forward(x: Tensor): { expanded: Tensor; output: Tensor } {
    const expanded = this.expansion?.forward(x) ?? x;
    const branch = this.project(expanded);
    return { expanded, output: this.#isResidual ? branch.add(x) : branch };
  }

  /** The layers after the expansion. */
  project(expanded: Tensor): Tensor {
    const filtered = this.depthwise.forward(expanded);
    return this.projection.forward(this.excitation?.forward(filtered) ?? filtered);
  }
}

/**
 * MobileNet v1, v2 or v3 (large), at width 1. At each stride from 4 to 32 it gives the last map that has that
 * stride. In v2 and v3 those are the wide maps inside the blocks, which SSDLite reads, and not the bottlenecks.
 */
export class MobileNet extends Module implements Backbone {
  readonly stem: Conv2d;
  readonly stages: MobileBlock[][];
  readonly last: Conv2d | undefined;
  readonly features: FeatureShape[] = [];
  readonly normalisation: Backbone['normalisation'];
  readonly #version: number;
  readonly #tailMaps: boolean;

  constructor(options: MobileNetOptions) {
    super();
    const { version, reducedTail, tailMaps = false, frozenStages = 0 } = options;
    const { stem, stages, last, activation } = [planV1, planV2, planV3][version - 1](reducedTail);
    const layer = normedLayers(options);
    let [channels, stride] = [stem, 2];
    // For freezing, a stage is all the layers of one stride.
    const frozenIfEarly = <Part extends Module>(part: Part): Part =>
      stride <= 2 ** frozenStages ? part.freeze() : part;
    this.stem = frozenIfEarly(layer(3, stem, 3, { stride, activation }));
    this.stages = stages.map((plans) =>
      plans.map((plan) => {
        if (plan.stride > 1 && stride > 2 && !tailMaps)
          this.features.push({ channels: plan.expanded ?? channels, stride });
        const block = new MobileBlock(channels, plan, layer);
        channels = plan.outputs;
        stride *= plan.stride;
        if (plan.stride > 1 && stride === 32 && tailMaps) this.features.push({ channels, stride });
        return frozenIfEarly(block);
      }),
    );
    this.last = last ? frozenIfEarly(layer(channels, last, 1, { activation })) : undefined;
    this.features.push({ channels: last ?? channels, stride });
    this.normalisation = version === 1 ? unitNormalisation : undefined;
    this.#version = version;
    this.#tailMaps = tailMaps;
  }

  forward(pixels: Tensor): Tensor[] {
    const maps: Tensor[] = [];
    let x = this.stem.forward(pixels);
    for (const block of this.stages.flat()) {
      const { expanded, output } = block.forward(x);
      if (block.stride > 1) maps.push(this.#tailMaps ? output : expanded);
      x = output;
    }
    return [...maps, this.last?.forward(x) ?? x].slice(-this.features.length);
  }

  lastStage(map: Tensor): Tensor {
    const blocks = this.stages.flat();
    const [strided, ...rest] = blocks.slice(blocks.findLastIndex(({ stride }) => stride > 1));
    const x = rest.reduce((y, block) => block.forward(y).output, strided.project(map));
    return this.last?.forward(x) ?? x;
  }

  /** These are timm's names. torchvision's classifiers have others. */
  publishedName(name: string): string {
    const [, layer, isNorm, field] = /^(.*?)(\.norm)?\.(\w+)$/.exec(name) as RegExpExecArray;
    const [scope, convolution, norm] = this.#publishedLayer(layer);
    return `${scope}${isNorm ? norm : convolution}.${runningName(field)}`;
  }

  #publishedLayer(layer: string): [scope: string, convolution: string, norm?: string] {
    if (layer === 'stem') return ['', 'conv_stem', 'bn1'];
    if (layer === 'last')
      return this.#version === 2 ? ['', 'conv_head', 'bn2'] : ['blocks.6.0.', 'conv', 'bn1'];
    const [, stage, index, part, step] = layer.split('.');
    const scope = `blocks.${stage}.${index}.`;
    if (part === 'excitation') return [scope, `se.conv_${step}`];
    const convolutions = this.stages[Number(stage)][Number(index)].expansion
      ? { expansion: 'conv_pw', depthwise: 'conv_dw', projection: 'conv_pwl' }
      : { depthwise: 'conv_dw', projection: 'conv_pw' };
    const position = Object.keys(convolutions).indexOf(part);
    return [scope, Object.values(convolutions)[position], `bn${position + 1}`];
  }
}
