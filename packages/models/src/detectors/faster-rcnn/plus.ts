import { concat, parseOptions, type Tensor } from '@det/core';
import type { z } from 'zod';
import type {
  Architecture,
  ImageBatch,
  Predictions,
  PredictOptions,
  Regions,
  Task,
} from '../../network/network.ts';
import type { DenseOptions } from '../../parts/heads/dense-layers.ts';
import { predictRegions, type RegionScores, refineRegions } from '../../parts/heads/region-scores.ts';
import { joinRows, nmsSchema } from '../../parts/postprocess.ts';
import { countRegions, wholeImages } from '../../parts/roi-pooling.ts';
import { c4Schema, FasterRcnnC4 } from './c4.ts';

const schemaFor = (task: Task) =>
  c4Schema(task).extend({
    /** The default of `detect`'s `nms`. */
    nms: nmsSchema.default(0.3),
  });

export type FasterRcnnPlusOptions = z.input<ReturnType<typeof schemaFor>>;

class FasterRcnnPlus extends FasterRcnnC4<z.output<ReturnType<typeof schemaFor>>> {
  readonly nms = this.config.nms;
  // The scales are about those that training draws from.
  readonly testTime = { scales: [0.8, 1, 1.25], flip: true, vote: true };

  /** The trunk's map, and the whole of each image pooled from it as one region. */
  protected override mapsOf(pixels: Tensor, sizes: Tensor): Tensor[] {
    const [map] = super.mapsOf(pixels, sizes);
    return [map, this.pool(map, wholeImages(sizes))];
  }

  /** Global context: the head reads each region's description beside its image's. */
  protected override score(
    [map, images]: readonly Tensor[],
    regions: Regions,
    options: DenseOptions,
  ): RegionScores {
    // In one batch, a norm that still learns treats both kinds alike.
    const all = this.describe(concat([this.pool(map, regions), images], 0));
    const { size, shape } = regions.valid;
    const own = all.slice(0, 0, size).reshape([...shape, -1]);
    const context = all.slice(0, size, all.shape[0]).unsqueeze(1).broadcastTo(own.shape);
    return this.head.forward(concat([own, context], 2).reshape([size, -1]), regions, options);
  }

  /** Box refinement: each regressed box is judged again, and both judgements go on to NMS. */
  protected override detect(
    maps: readonly Tensor[],
    proposals: Regions,
    images: ImageBatch,
    options: PredictOptions,
  ): Predictions {
    const judge = (regions: Regions) => ({
      ...regions,
      ...this.score(maps, regions, { count: countRegions(regions) }),
    });
    const first = judge(proposals);
    const both = joinRows(
      [first, judge(refineRegions(first, first, images))],
      ['logits', 'deltas', 'boxes', 'valid'],
    );
    return predictRegions(both, both, images, options);
  }
}

/** Faster R-CNN+++ (He et al., 2016, appendix B): C4 with global context, box refinement, voting and several scales. */
export const fasterRcnnPlus: Architecture<FasterRcnnPlusOptions> = (task, options) =>
  new FasterRcnnPlus(task.classCount, parseOptions(schemaFor(task), options, 'faster-rcnn-plus'), {
    descriptions: 2,
  });
