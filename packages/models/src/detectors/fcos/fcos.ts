import { binaryCrossEntropy, gather, globalCount, Module, parseOptions, type Tensor, where } from '@det/core';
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
import { Anchors } from '../../parts/anchors.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { overlapMisses } from '../../parts/box-loss.ts';
import { focalClassLoss, focalOptions, priorBias } from '../../parts/focal.ts';
import { Subnet, subnetOptions } from '../../parts/heads/subnet.ts';
import { Fpn } from '../../parts/necks/fpn.ts';
import {
  candidatesFor,
  candidatesPerLevel,
  type DenseLevel,
  decodeLevel,
  joinRows,
  nmsSchema,
  suppress,
} from '../../parts/postprocess.ts';
import { assignLocations, type Locations } from './assignment.ts';
import { centrenessOf, distanceCoder } from './distances.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    ...subnetOptions,
    ...focalOptions,
    /** Group norm's groups in the subnets. They must divide `channels`. */
    groups: z.int().min(1).default(32),
    /** A location trains on an object only within this many strides of its centre. */
    centreRadius: z.number().positive().default(1.5),
    /** The default of `detect`'s `nms`, where that is not 0.5. It is 0.6 for torchvision's weights. */
    nms: nmsSchema,
  });

export type FcosOptions = z.input<ReturnType<typeof schemaFor>>;

/** In strides. From 0, half of the distances would start where the ReLU passes no gradient. */
const firstDistance = 2;

interface Level extends DenseLevel, Locations {
  /** Logits, [N, locations, 1]. */
  centreness: Tensor;
}

class Fcos extends Module implements Network {
  readonly nms: number | undefined;
  readonly backbone: Backbone;
  readonly neck: Fpn;
  readonly classSubnet: Subnet;
  readonly boxSubnet: Subnet;
  /** A second output on the box subnet's hidden layers. */
  readonly centreness: Subnet;
  readonly #squares: Anchors;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels, depth, groups } = config;
    const subnet = { channels, depth, groups, anchorsPerCell: 1 };
    this.nms = config.nms;
    this.backbone = createBackbone(config);
    this.neck = new Fpn(this.backbone.features, { channels, finestStride: 8, top: 'convolutions' });
    this.classSubnet = new Subnet({ ...subnet, values: classCount, bias: priorBias(0.01) });
    this.boxSubnet = new Subnet({ ...subnet, values: 4, bias: firstDistance });
    this.centreness = new Subnet({ ...subnet, depth: 0, values: 1 });
    this.#squares = new Anchors({ sizes: this.neck.features.map(({ stride }) => [stride]), ratios: [1] });
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const levels = this.#forward(images);
    const { logits, deltas, anchors, centreness } = joinRows(levels, [
      'logits',
      'deltas',
      'anchors',
      'centreness',
    ]);
    const matches = assignLocations(levels, targets, this.config.centreRadius);
    const matched = matches.greaterEqual(0);
    const truth = gather(targets.boxes, matches);
    // The other locations lie outside their empty box, where centre-ness is not a number.
    const wanted = where(matched.unsqueeze(-1), centrenessOf(distanceCoder.encode(truth, anchors)), 0);
    const positives = globalCount(matched.sum());
    const perPositive = (losses: Tensor): Tensor => losses.sum().div(positives);
    return {
      class: perPositive(focalClassLoss(logits, matches, targets.labels, this.config)),
      box: perPositive(overlapMisses(distanceCoder.decode(deltas, anchors), matches, targets.boxes)),
      centreness: perPositive(binaryCrossEntropy(centreness, wanted).mul(matched.unsqueeze(-1))),
    };
  }

  predict(
    images: ImageBatch,
    { threshold, classThresholds = threshold, nms, maxDetections }: PredictOptions,
  ): Predictions {
    const count = candidatesFor(maxDetections, candidatesPerLevel);
    const candidates = this.#forward(images).map((level) => {
      const scores = level.logits.sigmoid().mul(level.centreness.sigmoid()).sqrt();
      return decodeLevel({ ...level, logits: scores }, distanceCoder, count, classThresholds);
    });
    return suppress(candidates, images, { iou: nms, limit: maxDetections });
  }

  #forward(images: ImageBatch): Level[] {
    const pyramid = this.neck.forward(this.backbone.forward(images.pixels));
    return this.#squares.over(pyramid, images).map((anchors, level) => {
      const map = pyramid[level];
      const hidden = this.boxSubnet.hiddenMap(map);
      return {
        logits: this.classSubnet.forward(map),
        deltas: this.boxSubnet.predict(hidden).relu(),
        centreness: this.centreness.predict(hidden),
        anchors,
        squares: anchors.reshape([1, map.shape[1], map.shape[2], 4]),
        stride: this.neck.features[level].stride,
      };
    });
  }
}

/**
 * FCOS (Tian et al., 2019): each location of a pyramid predicts a class, its distances to a box's four edges, and
 * its centre-ness, which lowers the scores of boxes seen from near their edge.
 */
export const fcos: Architecture<FcosOptions> = (task, options) =>
  new Fcos(task.classCount, parseOptions(schemaFor(task), options, 'fcos'));
