import { parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../backbones/backbone.ts';
import { createBackbone } from '../../backbones/backbones.ts';
import { applyLastStage } from '../../backbones/last-stage.ts';
import { trunkMap, trunkStride } from '../../backbones/trunk.ts';
import { BoxHead } from '../../heads/box-head.ts';
import type { DenseOptions } from '../../heads/dense-layers.ts';
import type { RegionScores } from '../../heads/region-scores.ts';
import type { Rpn } from '../../heads/rpn.ts';
import type { Architecture, Task } from '../../network.ts';
import { poolingSchema, poolRegions, type Regions } from '../../parts/roi-pooling.ts';
import { createRpn, singleLevelSchema } from './single-level.ts';
import { isSmall, TwoStage } from './two-stage.ts';

// The last stage costs as much on one region of the paper's size as on a whole image of 224 pixels.
const schemaFor = (task: Task) =>
  singleLevelSchema(task, { proposals: 150, trainingProposals: 300, sampledRegions: 64 }).extend({
    pooling: poolingSchema.default(isSmall(task) ? 'align' : 'max'),
    /** Bins a side, which the last stage halves. */
    pooledSide: z
      .int()
      .min(3)
      .max(64)
      .default(isSmall(task) ? 4 : 14),
  });

export type FasterRcnnC4Options = z.input<ReturnType<typeof schemaFor>>;

class FasterRcnnC4 extends TwoStage {
  readonly backbone: Backbone;
  readonly rpn: Rpn;
  readonly head: BoxHead;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    this.backbone = createBackbone(config);
    this.rpn = createRpn(this.backbone, config);
    const { features } = this.backbone;
    this.head = new BoxHead([features[features.length - 1].channels], 0, classCount);
  }

  protected mapsOf(pixels: Tensor): Tensor[] {
    return [trunkMap(this.backbone, pixels)];
  }

  protected score([map]: readonly Tensor[], regions: Regions, options: DenseOptions): RegionScores {
    const { pooling, pooledSide } = this.config;
    const pooled = poolRegions(map, regions, { stride: trunkStride, size: pooledSide, pooling });
    return this.head.forward(applyLastStage(this.backbone, pooled).mean([1, 2]), regions, options);
  }
}

/** Faster R-CNN as He et al. (2016) built it on a ResNet: regions come from C4, and the last stage is their head. */
export const fasterRcnnC4: Architecture<FasterRcnnC4Options> = (task, options) =>
  new FasterRcnnC4(task.classCount, parseOptions(schemaFor(task), options, 'faster-rcnn-c4'));
