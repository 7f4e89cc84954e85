import { DetError, full, gather, Module, type Tensor } from '@det/core';
import type { Augmentation } from '../../network/augmentation.ts';
import type { Backbone, Freezing } from '../../network/backbone.ts';
import type { ImageBatch, Network, Predictions, PredictOptions, Targets } from '../../network/network.ts';
import { type LayerPlan, LayerStack } from '../../parts/darknet/layer-stack.ts';
import { bestScores, candidatesFor, suppress } from '../../parts/postprocess.ts';
import type { WordTree } from '../../parts/word-tree.ts';

/** What a version of YOLO makes of its network's last maps. It has no variables. */
export interface YoloHead {
  readonly tree?: WordTree;
  loss(maps: readonly Tensor[], images: ImageBatch, targets: Targets): Record<string, Tensor>;
  /** Boxes [N, K, 4] with their scores [N, K, classes]. It may leave out those that cannot exceed `threshold`. */
  decode(maps: readonly Tensor[], images: ImageBatch, threshold: Tensor): { boxes: Tensor; scores: Tensor };
}

export interface YoloParts
  extends Pick<Network, 'config' | 'backbone' | 'stride' | 'fixedSize' | 'preprocessing'> {
  /** From the backbone's maps to those that the head reads. */
  neck: LayerStack;
  head: YoloHead;
  augmentation?: Partial<Augmentation>;
}

/** How many boxes of an image reach NMS, unless thousands of detections are asked for. */
export const maxCandidates = 3000;

/** Every version of YOLO, and every Darknet cfg: one pass over a stretched image, and a head that reads a grid. */
export class Yolo extends Module implements Network {
  readonly config: object;
  readonly backbone: Backbone;
  readonly neck: LayerStack;
  readonly stride: number;
  readonly fixedSize: Network['fixedSize'];
  readonly preprocessing: Network['preprocessing'];
  readonly augmentation: Network['augmentation'];
  readonly learnsFrom: Network['learnsFrom'];
  readonly pathOf: Network['pathOf'];
  readonly #head: YoloHead;

  constructor(parts: YoloParts) {
    super();
    const { tree } = parts.head;
    this.config = parts.config;
    this.backbone = parts.backbone;
    this.neck = parts.neck;
    this.stride = parts.stride;
    this.fixedSize = parts.fixedSize;
    this.preprocessing = { fit: 'stretch', ...parts.preprocessing };
    this.augmentation = { jitter: 0.2, exposure: 1.5, saturation: 1.5, ...parts.augmentation };
    this.learnsFrom = tree ? ['boxes', 'imageLabels'] : ['boxes'];
    this.pathOf = tree?.pathOf.bind(tree);
    this.#head = parts.head;
  }

  /** [N, H, W, 3] → the raw maps that the head reads. With `seeds` i32 [N], dropout is on. */
  forward(pixels: Tensor, seeds?: Tensor): Tensor[] {
    return this.neck.outputs(this.backbone.forward(pixels), seeds);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    return this.#head.loss(this.forward(images.pixels, targets.seeds), images, targets);
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const all = this.#head.decode(this.forward(images.pixels), images, threshold);
    const { rows, ...best } = bestScores(
      all.scores,
      candidatesFor(maxDetections, maxCandidates),
      classThresholds,
    );
    return suppress([{ ...best, boxes: gather(all.boxes, rows) }], images, {
      iou: nms,
      limit: maxDetections,
    });
  }
}

/** The place of the backbone's map of this stride, for a `route` in a neck. */
export function mapOfStride({ features }: Backbone, stride: number): number {
  const place = features.findLastIndex((feature) => feature.stride === stride);
  if (place >= 0) return place;
  throw new DetError(
    'bad-option',
    `YOLO needs a map of stride ${stride}, which this backbone does not give. Choose another.`,
    { option: 'backbone' },
  );
}

/** Layers on a backbone's maps of a square image. Only dense layers depend on its `side`. */
export function createNeck(
  backbone: Backbone,
  plans: readonly LayerPlan[],
  { epsilon }: Freezing,
  side = 64,
): LayerStack {
  const extentAt = (stride: number): number => Math.ceil(side / stride);
  return new LayerStack(
    backbone.features.map(({ stride, channels }) =>
      full([1, extentAt(stride), extentAt(stride), channels], 0),
    ),
    plans,
    { epsilon },
  );
}

/** From YOLOv2 on: a new side of 320 to 608 pixels every 10 batches, or in proportion for sizes outside 416 to 608. */
export function multiScale(size: number): Partial<Augmentation> {
  const reference = Math.min(Math.max(size, 416), 608);
  return { scale: [320 / reference, 608 / reference], scaleEvery: 10, hue: 0.1 };
}

/** Sums each image's values [N, …], and averages over the batch. */
export const perImage = (values: Tensor): Tensor => values.sum().div(values.shape[0]);

/** Factors on the terms of YOLOv1's and YOLOv2's losses. */
export type LossWeights = Record<'box' | 'object' | 'background' | 'class', number>;
