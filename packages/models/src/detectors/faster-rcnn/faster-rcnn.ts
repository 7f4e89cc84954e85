import { parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../backbones/backbone.ts';
import { backboneOptions, createBackbone } from '../../backbones/backbones.ts';
import { BoxHead } from '../../heads/box-head.ts';
import type { DenseOptions } from '../../heads/dense-layers.ts';
import type { RegionScores } from '../../heads/region-scores.ts';
import { Rpn } from '../../heads/rpn.ts';
import { Fpn } from '../../necks/fpn.ts';
import type { Architecture, Task } from '../../network.ts';
import { Anchors, anchorOptions } from '../../parts/anchors.ts';
import { poolFromPyramid, type Regions } from '../../parts/roi-pooling.ts';
import { isSmall, TwoStage, twoStageOptions } from './two-stage.ts';

export const fasterRcnnSchema = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    // The usual 32 pixels would leave the objects of a small image without any anchor that fits.
    ...anchorOptions(isSmall(task) ? 16 : 32),
    /** The width of the pyramid, and of the box head's hidden layers. */
    channels: z.int().min(1).max(4096).default(256),
    headWidth: z.int().min(1).max(16384).default(1024),
    ...twoStageOptions(
      isSmall(task)
        ? { proposals: 300, trainingProposals: 1000, sampledRegions: 128 }
        : { proposals: 1000, trainingProposals: 2000, sampledRegions: 512 },
    ),
    /** RoIAlign's half-pixel shift, which torchvision's weights were trained without. */
    aligned: z.boolean().default(false),
  });

export type FasterRcnnOptions = z.input<ReturnType<typeof fasterRcnnSchema>>;
export type FasterRcnnConfig = z.output<ReturnType<typeof fasterRcnnSchema>>;

const pooledSide = 7;

export class FasterRcnn<Config extends FasterRcnnConfig = FasterRcnnConfig> extends TwoStage {
  readonly backbone: Backbone;
  readonly neck: Fpn;
  readonly rpn: Rpn;
  readonly head: BoxHead;

  constructor(
    classCount: number,
    readonly config: Config,
  ) {
    super();
    const { channels } = config;
    this.backbone = createBackbone(config);
    this.neck = new Fpn(this.backbone.features, { channels, finestStride: 4, top: 'subsample' });
    const sizes = this.neck.features.map((_, level) => [config.smallestAnchor * 2 ** level]);
    this.rpn = new Rpn(channels, new Anchors({ sizes, ratios: config.anchorRatios }), config);
    this.head = new BoxHead([pooledSide, pooledSide, channels], config.headWidth, classCount);
  }

  protected mapsOf(pixels: Tensor): Tensor[] {
    return this.neck.forward(this.backbone.forward(pixels));
  }

  protected score(pyramid: readonly Tensor[], regions: Regions, options: DenseOptions): RegionScores {
    return this.head.forward(this.pool(pyramid, regions, pooledSide), regions, options);
  }

  /** Gives [N·R, size, size, channels]. The coarsest level serves only the RPN. */
  protected pool(pyramid: readonly Tensor[], regions: Regions, size: number): Tensor {
    const { aligned } = this.config;
    return poolFromPyramid(pyramid.slice(0, -1), this.neck.features, regions, { size, aligned });
  }
}

/** Faster R-CNN (Ren et al., 2015) on a feature pyramid: an RPN proposes regions, and a box head judges each. */
export const fasterRcnn: Architecture<FasterRcnnOptions> = (task, options) =>
  new FasterRcnn(task.classCount, parseOptions(fasterRcnnSchema(task), options, 'faster-rcnn'));
