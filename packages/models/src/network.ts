import type { Module, Tensor } from '@det/core';
import type { Backbone } from './backbones/backbone.ts';

/** Normalised images, each at the top left of one canvas. */
export interface ImageBatch {
  /** [N, H, W, 3] */
  pixels: Tensor;
  /** [N, 2]: each image's width and height on the canvas. */
  sizes: Tensor;
}

/** The objects of a batch, padded to one count. */
export interface Targets {
  /** [N, G, 4], in pixels of the canvas. */
  boxes: Tensor;
  /** i32 [N, G]: a class, `NOTHING` for padding or `IGNORED` for a crowd. */
  labels: Tensor;
  /** i32 [N]: all of an image's random choices follow from its seed. */
  seeds: Tensor;
}

/** A padded list of scored boxes for each image. */
export interface Predictions {
  /** [N, K, 4], in pixels of the canvas. */
  boxes: Tensor;
  /** [N, K] */
  scores: Tensor;
  /** i32 [N, K], and −1 for padding. */
  classes: Tensor;
}

export interface PredictOptions {
  /** A scalar that scores must exceed. It is a tensor so that changing it compiles nothing. */
  threshold: Tensor;
  /** Of two boxes of one class that overlap by more than this IoU, the lower is dropped. */
  nms: number;
  maxDetections: number;
}

/** The part of a detector that is a graph. */
export interface Network extends Module {
  /** Every option, resolved, as plain JSON. Its architecture builds the same network from it. */
  readonly config: object;
  readonly backbone: Backbone;
  /** The sides of a canvas are multiples of this. */
  readonly stride: number;
  /** Scalars, by name. Training minimises their sum. */
  loss(images: ImageBatch, targets: Targets): Record<string, Tensor>;
  /** Each image's detections, best first. */
  predict(images: ImageBatch, options: PredictOptions): Predictions;
}

/** What an architecture's defaults may depend on. */
export interface Task {
  classCount: number;
  /** The longer side of a resized image, in pixels. */
  size: number;
  /** Whether the backbone starts from trained weights. */
  pretrained: boolean;
}

/** Builds a network. A checkpoint stores the network's `config`, and passes it here to build it again. */
export type Architecture<Config = never> = (task: Task, config: Config) => Network;
