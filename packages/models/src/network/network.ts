import type { Box, ImageSize, Module, Tensor } from '@det/core';
import type { FieldOutputs, FieldSettings, FieldTargets } from '../fields/field.ts';
import type { KeypointLayout } from '../fields/keypoint-layout.ts';
import type { Augmentation } from './augmentation.ts';
import type { Backbone } from './backbone.ts';
import type { Preprocessing } from './preprocessing.ts';
import type { Stage } from './stage.ts';

/** A padded list of regions for each image. */
export interface Regions {
  /** [N, R, 4] */
  boxes: Tensor;
  /** [N, R]: 1 for a region and 0 for padding. */
  valid: Tensor;
}

/** Normalised images, each at the top left of one canvas. */
export interface ImageBatch {
  /** [N, H, W, 3] */
  pixels: Tensor;
  /** [N, 2]: each image's width and height on the canvas. */
  sizes: Tensor;
  /** For a network that takes `proposals`: each image's, best first, in pixels of the canvas. */
  proposals?: Regions;
}

/** The objects of a batch, padded to one count. */
export interface Targets extends FieldTargets {
  /** [N, G, 4], in pixels of the canvas. */
  boxes: Tensor;
  /** i32 [N, G]: a class, `NOTHING` for padding or `IGNORED` for a crowd. */
  labels: Tensor;
  /** i32 [N]: all of an image's random choices follow from its seed. */
  seeds: Tensor;
  /** i32 [N]: the class of an image that is labelled as a whole and has no boxes, and −1 for the others. */
  imageLabels: Tensor;
  /** A scalar: how many images the run trained on before this batch. */
  seen: Tensor;
}

/** A padded list of scored boxes for each image. */
export interface Predictions extends FieldOutputs {
  /** [N, K, 4], in pixels of the canvas. */
  boxes: Tensor;
  /** [N, K] */
  scores: Tensor;
  /** i32 [N, K], and −1 for padding. */
  classes: Tensor;
  /** [N]: 1 where the boxes over the threshold filled a list of candidates, so that NMS did not see them all. */
  overflow?: Tensor;
}

export interface PredictOptions {
  /** A scalar that scores must exceed. It is a tensor so that changing it compiles nothing. */
  threshold: Tensor;
  /**
   * [classes]: in a call that filters by class, what each class's scores must exceed. `threshold` is then the lowest.
   * `bestScores` and `decodeLevel` take either. A network that ignores it is filtered afterwards, which is slower.
   */
  classThresholds?: Tensor;
  /** Of two boxes of one class that overlap by more than this IoU, the lower is dropped. */
  nms: number;
  /** The most detections of an image. */
  maxDetections: number;
}

/** Test-time augmentation: the passes that `detect` makes over an image, and whether their boxes vote. */
export interface TestTime {
  scales: number[];
  flip: boolean;
  vote: boolean;
}

/** The part of a detector that is a graph. */
export interface Network extends Module {
  /** Every option, resolved, as plain JSON. Its architecture builds the same network from it. */
  readonly config: object;
  readonly backbone: Backbone;
  /** The sides of a canvas are multiples of this. */
  readonly stride: number;
  /** Whether it takes only the size that it was built for, as a network with dense layers does. */
  readonly fixedSize?: boolean;
  /** Whether it needs a kernel that only the CPU has. */
  readonly cpuOnly?: boolean;
  /** Where its input differs from the default: the image's shape kept, and the backbone's normalisation. */
  readonly preprocessing?: Partial<Omit<Preprocessing, 'size'>>;
  /** Where its training differs from the default. */
  readonly augmentation?: Partial<Augmentation>;
  /** The default optimiser and schedule, where they are not AdamW and 1cycle. */
  readonly optimiser?: 'muon';
  readonly schedule?: 'trapezoid';
  /** A factor on the optimiser's default learning rate. */
  readonly rateShare?: number;
  /** AdamW's default for this network. */
  readonly weightDecay?: number;
  /** The decay of the moving average of its weights that training keeps by default. Without it, none is kept. */
  readonly ema?: number;
  /** The kinds of label that its loss reads. By default, boxes alone. */
  readonly learnsFrom?: readonly ('boxes' | 'imageLabels' | keyof FieldTargets)[];
  /** If it scores regions from outside, by default Selective Search's: how many it takes for each image. */
  readonly proposals?: { detection: number; training: number };
  /** The IoU of its NMS, where that is not 0.5. */
  readonly nms?: number;
  /** How `detect` uses it by default, where that is not in a single pass. */
  readonly testTime?: TestTime;
  /** How its instance fields are read from its outputs. */
  readonly fieldSettings?: FieldSettings;
  /** What the trainer fits, in this order, once gradient descent on `loss` has ended. */
  readonly stages?: readonly Stage[];
  /** If it proposes its own regions: the ones that `predict` scores. */
  propose?(images: ImageBatch): Regions;
  /** If its classes form a tree: the path from the root to this class. */
  pathOf?(classId: number): number[];
  /** Scalars, by name. Training minimises their sum. */
  loss(images: ImageBatch, targets: Targets): Record<string, Tensor>;
  /** Each image's detections, best first. */
  predict(images: ImageBatch, options: PredictOptions): Predictions;
}

/** An image's size and its objects, in its own pixels. */
export interface LabelledImage extends ImageSize {
  objects: readonly { box: Box; crowd?: boolean }[];
}

/** What an architecture's defaults may depend on. */
export interface Task {
  classCount: number;
  /** The longer side of a resized image, in pixels. */
  size: number;
  /** Whether the backbone starts from trained weights. */
  pretrained: boolean;
  /** The classes' names. */
  classes: readonly string[];
  /** The training images, where they are known, to fit anchors to. */
  samples?: readonly LabelledImage[];
  /** The objects' points, where the data set has any. */
  keypoints?: KeypointLayout;
}

/** Builds a network. A checkpoint stores the network's `config`, and passes it here to build it again. */
export type Architecture<Config = never> = (task: Task, config: Config) => Network;
