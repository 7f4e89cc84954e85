import { Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import { coarsestStride } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Regions,
  Targets,
  Task,
} from '../../network/network.ts';
import { backboneTraits, createBackbone } from '../../parts/backbones/backbones.ts';
import { Trunk, trunkMap, trunkStride } from '../../parts/backbones/trunk.ts';
import { BoxHead } from '../../parts/heads/box-head.ts';
import type { DenseOptions } from '../../parts/heads/dense-layers.ts';
import { chooseRegions } from '../../parts/heads/region-sampling.ts';
import { predictRegions, type RegionScores, regionLoss } from '../../parts/heads/region-scores.ts';
import { poolingSchema, poolRegions } from '../../parts/roi-pooling.ts';
import { isPapersBackbone, nmsIou, regionOptions } from './options.ts';
import { proposalsOf } from './proposals.ts';

const papers = { proposals: 2000, sampledRegions: 64, backgroundFrom: 0.1, headWidth: 4096, dropout: 0.5 };
/** Without the plain background, a short run mistakes specks of it for small objects. */
const light = { ...papers, backgroundFrom: 0, headWidth: 256, dropout: 0 };

const schemaFor = (task: Task, options?: { backbone?: string }) =>
  z.object({
    ...regionOptions(task, isPapersBackbone(options) ? papers : light),
    /**
     * How a region becomes bins: RoIPool's 'max' or 'average' of whole cells, 'crop' for crop-and-resize, or
     * 'align' for RoIAlign.
     */
    pooling: poolingSchema.default('max'),
    /** The bins a side. The default is what the backbone's published fc6 reads. That is 6 on AlexNet. */
    pooledSide: z
      .int()
      .min(1)
      .max(32)
      .default(backboneTraits(options).denseLayers?.pooledSide ?? 7),
    /** Online hard example mining: the loss reads the regions that it is highest on, and not a random draw. */
    hardExamples: z.boolean().default(false),
  });

type Schema = ReturnType<typeof schemaFor>;
export type FastRcnnOptions = z.input<Schema>;

/** Where smooth L1 turns from quadratic to linear. */
const beta = 1;

class FastRcnn extends Module implements Network {
  readonly nms = nmsIou;
  readonly proposals: { detection: number; training: number };
  readonly backbone: Trunk;
  readonly head: BoxHead;

  constructor(
    classCount: number,
    readonly config: z.output<Schema>,
  ) {
    super();
    const { pooledSide: side } = config;
    this.proposals = { detection: config.proposals, training: config.trainingProposals };
    this.backbone = new Trunk(createBackbone(config));
    this.head = new BoxHead([side, side, this.backbone.channels], config.headWidth, classCount);
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const { config } = this;
    const map = trunkMap(this.backbone, images.pixels);
    const regions = chooseRegions(
      proposalsOf(images),
      targets,
      config,
      (each) => this.#score(map, each),
      beta,
    );
    const scores = this.#score(map, regions, { dropout: config.dropout, seeds: targets.seeds });
    return regionLoss(scores, regions, targets, beta);
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const regions = proposalsOf(images);
    const scores = this.#score(trunkMap(this.backbone, images.pixels), regions);
    return predictRegions(scores, regions, images, options);
  }

  #score(map: Tensor, regions: Regions, options?: DenseOptions): RegionScores {
    const { pooledSide: size, pooling } = this.config;
    return this.head.forward(
      poolRegions(map, regions, { stride: trunkStride, size, pooling }),
      regions,
      options,
    );
  }
}

/** Fast R-CNN (Girshick, 2015): RoIPool from one map, and one loss that trains the classes, the boxes and the backbone. */
export const fastRcnn: Architecture<FastRcnnOptions> = (task, options) =>
  new FastRcnn(task.classCount, parseOptions(schemaFor(task, options), options, 'fast-rcnn'));
