import { BatchNorm, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import type { Architecture, Regions, Task } from '../../network/network.ts';
import { Anchors, anchorOptions } from '../../parts/anchors.ts';
import { backboneOptions, backboneTraits, createBackbone } from '../../parts/backbones/backbones.ts';
import { BoxHead } from '../../parts/heads/box-head.ts';
import type { DenseOptions } from '../../parts/heads/dense-layers.ts';
import { regionConvolutions } from '../../parts/heads/region-convolutions.ts';
import type { RegionScores } from '../../parts/heads/region-scores.ts';
import { Rpn } from '../../parts/heads/rpn.ts';
import { Fpn } from '../../parts/necks/fpn.ts';
import { poolFromPyramid } from '../../parts/roi-pooling.ts';
import { isSmall, TwoStage, twoStageOptions } from './two-stage.ts';

export const fasterRcnnSchema = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    // The usual 32 pixels would leave the objects of a small image without any anchor that fits.
    ...anchorOptions(isSmall(task) ? 16 : 32),
    /** The width of the pyramid, and of the box head's convolutions in version 2. */
    channels: z.int().min(1).max(4096).default(256),
    /** The width of the box head's dense layers. */
    headWidth: z.int().min(1).max(16384).default(1024),
    ...twoStageOptions(
      isSmall(task)
        ? { proposals: 300, trainingProposals: 1000, sampledRegions: 128 }
        : { proposals: 1000, trainingProposals: 2000, sampledRegions: 512 },
    ),
    /** RoIAlign's half-pixel shift, which torchvision's weights were trained without. */
    aligned: z.boolean().default(false),
    /**
     * 2, as in the `-v2` names, has two layers in the RPN, four convolutions and one dense layer in the box head,
     * and batch norm in the pyramid and the heads.
     */
    version: z.literal([1, 2]).default(1),
    /** Keeps the batch norms of version 2 as they were trained. It is true for imported weights. */
    frozenHeadNorm: z.boolean().default(false),
    /**
     * The form for phones: no level finer than stride 32, and five sizes of anchor on each. torchvision's MobileNet
     * weights have it.
     */
    coarse: z.boolean().default(false),
    /** The least objectness of a proposal. It is 0.05 for torchvision's MobileNet weights. */
    minObjectness: z.number().min(0).lt(1).default(0),
  });

export type FasterRcnnOptions = z.input<ReturnType<typeof fasterRcnnSchema>>;
export type FasterRcnnConfig = z.output<ReturnType<typeof fasterRcnnSchema>>;

const pooledSide = 7;
const anchorOctaves = 5;

/** What makes the norms of the pyramid and the heads, where they have any. */
export const headNormsOf = ({ version, frozenHeadNorm }: FasterRcnnConfig) =>
  version === 2
    ? (channels: number): BatchNorm => new BatchNorm(channels, { frozen: frozenHeadNorm })
    : undefined;

export class FasterRcnn<Config extends FasterRcnnConfig = FasterRcnnConfig> extends TwoStage {
  readonly optimiser = 'muon';
  readonly schedule = 'trapezoid';
  readonly backbone: Backbone;
  readonly neck: Fpn;
  readonly rpn: Rpn;
  readonly head: BoxHead;

  constructor(
    classCount: number,
    readonly config: Config,
  ) {
    super();
    const { channels, coarse, version } = config;
    const createNorm = headNormsOf(config);
    const withTail = coarse ? backboneTraits(config).withTail : undefined;
    this.backbone = withTail?.({ ...config, tailMaps: true }) ?? createBackbone(config);
    const finestStride = coarse ? this.stride : 4;
    this.neck = new Fpn(this.backbone.features, { channels, finestStride, top: 'subsample', createNorm });
    const sideAt = (octave: number): number => config.smallestAnchor * 2 ** octave;
    const sizes = this.neck.features.map((_, level) =>
      coarse ? Array.from({ length: anchorOctaves }, (_, octave) => sideAt(octave)) : [sideAt(level)],
    );
    const anchors = new Anchors({ sizes, ratios: config.anchorRatios });
    this.rpn = new Rpn(channels, anchors, { ...config, rpnDepth: version });
    const convolutions = regionConvolutions(channels, {
      width: channels,
      depth: version === 2 ? 4 : 0,
      createNorm,
    });
    this.head = new BoxHead([pooledSide, pooledSide, channels], config.headWidth, classCount, convolutions);
  }

  protected mapsOf(pixels: Tensor): Tensor[] {
    return this.neck.forward(this.backbone.forward(pixels));
  }

  protected score(pyramid: readonly Tensor[], regions: Regions, options: DenseOptions): RegionScores {
    return this.head.forward(this.pool(pyramid, regions, pooledSide), regions, options);
  }

  /** Gives [N·R, size, size, channels]. The coarsest level serves only the RPN, and in the coarse form all but the first do. */
  protected pool(pyramid: readonly Tensor[], regions: Regions, size: number): Tensor {
    const { aligned, coarse } = this.config;
    return poolFromPyramid(pyramid.slice(0, coarse ? 1 : -1), this.neck.features, regions, { size, aligned });
  }
}

/** Faster R-CNN (Ren et al., 2015) on a feature pyramid: an RPN proposes regions, and a box head judges each. */
export const fasterRcnn: Architecture<FasterRcnnOptions> = (task, options) =>
  new FasterRcnn(task.classCount, parseOptions(fasterRcnnSchema(task), options, 'faster-rcnn'));
