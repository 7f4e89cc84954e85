import { concat, DetError, gather, Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { FieldSettings } from '../../fields/field.ts';
import { cocoKeypoints, keypointLayoutSchema } from '../../fields/keypoint-layout.ts';
import type { Augmentation } from '../../network/augmentation.ts';
import { type Backbone, coarsestStride } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { backboneNames, backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { distancesOf } from '../../parts/heads/edge-distributions.ts';
import {
  bestRows,
  bestScores,
  candidatesFor,
  candidatesPerLevel,
  suppress,
} from '../../parts/postprocess.ts';
import { distanceCoder } from '../fcos/distances.ts';
import { type AssignOptions, assignAligned } from './assignment.ts';
import { CspBackbone } from './backbone.ts';
import { LevelHead, squaresOf } from './head.ts';
import { centreImages } from './letterbox.ts';
import { detectionLosses, gains } from './losses.ts';
import { PathAggregation } from './neck.ts';
import { type Plan, planOf, planSchema, scales, versions } from './plan.ts';
import { decodePose, poseLosses, relativeToBoxes } from './pose.ts';
import { Prototypes } from './prototypes.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    /** Without it, the family's own. */
    backbone: z.enum(backboneNames).optional(),
    /** The generation, which the name fixes. */
    version: z.enum(versions).default('26'),
    /**
     * The widths and depths, which a name such as `yolo11s` fixes. With another backbone, those of the neck and the
     * head.
     */
    scale: z.enum(scales).default('n'),
    /** Whether it finds masks, as the `-seg` names do. */
    masks: z.boolean().default(false),
    /** Whether it finds keypoints, as the `-pose` names do. */
    pose: z.boolean().optional(),
    /** With `pose`, the points' names and skeleton. By default, the data set's, or else COCO's. */
    keypoints: keypointLayoutSchema.optional(),
    /** The layers, in the place of those that `version`, `scale`, `masks` and `pose` stand for. */
    plan: planSchema.optional(),
    /**
     * What training starts from. It follows the weights and the classes, and decides the rates. 'new-head' is a
     * backbone's weights or none, and trains at the usual rate. 'new-classes', where the data has a class that the
     * model lacks, has a weight decay of 1, and 25 times the rate in the layers that score the classes.
     * 'same-classes' has a quarter of the rate, and freezes batch norm.
     */
    start: z.enum(['new-head', 'new-classes', 'same-classes']).default('new-head'),
    /** Detects with YOLO26's one-to-one head, which needs no NMS. Training teaches both heads. */
    nmsFree: z.boolean().default(false),
  });

export type CspYoloOptions = z.input<ReturnType<typeof schemaFor>>;
type Config = z.output<ReturnType<typeof schemaFor>> & { plan: Plan };

/** Each is a share of the run or a chance, so it suits a run of any length. */
const augmentation: Partial<Augmentation> = {
  scale: [1, 1],
  zoom: [0.6, 1.5],
  translate: 0.1,
  mosaic: 1,
  mixUntil: 0.6,
  minVisible: 0.2,
  exposure: 1.4,
  saturation: 1.5,
  hue: 0.015,
};

interface Recipe extends Pick<Network, 'weightDecay'> {
  rateShare: number;
  /** A further factor on the rate of the layers that score the classes. */
  classRate: number;
  /** The same for the layers that give the keypoints. */
  poseRate: number;
  keepsNorms: boolean;
}

/**
 * The strong decay changes little in a short run, and keeps a long one from overfitting. A detector that knows its
 * classes is only nudged, and keeps its norms, whose statistics a small batch would spoil.
 */
const recipes: Record<Config['start'], Recipe> = {
  'new-head': { rateShare: 1, classRate: 1, poseRate: 5, keepsNorms: false },
  'new-classes': { rateShare: 1, classRate: 25, poseRate: 5, keepsNorms: false, weightDecay: 1 },
  'same-classes': { rateShare: 0.25, classRate: 1, poseRate: 1, keepsNorms: true },
};

class CspYolo extends Module implements Network {
  readonly nms = 0.7;
  readonly ema = 0.999;
  readonly augmentation = augmentation;
  readonly rateShare: number;
  readonly weightDecay: number | undefined;
  readonly preprocessing: Network['preprocessing'];
  readonly learnsFrom: Network['learnsFrom'];
  readonly fieldSettings: FieldSettings;
  readonly backbone: Backbone;
  readonly neck: PathAggregation;
  readonly head: LevelHead[];
  readonly oneToOneHead: LevelHead[] | undefined;
  readonly prototypes: Prototypes | undefined;

