import { parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import { type Backbone, lastChannels } from '../../network/backbone.ts';
import type { Architecture, Regions, Task } from '../../network/network.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { applyLastStage } from '../../parts/backbones/later-stages.ts';
import { trunkMap, trunkStride } from '../../parts/backbones/trunk.ts';
import { BoxHead } from '../../parts/heads/box-head.ts';
import type { DenseOptions } from '../../parts/heads/dense-layers.ts';
import type { RegionScores } from '../../parts/heads/region-scores.ts';
import type { Rpn } from '../../parts/heads/rpn.ts';
import { type Pooling, poolingSchema, poolRegions } from '../../parts/roi-pooling.ts';
import { createRpn, singleLevelSchema } from './single-level.ts';
import { isSmall, TwoStage } from './two-stage.ts';

/**
 * The options of `FasterRcnnC4`, with a `paper`'s pooling for large images. Small ones get less, since the last stage
 * costs as much on one region of the paper's size as on a whole image of 224 pixels.
 */
export const c4Schema = (
  task: Task,
  paper: { pooling: Pooling; pooledSide: number } = { pooling: 'max', pooledSide: 14 },
) =>
  singleLevelSchema(task, { proposals: 150, trainingProposals: 300, sampledRegions: 64 }).extend({
    /**
     * How a region becomes bins: RoIPool's 'max' or 'average' of whole cells, 'crop' for crop-and-resize, or
     * 'align' for RoIAlign. The last stage then runs on each region.
     */
    pooling: poolingSchema.default(isSmall(task) ? 'align' : paper.pooling),
    /** Bins a side, which the last stage halves. */
    pooledSide: z
      .int()
      .min(3)
      .max(64)
      .default(isSmall(task) ? 4 : paper.pooledSide),
  });

export type FasterRcnnC4Options = z.input<ReturnType<typeof c4Schema>>;
type C4Config = z.output<ReturnType<typeof c4Schema>>;

/** The network of `fasterRcnnC4`. Its later forms each override a step. */
export class FasterRcnnC4<Config extends C4Config = C4Config> extends TwoStage {
  readonly backbone: Backbone;
  readonly rpn: Rpn;
  readonly head: BoxHead;
  readonly #pooledStride: number;

  /** Regions are pooled from the last of the maps, which has `pooledStride`. The head reads `descriptions` for each. */
  constructor(
    classCount: number,
    readonly config: Config,
    { pooledStride = trunkStride, descriptions = 1 } = {},
  ) {
    super();
    this.backbone = createBackbone(config);
    this.rpn = createRpn(this.backbone, config);
    this.head = new BoxHead([descriptions * lastChannels(this.backbone)], 0, classCount);
    this.#pooledStride = pooledStride;
  }

  protected mapsOf(pixels: Tensor, _sizes: Tensor): Tensor[] {
    return [trunkMap(this.backbone, pixels)];
  }

  protected score(maps: readonly Tensor[], regions: Regions, options: DenseOptions): RegionScores {
    return this.head.forward(this.describe(this.pool(maps[maps.length - 1], regions)), regions, options);
  }

  /** Gives [N·R, pooledSide, pooledSide, C]. */
  protected pool(map: Tensor, regions: Regions): Tensor {
    const { pooling, pooledSide } = this.config;
    return poolRegions(map, regions, { stride: this.#pooledStride, size: pooledSide, pooling });
  }

  /** Pooled regions → [N·R, the last stage's channels] */
  protected describe(pooled: Tensor): Tensor {
    return applyLastStage(this.backbone, pooled).mean([1, 2]);
  }
}

/** Faster R-CNN as He et al. (2016) built it on a ResNet: regions come from C4, and the last stage is their head. */
export const fasterRcnnC4: Architecture<FasterRcnnC4Options> = (task, options) =>
  new FasterRcnnC4(task.classCount, parseOptions(c4Schema(task), options, 'faster-rcnn-c4'));
