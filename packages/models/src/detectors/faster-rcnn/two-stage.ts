import { Module, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { coarsestStride } from '../../network/backbone.ts';
import type {
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Regions,
  Targets,
  Task,
} from '../../network/network.ts';
import type { DenseOptions } from '../../parts/heads/dense-layers.ts';
import { chooseRegions, type SampledRegions } from '../../parts/heads/region-sampling.ts';
import { predictRegions, type RegionScores, regionLoss } from '../../parts/heads/region-scores.ts';
import type { Rpn } from '../../parts/heads/rpn.ts';
import { countRegions } from '../../parts/roi-pooling.ts';

/** A small image has fewer distinct regions, so the papers' counts would mostly repeat work. */
export const isSmall = ({ size }: Task): boolean => size < 512;

export const countSchema = (least = 1) => z.int().min(least).max(100_000);

/** The options of every detector with an RPN, with these defaults, for its schema. */
export const twoStageOptions = (defaults: {
  proposals: number;
  trainingProposals: number;
  sampledRegions: number;
}) => ({
  /** How many regions an image keeps in detection. */
  proposals: countSchema().default(defaults.proposals),
  /** How many regions an image keeps in training. */
  trainingProposals: countSchema().default(defaults.trainingProposals),
  /** How many anchors of an image the RPN's loss reads. */
  sampledAnchors: countSchema(2).default(256),
  /** How many regions of an image the head's loss reads. */
  sampledRegions: countSchema(4).default(defaults.sampledRegions),
  /** Trains on the regions with the highest loss, in the place of a random sample. */
  hardExamples: z.boolean().default(false),
});

/** Faster R-CNN's scheme (Ren et al., 2015): an RPN proposes regions from the maps on which a head judges them. */
export abstract class TwoStage extends Module implements Network {
  abstract readonly config: { sampledRegions: number; hardExamples: boolean };
  abstract readonly backbone: Backbone;
  abstract readonly rpn: Rpn;

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  /** The RPN's maps, finest first, and then any that serve only the regions. The arguments are an `ImageBatch`'s. */
  protected abstract mapsOf(pixels: Tensor, sizes: Tensor): Tensor[];

  /** The head's judgement of `regions` [N, R], from all of the maps. */
  protected abstract score(maps: readonly Tensor[], regions: Regions, options: DenseOptions): RegionScores;

  propose(images: ImageBatch): Regions {
    return this.rpn.propose(this.mapsOf(images.pixels, images.sizes), images);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const maps = this.mapsOf(images.pixels, images.sizes);
    const proposals = this.rpn.propose(maps, images);
    const regions = chooseRegions(proposals, targets, this.config, (each) => this.score(maps, each, {}));
    return { ...this.rpn.loss(maps, images, targets), ...this.headLoss(maps, regions, targets) };
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const maps = this.mapsOf(images.pixels, images.sizes);
    return this.detect(maps, this.rpn.propose(maps, images), images, options);
  }

  /** The second stage's losses. A further head adds its own here. */
  protected headLoss(
    maps: readonly Tensor[],
    regions: SampledRegions,
    targets: Targets,
  ): Record<string, Tensor> {
    return regionLoss(this.score(maps, regions, { seeds: targets.seeds }), regions, targets);
  }

  /** The second stage's detections. A further head adds to them here. */
  protected detect(
    maps: readonly Tensor[],
    proposals: Regions,
    images: ImageBatch,
    options: PredictOptions,
  ): Predictions {
    const scores = this.score(maps, proposals, { count: countRegions(proposals) });
    return predictRegions(scores, proposals, images, options);
  }
}