  constructor(
    task: Task,
    readonly config: Config,
  ) {
    super();
    const { backbone, plan, keypoints } = config;
    const { oneToOne, masks } = plan.head;
    if (config.nmsFree && !oneToOne)
      throw new DetError('bad-option', 'Only YOLO26 has a one-to-one head. Leave out `nmsFree`.', {
        option: 'config.nmsFree',
      });
    this.preprocessing = { antialias: Boolean(backbone) };
    this.learnsFrom = [
      'boxes',
      ...(masks ? ['masks' as const] : []),
      ...(keypoints ? ['keypoints' as const] : []),
    ];
    this.fieldSettings = keypoints ? { keypoints } : {};
    this.backbone = backbone
      ? createBackbone({ ...config, backbone })
      : new CspBackbone(plan.backbone, config);
    this.neck = new PathAggregation(this.backbone.features, plan);
    const createHead = (): LevelHead[] =>
      this.neck.features.map((level) => new LevelHead(level, plan.head, { ...task, keypoints }));
    this.head = createHead();
    this.oneToOneHead = oneToOne ? createHead() : undefined;
    this.prototypes = masks && new Prototypes(this.neck.features, masks);

    const { rateShare, classRate, poseRate, keepsNorms, weightDecay } = recipes[config.start];
    this.rateShare = rateShare;
    this.weightDecay = weightDecay;
    for (const { classes, pose } of [...this.head, ...(this.oneToOneHead ?? [])]) {
      classes.output.learnAt(classRate);
      pose?.output.learnAt(poseRate);
    }
    for (const [name, variable] of keepsNorms ? this.variables() : [])
      if (name.includes('.norm.')) variable.trainable = false;
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const maps = this.neck.forward(this.backbone.forward(images.pixels));
    const prototypes = this.prototypes?.forward(maps);
    const {
      keypoints: layout,
      plan: {
        head: { pose: plan },
      },
    } = this.config;
    const lossesOf = (
      head: LevelHead[],
      inputs: Tensor[],
      shared: Tensor | undefined,
      counts: Omit<AssignOptions, 'stride'>,
    ) => {
      const join = (each: (level: LevelHead, map: Tensor, stride: number) => Tensor | undefined): Tensor =>
        concat(
          head.flatMap((level, at) => each(level, inputs[at], this.neck.features[at].stride) ?? []),
          1,
        );
      const logits = join(({ classes }, map) => classes.forward(map));
      const outputs = join(({ box }, map) => box.forward(map));
      const squares = join((_, map, stride) => squaresOf(map, stride));
      const guesses = {
        logits,
        outputs,
        squares,
        boxes: distanceCoder.decode(distancesOf(outputs), squares),
      };
      const positives = assignAligned(guesses, targets, { ...counts, stride: this.neck.features[0].stride });
      const mask =
        shared &&
        this.prototypes?.loss(
          shared,
          join(({ coefficients }, map) => coefficients?.forward(map)),
          positives,
          targets,
        );
      const atPositives = (all: Tensor): Tensor => gather(all, positives.locations);
      const points =
        plan &&
        decodePose(atPositives(join(({ pose }, map) => pose?.forward(map))), atPositives(squares), plan);
      return {
        ...detectionLosses(guesses, positives, images, targets),
        ...(mask && { mask: mask.mul(gains.mask) }),
        ...(points && layout && poseLosses(points, positives, targets, { layout, plan })),
      };
    };
    const losses = lossesOf(this.head, maps, prototypes, { claims: 10, keeps: 10 });
    if (!this.oneToOneHead) return losses;
    // The second head learns from the first one's features, and does not change them.
    const fixed = maps.map((map) => map.detach());
    const second = lossesOf(this.oneToOneHead, fixed, prototypes?.detach(), { claims: 7, keeps: 1 });
    return {
      ...losses,
      ...Object.fromEntries(Object.entries(second).map(([name, loss]) => [`${name}OneToOne`, loss])),
    };
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const { backbone, nmsFree, plan } = this.config;
    const { pixels, shifts = 0 } = backbone ? { ...images, shifts: undefined } : centreImages(images);
    const maps = this.neck.forward(this.backbone.forward(pixels));
    const count = nmsFree ? maxDetections + 1 : candidatesFor(maxDetections, candidatesPerLevel);
    const minLogit = classThresholds.div(classThresholds.neg().add(1)).log();
    const head = (nmsFree && this.oneToOneHead) || this.head;
    const levels = head.map(({ classes, box, coefficients, pose }, at) => {
      const map = maps[at];
      const { rows, scores, ...best } = (nmsFree ? bestScores : bestRows)(
        classes.forward(map),
        count,
        minLogit,
      );
      const squares = gather(squaresOf(map, this.neck.features[at].stride), rows);
      const boxes = distanceCoder.decode(distancesOf(box.forwardAt(map, rows)), squares).sub(shifts);
      const points = pose && plan.head.pose && decodePose(pose.forwardAt(map, rows), squares, plan.head.pose);
      return {
        ...best,
        scores: scores.sigmoid(),
        boxes,
        points,
        coefficients: coefficients?.forwardAt(map, rows),
      };
    });
    // No IoU exceeds 1.
    const { rows, ...found } = suppress(levels, images, { iou: nmsFree ? 1 : nms, limit: maxDetections });
    const kept = (name: 'coefficients' | 'points'): Tensor =>
      gather(
        concat(
          levels.flatMap((level) => level[name] ?? []),
          1,
        ),
        rows,
      );
    const boxes = found.boxes.add(shifts);
    return {
      ...found,
      ...(this.prototypes && {
        masks: this.prototypes.masks(this.prototypes.forward(maps), kept('coefficients'), boxes, rows),
      }),
      ...(plan.head.pose && { keypoints: relativeToBoxes(kept('points'), boxes) }),
    };
  }
}

/**
 * YOLOv8, YOLO11 and YOLO26: a backbone of CSP blocks, PANet's neck, and an anchor-free head that learns by
 * task-aligned assignment. YOLO26 has a second head that needs no NMS, and each can predict masks from prototypes, or keypoints.
 */
export const cspYolo: Architecture<CspYoloOptions> = (task, options) => {
  // The family's own backbone is small, and trains whole.
  const defaults = options?.backbone ? {} : { frozenNorm: false, frozenStages: 0 };
  const config = parseOptions(schemaFor(task), { ...defaults, ...options }, 'cspYolo');
  const { keypoints = task.keypoints ?? cocoKeypoints, ...rest } = config;
  const plan =
    config.plan ??
    planOf(config.version, config.scale, config.masks, config.pose ? keypoints.names.length : 0);
  return new CspYolo(task, { ...rest, plan, ...(plan.head.pose && { keypoints }) });
};
