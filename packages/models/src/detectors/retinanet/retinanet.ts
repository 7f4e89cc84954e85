import { BoxCoder, concat, gather, Module, match, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { coarsestStride } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { Anchors, anchorOptions } from '../../parts/anchors.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { boxLoss, overlapLoss } from '../../parts/box-loss.ts';
import { focalClassLoss, focalOptions, priorBias } from '../../parts/focal.ts';
import { Subnet, subnetOptions } from '../../parts/heads/subnet.ts';
import { Fpn } from '../../parts/necks/fpn.ts';
import { markPicks } from '../../parts/picks.ts';
import {
  bestScores,
  candidatesFor,
  candidatesPerLevel,
  joinRows,
  suppress,
} from '../../parts/postprocess.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    // Smaller anchors would send each object to a coarser level, where few of them overlap it enough to train.
    ...anchorOptions(32),
    ...subnetOptions,
    /**
     * The width of the pyramid and the subnets. They are most of the work, and a small image gains more from steps
     * than from their width.
     */
    channels: subnetOptions.channels.unwrap().default(task.size <= 512 ? 128 : 256),
    /** Group norm in the subnets, as in torchvision's second version. The paper's go without, and learn far later. */
    norm: z.boolean().default(true),
    /** 2 takes P6 from the backbone, has no biases before the norms, and trains its boxes by generalised IoU. */
    version: z.literal([1, 2]).default(1),
    ...focalOptions,
  });

export type RetinaNetOptions = z.input<ReturnType<typeof schemaFor>>;

const coder = new BoxCoder();

const largestDivisor = (a: number, b: number): number => (b === 0 ? a : largestDivisor(b, a % b));

class RetinaNet extends Module implements Network {
  readonly backbone: Backbone;
  readonly neck: Fpn;
  readonly classSubnet: Subnet;
  readonly boxSubnet: Subnet;
  readonly #anchors: Anchors;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels, depth, version } = config;
    this.backbone = createBackbone(config);
    this.neck = new Fpn(this.backbone.features, {
      channels,
      finestStride: 8,
      top: 'convolutions',
      topFromBackbone: version === 2,
    });
    const sizes = this.neck.features.map((_, level) =>
      [0, 1, 2].map((third) => Math.floor(config.smallestAnchor * 2 ** (level + third / 3))),
    );
    this.#anchors = new Anchors({ sizes, ratios: config.anchorRatios });
    const groups = config.norm ? largestDivisor(channels, 32) : undefined;
    const subnet = {
      channels,
      depth,
      groups,
      biasBeforeNorm: version === 1,
      anchorsPerCell: this.#anchors.perCell,
    };
    this.classSubnet = new Subnet({ ...subnet, values: classCount, bias: priorBias(0.01) });
    this.boxSubnet = new Subnet({ ...subnet, values: 4 });
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const levels = this.#classify(images);
    const { logits, anchors } = joinRows(levels, ['logits', 'anchors']);
    const matches = match(anchors, targets.boxes, targets.labels, {
      positive: 0.5,
      negative: 0.4,
      keepBest: true,
    });
    const isPositive = matches.greaterEqual(0);
    let first = 0;
    const deltas = concat(
      levels.map((level) => {
        const own = isPositive.slice(1, first, first + level.anchors.shape[1]);
        first += own.shape[1];
        return this.boxSubnet.forwardAt(level.map, own);
      }),
      1,
    );
    const positives = isPositive.sum(1).maximum(1);
    const regression = { deltas, references: anchors, matches, truth: targets.boxes };
    const boxLosses =
      this.config.version === 2 ? overlapLoss(regression, coder) : boxLoss(regression, coder, 0);
    return {
      class: focalClassLoss(logits, matches, targets.labels, this.config).div(positives).mean(),
      box: boxLosses.div(positives).mean(),
    };
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const minLogit = classThresholds.div(classThresholds.neg().add(1)).log();
    const candidates = this.#classify(images).map(({ map, logits, anchors }) => {
      const { rows, ...best } = bestScores(
        logits,
        candidatesFor(maxDetections, candidatesPerLevel),
        minLogit,
      );
      const deltas = gather(this.boxSubnet.forwardAt(map, markPicks(rows, anchors.shape[1])), rows);
      return { ...best, boxes: coder.decode(deltas, gather(anchors, rows)) };
    });
    const kept = suppress(candidates, images, { iou: nms, limit: maxDetections });
    return { ...kept, scores: kept.scores.sigmoid() };
  }

  /** The box subnet comes later, since it matters only at the anchors that match an object or score well. */
  #classify(images: ImageBatch): { map: Tensor; logits: Tensor; anchors: Tensor }[] {
    const pyramid = this.neck.forward(this.backbone.forward(images.pixels));
    return this.#anchors.over(pyramid, images).map((anchors, level) => ({
      map: pyramid[level],
      logits: this.classSubnet.forward(pyramid[level]),
      anchors,
    }));
  }
}

/** RetinaNet (Lin et al., 2017): two subnets classify and refine every anchor, trained with the focal loss. */
export const retinaNet: Architecture<RetinaNetOptions> = (task, options) =>
  new RetinaNet(task.classCount, parseOptions(schemaFor(task), options, 'retinanet'));
