import { parseOptions } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import type { Architecture, Task } from '../../network/network.ts';
import type { AnchorSize } from '../../parts/anchor-clustering.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import type { LayerPlan } from '../../parts/darknet/layer-stack.ts';
import { convolution, reorg, route, spaceToDepth } from '../../parts/darknet/layers.ts';
import { WordTree } from '../../parts/word-tree.ts';
import { anchorsOption, channelsOption, defaultAnchors, isDarknetBackbone, treeOptions } from './options.ts';
import { predictionLayers } from './prediction-layers.ts';
import { createNeck, mapOfStride, multiScale, Yolo } from './yolo.ts';
import { YoloV2Head } from './yolov2-head.ts';

const stride = 32;
const weights = { box: 1, object: 5, background: 1, class: 1 };

const inPixels = (cells: AnchorSize[]): AnchorSize[] =>
  cells.map(([width, height]) => [width * stride, height * stride]);

// biome-ignore format: pairs of width and height
const publishedAnchors = {
  yolov2: inPixels([[0.57273, 0.677385], [1.87446, 2.06253], [3.33843, 5.47434], [7.88282, 3.52778], [9.77052, 9.16828]]),
  yolo9000: inPixels([[0.77871, 1.14074], [3.00525, 4.31277], [9.22725, 9.61974]]),
};

const sharedOptions = (task: Task, isPublished: boolean, published: AnchorSize[], count?: number) => ({
  ...backboneOptions(task),
  /**
   * `[width, height]` pairs in pixels, smallest first. By default they are clustered from the boxes in `samples`: 3
   * in YOLO9000, and up to 12 in YOLOv2. Without samples they are the cfg's, scaled down under size 416.
   */
  anchors: anchorsOption.default(() => defaultAnchors(task, published, count)),
  /** A prediction that overlaps an object by this IoU is not background. */
  ignoreIou: z.number().min(0).max(1).default(0.6),
  /** The objectness loss: Darknet's squared error, or the cross-entropy, which learns rare objects much sooner. */
  objectness: z.enum(['squared', 'logistic']).default(isPublished ? 'squared' : 'logistic'),
});

function assemble(
  task: Task,
  config: z.output<z.ZodObject<ReturnType<typeof sharedOptions>>> & {
    parents?: number[];
    treeThreshold?: number;
  },
  layersOn: (backbone: Backbone) => LayerPlan[],
): Yolo {
  const backbone = createBackbone(config);
  return new Yolo({
    config,
    backbone,
    neck: createNeck(
      backbone,
      [
        route([mapOfStride(backbone, stride)]),
        ...layersOn(backbone),
        ...predictionLayers(config.anchors.length, task.classCount, YoloV2Head.prior),
      ],
      config,
    ),
    head: new YoloV2Head({
      ...config,
      rescore: true,
      weights,
      tree: config.parents && new WordTree(config.parents),
    }),
    stride,
    augmentation: multiScale(task.size),
  });
}

const yoloV2Schema = (task: Task, isPublished: boolean) =>
  z.object({
    ...sharedOptions(task, isPublished, publishedAnchors.yolov2),
    /** The width of the widest layers after the backbone, a multiple of 64. The others are in proportion. */
    channels: channelsOption(isPublished),
    /** 'blocks' stacks neighbouring pixels, as the paper says. 'darknet' is the order that Darknet's code gives. */
    passthrough: z.enum(['darknet', 'blocks']).default(isPublished ? 'darknet' : 'blocks'),
  });

export type YoloV2Options = z.input<ReturnType<typeof yoloV2Schema>>;

/** YOLOv2 (Redmon and Farhadi, 2017): clustered anchors on one map, to which a passthrough adds finer features. */
export const yoloV2: Architecture<YoloV2Options> = (task, options) => {
  const config = parseOptions(yoloV2Schema(task, isDarknetBackbone(options)), options, 'yolov2');
  const wide = convolution(config.channels, 3);
  return assemble(task, config, (backbone) => [
    wide,
    wide,
    route([mapOfStride(backbone, stride / 2)]),
    convolution(Math.min(config.channels / 4, 64), 1),
    config.passthrough === 'darknet' ? reorg() : spaceToDepth(),
    route([-1, -4]),
    wide,
  ]);
};

function yolo9000Schema(task: Task, isPublished: boolean) {
  const { parents, treeThreshold } = treeOptions(task);
  return z.object({
    ...sharedOptions(task, isPublished, publishedAnchors.yolo9000, 3),
    /** Each class's parent, which comes before it, or −1 for a root. `tree` sets it. */
    parents: parents.default(() => Array<number>(task.classCount).fill(-1)),
    /** A detection descends the tree while the probability of its path stays above this. */
    treeThreshold,
  });
}

export type Yolo9000Options = z.input<ReturnType<typeof yolo9000Schema>>;

/** YOLO9000, from the same paper: three anchors, classes in a WordTree, and training on images without boxes too. */
export const yolo9000: Architecture<Yolo9000Options> = (task, options) =>
  assemble(
    task,
    parseOptions(yolo9000Schema(task, isDarknetBackbone(options)), options, 'yolo9000'),
    () => [],
  );
