// The options that R-CNN, SPP-net and Fast R-CNN share.
import { z } from 'zod';
import type { Task } from '../../network/network.ts';
import { backboneOptions, backboneTraits } from '../../parts/backbones/backbones.ts';
import { denseLayerOptions } from '../../parts/heads/dense-layers.ts';
import { countSchema } from '../faster-rcnn/two-stage.ts';

/** A backbone with dense layers gets the papers' sizes. On others, the defaults are lighter. */
export const isPapersBackbone = (options?: { backbone?: string }): boolean =>
  Boolean(backboneTraits(options).denseLayers);

/** The IoU of NMS in all three papers' code. */
export const nmsIou = 0.3;

export interface RegionDefaults {
  proposals: number;
  sampledRegions: number;
  backgroundFrom: number;
  headWidth: number;
  dropout: number;
}

export const regionOptions = (task: Task, defaults: RegionDefaults) => ({
  ...backboneOptions(task),
  /** How many regions an image has in detection. */
  proposals: countSchema().default(defaults.proposals),
  /** How many regions of an image gradient descent draws from. */
  trainingProposals: countSchema().default(2000),
  /** How many regions of an image the loss reads. */
  sampledRegions: countSchema(4).default(defaults.sampledRegions),
  /** Background is drawn first from the regions that overlap an object by at least this IoU. */
  backgroundFrom: z.number().min(0).lt(0.5).default(defaults.backgroundFrom),
  ...denseLayerOptions(defaults),
});

/** Both costs are for features that are scaled to a mean norm of 20, as in R-CNN's code. */
export const stageOptions = (regressionIou: number) => ({
  /** The SVMs' C. */
  svmCost: z.number().positive().max(1000).default(1e-3),
  /** The most passes of hard-negative mining over the cached features. */
  miningPasses: z.int().min(1).max(1000).default(5),
  /** The box regressor's λ. */
  ridgePenalty: z.number().positive().default(1000),
  /** The box regressor learns from the regions that overlap an object by at least this IoU. */
  regressionIou: z.number().gt(0).max(1).default(regressionIou),
});

export type StagedConfig = z.output<
  z.ZodObject<ReturnType<typeof regionOptions> & ReturnType<typeof stageOptions>>
>;
