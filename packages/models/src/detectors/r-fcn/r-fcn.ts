import { Conv2d, parseOptions, positionSensitivePool, roiAlign, type Tensor } from '@det/core';
import { z } from 'zod';
import { type Backbone, lastChannels } from '../../network/backbone.ts';
import type { Architecture, Regions, Task } from '../../network/network.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { applyDilatedLastStage } from '../../parts/backbones/later-stages.ts';
import { trunkMap, trunkStride } from '../../parts/backbones/trunk.ts';
import type { RegionScores } from '../../parts/heads/region-scores.ts';
import type { Rpn } from '../../parts/heads/rpn.ts';
import { createRpn, singleLevelSchema } from '../faster-rcnn/single-level.ts';
import { isSmall, TwoStage } from '../faster-rcnn/two-stage.ts';

const schemaFor = (task: Task) =>
  singleLevelSchema(task, { proposals: 300, trainingProposals: 300, sampledRegions: 128 }).extend({
    /** The width of the layer between the backbone and the score maps. */
    channels: z
      .int()
      .min(1)
      .max(4096)
      .default(isSmall(task) ? 256 : 1024),
    /** The paper's k: a region has k × k bins, each with score maps of its own. */
    pooledSide: z.int().min(1).max(16).default(7),
    /**
     * Whether a bin is the mean of whole cells, as in the paper, or of bilinear samples. The objects of a small image
     * may be two cells wide, and whole cells then cannot tell a good region from one beside it.
     */
    pooling: z.enum(['average', 'align']).default(isSmall(task) ? 'align' : 'average'),
  });

export type RFcnOptions = z.input<ReturnType<typeof schemaFor>>;

class RFcn extends TwoStage {
  readonly backbone: Backbone;
  readonly rpn: Rpn;
  readonly reduction: Conv2d;
  /** For each bin, the deltas of one box for all classes, then the logits of background and of each class. */
  readonly scoreMaps: Conv2d;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels, pooledSide } = config;
    this.backbone = createBackbone(config);
    this.rpn = createRpn(this.backbone, config);
    this.reduction = new Conv2d(lastChannels(this.backbone), channels, 1, { activation: 'relu' });
    this.scoreMaps = new Conv2d(channels, pooledSide ** 2 * (4 + 1 + classCount), 1, { deviation: 0.01 });
  }

  protected mapsOf(pixels: Tensor): Tensor[] {
    const map = trunkMap(this.backbone, pixels);
    return [map, this.scoreMaps.forward(this.reduction.forward(applyDilatedLastStage(this.backbone, map)))];
  }

  protected score([, scoreMaps]: readonly Tensor[], { boxes, valid }: Regions): RegionScores {
    const size = this.config.pooledSide;
    const scale = 1 / trunkStride;
    const bins =
      this.config.pooling === 'align'
        ? roiAlign([scoreMaps], boxes, valid.sub(1).cast('i32'), { size, scales: [scale], sensitive: true })
        : positionSensitivePool(scoreMaps, boxes, valid, { size, scale });
    // Each bin's weights get 1/k² of the gradient. The factor k, which the weights could absorb, lets the vote
    // learn as fast as an ordinary layer.
    const votes = bins
      .mean([1, 2])
      .mul(size)
      .reshape([...valid.shape, -1]);
    return { deltas: votes.slice(2, 0, 4).unsqueeze(2), logits: votes.slice(2, 4, votes.shape[2]) };
  }
}

/**
 * R-FCN (Dai et al., 2016). Every learned layer runs once an image, and gives score maps for each part of an object.
 * A region's bins each read their own part's maps, and vote.
 */
export const rFcn: Architecture<RFcnOptions> = (task, options) =>
  new RFcn(task.classCount, parseOptions(schemaFor(task), options, 'r-fcn'));
