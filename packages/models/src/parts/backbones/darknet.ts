import { full, Module, type Tensor } from '@det/core';
import type { Backbone, FeatureShape, Freezing } from '../../network/backbone.ts';
import { type LayerPlan, LayerStack } from '../darknet/layer-stack.ts';
import { convolution, maxPool, shortcut } from '../darknet/layers.ts';
import { trunkLevel } from './trunk.ts';

/** Darknet's networks take red, green and blue from 0 to 1. */
export const darknetNormalisation = { mean: [0, 0, 0], deviation: [255, 255, 255] };

/** Any multiple of the coarsest stride would do. */
const exampleSide = 64;
const finestStride = 4;

/** A list of Darknet's layers as a backbone. It gives the last map of each stride from 4 up. */
export class DarknetBackbone extends Module implements Backbone {
  readonly normalisation = darknetNormalisation;
  readonly stack: LayerStack;
  readonly features: FeatureShape[];
  readonly #taps: number[];

  constructor(plans: readonly LayerPlan[], { frozenStages = 0, ...norms }: Freezing = {}) {
    super();
    this.stack = new LayerStack([full([1, exampleSide, exampleSide, 3], 0)], plans, norms);
    const maps = this.stack.shapes.map(([, side, , channels]) => ({ channels, stride: exampleSide / side }));
    this.#taps = [...maps.keys()].filter(
      (index) => maps[index].stride >= finestStride && maps[index + 1]?.stride !== maps[index].stride,
    );
    this.features = this.#taps.map((index) => maps[index]);
    this.stack.layers.forEach((layer, index) => {
      if (frozenStages > 0 && maps[index].stride <= 2 ** frozenStages) layer?.freeze();
    });
  }

  forward(pixels: Tensor): Tensor[] {
    const maps = this.stack.forward([pixels]);
    return this.#taps.map((index) => maps[index]);
  }

  lastStage(map: Tensor): Tensor {
    return this.stack.resume(this.#taps[trunkLevel(this)], map);
  }

  /** Its weights are published in Darknet's format, which has no names. */
  publishedName(name: string): string {
    return name;
  }
}

const repeat = (count: number, plans: LayerPlan[]): LayerPlan[] =>
  Array.from({ length: count }, () => plans).flat();

/** The 20 convolutions of YOLOv1 that are pretrained (Redmon et al., 2016, figure 3). */
function yoloNet(batchNorm: boolean): LayerPlan[] {
  const layer = (filters: number, size: number, stride = 1) =>
    convolution(filters, size, { stride, batchNorm });
  const reduced = (narrow: number, wide: number) => [layer(narrow, 1), layer(wide, 3)];
  return [
    ...[layer(64, 7, 2), maxPool(2), layer(192, 3), maxPool(2)],
    ...[...reduced(128, 256), ...reduced(256, 512), maxPool(2)],
    ...[...repeat(4, reduced(256, 512)), ...reduced(512, 1024), maxPool(2)],
    ...repeat(2, reduced(512, 1024)),
  ];
}

/** Six convolutions with pooling between them, with which all the small YOLOs begin. */
const plainChain = (batchNorm: boolean): LayerPlan[] =>
  [16, 32, 64, 128, 256, 512]
    .flatMap((filters) => [maxPool(2), convolution(filters, 3, { batchNorm })])
    .slice(1);

/** Redmon and Farhadi, 2017, table 6, without the classifier. */
const darknet19 = [
  convolution(32, 3),
  ...[0, 1, 1, 2, 2].flatMap((reductions, stage) => [
    maxPool(2),
    convolution(64 << stage, 3),
    ...repeat(reductions, [convolution(32 << stage, 1), convolution(64 << stage, 3)]),
  ]),
];

/** Redmon and Farhadi, 2018, table 1, without the classifier. */
const darknet53 = [
  convolution(32, 3),
  ...[1, 2, 8, 8, 4].flatMap((blocks, stage) => [
    convolution(64 << stage, 3, { stride: 2 }),
    ...repeat(blocks, [convolution(32 << stage, 1), convolution(64 << stage, 3), shortcut(-3)]),
  ]),
];

const backboneOf = (plans: LayerPlan[]) => (options: Freezing) => new DarknetBackbone(plans, options);

export const darknetBackbones = {
  yolonet: backboneOf(yoloNet(false)),
  /** Darknet's name for the same layers with batch norm, the form whose ImageNet weights it publishes. */
  extraction: backboneOf(yoloNet(true)),
  'yolonet-fast': backboneOf(plainChain(false)),
  'darknet-tiny': backboneOf([...plainChain(true), maxPool(2, 1), convolution(1024, 3)]),
  darknet19: backboneOf(darknet19),
  darknet53: backboneOf(darknet53),
};
