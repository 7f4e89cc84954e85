import { Conv2d, clipBoxes, gather, globalCount, Module, parseOptions, type Tensor, where } from '@det/core';
import { z } from 'zod';
import type { Augmentation } from '../../network/augmentation.ts';
import type { Backbone } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk } from '../../parts/backbones/trunk.ts';
import { priorBias } from '../../parts/focal.ts';
import { distanceBias, distancesOf, distributionLoss } from '../../parts/heads/edge-distributions.ts';
import {
  bestScores,
  candidatesFor,
  candidatesPerLevel,
  classesAbove,
  joinRows,
  nmsSchema,
  suppress,
} from '../../parts/postprocess.ts';
import { leastVote, voteBoxes } from '../../parts/voting.ts';
import { completeIou } from '../csp-yolo/complete-iou.ts';
import { Branch, squaresOf } from '../csp-yolo/head.ts';
import { countedLocations, logitsOf } from '../csp-yolo/losses.ts';
import { distanceCoder } from '../fcos/distances.ts';
import { assignNearby } from './assignment.ts';
import { LightPyramid } from './neck.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    /** Keeps the backbone's last stage. Two small layers take its place otherwise, which shortens a step by a quarter. */
    lastStage: z.boolean().default(false),
    /** The width of the pyramid and the head. */
    channels: z.int().min(1).max(4096).default(96),
    /** The hidden layers in each of the head's two branches. */
    depth: z.int().min(1).max(16).default(1),
    /** An edge lies less than this many strides from its location. By default, enough for a box as large as the image. */
    bins: z
      .int()
      .min(2)
      .max(256)
      .default(Math.max(16, Math.ceil(task.size / 64) + 2)),
    /** A factor on the backbone's learning rate. */
    backboneRate: z
      .number()
      .positive()
      .default(task.pretrained ? 0.5 : 1),
    /** The default of `detect`'s `nms`, where that is not 0.6. */
    nms: nmsSchema,
  });

export type GflOptions = z.input<ReturnType<typeof schemaFor>>;

/** The weight of each loss, where the class loss has 1. */
const gains = { box: 2, distance: 0.4 };
/** A positive whose box misses its object altogether still learns the box with this weight. */
const leastBoxWeight = 0.05;

/** The head predicts a chance times an IoU, which is lower than the chance. This doubles the odds, so a third becomes 0.5. */
const scoreShift = Math.LN2;

const augmentation: Partial<Augmentation> = {
  scale: [1, 1],
  zoom: [0.7, 1.4],
  mosaic: 1,
  mixUntil: 0.7,
  minVisible: 0.3,
  exposure: 1.3,
  saturation: 1.4,
  hue: 0.015,
};

/** Quality focal loss: the cross-entropy of a logit with a score between 0 and 1, weighed by their squared distance. */
const qualityFocalLoss = (logits: Tensor, wanted: Tensor | 0): Tensor =>
  logits.softplus().sub(logits.mul(wanted)).mul(logits.sigmoid().sub(wanted).square());

class Gfl extends Module implements Network {
  readonly stride = 32;
  readonly optimiser = 'muon';
  readonly schedule = 'trapezoid';
  /** Norms follow nearly all its layers, so it bears a high rate. */
  readonly rateShare = 6;
  readonly augmentation = augmentation;
  readonly nms: number;
  readonly backbone: Backbone;
  readonly neck: LightPyramid;
  /** All levels share the two branches. */
  readonly classes: Branch;
  readonly box: Branch;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels, depth, bins } = config;
    const whole = createBackbone(config);
    const hidden = (): Conv2d[] =>
      Array.from({ length: depth }, () => new Conv2d(channels, channels, 3, { activation: 'relu' }));
    this.nms = config.nms ?? 0.6;
    this.backbone = (config.lastStage ? whole : new Trunk(whole)).learnAt(config.backboneRate);
    this.neck = new LightPyramid(this.backbone.features, channels);
    this.classes = new Branch(hidden(), classCount, priorBias(0.01));
    this.box = new Branch(hidden(), 4 * bins, distanceBias(bins));
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const { logits, squares, at } = this.#forward(images);
    const positives = assignNearby({ logits, squares }, (rows) => at(rows).boxes, targets, this.neck.strides);
    const { locations, objects, quality } = positives;
    const isReal = locations.greaterEqual(0);
    const truth = gather(targets.boxes, objects);
    const own = at(locations);
    const ownLogits = logitsOf(logits, positives, targets.labels);
    // Every score counts as background first, and the positives' terms are then replaced.
    const background = qualityFocalLoss(logits, 0)
      .mul(countedLocations(squares, positives, targets))
      .sum();
    const found = qualityFocalLoss(ownLogits, quality).sub(qualityFocalLoss(ownLogits, 0)).mul(isReal).sum();
    const weights = quality.add(leastBoxWeight).mul(isReal);
    const totalWeight = globalCount(weights.sum());
    const weighted = (losses: Tensor): Tensor => losses.mul(weights).sum().div(totalWeight);
    return {
      class: background.add(found).div(globalCount(quality.sum())),
      box: weighted(completeIou(own.boxes, truth).neg().add(1)).mul(gains.box),
      distance: weighted(distributionLoss(own.outputs, distanceCoder.encode(truth, own.squares))).mul(
        gains.distance,
      ),
    };
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const { logits, at } = this.#forward(images);
    const count = candidatesFor(maxDetections, candidatesPerLevel);
    const scores = logits.add(scoreShift).sigmoid();
    // Boxes under the threshold vote too, so that a detection's box does not depend on the threshold.
    const { rows, overflow, ...best } = bestScores(scores, count, classThresholds.mul(leastVote.share));
    const voters = { ...best, boxes: clipBoxes(at(rows).boxes, images.sizes) };
    const classes = classesAbove(voters, classThresholds);
    const candidates = { ...voters, classes, overflow: overflow && classes.less(0).max(1).equal(0) };
    const kept = suppress([candidates], images, { iou: nms, limit: maxDetections });
    // A mean of clipped edges can round past the image's.
    return { ...kept, boxes: clipBoxes(voteBoxes(kept, voters), images.sizes) };
  }

  /** Every location's `logits` [N, A, classes] and `squares` [1, A, 4], and what the box branch gives `at` some of them. */
  #forward({ pixels }: ImageBatch) {
    const levels = this.neck.forward(this.backbone.forward(pixels)).map((map, level) => ({
      logits: this.classes.forward(map),
      outputs: this.box.forward(map),
      squares: squaresOf(map, this.neck.strides[level]),
    }));
    const all = joinRows(levels, ['logits', 'outputs', 'squares']);
    const at = (locations: Tensor): Record<'outputs' | 'squares' | 'boxes', Tensor> => {
      const outputs = gather(all.outputs, locations);
      // Padding takes the first location's square, so that its distances are finite.
      const squares = gather(all.squares, where(locations.less(0), 0, locations));
      return { outputs, squares, boxes: distanceCoder.decode(distancesOf(outputs), squares) };
    };
    return { ...all, at };
  }
}

/**
 * Generalized Focal Loss (Li et al., 2020): each location of a pyramid predicts how well its box fits as its class
 * score, and each edge of the box as a distribution. det's form is made to learn in a thousand steps: it has three
 * levels, one hidden layer, its own assignment in the place of ATSS, and box voting.
 */
export const gfl: Architecture<GflOptions> = (task, options) =>
  new Gfl(task.classCount, parseOptions(schemaFor(task), options, 'gfl'));
