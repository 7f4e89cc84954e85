import { binaryCrossEntropy, oneHot, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../backbones/backbone.ts';
import { backboneOptions, createBackbone } from '../../backbones/backbones.ts';
import type { LayerPlan } from '../../darknet/layer-stack.ts';
import { convolution, maxPool, route, upsample } from '../../darknet/layers.ts';
import type { Architecture, ImageBatch, Targets, Task } from '../../network.ts';
import type { AnchorSize } from '../../parts/anchor-clustering.ts';
import { AnchorGrid, type AnchorLevel } from './anchor-grid.ts';
import {
  anchorsOption,
  channelsOption,
  defaultAnchors,
  isDarknetBackbone,
  predictionLayers,
} from './options.ts';
import { createNeck, mapOfStride, multiScale, perImage, Yolo, type YoloHead } from './yolo.ts';

/** Logistic objectness, and an independent logistic for each class. */
export class YoloV3Head implements YoloHead {
  /** Objectness starts at this, so that the background does not swamp the first steps. */
  static readonly prior = 0.01;

  /** A prediction that overlaps an object by `ignoreIou` or more is not background, even if it answers for none. */
  constructor(
    readonly levels: readonly AnchorLevel[],
    readonly ignoreIou: number,
  ) {}

  loss(maps: readonly Tensor[], images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const grid = new AnchorGrid(maps, this.levels, images);
    const { assigned, predicted, wanted, boxWeights, background } = grid.assign(targets, this.ignoreIou);
    const centres = binaryCrossEntropy(predicted.centres, wanted.centres);
    const sizes = predicted.sizes.sub(wanted.sizes).square().mul(0.5);
    const classes = binaryCrossEntropy(predicted.classes, oneHot(targets.labels, predicted.classes.shape[2]));
    return {
      box: perImage(centres.add(sizes).mul(boxWeights)),
      object: perImage(predicted.objectness.neg().softplus().mul(assigned)),
      background: perImage(grid.all.objectness.softplus().mul(background)),
      class: perImage(classes.mul(assigned.unsqueeze(-1))),
    };
  }

  decode(maps: readonly Tensor[], images: ImageBatch, threshold: Tensor) {
    return new AnchorGrid(maps, this.levels, images).decode(threshold, (logits) => logits.sigmoid());
  }
}

// biome-ignore format: a row for each scale
const publishedAnchors: Record<'full' | 'tiny', AnchorSize[]> = {
  full: [
    [10, 13], [16, 30], [33, 23],
    [30, 61], [62, 45], [59, 119],
    [116, 90], [156, 198], [373, 326],
  ],
  tiny: [
    [10, 14], [23, 27], [37, 58],
    [81, 82], [135, 169], [344, 319],
  ],
};

const schemaFor = (task: Task, isPublished: boolean) =>
  z.object({
    ...backboneOptions(task),
    /** 'spp' pools the coarsest map at several sizes. 'tiny' has two scales and few layers. */
    form: z.enum(['plain', 'spp', 'tiny']).default('plain'),
    channels: channelsOption(isPublished),
    /** Smallest first, and shared equally by the scales. Without them, `anchorsPerScale` are fitted for each. */
    anchors: anchorsOption.optional(),
    anchorsPerScale: z.int().min(1).max(16).default(3),
    /** The cfg files have 0.7, and the paper 0.5. */
    ignoreIou: z
      .number()
      .min(0)
      .max(1)
      .default(isPublished ? 0.7 : 0.5),
  });

type Schema = ReturnType<typeof schemaFor>;
export type YoloV3Options = z.input<Schema>;

/** Joins a map with its maxima over 13, 9 and 5 cells. */
const pyramidPooling = [
  maxPool(5, 1),
  route([-2]),
  maxPool(9, 1),
  route([-4]),
  maxPool(13, 1),
  route([-1, -3, -5, -6]),
];

/** Coarsest scale first. Each finer one joins the backbone's map to the features from before the last prediction. */
function neckLayers(
  backbone: Backbone,
  { form, channels }: z.output<Schema>,
  predict: LayerPlan[],
): LayerPlan[] {
  const start = route([mapOfStride(backbone, 32)]);
  const descend = (stride: number, width: number): LayerPlan[] => [
    route([-4]),
    convolution(width, 1),
    upsample(),
    route([-1, mapOfStride(backbone, stride)]),
  ];
  const pair = (width: number): LayerPlan[] => [convolution(width / 2, 1), convolution(width, 3)];
  if (form === 'tiny') {
    return [
      ...[start, ...pair(channels / 2), ...predict],
      ...[...descend(16, channels / 8), convolution(channels / 4, 3), ...predict],
    ];
  }
  const scale = (width: number, middle: LayerPlan[] = []): LayerPlan[] =>
    [pair(width), middle, pair(width), pair(width), predict].flat();
  return [
    start,
    ...scale(channels, form === 'spp' ? [convolution(channels / 2, 1), ...pyramidPooling] : []),
    ...[...descend(16, channels / 4), ...scale(channels / 2)],
    ...[...descend(8, channels / 8), ...scale(channels / 4)],
  ];
}

/** YOLOv3 (Redmon and Farhadi, 2018): anchors on three scales, or two in its tiny form. */
export const yoloV3: Architecture<YoloV3Options> = (task, options) => {
  const given = parseOptions(schemaFor(task, isDarknetBackbone(options)), options, 'yolov3');
  const [published, scales] = given.form === 'tiny' ? [publishedAnchors.tiny, 2] : [publishedAnchors.full, 3];
  const anchors = given.anchors ?? defaultAnchors(task, published, scales * given.anchorsPerScale);
  const perScale = anchors.length / scales;
  if (!Number.isInteger(perScale)) {
    throw new Error(`yolov3: expected a multiple of ${scales} anchors, but received ${anchors.length}`);
  }
  const config = { ...given, anchors, anchorsPerScale: perScale };
  const backbone = createBackbone(config);
  const levels = Array.from({ length: scales }, (_, scale) => ({
    anchors: anchors.slice(scale * perScale, (scale + 1) * perScale),
  })).reverse();
  const predict = predictionLayers(perScale, task.classCount, YoloV3Head.prior);
  return new Yolo({
    config,
    backbone,
    neck: createNeck(backbone, neckLayers(backbone, config, predict), config),
    head: new YoloV3Head(levels, config.ignoreIou),
    stride: 32,
    augmentation: multiScale(task.size),
  });
};
