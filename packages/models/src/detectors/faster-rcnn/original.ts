import { parseOptions, type Tensor } from '@det/core';
import type { z } from 'zod';
import type { Architecture, Regions, Task } from '../../network/network.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk, trunkMap, trunkStride } from '../../parts/backbones/trunk.ts';
import { BoxHead } from '../../parts/heads/box-head.ts';
import { type DenseOptions, denseLayerOptions } from '../../parts/heads/dense-layers.ts';
import type { RegionScores } from '../../parts/heads/region-scores.ts';
import type { Rpn } from '../../parts/heads/rpn.ts';
import { poolingSchema, poolRegions } from '../../parts/roi-pooling.ts';
import { createRpn, singleLevelSchema } from './single-level.ts';
import { isSmall, TwoStage } from './two-stage.ts';

const schemaFor = (task: Task) =>
  singleLevelSchema(task, { proposals: 150, trainingProposals: 300, sampledRegions: 128 }).extend({
    /**
     * How a region becomes bins: RoIPool's 'max' or 'average' of whole cells, 'crop' for crop-and-resize, or
     * 'align' for RoIAlign.
     */
    pooling: poolingSchema.default('max'),
    ...denseLayerOptions(isSmall(task) ? { headWidth: 1024, dropout: 0 } : { headWidth: 4096, dropout: 0.5 }),
  });

export type OriginalFasterRcnnOptions = z.input<ReturnType<typeof schemaFor>>;

const pooledSide = 7;

class OriginalFasterRcnn extends TwoStage {
  readonly backbone: Trunk;
  readonly rpn: Rpn;
  readonly head: BoxHead;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    this.backbone = new Trunk(createBackbone(config));
    this.rpn = createRpn(this.backbone, config);
    this.head = new BoxHead([pooledSide, pooledSide, this.backbone.channels], config.headWidth, classCount);
  }

  protected mapsOf(pixels: Tensor): Tensor[] {
    return [trunkMap(this.backbone, pixels)];
  }

  protected score([map]: readonly Tensor[], regions: Regions, options: DenseOptions): RegionScores {
    const { pooling, dropout } = this.config;
    const pooled = poolRegions(map, regions, { stride: trunkStride, size: pooledSide, pooling });
    return this.head.forward(pooled, regions, { ...options, dropout });
  }
}

/** Faster R-CNN as it was first built on VGG-16 (Ren et al., 2015): RoIPool at stride 16, then two dense layers. */
export const originalFasterRcnn: Architecture<OriginalFasterRcnnOptions> = (task, options) =>
  new OriginalFasterRcnn(task.classCount, parseOptions(schemaFor(task), options, 'faster-rcnn'));
