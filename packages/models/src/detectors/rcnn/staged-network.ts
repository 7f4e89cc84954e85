import { crossEntropy, gather, globalCount, Module, type Tensor, where } from '@det/core';
import type { Backbone } from '../../network/backbone.ts';
import { coarsestStride } from '../../network/backbone.ts';
import type {
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Regions,
  Targets,
} from '../../network/network.ts';
import type { Stage } from '../../network/stage.ts';
import { applyDense } from '../../parts/heads/dense-layers.ts';
import { sampleRegions } from '../../parts/heads/region-sampling.ts';
import { detectRegions } from '../../parts/heads/region-scores.ts';
import { joinRows } from '../../parts/postprocess.ts';
import { nmsIou, type StagedConfig } from './options.ts';
import { proposalsOf } from './proposals.ts';
import { ridgeCoder, type StagedHead } from './staged-head.ts';
import { regressionStage, svmStage } from './stages.ts';

/** What a network makes of some of its regions, as [N·R, …]. */
export interface RegionFeatures {
  /** The last convolutional features, which the regressor reads. */
  pooled: Tensor;
  /** fc7, which the SVMs read. */
  hidden: Tensor;
  /** Where these R regions start among all of an image's. */
  start: number;
}

/**
 * What R-CNN and SPP-net share. Gradient descent fine-tunes a softmax over regions, and then two stages fit the SVMs
 * and the box regressor to the features. The two differ in how a region gets its convolutional features.
 */
export abstract class StagedNetwork<Config extends StagedConfig = StagedConfig>
  extends Module
  implements Network
{
  readonly nms = nmsIou;
  readonly proposals: { detection: number; training: number };
  readonly stages: readonly Stage[];
  abstract readonly backbone: Backbone;
  abstract readonly head: StagedHead;
  /** Thousands of regions at once would take gigabytes. */
  protected abstract readonly regionsAtOnce: number;

  /** `costs` are as `Stage.cost`. */
  constructor(
    readonly config: Config,
    costs: { svm: number; regression: number },
  ) {
    super();
    this.stages = [svmStage(this, costs.svm), regressionStage(this, costs.regression)];
    this.proposals = { detection: config.proposals, training: config.trainingProposals };
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  /** For `pixels` [N, H, W, 3], a function from regions [N, R] to their convolutional features [N·R, …]. */
  protected abstract poolerOf(pixels: Tensor): (regions: Regions) => Tensor;

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const { head, config } = this;
    const regions = sampleRegions(proposalsOf(images), targets, config.sampledRegions, config);
    const pooled = this.poolerOf(images.pixels)(regions);
    const hidden = applyDense(head.hidden, pooled, { dropout: config.dropout, seeds: targets.seeds });
    const labels = where(regions.valid, gather(targets.labels, regions.matches).add(1), -1);
    const losses = crossEntropy(head.classify(hidden), labels.reshape([-1]));
    head.expireFits();
    return { class: losses.sum().div(globalCount(regions.valid.sum())) };
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const regions = proposalsOf(images);
    const judged = this.mapRegions(images, regions, ({ pooled, hidden }) => ({
      probabilities: this.head.score(hidden),
      deltas: this.head.regress(pooled),
    }));
    return detectRegions(judged, regions, images, options, ridgeCoder);
  }

  /** Passes the regions' features to `use`, a few regions at a time, and joins each of its results as [N, R, …]. */
  mapRegions<Name extends string>(
    { pixels }: ImageBatch,
    { boxes, valid }: Regions,
    use: (features: RegionFeatures) => Record<Name, Tensor>,
  ): Record<Name, Tensor> {
    const pool = this.poolerOf(pixels);
    const [batch, count] = valid.shape;
    const parts: Record<string, Tensor>[] = [];
    for (let start = 0; start < count; start += this.regionsAtOnce) {
      const end = Math.min(start + this.regionsAtOnce, count);
      const pooled = pool({ boxes: boxes.slice(1, start, end), valid: valid.slice(1, start, end) });
      const results = Object.entries<Tensor>(
        use({ pooled, hidden: applyDense(this.head.hidden, pooled), start }),
      );
      const byImage = (result: Tensor): Tensor =>
        result.reshape([batch, result.shape[0] / batch, ...result.shape.slice(1)]);
      parts.push(Object.fromEntries(results.map(([name, result]) => [name, byImage(result)])));
    }
    return joinRows(parts, Object.keys(parts[0]));
  }
}
