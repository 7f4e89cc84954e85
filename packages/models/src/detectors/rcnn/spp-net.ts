import { parseOptions, pyramidPool, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Architecture, Regions, Task } from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk, trunkMap, trunkStride } from '../../parts/backbones/trunk.ts';
import { isPapersBackbone, regionOptions, stageOptions } from './options.ts';
import { StagedHead } from './staged-head.ts';
import { StagedNetwork } from './staged-network.ts';

const papers = { proposals: 2000, sampledRegions: 32, backgroundFrom: 0.1, headWidth: 4096, dropout: 0.5 };
const light = { ...papers, sampledRegions: 128, backgroundFrom: 0, headWidth: 256, dropout: 0 };

const schemaFor = (task: Task, isPapers: boolean) =>
  z.object({
    ...regionOptions(task, isPapers ? papers : light),
    ...stageOptions(0.5),
    /** How many of the backbone's stages do not train. The paper fine-tunes only the dense layers. */
    frozenStages: backboneOptions(task)
      .frozenStages.unwrap()
      .default(task.pretrained ? 5 : 0),
    /** The bins a side of each level of the pyramid. */
    pyramid: z.array(z.int().min(1).max(32)).min(1).max(8).default([1, 2, 3, 6]),
  });

type Schema = ReturnType<typeof schemaFor>;
export type SppNetOptions = z.input<Schema>;

class SppNet extends StagedNetwork<z.output<Schema>> {
  readonly backbone: Trunk;
  readonly head: StagedHead;
  protected readonly regionsAtOnce = 256;

  constructor(classCount: number, config: z.output<Schema>) {
    super(config, { svm: 1.5, regression: 0.5 });
    this.backbone = new Trunk(createBackbone(config));
    const bins = config.pyramid.reduce((sum, side) => sum + side * side, 0);
    this.head = new StagedHead([bins, this.backbone.channels], config.headWidth, classCount);
  }

  protected poolerOf(pixels: Tensor): (regions: Regions) => Tensor {
    const map = trunkMap(this.backbone, pixels);
    return ({ boxes, valid }) =>
      pyramidPool(map, boxes, valid, { sides: this.config.pyramid, scale: 1 / trunkStride });
  }
}

/** SPP-net (He et al., 2015): one convolutional pass an image, from which each proposal is pooled by a pyramid of grids. */
export const sppNet: Architecture<SppNetOptions> = (task, options) =>
  new SppNet(task.classCount, parseOptions(schemaFor(task, isPapersBackbone(options)), options, 'spp-net'));
