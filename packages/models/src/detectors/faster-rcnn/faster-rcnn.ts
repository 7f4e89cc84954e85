import { Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../backbones/backbone.ts';
import { backboneOptions, createBackbone } from '../../backbones/backbones.ts';
import { BoxHead, sampleRegions } from '../../heads/box-head.ts';
import { Rpn } from '../../heads/rpn.ts';
import { Fpn } from '../../necks/fpn.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network.ts';
import { Anchors, anchorOptions } from '../../parts/anchors.ts';
import { poolFromPyramid, type Regions } from '../../parts/roi-pooling.ts';

function schemaFor(task: Task) {
  // A small image has fewer distinct regions, so the paper's counts would mostly repeat work.
  const isSmall = task.size < 512;
  return z.object({
    ...backboneOptions(task),
    // The usual 32 pixels would leave the objects of a small image without any anchor that fits.
    ...anchorOptions(isSmall ? 16 : 32),
    /** The width of the pyramid, and of the box head's hidden layers. */
    channels: z.int().min(1).max(4096).default(256),
    headWidth: z.int().min(1).max(16384).default(1024),
    /** Proposals an image, in detection and in training. */
    proposals: z
      .int()
      .min(1)
      .max(100_000)
      .default(isSmall ? 300 : 1000),
    trainingProposals: z
      .int()
      .min(1)
      .max(100_000)
      .default(isSmall ? 1000 : 2000),
    /** How many anchors and regions of an image the losses read. */
    sampledAnchors: z.int().min(2).max(100_000).default(256),
    sampledRegions: z
      .int()
      .min(4)
      .max(100_000)
      .default(isSmall ? 128 : 512),
    /** RoIAlign's half-pixel shift, which torchvision's weights were trained without. */
    aligned: z.boolean().default(false),
  });
}

export type FasterRcnnOptions = z.input<ReturnType<typeof schemaFor>>;

const pooledSide = 7;

class FasterRcnn extends Module implements Network {
  readonly stride = 32;
  readonly backbone: Backbone;
  readonly neck: Fpn;
  readonly rpn: Rpn;
  readonly head: BoxHead;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels } = config;
    this.backbone = createBackbone(config);
    this.neck = new Fpn(this.backbone.features, { channels, finestStride: 4, top: 'subsample' });
    const sizes = this.neck.features.map((_, level) => [config.smallestAnchor * 2 ** level]);
    this.rpn = new Rpn(channels, new Anchors({ sizes, ratios: config.anchorRatios }), config);
    this.head = new BoxHead([pooledSide, pooledSide, channels], config.headWidth, classCount);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const pyramid = this.neck.forward(this.backbone.forward(images.pixels));
    const regions = sampleRegions(this.rpn.propose(pyramid, images), targets, this.config.sampledRegions);
    return {
      ...this.rpn.loss(pyramid, images, targets),
      ...this.head.loss(this.#pool(pyramid, regions), regions, targets),
    };
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const pyramid = this.neck.forward(this.backbone.forward(images.pixels));
    const regions = this.rpn.propose(pyramid, images);
    return this.head.predict(this.#pool(pyramid, regions), regions, images, options);
  }

  /** The coarsest level serves only the RPN. */
  #pool(pyramid: readonly Tensor[], regions: Regions): Tensor {
    return poolFromPyramid(pyramid.slice(0, -1), this.neck.features, regions, {
      size: pooledSide,
      aligned: this.config.aligned,
    });
  }
}

/** Faster R-CNN (Ren et al., 2015) on a feature pyramid: an RPN proposes regions, and a box head judges each. */
export const fasterRcnn: Architecture<FasterRcnnOptions> = (task, options) =>
  new FasterRcnn(task.classCount, parseOptions(schemaFor(task), options, 'faster-rcnn'));
