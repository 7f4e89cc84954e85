import { DetError, parseOptions } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { coarsestStride } from '../../network/backbone.ts';
import type { Architecture, Task } from '../../network/network.ts';
import type { AnchorSize } from '../../parts/anchor-clustering.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import type { LayerPlan } from '../../parts/darknet/layer-stack.ts';
import { convolution, maxPool, route, upsample } from '../../parts/darknet/layers.ts';
import { anchorsOption, channelsOption, defaultAnchors, isDarknetBackbone } from './options.ts';
import { predictionLayers } from './prediction-layers.ts';
import { createNeck, mapOfStride, multiScale, Yolo } from './yolo.ts';
import { YoloV3Head } from './yolov3-head.ts';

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

const mostPerScale = 16;

const schemaFor = (task: Task, isPublished: boolean) =>
  z.object({
    ...backboneOptions(task),
    /** 'spp' pools the coarsest map at several sizes. 'tiny' has two scales and few layers. */
    form: z.enum(['plain', 'spp', 'tiny']).default('plain'),
    /** The width of the widest layers after the backbone, a multiple of 64. The others are in proportion. */
    channels: channelsOption(isPublished),
    /**
     * `[width, height]` pairs in pixels, smallest first. The scales share them equally, at most 16 each. By default
     * they are clustered from the boxes in `samples`. Without samples they are the cfg's, scaled down under size
     * 416.
     */
    anchors: anchorsOption.optional(),
    /** How many anchors are fitted for each scale. 1 learns sooner where objects have few shapes. */
    anchorsPerScale: z.int().min(1).max(mostPerScale).default(3),
    /**
     * A prediction that overlaps an object by this IoU is not background. The cfg files have 0.7, and the paper
     * 0.5.
     */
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
  const start = route([mapOfStride(backbone, coarsestStride(backbone))]);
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
  if (!Number.isInteger(perScale) || perScale > mostPerScale) {
    throw new DetError(
      'bad-option',
      `yolov3: expected a multiple of ${scales} anchors, up to ${scales * mostPerScale}, but received ${anchors.length}`,
      { option: 'anchors' },
    );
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
    stride: coarsestStride(backbone),
    augmentation: multiScale(task.size),
  });
};
