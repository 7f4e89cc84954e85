import { BoxCoder, concat, gather, globalCount, Module, match, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import type { ImageBatch, Network, Predictions, PredictOptions, Targets } from '../../network/network.ts';
import { boxLoss } from '../../parts/box-loss.ts';
import { type HardNegatives, hardNegativeLoss, hardNegativeOptions } from '../../parts/hard-negatives.ts';
import { Subnet } from '../../parts/heads/subnet.ts';
import {
  bestOfEachClass,
  candidatesFor,
  type DenseLevel,
  nmsSchema,
  suppress,
} from '../../parts/postprocess.ts';
import type { DefaultBoxes } from './default-boxes.ts';

/** The options that the SSDs share, for their schemas. */
export const multiBoxOptions = (candidatesPerClass: number) => ({
  ...hardNegativeOptions,
  /** How many boxes of each class enter NMS. */
  candidatesPerClass: z.int().min(1).default(candidatesPerClass),
  /**
   * The default of `detect`'s `nms`, where that is not 0.5. torchvision's weights have 0.45 in SSD and 0.55 in
   * SSDLite.
   */
  nms: nmsSchema,
});

type MultiBoxConfig = z.output<z.ZodObject<ReturnType<typeof multiBoxOptions>>>;

/** Turns a backbone's maps into the levels that predict. */
export interface MultiBoxNeck extends Module {
  /** Of each level, finest first. */
  readonly channels: readonly number[];
  /** Maps [N, H, W, C], finest first, give the levels likewise. */
  forward(backbone: readonly Tensor[]): Tensor[];
}

export interface Predictor extends Module {
  /** [N, H, W, channels] → [N, H·W·anchorsPerCell, values] */
  forward(map: Tensor): Tensor;
}

export interface PredictorShape {
  channels: number;
  anchorsPerCell: number;
  values: number;
}

export interface MultiBoxParts {
  backbone: Backbone;
  /** The maps that the neck reads, where those are not the backbone's own. */
  mapsOf?(pixels: Tensor): Tensor[];
  neck: MultiBoxNeck;
  defaultBoxes: DefaultBoxes;
  /** By default, a predictor is one 3×3 convolution. */
  createPredictor?(shape: PredictorShape): Predictor;
}

/** The inverses of the paper's variances, 0.1 and 0.2. */
const coder = new BoxCoder(10, 5);

/** SSD's loss, from the predictions at all the default boxes. The first logit is the background's. */
export function multiBoxLoss(
  { logits, deltas, anchors }: DenseLevel,
  { boxes, labels }: Pick<Targets, 'boxes' | 'labels'>,
  mining: HardNegatives,
): Record<string, Tensor> {
  const matches = match(anchors, boxes, labels, { positive: 0.5, negative: 0.5, keepBest: 'claimed' });
  const positives = globalCount(matches.greaterEqual(0).sum());
  return {
    class: hardNegativeLoss(logits, matches, labels, mining).div(positives),
    box: boxLoss({ deltas, references: anchors, matches, truth: boxes }, coder, 1).sum().div(positives),
  };
}

/**
 * The logarithm of the softmax of `logits` [N, boxes, 1 + classes], without the background's. It is computed class by
 * class, which is the order in which `bestOfEachClass` reads it.
 */
function foregroundLogScores(logits: Tensor): Tensor {
  const byClass = (values: Tensor): Tensor => values.transpose([0, 2, 1]);
  const best = logits.max(2, { keep: true });
  const logSum = logits.sub(best).exp().sum(2, { keep: true }).log();
  return byClass(
    byClass(logits.slice(2, 1, logits.shape[2]))
      .sub(byClass(best))
      .sub(byClass(logSum)),
  );
}

/** What the SSDs share: each level classifies and refines its default boxes, with predictors of its own. */
export class MultiBox extends Module implements Network {
  readonly stride = 1;
  // The default boxes are shares of the image, so at another size the weights would misjudge them.
  readonly fixedSize = true;
  readonly preprocessing = { fit: 'stretch' } as const;
  readonly augmentation = {
    zoomOut: 0.5,
    crop: 6 / 7,
    exposure: 1.125,
    contrast: 1.5,
    saturation: 1.5,
    hue: 0.05,
  };
  readonly nms: number | undefined;
  readonly backbone: Backbone;
  readonly neck: MultiBoxNeck;
  readonly classPredictors: Predictor[];
  readonly boxPredictors: Predictor[];
  readonly defaultBoxes: DefaultBoxes;
  readonly #mapsOf: (pixels: Tensor) => Tensor[];

  constructor(
    classCount: number,
    readonly config: MultiBoxConfig,
    {
      backbone,
      mapsOf = (pixels) => backbone.forward(pixels),
      neck,
      defaultBoxes,
      createPredictor = (shape) => new Subnet({ ...shape, depth: 0 }),
    }: MultiBoxParts,
  ) {
    super();
    const predictors = (values: number): Predictor[] =>
      neck.channels.map((channels, level) =>
        createPredictor({ channels, anchorsPerCell: defaultBoxes.perCell[level], values }),
      );
    this.nms = config.nms;
    this.backbone = backbone;
    this.neck = neck;
    this.classPredictors = predictors(classCount + 1);
    this.boxPredictors = predictors(4);
    this.defaultBoxes = defaultBoxes;
    this.#mapsOf = mapsOf;
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    return multiBoxLoss(this.#forward(images), targets, this.config);
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const { logits, deltas, anchors } = this.#forward(images);
    const { rows, ...best } = bestOfEachClass(
      foregroundLogScores(logits),
      candidatesFor(maxDetections, this.config.candidatesPerClass),
      classThresholds.log(),
    );
    const boxes = gather(coder.decode(deltas, anchors), rows);
    const kept = suppress([{ ...best, boxes }], images, { iou: nms, limit: maxDetections });
    return { ...kept, scores: kept.scores.exp() };
  }

  /** The maps that predict, finest first. */
  levelsOf(pixels: Tensor): Tensor[] {
    return this.neck.forward(this.#mapsOf(pixels));
  }

  #forward({ pixels }: ImageBatch): DenseLevel {
    const maps = this.levelsOf(pixels);
    const predict = (predictors: Predictor[]): Tensor =>
      concat(
        maps.map((map, level) => predictors[level].forward(map)),
        1,
      );
    return {
      logits: predict(this.classPredictors),
      deltas: predict(this.boxPredictors),
      anchors: this.defaultBoxes.over(maps),
    };
  }
}
